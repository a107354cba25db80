package cluster

import (
	"fmt"
	"os"
	"path/filepath"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

// Generous, because several test packages may start a cluster at once on a small machine.
const (
	startTimeout = 2 * time.Minute
	stopTimeout  = time.Minute
)

// startControlPlane starts etcd and kube-apiserver. envtest binds both to loopback and turns RBAC on.
func (c *Cluster) startControlPlane(opts Options) error {
	etcd, err := c.reaper.launcher(Tool("etcd"))
	if err != nil {
		return err
	}
	apiServer, err := c.reaper.launcher(Tool("kube-apiserver"))
	if err != nil {
		return err
	}
	dataDir, err := c.TempDir("etcd")
	if err != nil {
		return err
	}
	certDir, err := c.TempDir("certs")
	if err != nil {
		return err
	}
	log, err := os.Create(filepath.Join(c.reaper.dir, "control-plane.log"))
	if err != nil {
		return err
	}
	defer log.Close()

	c.controlPlane = &envtest.Environment{
		// Explicit, so that USE_EXISTING_CLUSTER can't point the tests at somebody's real cluster.
		UseExistingCluster:       new(false),
		ControlPlaneStartTimeout: startTimeout,
		ControlPlaneStopTimeout:  stopTimeout,
		ControlPlane: envtest.ControlPlane{
			Etcd:        &envtest.Etcd{Path: etcd, DataDir: dataDir, Out: log, Err: log},
			APIServer:   &envtest.APIServer{Path: apiServer, CertDir: certDir, Out: log, Err: log},
			KubectlPath: Tool("kubectl"),
		},
	}
	// envtest passes this only if --help lists it, and etcd 3.4 accepts it without listing it.
	c.controlPlane.ControlPlane.Etcd.Configure().Set("unsafe-no-fsync", "true")
	// Without this, a watch that a test left open holds up the shutdown for a minute.
	c.controlPlane.ControlPlane.APIServer.Configure().Set("shutdown-watch-termination-grace-period", "1s")
	// Otherwise the API server looks for the address of a default route, and a machine with only loopback has none.
	c.controlPlane.ControlPlane.APIServer.Configure().Set("advertise-address", "127.0.0.1").Set("endpoint-reconciler-type", "none")
	if opts.NoFlowControl {
		c.controlPlane.ControlPlane.APIServer.Configure().Set("enable-priority-and-fairness", "false")
	}

	if c.Admin, err = c.controlPlane.Start(); err != nil {
		return withLog(fmt.Errorf("start the control plane: %w", err), log.Name())
	}
	c.AdminKubeconfig, err = c.writeKubeconfig("admin", c.Admin)
	return err
}

func (c *Cluster) stopControlPlane() error {
	if err := c.controlPlane.Stop(); err != nil {
		// Whatever survived stays on the reaper's list.
		return fmt.Errorf("stop the control plane: %w", err)
	}
	c.reaper.forget("etcd")
	c.reaper.forget("kube-apiserver")
	return nil
}
