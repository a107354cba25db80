// Package gitops runs Hashboard under Argo CD and Flux themselves, against the Grafana stand-in.
// docs/testing.md says which programs it needs. Without them it skips.
package gitops

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"hashboard.dev/hashboard/test/cluster"
	. "hashboard.dev/hashboard/test/harness"
)

var tools = os.Getenv("HASHBOARD_GITOPS_TOOLS")

func TestGitOps(t *testing.T) {
	if tools == "" {
		t.Skip("set HASHBOARD_GITOPS_TOOLS to a folder with Argo CD's and Flux's programs")
	}
	if interfaces, err := net.Interfaces(); err != nil || len(interfaces) != 1 {
		t.Fatal("the tools listen on fixed ports of all addresses, so run `make test-gitops`, which leaves them only loopback")
	}
	RegisterFailHandler(Fail)
	RunSpecs(t, "Argo CD and Flux")
}

var _ = SetUp(Suite{Cluster: cluster.Options{ControllerManager: true}, Prepare: startTools})

const argoCDSettings = `
{apiVersion: v1, kind: Namespace, metadata: {name: argocd}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: argocd-cm, namespace: argocd, labels: {app.kubernetes.io/part-of: argocd}}}
---
{apiVersion: v1, kind: Secret, metadata: {name: argocd-secret, namespace: argocd, labels: {app.kubernetes.io/part-of: argocd}}, stringData: {server.secretkey: test}}
`

// startTools runs the tools with their default settings, apart from addresses and folders. Their logs go to bin/_gitops-logs.
func startTools(c *cluster.Cluster) {
	kubectl := func(stdin string, args ...string) {
		_, err := c.Kubectl(stdin, args...)
		Expect(err).NotTo(HaveOccurred())
	}
	kubectl("", "apply", "--server-side", "-f", filepath.Join(tools, "crds"))
	kubectl("", "wait", "--for=condition=Established", "crds", "--all")
	kubectl("---"+argoCDSettings, "apply", "-f", "-")
	kubectl("", "patch", "configmap", "argocd-cm", "-n", "argocd", "--patch-file", filepath.Join(cluster.Root(), "config", "argocd", "argocd-cm.yaml"))

	home, err := c.TempDir("tools")
	Expect(err).NotTo(HaveOccurred())
	logs := filepath.Join(cluster.Root(), "bin", "_gitops-logs")
	Expect(os.MkdirAll(logs, 0o755)).To(Succeed())
	start := func(name, program string, args ...string) {
		log, err := os.Create(filepath.Join(logs, name+".log"))
		Expect(err).NotTo(HaveOccurred())
		defer log.Close()
		command := exec.Command(filepath.Join(tools, program), args...)
		command.Dir, command.Env = home, []string{
			"HOME=" + home, "TMPDIR=" + home, "PATH=" + filepath.Dir(cluster.Tool("kustomize")) + ":" + os.Getenv("PATH"),
			"ARGOCD_BINARY_NAME=" + name, "ARGOCD_FAKE_IN_CLUSTER=true", "ARGOCD_GPG_ENABLED=false", "ARGOCD_PLUGINSOCKFILEPATH=" + home,
		}
		_, err = c.StartCommand(command, c.AdminKubeconfig, log)
		Expect(err).NotTo(HaveOccurred())
	}
	start("redis", "redis-server", "--bind", "127.0.0.1", "--save", "")
	start("argocd-repo-server", "argocd", "--redis=127.0.0.1:6379", "--address=127.0.0.1", "--metrics-address=127.0.0.1")
	start("argocd-application-controller", "argocd", "--redis=127.0.0.1:6379", "--repo-server=127.0.0.1:8081", "--namespace=argocd")
	start("source-controller", "source-controller", "--metrics-addr=0", "--health-addr=0",
		"--storage-path="+home, "--storage-addr=127.0.0.1:9090", "--storage-adv-addr=127.0.0.1:9090")
	start("kustomize-controller", "kustomize-controller", "--metrics-addr=0", "--health-addr=0")
	for _, address := range []string{"127.0.0.1:8081", "127.0.0.1:9090"} {
		Eventually(func() error {
			connection, err := net.Dial("tcp", address)
			if err != nil {
				return err
			}
			return connection.Close()
		}, "1m", "100ms").Should(Succeed(), "see %s", logs)
	}
}
