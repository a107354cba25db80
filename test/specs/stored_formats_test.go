package specs

import (
	"net/http"
	"net/http/httptest"
	"os"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

var _ = Describe("What the first release wrote to Grafana", Label("upgrade"), func() {
	// requests.txt is what the first release sent for manifests.yaml. Never change either; add new ones.
	It("is recognised with no save", func() {
		env := Prepare(standin.Options{Profile: standin.Grafana12})
		requests, err := os.ReadFile("testdata/stored/requests.txt")
		Expect(err).NotTo(HaveOccurred())
		for line := range strings.Lines(strings.ReplaceAll(string(requests), "NAMESPACE", env.Namespace)) {
			method, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
			path, body, _ := strings.Cut(rest, " ")
			request, reply := httptest.NewRequestWithContext(env.Ctx, method, path, strings.NewReader(body)), httptest.NewRecorder()
			request.Header = http.Header{"Authorization": {"Bearer " + standin.Token}, "Content-Type": {"application/json"}}
			env.Grafana.ServeHTTP(reply, request)
			Expect(reply.Code).To(BeNumerically("<", 300), line)
		}

		env.Patch(mainGrafana, "spec: {ownerID: ops/main}")
		env.Kubectl("", "apply", "-f", "testdata/stored/manifests.yaml")
		env.ResetRequests()
		env.StartOperator()
		for _, ref := range []Ref{Folder("company"), {Kind: "GrafanaDatasource", Name: "metrics"}, orders, shop, Dashboard("cart")} {
			Expect(env.ExpectReady(ref).Instances).To(ConsistOf(HaveField("OwnerID", "ops/main")))
		}
		Expect(env.Grafana.Requests()).To(HaveEach(HaveField("Method", http.MethodGet)))
	})
})
