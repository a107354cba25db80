package standin_test

import (
	"net/http"
	"testing"

	. "github.com/onsi/gomega"

	"hashboard.dev/hashboard/test/standin"
)

const (
	sharePath   = "/api/dashboards/uid/shared/public-dashboards"
	accessToken = "0123456789abcdef0123456789abcdef"
)

func (f fixture) share() response {
	f.t.Helper()
	f.Expect(f.save(titled("shared")).Code).To(Equal(http.StatusOK))
	return f.do(http.MethodPost, sharePath, object{"uid": "share", "accessToken": accessToken, "isEnabled": true})
}

func TestShareHelpers(t *testing.T) {
	f := start(t, standin.Options{})
	f.Expect(f.share().Code).To(Equal(http.StatusOK))
	f.Expect(f.org.EditShare("shared", func(s *standin.Share) { s.AnnotationsEnabled = true })).To(Succeed())
	f.Expect(f.org.EditShare("shared", func(s *standin.Share) { s.AccessToken = "word" })).To(MatchError(ContainSubstring("access token")))
	share, _ := f.org.Share("shared")
	f.Expect(share).To(Equal(standin.Share{UID: "share", AccessToken: accessToken, Enabled: true, AnnotationsEnabled: true}))

	f.Expect(f.org.DeleteShare("shared")).To(Succeed())
	_, found := f.org.Share("shared")
	f.Expect(found).To(BeFalse())
	f.Expect(f.org.DeleteShare("shared")).To(MatchError(ContainSubstring("not found")))
}

func TestShareUIDIsUniqueAcrossOrganisations(t *testing.T) {
	f := start(t, standin.Options{})
	f.AddToken("second", 2)
	f.Expect(f.share().Code).To(Equal(http.StatusOK))
	f.Expect(f.withToken("second").share()).To(answer(http.StatusBadRequest, "uidExists"))
	f.Wipe()
	f.Expect(f.share().Code).To(Equal(http.StatusOK))
}
