package specs

import (
	"context"
	"io"
	"net/http"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "hashboard.dev/hashboard/test/harness"
)

// breakConfigMapWatch ends the watches of ConfigMaps when broken is done. It holds the next list or watch
// until repaired is done, and then answers as an API server does that no longer has the version asked for.
func breakConfigMapWatch(broken, repaired context.Context, held chan<- struct{}) Interceptor {
	return func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
		switch {
		case !strings.HasSuffix(request.URL.Path, "/configmaps") || repaired.Err() != nil:
			return next.RoundTrip(request)
		case broken.Err() == nil:
			response, err := next.RoundTrip(request)
			if err == nil {
				context.AfterFunc(broken, func() { response.Body.Close() })
			}
			return response, err
		}
		held <- struct{}{}
		<-repaired.Done()
		const expired = `{"kind": "Status", "apiVersion": "v1", "status": "Failure", "reason": "Expired", "code": 410}`
		return &http.Response{
			StatusCode: http.StatusGone, Header: http.Header{"Content-Type": {"application/json"}}, Body: io.NopCloser(strings.NewReader(expired)), Request: request,
		}, nil
	}
}

var _ = Describe("An operator that has missed events", Label("sources"), func() {
	It("finds the ConfigMaps that were created, edited and deleted meanwhile", func() {
		env := Prepare(latest)
		// The list of one namespace must not remove the ConfigMaps of another.
		env.Options.Namespaces = append(env.Options.Namespaces, env.NewNamespace())
		broken, breakWatch := context.WithCancel(env.Ctx)
		repaired, repair := context.WithCancel(env.Ctx)
		DeferCleanup(repair)
		held := make(chan struct{}, len(env.Options.Namespaces))
		env.StartOperatorAs(Intercept(Cluster.Operator, breakConfigMapWatch(broken, repaired, held)))
		set := func(name, title string) { env.SetConfigMap(name, nil, map[string]string{"a.json": JSON(name, title)}) }
		for _, name := range []string{"same", "edited", "deleted"} {
			set(name, name)
			env.ExpectReady(env.Apply(Dashboard(name), "configMapRef: {name: "+name+"}"))
		}
		env.ExpectFailure(env.Apply(Dashboard("created"), "configMapRef: {name: created}"), "SourceNotFound")

		breakWatch()
		for range env.Options.Namespaces {
			Eventually(held).Should(Receive())
		}
		set("edited", "Edited")
		set("created", "Created")
		env.DeleteConfigMap("deleted")
		env.ResetRequests()
		repair()

		env.ExpectTitle("edited", "Edited")
		env.ExpectTitle("created", "Created")
		env.ExpectFailure(Dashboard("deleted"), "SourceNotFound")
		Consistently(env.Ready).WithArguments(Dashboard("same")).Should(HavePrefix("True"))
		Expect(env.KubeRequests()).NotTo(ContainElement(ContainSubstring("/same")))
	})
})
