// Package harness gives each test a namespace, a Grafana stand-in and an
// operator of its own, on one control plane that all tests of a package share.
package harness

import (
	"context"
	"flag"
	"fmt"
	"os"
	"sync/atomic"
	"testing"
	"time"

	"github.com/go-logr/logr"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	clientscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/tuning"
	"hashboard.dev/hashboard/test/cluster"
	"hashboard.dev/hashboard/test/standin"
)

var (
	// Cluster is the shared control plane, and Kube an admin's client for it.
	Cluster *cluster.Cluster
	Kube    client.Client

	namespaces atomic.Int64
)

// Main is a package's TestMain.
func Main(m *testing.M, options cluster.Options) {
	// These tests mostly wait, so the default of one for each core is too few. -parallel still overrides it.
	_ = flag.Set("test.parallel", "12") // always defined
	ctrl.SetLogger(logr.Discard())
	klog.SetLogger(logr.Discard())
	err := connect(options)
	code := 1
	if err == nil {
		code = m.Run()
		err = Cluster.Stop()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		code = 1
	}
	os.Exit(code)
}

func connect(options cluster.Options) (err error) {
	if Cluster, err = cluster.Start(options); err != nil {
		return err
	}
	scheme := runtime.NewScheme()
	if err := (&runtime.SchemeBuilder{clientscheme.AddToScheme, api.AddToScheme}).AddToScheme(scheme); err != nil {
		return err
	}
	config := rest.CopyConfig(Cluster.Admin)
	config.QPS = -1
	Kube, err = client.New(config, client.Options{Scheme: scheme})
	return err
}

// World is what one test works in.
type World struct {
	*WithT
	T   *testing.T
	Ctx context.Context

	Namespace string
	// Grafana is the stand-in behind the Grafana resource "main", and Org its first organisation.
	Grafana *standin.Server
	Org     *standin.Org

	// Options apply from the operator's next start. The waits are shortened, and it watches only Namespace.
	Options  tuning.Options
	operator *operator
}

// Prepare returns a world with the Grafana resource "main" and no operator yet.
func Prepare(t *testing.T, grafana standin.Options) *World {
	w := &World{WithT: NewWithT(t), T: t, Ctx: context.Background(), Options: tuning.Defaults(), operator: &operator{}}
	w.SetDefaultEventuallyTimeout(30 * time.Second)
	w.SetDefaultEventuallyPollingInterval(25 * time.Millisecond)
	w.SetDefaultConsistentlyDuration(time.Second)
	w.SetDefaultConsistentlyPollingInterval(50 * time.Millisecond)

	w.Namespace = w.NewNamespace()
	w.Options.Namespaces = []string{w.Namespace}
	w.Options.ProbeInterval = 300 * time.Millisecond
	w.Options.SuccessorWait = 0
	w.Options.IndexLag = 100*time.Millisecond + 2*grafana.SearchLag
	w.Grafana = w.NewGrafana("main", grafana)
	w.Org = w.Grafana.Org(1)
	t.Cleanup(func() {
		w.StopOperator()
		if t.Failed() {
			w.dump()
		}
	})
	return w
}

// New is Prepare for a parallel test, with the operator running.
func New(t *testing.T, grafana standin.Options) *World {
	t.Parallel()
	w := Prepare(t, grafana)
	w.StartOperator()
	return w
}

// OnEveryProfile runs a test in parallel on each version of Grafana.
func OnEveryProfile(t *testing.T, test func(w *World)) {
	t.Parallel()
	for _, profile := range standin.Profiles {
		t.Run(string(profile), func(t *testing.T) { test(New(t, standin.Options{Profile: profile})) })
	}
}

// OnEveryProfileInTurn is for tests whose operators would share a lease or the whole cluster. It starts none.
func OnEveryProfileInTurn(t *testing.T, test func(w *World)) {
	for _, profile := range standin.Profiles {
		t.Run(string(profile), func(t *testing.T) { test(Prepare(t, standin.Options{Profile: profile})) })
	}
}

// NewNamespace creates another namespace. The operator watches it once it is in Options.
func (w *World) NewNamespace() string {
	name := fmt.Sprintf("test-%d", namespaces.Add(1))
	w.Expect(Kube.Create(w.Ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}})).To(Succeed())
	return name
}

// In returns a view of the world whose helpers act on another namespace.
func (w *World) In(namespace string) *World {
	view := *w
	view.Namespace = namespace
	return &view
}

// NewGrafana starts a stand-in and connects a Grafana resource of this name to it.
func (w *World) NewGrafana(name string, options standin.Options) *standin.Server {
	server := standin.Start(options)
	w.T.Cleanup(server.Close)
	w.Connect(name, server)
	return server
}

// Connect creates a Grafana resource labelled instance=name, and a Secret of that name with its token.
func (w *World) Connect(name string, server *standin.Server) {
	w.SetSecret(name, map[string]string{"token": standin.Token})
	w.Create(&api.Grafana{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"instance": name}},
		Spec: api.GrafanaSpec{External: &api.External{
			URL: server.URL(), APIKey: &api.SecretKeyRef{SecretRef: api.SecretRef{Name: name}, Key: "token"},
		}},
	})
}

func (w *World) dump() {
	resources, _ := Cluster.Kubectl("", "get", "hashboard", "-n", w.Namespace, "-o", "yaml")
	requests := w.Grafana.Requests()
	recent := ""
	for _, r := range requests[max(0, len(requests)-30):] {
		recent += fmt.Sprintf("%s %s %s?%s %d\n", r.Time.Format("05.000"), r.Method, r.Path, r.Query.Encode(), r.Status)
	}
	w.T.Logf("resources:\n%.6000s\nlast requests to Grafana:\n%s\noperator's log:\n%s", resources, recent, w.Log())
}
