// Package cluster runs a real Kubernetes control plane on loopback with Hashboard's manifests
// installed, for tests, benchmarks and the demo. There is no kubelet, so no pod ever starts:
// the operator runs as a child process that holds the shipped ServiceAccount's token.
package cluster

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

// Where the shipped manifests put the operator.
const (
	OperatorNamespace      = "hashboard-system"
	OperatorServiceAccount = "hashboard"
)

// Options selects the optional parts of a cluster.
type Options struct {
	// ControllerManager runs the namespace, garbage collector, service account and ClusterRole
	// aggregation controllers, if kube-controller-manager is there. See Cluster.HasControllerManager.
	ControllerManager bool
	// MoreControllers names others for it to run, such as persistentvolume-binder-controller.
	MoreControllers []string
	// NoFlowControl turns API Priority and Fairness off, which makes each request cheaper.
	NoFlowControl bool
	// Config is the folder to install Hashboard from. The default is the checkout's config.
	Config string
	// Manifests are applied too before the controller manager starts, which matters for CRDs:
	// the garbage collector looks for new kinds only every 30 seconds.
	Manifests string
}

// Access is what another process needs to use a cluster. It can be sent as JSON.
type Access struct {
	// AdminKubeconfig may do anything.
	AdminKubeconfig string
	// OperatorKubeconfig holds a token of the shipped ServiceAccount, so only the shipped RBAC applies.
	OperatorKubeconfig string
	// KubectlCache is the folder in which kubectl keeps what it has discovered.
	KubectlCache string
	// HasControllerManager says whether kube-controller-manager is running.
	HasControllerManager bool
}

// Cluster is a running control plane. Its methods are safe for concurrent use.
type Cluster struct {
	Access
	// Admin and Operator are the client configurations of the two kubeconfigs.
	Admin, Operator *rest.Config

	reaper       *reaper
	controlPlane *envtest.Environment

	mu        sync.Mutex
	processes []*Process
	stopped   bool
}

// Start starts a control plane and applies config/default to it.
// Its processes and files go away with this process, even if Stop is never called.
func Start(opts Options) (*Cluster, error) {
	if err := requireTools("etcd", "kube-apiserver", "kubectl"); err != nil {
		return nil, err
	}
	reaper, err := startReaper()
	if err != nil {
		return nil, err
	}
	c := &Cluster{reaper: reaper, Access: Access{KubectlCache: filepath.Join(reaper.dir, "kubectl-cache")}}
	if err := c.start(opts); err != nil {
		return nil, errors.Join(err, c.Stop())
	}
	return c, nil
}

// Connect uses a cluster that another process has started. Stop then ends only the programs that this process starts.
func Connect(access Access) (c *Cluster, err error) {
	c = &Cluster{Access: access}
	if c.Admin, err = clientcmd.BuildConfigFromFlags("", access.AdminKubeconfig); err != nil {
		return nil, err
	}
	if c.Operator, err = clientcmd.BuildConfigFromFlags("", access.OperatorKubeconfig); err != nil {
		return nil, err
	}
	if c.reaper, err = startReaper(); err != nil {
		return nil, err
	}
	return c, nil
}

func (c *Cluster) start(opts Options) error {
	if err := c.startControlPlane(opts); err != nil {
		return err
	}
	if err := c.install(opts); err != nil {
		return err
	}
	// After the install, or the garbage collector would learn of our kinds only at its next resync.
	if opts.ControllerManager && exists(Tool("kube-controller-manager")) {
		if err := c.startControllerManager(opts.MoreControllers); err != nil {
			return err
		}
		c.HasControllerManager = true
	}
	var err error
	c.Operator, c.OperatorKubeconfig, err = c.ServiceAccountConfig(OperatorNamespace, OperatorServiceAccount)
	return err
}

func (c *Cluster) install(opts Options) error {
	config := cmp.Or(opts.Config, filepath.Join(Root(), "config"))
	if _, err := c.Kubectl("", "apply", "-k", filepath.Join(config, "default")); err != nil {
		return err
	}
	if opts.Manifests != "" {
		if _, err := c.Kubectl(opts.Manifests, "apply", "-f", "-"); err != nil {
			return err
		}
	}
	if err := c.waitForCRDs(); err != nil {
		return err
	}
	// kubectl has cached a discovery from before the CRDs, and doesn't refresh it for a category.
	return os.RemoveAll(c.KubectlCache)
}

// Stop ends every process of the cluster, operators included, and removes its files.
// Calling it again does nothing.
func (c *Cluster) Stop() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.stopped {
		return nil
	}
	c.stopped = true

	var errs []error
	for _, p := range slices.Backward(c.processes) {
		errs = append(errs, p.Kill())
	}
	if c.controlPlane != nil {
		errs = append(errs, c.stopControlPlane())
	}
	return errors.Join(append(errs, c.reaper.finish())...)
}

// TempDir makes a folder that is removed with the cluster.
func (c *Cluster) TempDir(prefix string) (string, error) {
	return os.MkdirTemp(c.reaper.dir, prefix+"-")
}

// withLog adds the end of a log file to err, because the file is about to be removed.
func withLog(err error, path string) error {
	const tailBytes = 4096
	log, readErr := os.ReadFile(path)
	if readErr != nil {
		return errors.Join(err, readErr)
	}
	return fmt.Errorf("%w\n%s ends with:\n%s", err, filepath.Base(path), log[max(0, len(log)-tailBytes):])
}
