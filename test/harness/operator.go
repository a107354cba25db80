package harness

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"go.uber.org/zap/zapcore"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"hashboard.dev/hashboard/controllers"
)

// operator runs in the test's process, so the race detector covers it. It holds
// the shipped ServiceAccount's token and has no more rights than in production.
type operator struct {
	stop func() error

	mu       sync.Mutex
	log      strings.Builder
	requests []string
	// unanswered counts the requests to the API server that have had no reply yet.
	unanswered atomic.Int64
}

func (o *operator) Write(line []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.log.Write(line)
}

// StartOperator starts an operator that remembers nothing of an earlier one.
func (env *Env) StartOperator() { env.StartOperatorAs(Cluster.Operator) }

// StartOperatorAs is StartOperator with other credentials.
func (env *Env) StartOperatorAs(credentials *rest.Config) {
	o := env.operator
	credentials = Intercept(credentials, func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
		o.unanswered.Add(1)
		defer o.unanswered.Add(-1)
		o.mu.Lock()
		o.requests = append(o.requests, request.Method+" "+request.URL.Path)
		o.mu.Unlock()
		return next.RoundTrip(request)
	})
	credentials.QPS, credentials.DisableCompression = -1, true

	ctx, cancel := context.WithCancel(env.Ctx)
	manager, err := controllers.NewManager(ctx, credentials, ctrl.Options{
		Metrics:    metrics.Options{BindAddress: "0"},
		Controller: config.Controller{SkipNameValidation: new(true), RecoverPanic: new(false)},
		Logger:     zap.New(zap.WriteTo(o), zap.Level(zapcore.DebugLevel), zap.ConsoleEncoder()),
	}, env.Options)
	stopped := make(chan error, 1)
	o.stop = func() error {
		cancel()
		return <-stopped
	}
	if err != nil {
		stopped <- nil
	}
	Expect(err).NotTo(HaveOccurred())
	go func() { stopped <- manager.Start(ctx) }()
}

// Shard returns a copy of the environment with an operator of its own, for the resources that match selector.
func (env *Env) Shard(selector string) *Env {
	view := *env
	shard, err := labels.Parse(selector)
	Expect(err).NotTo(HaveOccurred())
	view.Options.Shard, view.operator = shard, &operator{}
	ginkgo.DeferCleanup(view.StopOperator)
	view.StartOperator()
	return &view
}

// StopOperator stops the operator without letting it finish its work, as a crash would.
func (env *Env) StopOperator() {
	if stop := env.operator.stop; stop != nil {
		env.operator.stop = nil
		// An operator that is stopped while it is still starting returns an error that says so.
		Expect(stop()).To(Or(Succeed(), MatchError(ContainSubstring("context canceled")), MatchError(ContainSubstring("sync"))))
	}
}

// RestartOperator stops the operator and starts another.
func (env *Env) RestartOperator() {
	env.StopOperator()
	env.StartOperator()
}

// Log returns all that this environment's operators have logged.
func (env *Env) Log() string {
	env.operator.mu.Lock()
	defer env.operator.mu.Unlock()
	return env.operator.log.String()
}

// KubeRequests returns the operator's requests to the API server, as "METHOD path".
func (env *Env) KubeRequests() []string {
	env.operator.mu.Lock()
	defer env.operator.mu.Unlock()
	return slices.Clone(env.operator.requests)
}

// Writes returns the operator's writes to Kubernetes and to Grafana since the last ResetRequests.
func (env *Env) Writes() []string {
	all := env.KubeRequests()
	for _, request := range env.Grafana.Requests() {
		all = append(all, request.Method+" "+request.Path)
	}
	return slices.DeleteFunc(all, func(request string) bool { return strings.HasPrefix(request, http.MethodGet) })
}

// CountRequests counts the requests to Grafana with this method and path prefix.
func (env *Env) CountRequests(method, pathPrefix string) (count int) {
	for _, request := range env.Grafana.Requests() {
		if request.Method == method && strings.HasPrefix(request.Path, pathPrefix) {
			count++
		}
	}
	return count
}

// ResetRequests forgets the requests made so far.
func (env *Env) ResetRequests() {
	env.Grafana.ResetRequests()
	env.operator.mu.Lock()
	defer env.operator.mu.Unlock()
	env.operator.requests = nil
}

// ExpectIdle requires that the operator goes on reading an object at this path of Grafana, and
// writes nothing during two resyncs of a second each.
func (env *Env) ExpectIdle(path string) {
	ginkgo.GinkgoHelper()
	env.ExpectReady(Grafana("main"))
	// A pause doesn't show that the operator has finished, because a busy machine pauses it too. So no
	// request to the API server may be open, and the time is counted in the operator's own health probes.
	Eventually(func(g Gomega) {
		env.ResetRequests()
		g.Expect(env.operator.unanswered.Load()).To(BeZero())
		Eventually(func() int { return env.CountRequests("GET", "/api/health") }).Should(BeNumerically(">=", 3))
		g.Expect(env.CountRequests("GET", path)).NotTo(BeZero(), "the operator should be at work")
		g.Expect(append(env.Writes(), env.KubeRequests()...)).To(BeEmpty(), "the last status and Event should get written")
	}).Should(Succeed())
	Consistently(env.Writes, 2200*time.Millisecond).Should(BeEmpty())
}
