package specs

import (
	"context"
	"io"
	"net/http"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/client-go/rest"

	. "hashboard.dev/hashboard/test/harness"
)

// brokenConfigMapWatch ends the watches of ConfigMaps when broken is done. It holds the next one
// until repaired is done, and then answers as an API server does that no longer has the events in between.
type brokenConfigMapWatch struct {
	next             http.RoundTripper
	broken, repaired context.Context
	held             chan<- struct{}
}

func (w brokenConfigMapWatch) RoundTrip(request *http.Request) (*http.Response, error) {
	switch {
	case !strings.HasSuffix(request.URL.Path, "/configmaps") || w.repaired.Err() != nil:
		return w.next.RoundTrip(request)
	case w.broken.Err() == nil:
		response, err := w.next.RoundTrip(request)
		if err == nil {
			context.AfterFunc(w.broken, func() { response.Body.Close() })
		}
		return response, err
	}
	w.held <- struct{}{}
	<-w.repaired.Done()
	const expired = `{"kind": "Status", "apiVersion": "v1", "status": "Failure", "reason": "Expired", "code": 410}`
	return &http.Response{
		StatusCode: http.StatusGone, Header: http.Header{"Content-Type": {"application/json"}}, Body: io.NopCloser(strings.NewReader(expired)), Request: request,
	}, nil
}

var _ = Describe("An operator that has missed events", Label("sources"), func() {
	It("finds the ConfigMaps that were created, edited and deleted meanwhile", func() {
		env := Prepare(latest)
		// The list of one namespace must not remove the ConfigMaps of another.
		env.Options.Namespaces = append(env.Options.Namespaces, env.NewNamespace())
		broken, breakWatch := context.WithCancel(env.Ctx)
		repaired, repair := context.WithCancel(env.Ctx)
		DeferCleanup(repair)
		held, credentials := make(chan struct{}, len(env.Options.Namespaces)), rest.CopyConfig(Cluster.Operator)
		credentials.Wrap(func(next http.RoundTripper) http.RoundTripper {
			return brokenConfigMapWatch{next, broken, repaired, held}
		})
		env.StartOperatorAs(credentials)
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
