package specs

import (
	"context"
	"net/http"
	"regexp"
	"sync/atomic"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "hashboard.dev/hashboard/test/harness"
)

// holdRequests keeps each request whose method and path match waiting, until release is done or the request is cancelled.
func holdRequests(release context.Context, pattern string, held *atomic.Bool) Interceptor {
	matches := regexp.MustCompile(pattern).MatchString
	return func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
		if matches(request.Method + " " + request.URL.Path) {
			held.Store(true)
			select {
			case <-request.Context().Done():
				return nil, request.Context().Err()
			case <-release.Done():
			}
		}
		return next.RoundTrip(request)
	}
}

// expectQuietStop starts the operator, and stops it in the middle of a write.
func expectQuietStop(env *Env, write string) {
	GinkgoHelper()
	var held atomic.Bool
	env.StartOperatorAs(Intercept(Cluster.Operator, holdRequests(env.Ctx, write, &held)))
	Eventually(held.Load).Should(BeTrue())
	env.StopOperator()
	Expect(env.Log()).NotTo(MatchRegexp(`Warning|Reconciler error`))
}

var _ = Describe("An operator that stops reports no failure for the write that this cancels", Label("process"), func() {
	It("of a Grafana's status", func() { expectQuietStop(Prepare(latest), `/grafanas/.*/status$`) })

	It("of a dashboard's status", func() {
		env := Prepare(latest)
		env.Apply(shop, Inline("shop", "Shop"))
		expectQuietStop(env, `/grafanadashboards/.*/status$`)
	})

	It("of a set's member", func() {
		env := Prepare(latest)
		publish(env, genA, "a")
		env.Apply(all, likeTheSidecar)
		expectQuietStop(env, `^POST .*/grafanadashboards$`)
	})
})

var _ = Describe("An operator that lacks a first list", Label("process"), func() {
	DescribeTable("stops when it is told to, and has written nothing", func(list string) {
		env := Prepare(latest)
		env.Apply(shop, Inline("shop", "Shop"))
		var held atomic.Bool
		env.StartOperatorAs(Intercept(Cluster.Operator, holdRequests(env.Ctx, list, &held)))
		Eventually(held.Load).Should(BeTrue())
		stopped := make(chan struct{})
		go func() {
			defer GinkgoRecover()
			defer close(stopped)
			env.StopOperator()
		}()
		Eventually(stopped).Should(BeClosed())
		Expect(env.Writes()).To(BeEmpty())
	},
		Entry("of sources", `^GET .*/secrets$`),
		Entry("of resources", `^GET .*/grafanadashboards$`),
	)

	It("begins with the ConfigMap as it has been edited meanwhile", func() {
		env := Prepare(latest)
		env.SetConfigMap("shop", nil, map[string]string{"a.json": JSON("shop", "A")})
		env.Apply(shop, "configMapRef: {name: shop}")
		listed, list := context.WithCancel(env.Ctx)
		defer list()
		var held atomic.Bool
		env.StartOperatorAs(Intercept(Cluster.Operator, holdRequests(listed, `^GET .*/grafanadashboards$`, &held)))
		Eventually(held.Load).Should(BeTrue())
		Eventually(env.KubeRequests).Should(ContainElement(HaveSuffix("/configmaps")))
		env.SetConfigMap("shop", nil, map[string]string{"a.json": JSON("shop", "B")})
		list()
		env.ExpectTitle("shop", "B")
	})
})
