package workload

import (
	"testing"

	. "github.com/onsi/gomega"

	"hashboard.dev/hashboard/internal/source"
)

const loginRefs = "{adminUser: {name: login, key: user}, adminPassword: {name: login, key: password}}"

func TestALoginThatWouldReachGrafanaAlteredIsRefused(t *testing.T) {
	refs := AdminRefs(grafana(t, loginRefs))
	for value, says := range map[string]string{"\r\n": "empty", "hunter2\xff": "UTF-8", "h\x00u\x00": "UTF-8", "hunter2$__file{a}": "expand", "hunter2:a": "colon"} {
		_, err := Admin{}.With(refs[0], source.Content{Bytes: []byte(value)})
		NewWithT(t).Expect(err).To(MatchError(And(ContainSubstring(says), Not(ContainSubstring("hunter2")))))
	}
	NewWithT(t).Expect(Admin{User: "root"}.With(refs[1], source.Content{Bytes: []byte(" a:$b \r\n")})).To(Equal(Admin{"root", " a:$b "}))
}

func TestRemovingAReferenceKeepsTheLoginThatGrafanaHas(t *testing.T) {
	g := NewWithT(t)
	plan := func(spec string, live Credentials, own Admin) (Credentials, Admin) {
		next, wanted, err := PlanCredentials(grafana(t, spec), Inputs{Admin: own}, live, Admin{}, false, func() string { return "random" })
		g.Expect(err).NotTo(HaveOccurred())
		return next, wanted
	}
	live, _ := plan(loginRefs, Credentials{}, Admin{"root", "accepted"})
	live, wanted := plan(loginRefs, live, Admin{"other", "refused"})
	g.Expect(wanted).To(Equal(Admin{"other", "refused"}))
	_, wanted = plan("{}", live, Admin{})
	g.Expect(wanted).To(Equal(Admin{"root", "accepted"}))

	Admin{"root", "\uFEFFedited\r\n"}.WriteTo(live.Wanted)
	_, wanted = plan("{}", live, Admin{})
	g.Expect(wanted).To(Equal(Admin{"root", "edited"}))
}
