package fault

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"

	. "github.com/onsi/gomega"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"

	api "hashboard.dev/hashboard/api/v1beta1"
)

func TestOnlyTheAPIServersErrorsAreKubernetesErrors(t *testing.T) {
	g := NewWithT(t)
	forbidden := apierrors.NewForbidden(schema.GroupResource{Resource: "secrets"}, "main", errors.New("no"))
	for err, reason := range map[error]string{
		fmt.Errorf("reading: %w", forbidden):                                    api.ReasonKubernetesError,
		New(api.ReasonRejected, "refused: %w", forbidden):                       api.ReasonRejected,
		New(api.ReasonDownloadFailed, "%w", &url.Error{Op: "Get", Err: io.EOF}): api.ReasonDownloadFailed,
		&url.Error{Op: "parse", Err: errors.New("missing scheme")}:              api.ReasonInternalError,
		errors.New("cannot encode"):                                             api.ReasonInternalError,
		context.Canceled:                                                        api.ReasonInternalError,
	} {
		g.Expect(Reason(err)).To(Equal(reason), "for %v", err)
		g.Expect(Unexpected(err)).To(Equal(reason == api.ReasonKubernetesError || reason == api.ReasonInternalError))
	}
	g.Expect(Unexpected(nil)).To(BeFalse())
	g.Expect(Transient(api.ReasonInternalError)).To(BeTrue())
}

func TestAFailureToReachTheAPIServerIsAKubernetesError(t *testing.T) {
	g := NewWithT(t)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "100")
		_, _ = w.Write([]byte("{"))
	}))
	defer server.Close()
	secrets := dynamic.NewForConfigOrDie(&rest.Config{Host: server.URL}).Resource(schema.GroupVersionResource{Version: "v1", Resource: "secrets"})

	_, err := secrets.Get(t.Context(), "main", metav1.GetOptions{})
	g.Expect(Reason(err)).To(Equal(api.ReasonKubernetesError), "for a reply that breaks off: %v", err)

	server.Close()
	_, err = secrets.Get(t.Context(), "main", metav1.GetOptions{})
	g.Expect(Reason(err)).To(Equal(api.ReasonKubernetesError))
	g.Expect(Stable(fmt.Errorf("reading: %w", err))).To(MatchError("reading: cannot reach the API server: connect: connection refused"))
}

func TestStableLeavesOutWhatChangesWithEachTry(t *testing.T) {
	g := NewWithT(t)
	const call = `failed to call webhook: Post "https://guard.policy.svc:443/check?timeout=9s": `
	for message, want := range map[string]string{
		call + "read tcp 10.0.0.1:51234->10.0.0.2:443: read: connection reset by peer": "failed to call webhook: the connection was closed",
		call + "EOF": "failed to call webhook: the connection was closed",
		call + "stream error: stream ID 17; INTERNAL_ERROR":          "failed to call webhook: the connection was closed",
		call + "dial tcp [fd00::2]:443: connect: connection refused": "failed to call webhook: connect: connection refused",
		"x509: current time 2026-03-01T10:00:07Z is too late":        "x509: current time … is too late",
		"denied 0f8fad5b-d9cb-469f-a165-70867728950e":                "denied …",
		"denied (requestID=Zx81, trace 4bf92f3577b34da6)":            "denied (requestID=…, trace …)",
		`secrets "shop-5f7h2k9m4c" is forbidden`:                     `secrets "shop-5f7h2k9m4c" is forbidden`,
	} {
		err := Stable(apierrors.NewServiceUnavailable(message))
		g.Expect(err).To(MatchError(want))
		g.Expect(Stable(err)).To(MatchError(want))
		g.Expect(apierrors.IsServiceUnavailable(err)).To(BeTrue())
	}

	withUID := New(api.ReasonCannotShrink, "replaceClaimUID: 0f8fad5b-d9cb-469f-a165-70867728950e")
	g.Expect(Stable(withUID)).To(BeIdenticalTo(withUID))
	g.Expect(Stable(nil)).To(Succeed())
}
