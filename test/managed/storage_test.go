package managed

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	. "hashboard.dev/hashboard/test/harness"
)

var (
	oneGi = corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}
	once  = []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}
)

func (s *site) claim() *corev1.PersistentVolumeClaim {
	return find[corev1.PersistentVolumeClaim](s, "team-pvc")
}

// storage is a spec that asks for the site's own class, with more fields of persistentVolumeClaim.
func (s *site) storage(size, more string) string {
	return fmt.Sprintf("persistentVolumeClaim: {spec: {storageClassName: %s, resources: {requests: {storage: %s}}}, %s}\n", s.Namespace, size, more)
}

// provide makes a class and one volume in it, both named after the namespace.
func (s *site) provide(expandable bool) {
	name := metav1.ObjectMeta{Name: s.Namespace}
	s.Expect(Kube.Create(s.Ctx, &storagev1.StorageClass{ObjectMeta: name, Provisioner: "example.com/disk", AllowVolumeExpansion: &expandable})).To(Succeed())
	s.Expect(Kube.Create(s.Ctx, &corev1.PersistentVolume{ObjectMeta: name, Spec: corev1.PersistentVolumeSpec{
		StorageClassName: s.Namespace, Capacity: oneGi, AccessModes: once,
		PersistentVolumeSource: corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: "example.com", VolumeHandle: s.Namespace}},
	}})).To(Succeed())
}

func (s *site) runOnVolume(expandable bool, more string) *corev1.PersistentVolumeClaim {
	s.T.Helper()
	s.provide(expandable)
	s.run(s.storage("1Gi", more))
	s.expectStorage("^True Bound")
	return s.claim()
}

func (s *site) createClaim(metadata metav1.ObjectMeta) {
	s.Create(&corev1.PersistentVolumeClaim{ObjectMeta: metadata, Spec: corev1.PersistentVolumeClaimSpec{
		StorageClassName: &s.Namespace, AccessModes: once, Resources: corev1.VolumeResourceRequirements{Requests: oneGi},
	}})
}

// remove deletes the Grafana, and returns once the garbage collector has dealt with all that it owned.
func (s *site) remove() {
	s.T.Helper()
	s.Expect(Kube.Delete(s.Ctx, s.Object(team), client.PropagationPolicy(metav1.DeletePropagationBackground))).To(Succeed())
	s.Eventually(s.Kubectl).WithArguments("", "get", "deploy,svc,sa,secret,pvc", "-o", "jsonpath={..ownerReferences[*].name}").ShouldNot(ContainSubstring("team"))
}

func mountedBy(d *appsv1.Deployment) string {
	for _, volume := range d.Spec.Template.Spec.Volumes {
		if volume.Name == "grafana-data" && volume.PersistentVolumeClaim != nil {
			return volume.PersistentVolumeClaim.ClaimName
		}
	}
	return ""
}

func TestStorageIsAddedToAndRemovedFromARunningInstance(t *testing.T) {
	s := start(t)
	s.run("{}")
	s.declare("persistentVolumeClaim: {retentionPolicy: Delete}")
	s.expectStorage("^False ClaimPending")
	s.Expect(mountedBy(s.deployment())).To(Equal("team-pvc"))
	s.Expect(s.deployment().Spec.Strategy).To(Equal(appsv1.DeploymentStrategy{Type: appsv1.RecreateDeploymentStrategyType}))

	s.declare("{}")
	s.expectStorage("^True ClaimRetained")
	s.Expect(mountedBy(s.deployment())).To(BeEmpty())
	s.Expect(s.deployment().Spec.Strategy.Type).To(Equal(appsv1.RollingUpdateDeploymentStrategyType))
	s.remove()
	s.Expect(s.claim().DeletionTimestamp).To(BeNil())
	s.Expect(s.secret("team-admin-credentials")).NotTo(BeNil())
}

func TestGrowthIsAPatchAndOlderManifestsStillApply(t *testing.T) {
	s := start(t)
	s.provide(true)
	manifest := func(size string) string {
		return "apiVersion: hashboard.dev/v1beta1\nkind: Grafana\nmetadata: {name: team}\nspec:\n  " + s.storage(size, "")
	}
	s.Kubectl(manifest("1Gi"), "apply", "-f", "-")
	s.expectStorage("^True Bound")
	bound := s.claim()
	s.Expect(s.Kubectl(manifest("1Gi"), "diff", "-f", "-")).To(BeEmpty())
	s.Kubectl(manifest("1024Mi"), "apply", "-f", "-")
	s.expectStorage("^True Bound")
	s.Expect(s.claim().ResourceVersion).To(Equal(bound.ResourceVersion))

	s.Kubectl(manifest("2Gi"), "apply", "-f", "-")
	s.expectStorage("^False Resizing: .* from 1Gi to 2Gi")
	s.patchStatus(s.claim(), `{"conditions":[{"type":"FileSystemResizePending","status":"True"}]}`)
	s.expectStorage("FileSystemResizePending")
	s.patchStatus(s.claim(), `{"capacity":{"storage":"2Gi"},"conditions":null}`)
	s.expectStorage("^True Bound: .* 2Gi")

	s.Kubectl(manifest("1Gi"), "apply", "-f", "-")
	s.expectStorage("^False CannotShrink")
	s.Expect(s.Kubectl(manifest("1Gi"), "diff", "-f", "-")).To(BeEmpty())
	s.Expect(s.claim().UID).To(Equal(bound.UID))
	s.Expect(s.claim().Spec.Resources.Requests.Storage().String()).To(Equal("2Gi"))
	s.Expect(s.claim().Spec.VolumeName).To(Equal(s.Namespace))
	s.expectQuiet()
}

func TestClaimMetadataFollowsTheSpecWithoutOwningVolumeName(t *testing.T) {
	s := start(t)
	s.runOnVolume(true, "metadata: {labels: {backup: daily}}")
	s.declare(s.storage("1Gi", "metadata: {annotations: {note: kept}}"))
	s.Expect(s.claim().Labels).NotTo(HaveKey("backup"))
	s.Expect(s.claim().Annotations).To(HaveKey("note"))
	var ours string
	for _, entry := range s.claim().ManagedFields {
		if entry.Manager == "hashboard" {
			ours += string(entry.FieldsV1.GetRawBytes())
		}
	}
	s.Expect(ours).To(And(ContainSubstring("f:storageClassName"), Not(ContainSubstring("volumeName"))))
}

func TestImpossibleChangesLeaveTheClaimAndBlockNothing(t *testing.T) {
	s := start(t)
	bound := s.runOnVolume(false, "")
	for i, change := range []struct{ spec, finding string }{
		{s.storage("500Mi", ""), "CannotShrink: .*from 1Gi to 500Mi"},
		{s.storage("2Gi", ""), "CannotExpand: .*allowVolumeExpansion"},
		{"persistentVolumeClaim: {spec: {storageClassName: other}}\n", "ImmutableField: .*storageClassName"},
		{"persistentVolumeClaim: {spec: {accessModes: [ReadWriteMany]}}\n", "ImmutableField: .*accessModes"},
	} {
		s.declare(change.spec + fmt.Sprintf("version: 13.0.%d\nconfig: {log: {round: %[1]d}}", i))
		s.expectStorage("^False " + change.finding + ".*replaceClaimUID: " + string(bound.UID))
		s.Expect(s.pod().Containers[0].Image).To(HaveSuffix(fmt.Sprint("13.0.", i)))
		s.Expect(s.ini()).To(ContainSubstring(fmt.Sprint("round = ", i)))
		s.finishRollout("team")
		s.ExpectReady(team)
	}
	s.ExpectEvent(team, "^Warning CannotShrink")
	s.declare(s.storage("1Gi", ""))
	s.expectStorage("^True Bound")
	s.Expect(s.claim().ResourceVersion).To(Equal(bound.ResourceVersion))
}

func TestAClaimIsReplacedOnceAndOnlyByItsUID(t *testing.T) {
	s := start(t)
	old := s.runOnVolume(false, "")
	pod := s.holdClaim()
	s.declare(s.storage("500Mi", "replaceClaimUID: 00000000-0000-0000-0000-000000000000"))
	s.expectStorage("^False CannotShrink")
	replace := "replaceClaimUID: " + string(old.UID)
	s.declare("persistentVolumeClaim: {spec: {storageClassName: Not_A_Name}, " + replace + "}")
	s.expectStorage("^False Rejected")
	s.Expect(s.claim().DeletionTimestamp).To(BeNil())

	s.declare(s.storage("500Mi", replace))
	s.expectStorage("^False Replacing")
	s.Expect(s.deployment().Spec.Replicas).To(HaveValue(BeZero()))
	s.Expect(Kube.Delete(s.Ctx, pod, client.GracePeriodSeconds(0))).To(Succeed())
	s.expectStorage("^False ClaimPending")
	s.Expect(s.deployment().Spec.Replicas).To(HaveValue(BeEquivalentTo(1)))
	fresh := s.claim()
	s.Expect(fresh.UID).NotTo(Equal(old.UID))
	s.Expect(fresh.Spec.Resources.Requests.Storage().String()).To(Equal("500Mi"))

	s.declare(s.storage("100Mi", replace))
	s.expectStorage("^False CannotShrink")
	s.Expect(s.claim().UID).To(Equal(fresh.UID))
}

func TestARetainedClaimAndItsPasswordServeARecreatedGrafana(t *testing.T) {
	s := start(t)
	bound := s.runOnVolume(false, "")
	s.remove()
	s.declare(s.storage("1Gi", ""))
	s.finishRollout("team")
	s.ExpectReady(team)
	s.Expect(s.claim().ResourceVersion).To(Equal(bound.ResourceVersion))

	s.declare(s.storage("1Gi", "retentionPolicy: Delete"))
	s.remove()
	s.Eventually(s.claim).Should(BeNil())
	s.Eventually(s.secret).WithArguments("team-admin-credentials").Should(BeNil())
	s.Eventually(s.secret).WithArguments("team-admin-applied").Should(BeNil())
}

func TestARenamedGrafanaIsToldOfItsOldClaimAndCanUseIt(t *testing.T) {
	s := start(t)
	s.runOnVolume(false, "")
	renamed := s.Apply(Grafana("blue"), "persistentVolumeClaim: {}")
	s.Eventually(s.condition).WithArguments(renamed, api.ConditionStorageReady).Should(HaveSuffix("waiting for a volume"))
	s.remove()
	s.ExpectEvent(renamed, "^Warning ClaimRetained: .* beside team-pvc")
	s.Expect(s.condition(renamed, api.ConditionStorageReady)).To(ContainSubstring("beside team-pvc"))

	s.Apply(renamed, "persistentVolumeClaim: {existingClaim: team-pvc}")
	s.Eventually(s.condition).WithArguments(renamed, api.ConditionStorageReady).Should(HavePrefix("True Bound"))
	s.finishRollout("blue")
	s.ExpectReady(renamed)
	s.Expect(s.Grafana.FailedLogins("admin")).To(BeZero())
}

func TestAnExistingClaimIsMountedAndNeverOwned(t *testing.T) {
	s := start(t)
	s.provide(false)
	s.createClaim(metav1.ObjectMeta{Name: "data-staging"})
	s.Apply(team, "persistentVolumeClaim: {existingClaim: data}")
	s.ExpectFailure(team, api.ReasonClaimNotFound, "similar names: data-staging", "namespace")
	s.Expect(s.deployment()).To(BeNil())

	s.run("persistentVolumeClaim: {existingClaim: data-staging}")
	s.expectStorage("^True Bound")
	s.Expect(mountedBy(s.deployment())).To(Equal("data-staging"))
	s.Expect(s.claim()).To(BeNil())
	s.remove()
	s.Expect(find[corev1.PersistentVolumeClaim](s, "data-staging").ManagedFields).NotTo(ContainElement(HaveField("Manager", "hashboard")))
	s.Expect(s.secret("team-admin-credentials")).NotTo(BeNil())
}

func TestAForeignOwnerOfTheClaimIsReportedWithACommandThatWorks(t *testing.T) {
	s := start(t)
	s.provide(true)
	s.createClaim(metav1.ObjectMeta{Name: "team-pvc", OwnerReferences: s.rival()})
	s.declare(s.storage("1Gi", ""))
	s.expectStorage("^False OtherOwner: .*ConfigMap rival")
	s.Expect(s.claim().ManagedFields).NotTo(ContainElement(HaveField("Manager", "hashboard")))

	_, command, _ := strings.Cut(s.condition(team, api.ConditionStorageReady), "kubectl ")
	s.Kubectl("", strings.Fields(strings.ReplaceAll(command, "'", ""))...)
	s.expectStorage("^True Bound")
	s.Expect(s.claim().OwnerReferences).To(BeEmpty())
}

func TestSwitchingToExternalAndBackDestroysNothing(t *testing.T) {
	s := start(t)
	bound := s.runOnVolume(false, "retentionPolicy: Delete")
	s.ExpectReady(s.Apply(Dashboard("shop"), Inline("shop", "Shop")))
	running, id := s.deployment(), s.Held("shop").ID
	external := fmt.Sprintf("external: {url: %q, apiKey: {name: main, key: token}}", s.Grafana.URL())
	s.Apply(team, external)
	s.ExpectReady(team, "team-deployment is no longer updated")
	s.Apply(team, s.storage("1Gi", "retentionPolicy: Delete"))
	s.ExpectReady(team)
	s.Expect(s.deployment().ResourceVersion).To(Equal(running.ResourceVersion))
	s.Expect(s.Held("shop").ID).To(Equal(id))

	s.declare(external)
	s.remove()
	s.Expect(s.claim().UID).To(Equal(bound.UID))
	s.Expect(s.claim().DeletionTimestamp).To(BeNil())
	s.Expect(s.secret("team-admin-applied")).NotTo(BeNil())
}

func TestNothingHoldsUpTheDeletionOfANamespace(t *testing.T) {
	s := start(t)
	s.runOnVolume(false, "")
	s.ExpectReady(s.Apply(Dashboard("shop"), Inline("shop", "Shop")))
	s.Kubectl("", "delete", "namespace", s.Namespace, "--timeout=60s")
	s.Expect(s.claim()).To(BeNil())
}
