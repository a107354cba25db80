package cluster

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
)

// Kubectl runs the real kubectl as admin. It returns standard output and standard error combined,
// and repeats them in the error.
func (c *Cluster) Kubectl(stdin string, args ...string) (string, error) {
	cmd := exec.Command(Tool("kubectl"), args...)
	cmd.Stdin = strings.NewReader(stdin)
	cmd.Env = append(os.Environ(),
		"KUBECONFIG="+c.AdminKubeconfig,
		// Keep out of ~/.kube: ports get reused, and a kuberc can change what apply does.
		"KUBECACHEDIR="+c.KubectlCache,
		"KUBERC=off",
	)
	out, err := cmd.CombinedOutput()
	if err != nil {
		return string(out), fmt.Errorf("kubectl %s: %w\n%s", strings.Join(args, " "), err, out)
	}
	return string(out), nil
}
