package e2e

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os/exec"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"hashboard.dev/hashboard/test/cluster"
	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

// runBinary starts the real binary on the world's namespace.
func runBinary(w *World, kubeconfig string, args ...string) *cluster.Process {
	binary, err := cluster.BuildOperator()
	w.Expect(err).NotTo(HaveOccurred())
	process, err := Cluster.StartOperator(binary, kubeconfig, w.T.Output(),
		append([]string{"--watch-namespaces", w.Namespace, "--zap-log-level=error", "--successor-wait=0"}, args...)...)
	w.Expect(err).NotTo(HaveOccurred())
	w.T.Cleanup(func() { _ = process.Kill() })
	return process
}

func TestKillingTheOperatorMidSyncLosesAndRepeatsNothing(t *testing.T) {
	const count = 30
	for _, profile := range standin.Profiles {
		t.Run(string(profile), func(t *testing.T) {
			t.Parallel()
			w := Prepare(t, standin.Options{Profile: profile})
			for i := range count {
				name := fmt.Sprint("d", i)
				w.Apply(Dashboard(name), Inline(name, name)+"folder: A/B")
			}
			slow := w.Grafana.Inject(standin.Fault{Method: "POST", PathPrefix: save, Delay: 400 * time.Millisecond})
			first := runBinary(w, Cluster.OperatorKubeconfig, "--max-concurrent-reconciles=2")
			w.Eventually(w.Org.DashboardCount).WithPolling(time.Millisecond).Should(BeNumerically(">=", 3))
			w.Expect(first.Kill()).To(Succeed())
			w.Expect(w.Org.DashboardCount()).To(BeNumerically("<", count))
			slow()

			second := runBinary(w, Cluster.OperatorKubeconfig)
			for i := range count {
				w.ExpectReady(Dashboard(fmt.Sprint("d", i)))
			}
			w.Expect(w.Org.Dashboards()).To(And(HaveLen(count), HaveEach(HaveField("Version", int64(1)))))
			w.Expect(w.Paths()).To(ConsistOf("A", "A > B"))
			w.Expect(second.Stop()).To(Succeed())
		})
	}
}

func freeAddress(w *World) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	w.Expect(err).NotTo(HaveOccurred())
	defer listener.Close()
	return listener.Addr().String()
}

func get(address string) (string, error) {
	response, err := http.Get("http://" + address)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return string(body), err
}

func TestAStandbyTakesOverFromAKilledLeader(t *testing.T) {
	t.Parallel()
	OnEveryProfileInTurn(t, func(w *World) {
		elect := []string{"--leader-elect", "--leader-election-namespace", cluster.OperatorNamespace, "--leader-election-lease-duration=6s"}
		leader := runBinary(w, Cluster.OperatorKubeconfig, elect...)
		release(w, genA, JSON("shop", "A"))
		w.ExpectReady(w.Apply(shop, bySelector))

		probes, metrics := freeAddress(w), freeAddress(w)
		standby := runBinary(w, Cluster.OperatorKubeconfig, append(elect, "--health-probe-bind-address", probes, "--metrics-bind-address", metrics)...)
		w.Eventually(get).WithArguments(probes + "/readyz").Should(Equal("ok"))
		w.Expect(get(probes + "/healthz")).To(Equal("ok"))
		w.Eventually(get).WithArguments(metrics + "/metrics").Should(ContainSubstring(`leader_election_master_status{name="hashboard.dev"} 0`))

		w.Expect(leader.Kill()).To(Succeed())
		release(w, genB, JSON("shop", "B"))
		release(w, genC, JSON("shop", "C"))
		w.Expect(w.ExpectTitle("shop", "C").Version).To(Equal(int64(2)))
		w.Expect(standby.Stop()).To(Succeed())
	})
}

func TestBadFlagsAreRefused(t *testing.T) {
	t.Parallel()
	g := NewWithT(t)
	binary, err := cluster.BuildOperator()
	g.Expect(err).NotTo(HaveOccurred())
	for _, flag := range []string{"--watch-namespaces=a;b", "--max-concurrent-reconciles=0", "--default-resync-period=0", "--cleanup-timeout=-1s", "--watch-label-selector=a b"} {
		command := exec.Command(binary, "run", flag)
		command.Env = []string{"KUBECONFIG=" + Cluster.OperatorKubeconfig}
		output, _ := command.CombinedOutput()
		name, _, _ := strings.Cut(flag, "=")
		g.Expect(string(output)).To(And(HavePrefix("Error: "), ContainSubstring(name)))
		g.Expect(command.ProcessState.ExitCode()).To(Equal(2))
	}
}
