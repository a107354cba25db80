package specs

import (
	"bytes"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"hashboard.dev/hashboard/test/cluster"
	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

var _ = Describe("The operator's binary", Label("process"), func() {
	// One call of reflect's MethodByName, as in any text/template or html/template, makes the linker keep all exported methods.
	It("leaves out the methods that nothing calls, which would add a third to its size", func() {
		binary, err := os.ReadFile(Binary)
		Expect(err).NotTo(HaveOccurred())
		has := func(method string) bool { return bytes.Contains(binary, []byte("k8s.io/api/core/v1."+method)) }
		Expect(has("(*ConfigMap).Unmarshal")).To(BeTrue())
		Expect(has("(*Taint).MatchTaint")).To(BeFalse(), "`go build -ldflags=-dumpdep . 2>&1 | grep ReflectMethod` shows the first caller")
	})

	ItOnOneProfile("loses and repeats nothing when it is killed in the middle of a sync", func(grafana standin.Options) {
		const count = 30
		env := Prepare(grafana)
		for i := range count {
			name := fmt.Sprint("d", i)
			env.Apply(Dashboard(name), Inline(name, name)+"folder: A/B")
		}
		slow := env.Grafana.Inject(standin.Fault{Method: "POST", PathPrefix: savePath, Delay: 400 * time.Millisecond})
		first := runBinary(env, Cluster.OperatorKubeconfig, "--max-concurrent-reconciles=2")
		Eventually(env.Org.DashboardCount).WithPolling(time.Millisecond).Should(BeNumerically(">=", 3))
		Expect(first.Kill()).To(Succeed())
		Expect(env.Org.DashboardCount()).To(BeNumerically("<", count))
		slow()

		second := runBinary(env, Cluster.OperatorKubeconfig)
		for i := range count {
			env.ExpectReady(Dashboard(fmt.Sprint("d", i)))
		}
		Expect(env.Org.Dashboards()).To(And(HaveLen(count), HaveEach(HaveField("Version", int64(1)))))
		Expect(env.FolderPaths()).To(ConsistOf("A", "A > B"))
		Expect(second.Stop()).To(Succeed())
	})

	// The profiles run in turn, because their operators would share one lease.
	When("it is a standby", Ordered, ContinueOnFailure, func() {
		ItOnOneProfile("takes over from a leader that was killed", func(grafana standin.Options) {
			env := Prepare(grafana)
			elect := []string{"--leader-elect", "--leader-election-namespace", cluster.OperatorNamespace, "--leader-election-lease-duration=6s"}
			leader := runBinary(env, Cluster.OperatorKubeconfig, elect...)
			release(env, genA, JSON("shop", "A"))
			env.ExpectReady(env.Apply(shop, bySelector))

			probes, metrics := freeAddress(), freeAddress()
			standby := runBinary(env, Cluster.OperatorKubeconfig, append(elect, "--health-probe-bind-address", probes, "--metrics-bind-address", metrics)...)
			Eventually(httpGet).WithArguments(probes + "/readyz").Should(Equal("ok"))
			Expect(httpGet(probes + "/healthz")).To(Equal("ok"))
			Eventually(httpGet).WithArguments(metrics + "/metrics").Should(ContainSubstring(`leader_election_master_status{name="hashboard.dev"} 0`))

			Expect(leader.Kill()).To(Succeed())
			release(env, genB, JSON("shop", "B"))
			release(env, genC, JSON("shop", "C"))
			Expect(env.ExpectTitle("shop", "C").Version).To(Equal(int64(2)))
			Expect(standby.Stop()).To(Succeed())
		})
	})

	ItOnOneProfile("needs only Roles under --watch-namespaces", func(grafana standin.Options) {
		env := Prepare(grafana)
		env.Kubectl("", "create", "serviceaccount", "limited")
		env.Kubectl("", "create", "rolebinding", "limited", "--clusterrole=hashboard", "--serviceaccount="+env.Namespace+":limited")
		_, kubeconfig, err := Cluster.ServiceAccountConfig(env.Namespace, "limited")
		Expect(err).NotTo(HaveOccurred())
		operator := runBinary(env, kubeconfig)

		release(env, genA, JSON("shop", "A"))
		env.ExpectReady(env.Apply(shop, bySelector+"instanceSelector: {}"))
		env.Delete(shop)
		env.ExpectGone(shop)
		Expect(operator.Stop()).To(Succeed())
	})

	It("stops on SIGTERM while it may not read one of its namespaces", func() {
		env := Prepare(latest)
		env.Kubectl("", "create", "serviceaccount", "unbound")
		_, kubeconfig, err := Cluster.ServiceAccountConfig(env.Namespace, "unbound")
		Expect(err).NotTo(HaveOccurred())
		probes := freeAddress()
		operator := runBinary(env, kubeconfig, "--health-probe-bind-address", probes)
		Eventually(httpGet).WithArguments(probes + "/readyz").Should(ContainSubstring("caches failed"))
		Expect(operator.Stop()).To(Succeed())
	})

	It("refuses bad flags", func() {
		for _, flag := range []string{"--watch-namespaces=a;b", "--max-concurrent-reconciles=0", "--default-resync-period=0", "--cleanup-timeout=-1s", "--watch-label-selector=a b"} {
			command := exec.Command(Binary, "run", flag)
			command.Env = []string{"KUBECONFIG=" + Cluster.OperatorKubeconfig}
			output, _ := command.CombinedOutput()
			name, _, _ := strings.Cut(flag, "=")
			Expect(string(output)).To(And(HavePrefix("Error: "), ContainSubstring(name)))
			Expect(command.ProcessState.ExitCode()).To(Equal(2))
		}
	})
})

// runBinary starts the real binary on the environment's namespace.
func runBinary(env *Env, kubeconfig string, args ...string) *cluster.Process {
	return runOperator(env, Binary, kubeconfig, args...)
}

func runOperator(env *Env, binary, kubeconfig string, args ...string) *cluster.Process {
	process, err := Cluster.StartOperator(binary, kubeconfig, GinkgoWriter,
		append([]string{"--watch-namespaces", env.Namespace, "--zap-log-level=error", "--successor-wait=0"}, args...)...)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(func() { _ = process.Kill() })
	return process
}

func freeAddress() string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Expect(err).NotTo(HaveOccurred())
	defer listener.Close()
	return listener.Addr().String()
}

func httpGet(address string) (string, error) {
	response, err := http.Get("http://" + address)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return string(body), err
}
