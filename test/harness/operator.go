package harness

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"sync"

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
}

func (o *operator) Write(line []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.log.Write(line)
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

// StartOperator starts an operator that remembers nothing of an earlier one.
func (w *World) StartOperator() { w.StartOperatorAs(Cluster.Operator) }

// StartOperatorAs is StartOperator with other credentials.
func (w *World) StartOperatorAs(credentials *rest.Config) {
	o := w.operator
	credentials = rest.CopyConfig(credentials)
	credentials.QPS = -1
	credentials.Wrap(func(next http.RoundTripper) http.RoundTripper {
		return roundTripper(func(request *http.Request) (*http.Response, error) {
			o.mu.Lock()
			o.requests = append(o.requests, request.Method+" "+request.URL.Path)
			o.mu.Unlock()
			return next.RoundTrip(request)
		})
	})

	ctx, cancel := context.WithCancel(w.Ctx)
	manager, err := controllers.NewManager(ctx, credentials, ctrl.Options{
		Metrics:    metrics.Options{BindAddress: "0"},
		Controller: config.Controller{SkipNameValidation: new(true), RecoverPanic: new(false)},
		Logger:     zap.New(zap.WriteTo(o), zap.Level(zapcore.DebugLevel), zap.ConsoleEncoder()),
	}, w.Options)
	stopped := make(chan error, 1)
	o.stop = func() error {
		cancel()
		return <-stopped
	}
	if err != nil {
		stopped <- nil
		w.T.Fatal(err)
	}
	go func() { stopped <- manager.Start(ctx) }()
}

// Shard returns a view of the world with an operator of its own, for the resources that match selector.
func (w *World) Shard(selector string) *World {
	view := *w
	shard, err := labels.Parse(selector)
	w.Expect(err).NotTo(HaveOccurred())
	view.Options.Shard, view.operator = shard, &operator{}
	w.T.Cleanup(view.StopOperator)
	view.StartOperator()
	return &view
}

// StopOperator abandons whatever is under way, as a crash would.
func (w *World) StopOperator() {
	if stop := w.operator.stop; stop != nil {
		w.operator.stop = nil
		// One that is stopped while it is still starting reports just that.
		w.Expect(stop()).To(Or(Succeed(), MatchError(ContainSubstring("context canceled")), MatchError(ContainSubstring("sync"))))
	}
}

// RestartOperator stops the operator and starts another.
func (w *World) RestartOperator() {
	w.StopOperator()
	w.StartOperator()
}

// Log returns all that this world's operators have logged.
func (w *World) Log() string {
	w.operator.mu.Lock()
	defer w.operator.mu.Unlock()
	return w.operator.log.String()
}

// KubeRequests returns the operator's requests to the API server, as "METHOD path".
func (w *World) KubeRequests() []string {
	w.operator.mu.Lock()
	defer w.operator.mu.Unlock()
	return slices.Clone(w.operator.requests)
}

// Writes returns the operator's writes to Kubernetes and to Grafana since the last ResetRequests.
func (w *World) Writes() []string {
	all := w.KubeRequests()
	for _, request := range w.Grafana.Requests() {
		all = append(all, request.Method+" "+request.Path)
	}
	return slices.DeleteFunc(all, func(request string) bool { return strings.HasPrefix(request, http.MethodGet) })
}

// Requested counts the requests to Grafana with this method and path prefix.
func (w *World) Requested(method, pathPrefix string) (count int) {
	for _, request := range w.Grafana.Requests() {
		if request.Method == method && strings.HasPrefix(request.Path, pathPrefix) {
			count++
		}
	}
	return count
}

// ResetRequests forgets the requests made so far.
func (w *World) ResetRequests() {
	w.Grafana.ResetRequests()
	w.operator.mu.Lock()
	defer w.operator.mu.Unlock()
	w.operator.requests = nil
}
