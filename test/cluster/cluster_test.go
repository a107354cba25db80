package cluster

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	authenticationv1 "k8s.io/api/authentication/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	authenticationclient "k8s.io/client-go/kubernetes/typed/authentication/v1"
)

const (
	patience = time.Minute
	poll     = 100 * time.Millisecond

	// Set in the copy of this test binary that TestKilledParentLeavesNothing kills.
	victimEnv = "HASHBOARD_CLUSTER_VICTIM"
)

func TestMain(m *testing.M) {
	if os.Getenv(victimEnv) == "" {
		os.Exit(m.Run())
	}
	c, err := Start(Options{ControllerManager: true})
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	fmt.Println(c.reaper.dir)
	_, _ = io.Copy(io.Discard, os.Stdin)
	_ = c.Stop()
}

func skipIfShort(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("`make test-all` runs the tests that start a control plane only to test it")
	}
}

func TestCluster(t *testing.T) {
	skipIfShort(t)
	g := NewWithT(t)
	c, err := Start(Options{ControllerManager: true})
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { g.Expect(c.Stop()).To(Succeed()) })

	t.Run("the operator's credentials are the ServiceAccount's", func(t *testing.T) {
		g := NewWithT(t)
		const user = "system:serviceaccount:hashboard-system:hashboard"
		review, err := authenticationclient.NewForConfigOrDie(c.Operator).SelfSubjectReviews().
			Create(t.Context(), &authenticationv1.SelfSubjectReview{}, metav1.CreateOptions{})
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(review.Status.UserInfo.Username).To(Equal(user))
		g.Expect(c.Kubectl("", "--kubeconfig", c.OperatorKubeconfig, "auth", "whoami")).To(ContainSubstring(user))
	})

	t.Run("a kubectl failure carries the output", func(t *testing.T) {
		_, err := c.Kubectl("", "get", "configmap", "absent")
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(`"absent" not found`)))
	})

	t.Run("the controller manager finishes deleting a namespace", func(t *testing.T) {
		if !c.HasControllerManager {
			t.Skip("no kube-controller-manager")
		}
		g := NewWithT(t)
		g.Expect(c.Kubectl("", "create", "namespace", "brief")).To(ContainSubstring("created"))
		g.Expect(c.Kubectl("", "delete", "namespace", "brief", "--timeout=1m")).To(ContainSubstring("deleted"))
	})

	t.Run("an operator gets its flags and kubeconfig, and reports how it ended", func(t *testing.T) {
		g := NewWithT(t)
		p, log := startScript(t, c, `trap 'exit 3' TERM; echo "$KUBECONFIG $*"; while :; do sleep 0.1; done`, "--extra")
		g.Eventually(log, patience).Should(gbytes.Say(
			"kubeconfig run --metrics-bind-address=0 --health-probe-bind-address=0 --extra"))
		g.Expect(p.Stop()).To(MatchError(ContainSubstring("exit status 3")))
	})

	t.Run("stopping a killed operator is no error", func(t *testing.T) {
		g := NewWithT(t)
		p, _ := startScript(t, c, "exec sleep 600")
		g.Expect(p.Kill()).To(Succeed())
		g.Expect(p.Done()).To(BeClosed())
		g.Expect(p.Stop()).To(Succeed())
	})

	t.Run("Stop leaves nothing", func(t *testing.T) {
		g := NewWithT(t)
		p, _ := startScript(t, c, "exec sleep 600")
		pids := trackedPids(g, c.reaper.dir)
		g.Expect(pids).To(ContainElement(p.Pid()))
		g.Expect(c.Stop()).To(Succeed())
		g.Expect(running(pids)).To(BeEmpty())
		g.Expect(c.reaper.dir).NotTo(BeAnExistingFile())
	})
}

func TestKilledParentLeavesNothing(t *testing.T) {
	skipIfShort(t)
	g := NewWithT(t)
	parent := exec.CommandContext(t.Context(), os.Args[0])
	parent.Env = append(os.Environ(), victimEnv+"=1")
	parent.Stderr = os.Stderr
	_, err := parent.StdinPipe()
	g.Expect(err).NotTo(HaveOccurred())
	stdout, err := parent.StdoutPipe()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(parent.Start()).To(Succeed())

	line, err := bufio.NewReader(stdout).ReadString('\n')
	g.Expect(err).NotTo(HaveOccurred())
	dir := strings.TrimSpace(line)
	pids := trackedPids(g, dir)
	g.Expect(len(running(pids))).To(BeNumerically(">=", 2), "etcd and kube-apiserver")

	g.Expect(parent.Process.Kill()).To(Succeed())
	g.Expect(parent.Wait()).To(MatchError(ContainSubstring("killed")))
	g.Eventually(running, patience, poll).WithArguments(pids).Should(BeEmpty())
	g.Eventually(dir, patience, poll).ShouldNot(BeAnExistingFile())
}

func TestMissingToolsNameTheFix(t *testing.T) {
	t.Setenv("KUBEBUILDER_ASSETS", t.TempDir())
	_, err := Start(Options{})
	NewWithT(t).Expect(err).To(MatchError(ContainSubstring("make tools")))
}

// startScript starts a shell script in the operator's place.
func startScript(t *testing.T, c *Cluster, script string, args ...string) (*Process, *gbytes.Buffer) {
	t.Helper()
	g := NewWithT(t)
	path := filepath.Join(t.TempDir(), "operator")
	g.Expect(os.WriteFile(path, []byte("#!/bin/sh\necho started\n"+script+"\n"), 0o700)).To(Succeed())
	log := gbytes.NewBuffer()
	p, err := c.StartOperator(path, c.OperatorKubeconfig, log, args...)
	g.Expect(err).NotTo(HaveOccurred())
	g.Eventually(log, patience).Should(gbytes.Say("started"))
	return p, log
}

func trackedPids(g Gomega, dir string) []int {
	files, err := filepath.Glob(filepath.Join(dir, "*.pid"))
	g.Expect(err).NotTo(HaveOccurred())
	var pids []int
	for _, file := range files {
		text, err := os.ReadFile(file)
		g.Expect(err).NotTo(HaveOccurred())
		pid, err := strconv.Atoi(strings.TrimSpace(string(text)))
		g.Expect(err).NotTo(HaveOccurred())
		pids = append(pids, pid)
	}
	return pids
}

func running(pids []int) []int {
	var alive []int
	for _, pid := range pids {
		// In a container without an init process, a dead orphan stays a zombie.
		stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
		if syscall.Kill(pid, 0) == nil && !strings.Contains(string(stat), ") Z ") {
			alive = append(alive, pid)
		}
	}
	return alive
}
