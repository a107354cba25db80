package e2e

import (
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

// requests.txt is what the first release sent for manifests.yaml. Never change either; add new ones.
func TestWhatTheFirstReleaseWroteIsRecognisedWithNoSave(t *testing.T) {
	t.Parallel()
	w := Prepare(t, standin.Options{Profile: standin.Grafana12})
	requests, err := os.ReadFile("testdata/stored/requests.txt")
	w.Expect(err).NotTo(HaveOccurred())
	for line := range strings.Lines(strings.ReplaceAll(string(requests), "NAMESPACE", w.Namespace)) {
		method, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		path, body, _ := strings.Cut(rest, " ")
		request, reply := httptest.NewRequestWithContext(w.Ctx, method, path, strings.NewReader(body)), httptest.NewRecorder()
		request.Header = http.Header{"Authorization": {"Bearer " + standin.Token}, "Content-Type": {"application/json"}}
		w.Grafana.ServeHTTP(reply, request)
		w.Expect(reply.Code).To(BeNumerically("<", 300), line)
	}

	w.Patch(mainGrafana, "spec: {ownerID: ops/main}")
	w.Kubectl("", "apply", "-f", "testdata/stored/manifests.yaml")
	w.ResetRequests()
	w.StartOperator()
	for _, ref := range []Ref{Folder("company"), {Kind: "GrafanaDatasource", Name: "metrics"}, orders, shop, Dashboard("cart")} {
		w.Expect(w.ExpectReady(ref).Instances).To(ConsistOf(HaveField("OwnerID", "ops/main")))
	}
	w.Expect(w.Grafana.Requests()).To(HaveEach(HaveField("Method", http.MethodGet)))
}
