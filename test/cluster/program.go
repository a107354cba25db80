package cluster

import (
	"io"
	"os"
	"os/exec"
	"slices"
)

// StartProgram runs any program against the cluster, such as another project's operator.
// Output goes to log, which may be nil.
func (c *Cluster) StartProgram(binary, kubeconfig string, log io.Writer, args ...string) (*Process, error) {
	return c.StartCommand(exec.Command(binary, args...), kubeconfig, log)
}

// StartCommand is StartProgram for a command that adds variables of its own to the environment.
func (c *Cluster) StartCommand(cmd *exec.Cmd, kubeconfig string, log io.Writer) (*Process, error) {
	cmd.Env = slices.Concat(os.Environ(), cmd.Env, []string{"KUBECONFIG=" + kubeconfig})
	return c.spawn(cmd, log)
}
