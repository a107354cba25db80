package specs

import (
	"context"
	"fmt"
	"net"
	"strings"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

const passwordKey = "GF_SECURITY_ADMIN_PASSWORD"

var teamGrafana = Grafana("team")

// managedEnv is an environment in which every Service leads to the stand-in, and no name is ever resolved.
type managedEnv struct {
	*Env
	dialled atomic.Value
}

func (s *managedEnv) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	s.dialled.Store(address)
	return new(net.Dialer).DialContext(ctx, network, strings.TrimPrefix(s.Grafana.URL(), "http://"))
}

func prepareManaged() *managedEnv { return prepareManagedOn(latest) }

func prepareManagedOn(grafana standin.Options) *managedEnv {
	s := &managedEnv{Env: Prepare(grafana)}
	s.Delete(Grafana("main"))
	s.Options.ServiceDialer = s
	s.Options.Plugins.Settle, s.Options.Plugins.Grace = 0, 0
	return s
}

func startManaged() *managedEnv {
	s := prepareManaged()
	s.StartOperator()
	return s
}

// getObject returns nil for an object that doesn't exist.
func getObject[T any, P interface {
	*T
	client.Object
}](s *managedEnv, name string) P {
	GinkgoHelper()
	object := P(new(T))
	if err := Kube.Get(s.Ctx, client.ObjectKey{Namespace: s.Namespace, Name: name}, object); err != nil {
		Expect(client.IgnoreNotFound(err)).To(Succeed())
		return nil
	}
	return object
}

func (s *managedEnv) deployment() *appsv1.Deployment {
	return getObject[appsv1.Deployment](s, "team-deployment")
}
func (s *managedEnv) secret(name string) *corev1.Secret { return getObject[corev1.Secret](s, name) }
func (s *managedEnv) pod() corev1.PodSpec               { return s.deployment().Spec.Template.Spec }
func (s *managedEnv) ini() string                       { return string(s.secret("team-ini").Data["grafana.ini"]) }
func (s *managedEnv) generation() int64                 { return s.deployment().Generation }

func (s *managedEnv) env(name string) string {
	for _, variable := range s.pod().Containers[0].Env {
		if variable.Name == name {
			return variable.Value
		}
	}
	return ""
}

// declare applies the Grafana "team" and waits until the operator has acted on it.
func (s *managedEnv) declare(spec string) {
	GinkgoHelper()
	s.Apply(teamGrafana, spec)
	Eventually(s.Ready).WithArguments(teamGrafana).ShouldNot(Or(BeEmpty(), ContainSubstring("gathering")))
}

func (s *managedEnv) patchStatus(object client.Object, status string) {
	GinkgoHelper()
	Expect(Kube.Status().Patch(s.Ctx, object, client.RawPatch(types.MergePatchType, []byte(`{"status":`+status+`}`)))).To(Succeed())
}

// finishRollout does what the Deployment controller would once the pods are up.
func (s *managedEnv) finishRollout(name string) {
	GinkgoHelper()
	d := getObject[appsv1.Deployment](s, name+"-deployment")
	s.patchStatus(d, fmt.Sprintf(`{"observedGeneration":%d,"replicas":%d,"updatedReplicas":%[2]d,"readyReplicas":%[2]d,"availableReplicas":%[2]d}`,
		d.Generation, *d.Spec.Replicas))
}

// startEmpty is a pod that creates its database, and so takes the password from its environment.
func (s *managedEnv) startEmpty() {
	GinkgoHelper()
	s.Grafana.Wipe()
	for _, variable := range s.pod().Containers[0].Env {
		if variable.Name == passwordKey {
			from := variable.ValueFrom.SecretKeyRef
			s.Grafana.SetAdminPassword(string(s.secret(from.Name).Data[from.Key]))
		}
	}
	s.finishRollout("team")
	s.ExpectReady(teamGrafana)
}

func (s *managedEnv) run(spec string) {
	GinkgoHelper()
	s.declare(spec)
	s.startEmpty()
}

// condition returns "True Reason: message", or "" if it is absent or out of date.
func (s *managedEnv) condition(ref Ref, name string) string {
	status, current := s.Status(ref)
	if c := meta.FindStatusCondition(status.Conditions, name); c != nil && current {
		return fmt.Sprintf("%s %s: %s", c.Status, c.Reason, c.Message)
	}
	return ""
}

func (s *managedEnv) expectStorage(pattern string) {
	GinkgoHelper()
	Eventually(s.condition).WithArguments(teamGrafana, api.ConditionStorageReady).Should(MatchRegexp(pattern))
}

// expectQuiet requires that an operator that remembers nothing finds nothing to write in several reconciles.
func (s *managedEnv) expectQuiet() {
	GinkgoHelper()
	s.StopOperator()
	s.Options.ResyncPeriod = 100 * time.Millisecond
	s.ResetRequests()
	s.StartOperator()
	Eventually(func() int {
		return strings.Count(strings.Join(s.KubeRequests(), "\n"), "deployments/team-deployment")
	}).Should(BeNumerically(">=", 5))
	Expect(s.Writes()).To(BeEmpty())
}

// workloadObjects lists the namespace's Deployments, Services, ServiceAccounts and Secrets, and objects of more core kinds.
func (s *managedEnv) workloadObjects(more ...string) (objects []metav1.PartialObjectMetadata) {
	kinds := []schema.GroupVersionKind{appsv1.SchemeGroupVersion.WithKind("Deployment")}
	for _, kind := range append(more, "Service", "ServiceAccount", "Secret") {
		kinds = append(kinds, corev1.SchemeGroupVersion.WithKind(kind))
	}
	for _, kind := range kinds {
		var list metav1.PartialObjectMetadataList
		list.SetGroupVersionKind(kind)
		Expect(Kube.List(s.Ctx, &list, client.InNamespace(s.Namespace))).To(Succeed())
		objects = append(objects, list.Items...)
	}
	return objects
}
