// Package managed tests the Grafanas that the operator runs. Binding, garbage collection and
// admission are real. There is no kubelet, so the tests report pods as started themselves.
package managed

import (
	"context"
	"flag"
	"fmt"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/workload"
	"hashboard.dev/hashboard/test/cluster"
	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

func TestMain(m *testing.M) {
	// The tests mostly wait, so more of them than there are cores can run at once.
	_ = flag.Set("test.parallel", "6")
	Main(m, cluster.Options{ControllerManager: true, MoreControllers: []string{
		"persistentvolume-binder-controller", "persistentvolumeclaim-protection-controller",
	}})
}

const passwordKey = "GF_SECURITY_ADMIN_PASSWORD"

var team = Grafana("team")

// site is a world in which every Service leads to the stand-in, and no name is ever resolved.
type site struct {
	*World
	dialled atomic.Value
}

func (s *site) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	s.dialled.Store(address)
	return new(net.Dialer).DialContext(ctx, network, strings.TrimPrefix(s.Grafana.URL(), "http://"))
}

func prepare(t *testing.T) *site {
	t.Parallel()
	s := &site{World: Prepare(t, standin.Options{})}
	s.Delete(Grafana("main"))
	s.Options.ServiceDialer, s.Options.Plugins = s, workload.Patience{}
	return s
}

func start(t *testing.T) *site {
	s := prepare(t)
	s.StartOperator()
	return s
}

// find returns nil for an object that doesn't exist.
func find[T any, P interface {
	*T
	client.Object
}](s *site, name string) P {
	s.T.Helper()
	object := P(new(T))
	if err := Kube.Get(s.Ctx, client.ObjectKey{Namespace: s.Namespace, Name: name}, object); err != nil {
		s.Expect(client.IgnoreNotFound(err)).To(Succeed())
		return nil
	}
	return object
}

func (s *site) deployment() *appsv1.Deployment    { return find[appsv1.Deployment](s, "team-deployment") }
func (s *site) secret(name string) *corev1.Secret { return find[corev1.Secret](s, name) }
func (s *site) pod() corev1.PodSpec               { return s.deployment().Spec.Template.Spec }
func (s *site) ini() string                       { return string(s.secret("team-ini").Data["grafana.ini"]) }
func (s *site) generation() int64                 { return s.deployment().Generation }

func (s *site) env(name string) string {
	for _, variable := range s.pod().Containers[0].Env {
		if variable.Name == name {
			return variable.Value
		}
	}
	return ""
}

// declare applies the Grafana "team" and waits until the operator has acted on it.
func (s *site) declare(spec string) {
	s.T.Helper()
	s.Apply(team, spec)
	s.Eventually(s.Ready).WithArguments(team).ShouldNot(Or(BeEmpty(), ContainSubstring("gathering")))
}

func (s *site) patchStatus(object client.Object, status string) {
	s.T.Helper()
	s.Expect(Kube.Status().Patch(s.Ctx, object, client.RawPatch(types.MergePatchType, []byte(`{"status":`+status+`}`)))).To(Succeed())
}

// finishRollout does what the Deployment controller would once the pods are up.
func (s *site) finishRollout(name string) {
	s.T.Helper()
	d := find[appsv1.Deployment](s, name+"-deployment")
	s.patchStatus(d, fmt.Sprintf(`{"observedGeneration":%d,"replicas":%d,"updatedReplicas":%[2]d,"readyReplicas":%[2]d,"availableReplicas":%[2]d}`,
		d.Generation, *d.Spec.Replicas))
}

// startEmpty is a pod that creates its database, and so takes the password from its environment.
func (s *site) startEmpty() {
	s.T.Helper()
	s.Grafana.Wipe()
	for _, variable := range s.pod().Containers[0].Env {
		if variable.Name == passwordKey {
			from := variable.ValueFrom.SecretKeyRef
			s.Grafana.SetAdminPassword(string(s.secret(from.Name).Data[from.Key]))
		}
	}
	s.finishRollout("team")
	s.ExpectReady(team)
}

func (s *site) run(spec string) {
	s.T.Helper()
	s.declare(spec)
	s.startEmpty()
}

// condition returns "True Reason: message", or "" if it is absent or out of date.
func (s *site) condition(ref Ref, name string) string {
	status, current := s.Status(ref)
	if c := meta.FindStatusCondition(status.Conditions, name); c != nil && current {
		return fmt.Sprintf("%s %s: %s", c.Status, c.Reason, c.Message)
	}
	return ""
}

func (s *site) expectStorage(pattern string) {
	s.T.Helper()
	s.Eventually(s.condition).WithArguments(team, api.ConditionStorageReady).Should(MatchRegexp(pattern))
}

// expectQuiet requires that an operator that remembers nothing finds nothing to write in several passes.
func (s *site) expectQuiet() {
	s.T.Helper()
	s.StopOperator()
	s.Options.ResyncPeriod = 100 * time.Millisecond
	s.ResetRequests()
	s.StartOperator()
	s.Eventually(func() int {
		return strings.Count(strings.Join(s.KubeRequests(), "\n"), "deployments/team-deployment")
	}).Should(BeNumerically(">=", 5))
	s.Expect(s.Writes()).To(BeEmpty())
}
