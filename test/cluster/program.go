package cluster

import (
	"io"
	"os"
	"os/exec"
)

// StartProgram runs any program against the cluster, such as another project's operator.
// Output goes to log, which may be nil.
func (c *Cluster) StartProgram(binary, kubeconfig string, log io.Writer, args ...string) (*Process, error) {
	cmd := exec.Command(binary, args...)
	cmd.Env = append(os.Environ(), "KUBECONFIG="+kubeconfig)
	return c.spawn(cmd, log)
}
