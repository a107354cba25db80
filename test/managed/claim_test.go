package managed

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	. "hashboard.dev/hashboard/test/harness"
)

// holdClaim makes a pod that counts as using the claim.
func (s *site) holdClaim() *corev1.Pod {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "grafana"}, Spec: s.pod()}
	pod.Spec.NodeName = "node"
	s.Create(pod)
	return pod
}

func TestAGivenVolumeNameBindsAndCanBeLeftOutLater(t *testing.T) {
	s := start(t)
	s.provide(false)
	on := func(volume string) string {
		return fmt.Sprintf("persistentVolumeClaim: {spec: {storageClassName: %s, volumeName: %s, resources: {requests: {storage: 1Gi}}}}", s.Namespace, volume)
	}
	s.run(on(s.Namespace))
	s.expectStorage("^True Bound")
	bound := s.claim()
	s.Expect(bound.Spec.VolumeName).To(Equal(s.Namespace))
	s.Expect(bound.Annotations).NotTo(HaveKey("pv.kubernetes.io/bound-by-controller"))

	s.declare(on("other"))
	s.expectStorage(`^False ImmutableField: .*volumeName cannot change from .* to "other"`)
	s.declare(s.storage("1Gi", "metadata: {labels: {backup: daily}}"))
	s.expectStorage("^True Bound")
	s.Expect(s.claim().Labels).To(HaveKey("backup"))
	s.Expect(s.claim().Spec).To(Equal(bound.Spec))
	s.expectQuiet()
}

func TestThePodThatHoldsADeletedClaimIsNotRolled(t *testing.T) {
	s := start(t)
	old := s.runOnVolume(false, "")
	pod, generation := s.holdClaim(), s.generation()
	s.Expect(Kube.Delete(s.Ctx, old)).To(Succeed())
	s.expectStorage("^False ClaimTerminating: .*copy its data")
	s.declare(s.storage("1Gi", "") + "version: 13.0.1")
	s.Expect(s.generation()).To(Equal(generation))
	s.ExpectFailure(team, api.ReasonClaimTerminating)
	s.ExpectEvent(team, "^Warning ClaimTerminating")
	s.ExpectReady(s.Apply(Dashboard("shop"), Inline("shop", "Shop")))

	s.Expect(Kube.Delete(s.Ctx, pod, client.GracePeriodSeconds(0))).To(Succeed())
	s.expectStorage("^False ClaimPending")
	s.Expect(s.claim().UID).NotTo(Equal(old.UID))
	s.Expect(s.pod().Containers[0].Image).To(HaveSuffix(":13.0.1"))
}

func TestALostClaimIsKeptUntilItIsReplaced(t *testing.T) {
	s := start(t)
	old := s.runOnVolume(false, "")
	generation := s.generation()
	s.Kubectl("", "delete", "pv", s.Namespace, "--wait=false")
	s.Kubectl("", "patch", "pv", s.Namespace, "--type=merge", "-p", `{"metadata":{"finalizers":null}}`)
	s.expectStorage("^False ClaimLost: volume " + s.Namespace)
	s.declare(s.storage("500Mi", "") + "version: 13.0.1")
	s.Expect(s.generation()).To(Equal(generation))
	s.expectStorage("^False ClaimLost: .*replaceClaimUID: " + string(old.UID))
	s.Expect(s.claim().DeletionTimestamp).To(BeNil())

	s.declare(s.storage("500Mi", "replaceClaimUID: "+string(old.UID)))
	s.expectStorage("^False ClaimPending")
	s.Expect(s.claim().UID).NotTo(Equal(old.UID))
}

func TestAClaimIsNotReplacedByOneThatAdmissionForbids(t *testing.T) {
	s := start(t)
	old := s.runOnVolume(false, "")
	s.Create(&corev1.LimitRange{ObjectMeta: metav1.ObjectMeta{Name: "small"}, Spec: corev1.LimitRangeSpec{
		Limits: []corev1.LimitRangeItem{{Type: corev1.LimitTypePersistentVolumeClaim, Max: oneGi}},
	}})
	s.Eventually(func() error {
		large := &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: "large"}, Spec: *old.Spec.DeepCopy()}
		large.Spec.Resources.Requests[corev1.ResourceStorage] = resource.MustParse("2Gi")
		return Kube.Create(s.Ctx, large, client.DryRunAll)
	}).Should(MatchError(ContainSubstring("maximum storage")))

	s.declare(s.storage("2Gi", "replaceClaimUID: "+string(old.UID)))
	s.expectStorage("^False Rejected: .*maximum storage")
	s.Expect(s.claim()).To(And(HaveField("UID", old.UID), HaveField("DeletionTimestamp", BeNil())))
}

func TestAFullQuotaDoesNotPreventAReplacement(t *testing.T) {
	s := start(t)
	old := s.runOnVolume(false, "")
	s.holdClaim()
	quota := &corev1.ResourceQuota{ObjectMeta: metav1.ObjectMeta{Name: "one"}, Spec: corev1.ResourceQuotaSpec{
		Hard: corev1.ResourceList{corev1.ResourcePersistentVolumeClaims: resource.MustParse("1")},
	}}
	s.Create(quota)
	s.patchStatus(quota, `{"hard":{"persistentvolumeclaims":"1"},"used":{"persistentvolumeclaims":"1"}}`)
	s.Eventually(func() error {
		second := &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: "second"}, Spec: old.Spec}
		return Kube.Create(s.Ctx, second, client.DryRunAll)
	}).Should(MatchError(ContainSubstring("exceeded quota")))

	s.declare(s.storage("500Mi", "replaceClaimUID: "+string(old.UID)))
	s.expectStorage("^False Replacing")
	s.Expect(s.claim().DeletionTimestamp).NotTo(BeNil())
}

func TestRetainTakesEffectWhileSuspended(t *testing.T) {
	s := start(t)
	s.runOnVolume(false, "retentionPolicy: Delete")
	s.declare(s.storage("1Gi", "retentionPolicy: Retain") + "suspend: true")
	s.remove()
	s.Expect(s.claim()).To(And(Not(BeNil()), HaveField("DeletionTimestamp", BeNil())))
	s.Expect(s.secret("team-admin-applied")).NotTo(BeNil())
}

func TestEmptyingTheStorageUnderServerSideApply(t *testing.T) {
	s := start(t)
	s.provide(false)
	apply := func(spec string) error {
		manifest := "apiVersion: hashboard.dev/v1beta1\nkind: Grafana\nmetadata: {name: team}\nspec:\n  " + spec
		g := &api.Grafana{ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: "team"}}
		return Kube.Patch(s.Ctx, g, client.RawPatch(types.ApplyPatchType, []byte(manifest)), client.FieldOwner("gitops"))
	}
	s.Expect(apply(s.storage("1Gi", "retentionPolicy: Delete"))).To(Succeed())
	s.expectStorage("^True Bound")
	bound := s.claim()

	// The API server makes null of an object whose last field an apply removes.
	s.Expect(apply("persistentVolumeClaim: {}")).To(MatchError(ContainSubstring(`spec.persistentVolumeClaim: Invalid value: "null"`)))
	s.Expect(apply("persistentVolumeClaim: {retentionPolicy: Retain}")).To(Succeed())
	s.expectStorage("^True Bound")
	s.Expect(mountedBy(s.deployment())).To(Equal("team-pvc"))
	s.Expect(s.claim().Spec).To(Equal(bound.Spec))
	s.Expect(s.claim().OwnerReferences).To(BeEmpty())
}
