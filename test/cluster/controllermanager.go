package cluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
)

var controllers = []string{
	"namespace-controller",
	"garbage-collector-controller",
	"serviceaccount-controller",
	"clusterrole-aggregation-controller",
}

func (c *Cluster) startControllerManager(more []string) error {
	core, err := corev1client.NewForConfig(c.Admin)
	if err != nil {
		return err
	}
	log, err := os.Create(filepath.Join(c.reaper.dir, "kube-controller-manager.log"))
	if err != nil {
		return err
	}
	defer log.Close()

	process, err := c.spawn(exec.Command(Tool("kube-controller-manager"),
		"--kubeconfig="+c.AdminKubeconfig,
		"--controllers="+strings.Join(slices.Concat(controllers, more), ","),
		"--leader-elect=false",
		"--secure-port=0",
		"--kube-api-qps=500",
		"--kube-api-burst=1000",
	), log)
	if err != nil {
		return err
	}

	// It serves no port, so its first piece of work stands in for a health check.
	err = wait.PollUntilContextTimeout(context.Background(), 50*time.Millisecond, startTimeout, true,
		func(ctx context.Context) (bool, error) {
			if process.exited() {
				return false, errors.New("it exited")
			}
			_, err := core.ServiceAccounts(metav1.NamespaceDefault).Get(ctx, "default", metav1.GetOptions{})
			return err == nil, nil
		})
	if err != nil {
		return withLog(fmt.Errorf("start kube-controller-manager: %w", err), log.Name())
	}
	return nil
}
