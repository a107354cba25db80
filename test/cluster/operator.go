package cluster

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"sync"
)

// BuildOperator builds the hashboard binary into bin/, once per process, and returns its path.
// A caller that runs under the race detector gets an operator that does too; a race then makes
// Process.Stop return an error.
func BuildOperator() (string, error) { return buildOnce() }

var buildOnce = sync.OnceValues(func() (string, error) {
	bin := filepath.Join(Root(), "bin")
	if err := os.MkdirAll(bin, 0o755); err != nil {
		return "", err
	}
	// Build aside and rename, so that another test package never runs a half-written file.
	staging, err := os.MkdirTemp(bin, "_build-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(staging)

	name, args := "hashboard", []string{"build"}
	if raceDetectorOn() {
		name, args = "hashboard-race", append(args, "-race")
	}
	staged, binary := filepath.Join(staging, name), filepath.Join(bin, name)
	// go build skips the link if its output is up to date. There may be no earlier binary.
	_ = os.Link(binary, staged)
	cmd := exec.Command("go", append(args, "-o", staged, ".")...)
	cmd.Dir = Root()
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("build the operator: %w\n%s", err, out)
	}
	return binary, os.Rename(staged, binary)
})

func raceDetectorOn() bool {
	info, ok := debug.ReadBuildInfo()
	return ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

// StartOperator runs `hashboard run` with metrics and probes off, unless args turn them on.
// It doesn't wait for the operator to be ready. Output goes to log, which may be nil.
func (c *Cluster) StartOperator(binary, kubeconfig string, log io.Writer, args ...string) (*Process, error) {
	base := []string{"run", "--metrics-bind-address=0", "--health-probe-bind-address=0"}
	cmd := exec.Command(binary, append(base, args...)...)
	cmd.Env = append(os.Environ(), "KUBECONFIG="+kubeconfig)
	return c.spawn(cmd, log)
}
