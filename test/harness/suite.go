package harness

import (
	"encoding/json"
	"os"
	goruntime "runtime"
	"time"

	"github.com/go-logr/logr"
	"github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/runtime"
	clientscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/test/cluster"
)

// Ginkgo runs one spec at a time in each process, so a spec can have these to itself.
var (
	// Cluster is the control plane that the current spec uses, and Kube is an admin's client for it.
	Cluster *cluster.Cluster
	Kube    client.Client
	// Binary is the path of the hashboard binary, in a suite that sets Suite.BuildBinary.
	Binary string
)

// Slow is a decorator that starts a long spec before the others, so that it doesn't end the run alone.
const Slow = ginkgo.SpecPriority(1)

// Each operator has a logger of its own, and nothing else that the libraries log is of use.
func init() {
	ctrl.SetLogger(logr.Discard())
	klog.SetLogger(logr.Discard())
}

// Suite says what the specs of a package share.
type Suite struct {
	Cluster     cluster.Options
	BuildBinary bool
	// Prepare, if set, runs once when the control plane is up.
	Prepare func(*cluster.Cluster)
}

// sharedSetUp is what Ginkgo's first process sends to the others.
type sharedSetUp struct {
	Cluster cluster.Access
	Binary  string
}

// SetUp has Ginkgo's first process start the control plane and build the binary, and every process connect.
func SetUp(suite Suite) bool {
	return ginkgo.SynchronizedBeforeSuite(func() []byte {
		var shared sharedSetUp
		var build errgroup.Group
		if suite.BuildBinary {
			build.Go(func() (err error) {
				shared.Binary, err = cluster.BuildOperator()
				return err
			})
		}
		started := StartCluster(suite.Cluster)
		if shared.Cluster = started.Access; suite.Prepare != nil {
			suite.Prepare(started)
		}
		Expect(build.Wait()).To(Succeed())
		encoded, err := json.Marshal(shared)
		Expect(err).NotTo(HaveOccurred())
		return encoded
	}, func(encoded []byte) {
		// The etcd of `make tools` is too old for streamed lists, so every informer would make a request in vain before it lists.
		if os.Getenv("KUBEBUILDER_ASSETS") == "" {
			Expect(os.Setenv("KUBE_FEATURE_WatchListClient", "false")).To(Succeed())
		}
		// There are more processes than cores, so a second thread in each would only spin in search of work.
		if config, _ := ginkgo.GinkgoConfiguration(); config.ParallelTotal > goruntime.NumCPU() {
			goruntime.GOMAXPROCS(1)
			Expect(os.Setenv("GOMAXPROCS", "1")).To(Succeed())
		}
		SetDefaultEventuallyTimeout(30 * time.Second)
		SetDefaultEventuallyPollingInterval(50 * time.Millisecond)
		SetDefaultConsistentlyDuration(time.Second)
		SetDefaultConsistentlyPollingInterval(50 * time.Millisecond)

		var shared sharedSetUp
		Expect(json.Unmarshal(encoded, &shared)).To(Succeed())
		connected, err := cluster.Connect(shared.Cluster)
		Expect(err).NotTo(HaveOccurred())
		ginkgo.DeferCleanup(connected.Stop)
		Cluster, Kube, Binary = connected, adminClient(connected), shared.Binary
	})
}

// StartCluster starts a control plane that lasts until the current spec, Ordered container or suite ends.
func StartCluster(options cluster.Options) *cluster.Cluster {
	ginkgo.GinkgoHelper()
	options.NoFlowControl = true
	started, err := cluster.Start(options)
	Expect(err).NotTo(HaveOccurred())
	ginkgo.DeferCleanup(started.Stop)
	return started
}

// UseOwnCluster points Cluster and Kube at a new control plane, for specs that change or watch a
// whole cluster. Call it in a spec, or in the BeforeAll of an Ordered container.
func UseOwnCluster(options cluster.Options) {
	ginkgo.GinkgoHelper()
	own, shared, sharedClient := StartCluster(options), Cluster, Kube
	ginkgo.DeferCleanup(func() { Cluster, Kube = shared, sharedClient })
	Cluster, Kube = own, adminClient(own)
}

func adminClient(c *cluster.Cluster) client.Client {
	scheme := runtime.NewScheme()
	Expect((&runtime.SchemeBuilder{clientscheme.AddToScheme, api.AddToScheme}).AddToScheme(scheme)).To(Succeed())
	config := rest.CopyConfig(c.Admin)
	config.QPS, config.DisableCompression = -1, true
	admin, err := client.New(config, client.Options{Scheme: scheme})
	Expect(err).NotTo(HaveOccurred())
	return admin
}
