// Package harness gives each Ginkgo spec a namespace, a Grafana stand-in and an operator of its
// own, on one control plane that all processes of a suite share.
package harness

import (
	"context"
	"fmt"
	"time"

	"github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/tuning"
	"hashboard.dev/hashboard/test/standin"
)

// Env is the environment of one spec: its namespace, its Grafana and its operator.
type Env struct {
	Ctx       context.Context
	Namespace string
	// Grafana is the stand-in behind the Grafana resource "main", and Org is its first organisation.
	Grafana *standin.Server
	Org     *standin.Org

	// Options apply from the operator's next start. By default its waits are short, and it watches only Namespace.
	Options  tuning.Options
	operator *operator
	closed   bool
}

// Prepare returns an environment with the Grafana resource "main", and no operator yet.
func Prepare(grafana standin.Options) *Env {
	ginkgo.GinkgoHelper()
	env := &Env{Ctx: context.Background(), Options: tuning.Defaults(), operator: &operator{}}
	env.Namespace = env.NewNamespace()
	env.Options.Namespaces = []string{env.Namespace}
	env.Options.ProbeInterval = 300 * time.Millisecond
	env.Options.SuccessorWait = 0
	env.Options.IndexLag = 100*time.Millisecond + 2*grafana.SearchLag
	env.Grafana = env.NewGrafana("main", grafana)
	env.Org = env.Grafana.Org(1)
	ginkgo.DeferCleanup(func() { env.Close(ginkgo.CurrentSpecReport().Failed()) })
	return env
}

// Start returns an environment whose operator is running.
func Start(grafana standin.Options) *Env {
	ginkgo.GinkgoHelper()
	env := Prepare(grafana)
	env.StartOperator()
	return env
}

// NewNamespace creates another namespace. The operator watches it only if it is added to Options.
func (env *Env) NewNamespace() string {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "test-"}}
	Expect(Kube.Create(env.Ctx, namespace)).To(Succeed())
	return namespace.Name
}

// In returns a copy of the environment whose helpers act on another namespace.
func (env *Env) In(namespace string) *Env {
	other := *env
	other.Namespace = namespace
	return &other
}

// NewGrafana starts a stand-in and connects a Grafana resource of this name to it.
func (env *Env) NewGrafana(name string, options standin.Options) *standin.Server {
	server := standin.Start(options)
	ginkgo.DeferCleanup(server.Close)
	env.Connect(name, server)
	return server
}

// Connect creates a Grafana resource labelled instance=name, and a Secret of that name with its token.
func (env *Env) Connect(name string, server *standin.Server) {
	env.SetSecret(name, map[string]string{"token": standin.Token})
	env.Create(&api.Grafana{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"instance": name}},
		Spec: api.GrafanaSpec{External: &api.External{
			URL: server.URL(), APIKey: &api.SecretKeyRef{SecretRef: api.SecretRef{Name: name}, Key: "token"},
		}},
	})
}

// Close stops the operator and, after a failure, prints what there is to know. The end of the spec
// calls it, and only the first call counts.
func (env *Env) Close(failed bool) {
	if env.closed {
		return
	}
	env.closed = true
	env.StopOperator()
	if failed {
		env.printState()
	}
}

// printState adds the resources, the last requests to Grafana and the operator's log to a failure's output.
func (env *Env) printState() {
	resources, _ := Cluster.Kubectl("", "get", "hashboard", "-n", env.Namespace, "-o", "yaml")
	requests := env.Grafana.Requests()
	recent := ""
	for _, r := range requests[max(0, len(requests)-30):] {
		recent += fmt.Sprintf("%s %s %s?%s %d\n", r.Time.Format("05.000"), r.Method, r.Path, r.Query.Encode(), r.Status)
	}
	ginkgo.GinkgoWriter.Printf("resources:\n%.6000s\nlast requests to Grafana:\n%s\noperator's log:\n%s", resources, recent, env.Log())
}
