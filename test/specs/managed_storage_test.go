package specs

import (
	"fmt"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	. "hashboard.dev/hashboard/test/harness"
)

var _ = Describe("A managed Grafana's PVC", Label("managed"), func() {
	It("can be added to and removed from a running Grafana", func() {
		s := startManaged()
		s.run("{}")
		s.declare("persistentVolumeClaim: {retentionPolicy: Delete}")
		s.expectStorage("^False ClaimPending")
		Expect(mountedBy(s.deployment())).To(Equal("team-pvc"))
		Expect(s.deployment().Spec.Strategy).To(Equal(appsv1.DeploymentStrategy{Type: appsv1.RecreateDeploymentStrategyType}))

		s.declare("{}")
		s.expectStorage("^True ClaimRetained")
		Expect(mountedBy(s.deployment())).To(BeEmpty())
		Expect(s.deployment().Spec.Strategy.Type).To(Equal(appsv1.RollingUpdateDeploymentStrategyType))
		s.remove()
		Expect(s.pvc().DeletionTimestamp).To(BeNil())
		Expect(s.secret("team-admin-credentials")).NotTo(BeNil())
	})

	It("grows by a patch, and older manifests still apply", func() {
		s := startManaged()
		s.provide(true)
		manifest := func(size string) string {
			return "apiVersion: hashboard.dev/v1beta1\nkind: Grafana\nmetadata: {name: team}\nspec:\n  " + s.storage(size, "")
		}
		s.Kubectl(manifest("1Gi"), "apply", "-f", "-")
		s.expectStorage("^True Bound")
		bound := s.pvc()
		Expect(s.Kubectl(manifest("1Gi"), "diff", "-f", "-")).To(BeEmpty())
		s.Kubectl(manifest("1024Mi"), "apply", "-f", "-")
		s.expectStorage("^True Bound")
		Expect(s.pvc().ResourceVersion).To(Equal(bound.ResourceVersion))

		s.Kubectl(manifest("2Gi"), "apply", "-f", "-")
		s.expectStorage("^False Resizing: .* from 1Gi to 2Gi")
		s.patchStatus(s.pvc(), `{"conditions":[{"type":"FileSystemResizePending","status":"True"}]}`)
		s.expectStorage("FileSystemResizePending")
		s.patchStatus(s.pvc(), `{"capacity":{"storage":"2Gi"},"conditions":null}`)
		s.expectStorage("^True Bound: .* 2Gi")

		s.Kubectl(manifest("1Gi"), "apply", "-f", "-")
		s.expectStorage("^False CannotShrink")
		Expect(s.Kubectl(manifest("1Gi"), "diff", "-f", "-")).To(BeEmpty())
		Expect(s.pvc().UID).To(Equal(bound.UID))
		Expect(s.pvc().Spec.Resources.Requests.Storage().String()).To(Equal("2Gi"))
		Expect(s.pvc().Spec.VolumeName).To(Equal(s.Namespace))
		s.expectQuiet()
	})

	It("follows the metadata in the spec, and leaves volumeName to Kubernetes", func() {
		s := startManaged()
		s.runOnVolume(true, "metadata: {labels: {backup: daily}}")
		s.declare(s.storage("1Gi", "metadata: {annotations: {note: kept}}"))
		Expect(s.pvc().Labels).NotTo(HaveKey("backup"))
		Expect(s.pvc().Annotations).To(HaveKey("note"))
		var ours string
		for _, entry := range s.pvc().ManagedFields {
			if entry.Manager == "hashboard" {
				ours += string(entry.FieldsV1.GetRawBytes())
			}
		}
		Expect(ours).To(And(ContainSubstring("f:storageClassName"), Not(ContainSubstring("volumeName"))))
	})

	It("binds to a given volumeName, which can be left out later", func() {
		s := startManaged()
		s.provide(false)
		on := func(volume string) string {
			return fmt.Sprintf("persistentVolumeClaim: {spec: {storageClassName: %s, volumeName: %s, resources: {requests: {storage: 1Gi}}}}", s.Namespace, volume)
		}
		s.run(on(s.Namespace))
		s.expectStorage("^True Bound")
		bound := s.pvc()
		Expect(bound.Spec.VolumeName).To(Equal(s.Namespace))
		Expect(bound.Annotations).NotTo(HaveKey("pv.kubernetes.io/bound-by-controller"))

		s.declare(on("other"))
		s.expectStorage(`^False ImmutableField: .*volumeName cannot change from .* to "other"`)
		s.declare(s.storage("1Gi", "metadata: {labels: {backup: daily}}"))
		s.expectStorage("^True Bound")
		Expect(s.pvc().Labels).To(HaveKey("backup"))
		Expect(s.pvc().Spec).To(Equal(bound.Spec))
		s.expectQuiet()
	})

	It("stays as it is after an impossible change, which blocks nothing else", func() {
		s := startManaged()
		bound := s.runOnVolume(false, "")
		for i, change := range []struct{ spec, finding string }{
			{s.storage("500Mi", ""), "CannotShrink: .*from 1Gi to 500Mi"},
			{s.storage("2Gi", ""), "CannotExpand: .*allowVolumeExpansion"},
			{"persistentVolumeClaim: {spec: {storageClassName: other}}\n", "ImmutableField: .*storageClassName"},
			{"persistentVolumeClaim: {spec: {accessModes: [ReadWriteMany]}}\n", "ImmutableField: .*accessModes"},
		} {
			s.declare(change.spec + fmt.Sprintf("version: 13.0.%d\nconfig: {log: {round: %[1]d}}", i))
			s.expectStorage("^False " + change.finding + ".*replaceClaimUID: " + string(bound.UID))
			Expect(s.pod().Containers[0].Image).To(HaveSuffix(fmt.Sprint("13.0.", i)))
			Expect(s.ini()).To(ContainSubstring(fmt.Sprint("round = ", i)))
			s.finishRollout("team")
			s.ExpectReady(teamGrafana)
		}
		s.ExpectEvent(teamGrafana, "^Warning CannotShrink")
		s.declare(s.storage("1Gi", ""))
		s.expectStorage("^True Bound")
		Expect(s.pvc().ResourceVersion).To(Equal(bound.ResourceVersion))
	})

	It("stays when server-side apply empties its spec", func() {
		s := startManaged()
		s.provide(false)
		apply := func(spec string) error {
			manifest := "apiVersion: hashboard.dev/v1beta1\nkind: Grafana\nmetadata: {name: team}\nspec:\n  " + spec
			g := &api.Grafana{ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: "team"}}
			return Kube.Patch(s.Ctx, g, client.RawPatch(types.ApplyPatchType, []byte(manifest)), client.FieldOwner("gitops"))
		}
		Expect(apply(s.storage("1Gi", "retentionPolicy: Delete"))).To(Succeed())
		s.expectStorage("^True Bound")
		bound := s.pvc()

		// The API server makes null of an object whose last field an apply removes.
		Expect(apply("persistentVolumeClaim: {}")).To(MatchError(ContainSubstring(`spec.persistentVolumeClaim: Invalid value: "null"`)))
		Expect(apply("persistentVolumeClaim: {retentionPolicy: Retain}")).To(Succeed())
		s.expectStorage("^True Bound")
		Expect(mountedBy(s.deployment())).To(Equal("team-pvc"))
		Expect(s.pvc().Spec).To(Equal(bound.Spec))
		Expect(s.pvc().OwnerReferences).To(BeEmpty())
	})

	It("is mounted and never owned if it is an existingClaim", func() {
		s := startManaged()
		s.provide(false)
		s.createPVC(metav1.ObjectMeta{Name: "data-staging"})
		s.Apply(teamGrafana, "persistentVolumeClaim: {existingClaim: data}")
		s.ExpectFailure(teamGrafana, api.ReasonClaimNotFound, "similar names: data-staging", "namespace")
		Expect(s.deployment()).To(BeNil())

		s.run("persistentVolumeClaim: {existingClaim: data-staging}")
		s.expectStorage("^True Bound")
		Expect(mountedBy(s.deployment())).To(Equal("data-staging"))
		Expect(s.pvc()).To(BeNil())
		s.remove()
		Expect(getObject[corev1.PersistentVolumeClaim](s, "data-staging").ManagedFields).NotTo(ContainElement(HaveField("Manager", "hashboard")))
		Expect(s.secret("team-admin-credentials")).NotTo(BeNil())
	})

	It("reports another owner, with a command that works", func() {
		s := startManaged()
		s.provide(true)
		s.createPVC(metav1.ObjectMeta{Name: "team-pvc", OwnerReferences: s.rival()})
		s.declare(s.storage("1Gi", ""))
		s.expectStorage("^False OtherOwner: .*ConfigMap rival")
		Expect(s.pvc().ManagedFields).NotTo(ContainElement(HaveField("Manager", "hashboard")))

		_, command, _ := strings.Cut(s.condition(teamGrafana, api.ConditionStorageReady), "kubectl ")
		s.Kubectl("", strings.Fields(strings.ReplaceAll(command, "'", ""))...)
		s.expectStorage("^True Bound")
		Expect(s.pvc().OwnerReferences).To(BeEmpty())
	})

	It("survives a switch to an external Grafana and back", func() {
		s := startManaged()
		bound := s.runOnVolume(false, "retentionPolicy: Delete")
		s.ExpectReady(s.Apply(Dashboard("shop"), Inline("shop", "Shop")))
		running, id := s.deployment(), s.InGrafana("shop").ID
		external := fmt.Sprintf("external: {url: %q, apiKey: {name: main, key: token}}", s.Grafana.URL())
		s.Apply(teamGrafana, external)
		s.ExpectReady(teamGrafana, "team-deployment is no longer updated")
		s.Apply(teamGrafana, s.storage("1Gi", "retentionPolicy: Delete"))
		s.ExpectReady(teamGrafana)
		Expect(s.deployment().ResourceVersion).To(Equal(running.ResourceVersion))
		Expect(s.InGrafana("shop").ID).To(Equal(id))

		s.declare(external)
		s.remove()
		Expect(s.pvc().UID).To(Equal(bound.UID))
		Expect(s.pvc().DeletionTimestamp).To(BeNil())
		Expect(s.secret("team-admin-applied")).NotTo(BeNil())
	})

	It("doesn't have its pod rolled while it is being deleted", func() {
		s := startManaged()
		old := s.runOnVolume(false, "")
		pod, generation := s.holdPVC(), s.generation()
		Expect(Kube.Delete(s.Ctx, old)).To(Succeed())
		s.expectStorage("^False ClaimTerminating: .*copy its data")
		s.declare(s.storage("1Gi", "") + "version: 13.0.1")
		Expect(s.generation()).To(Equal(generation))
		s.ExpectFailure(teamGrafana, api.ReasonClaimTerminating)
		s.ExpectEvent(teamGrafana, "^Warning ClaimTerminating")
		s.ExpectReady(s.Apply(Dashboard("shop"), Inline("shop", "Shop")))

		Expect(Kube.Delete(s.Ctx, pod, client.GracePeriodSeconds(0))).To(Succeed())
		s.expectStorage("^False ClaimPending")
		Expect(s.pvc().UID).NotTo(Equal(old.UID))
		Expect(s.pod().Containers[0].Image).To(HaveSuffix(":13.0.1"))
	})

	When("it has to be replaced", func() {
		It("is replaced once, and only by naming its UID", func() {
			s := startManaged()
			old := s.runOnVolume(false, "")
			pod := s.holdPVC()
			s.declare(s.storage("500Mi", "replaceClaimUID: 00000000-0000-0000-0000-000000000000"))
			s.expectStorage("^False CannotShrink")
			replace := "replaceClaimUID: " + string(old.UID)
			s.declare("persistentVolumeClaim: {spec: {storageClassName: Not_A_Name}, " + replace + "}")
			s.expectStorage("^False Rejected")
			Expect(s.pvc().DeletionTimestamp).To(BeNil())

			s.declare(s.storage("500Mi", replace))
			s.expectStorage("^False Replacing")
			Expect(s.deployment().Spec.Replicas).To(HaveValue(BeZero()))
			Expect(Kube.Delete(s.Ctx, pod, client.GracePeriodSeconds(0))).To(Succeed())
			s.expectStorage("^False ClaimPending")
			Expect(s.deployment().Spec.Replicas).To(HaveValue(BeEquivalentTo(1)))
			fresh := s.pvc()
			Expect(fresh.UID).NotTo(Equal(old.UID))
			Expect(fresh.Spec.Resources.Requests.Storage().String()).To(Equal("500Mi"))

			s.declare(s.storage("100Mi", replace))
			s.expectStorage("^False CannotShrink")
			Expect(s.pvc().UID).To(Equal(fresh.UID))
		})

		It("is kept until then if its volume is lost", func() {
			s := startManaged()
			old := s.runOnVolume(false, "")
			generation := s.generation()
			s.Kubectl("", "delete", "pv", s.Namespace, "--wait=false")
			s.Kubectl("", "patch", "pv", s.Namespace, "--type=merge", "-p", `{"metadata":{"finalizers":null}}`)
			s.expectStorage("^False ClaimLost: volume " + s.Namespace)
			s.declare(s.storage("500Mi", "") + "version: 13.0.1")
			Expect(s.generation()).To(Equal(generation))
			s.expectStorage("^False ClaimLost: .*replaceClaimUID: " + string(old.UID))
			Expect(s.pvc().DeletionTimestamp).To(BeNil())

			s.declare(s.storage("500Mi", "replaceClaimUID: "+string(old.UID)))
			s.expectStorage("^False ClaimPending")
			Expect(s.pvc().UID).NotTo(Equal(old.UID))
		})

		It("is not replaced by one that admission forbids", func() {
			s := startManaged()
			old := s.runOnVolume(false, "")
			s.Create(&corev1.LimitRange{ObjectMeta: metav1.ObjectMeta{Name: "small"}, Spec: corev1.LimitRangeSpec{
				Limits: []corev1.LimitRangeItem{{Type: corev1.LimitTypePersistentVolumeClaim, Max: oneGi}},
			}})
			Eventually(func() error {
				large := &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: "large"}, Spec: *old.Spec.DeepCopy()}
				large.Spec.Resources.Requests[corev1.ResourceStorage] = resource.MustParse("2Gi")
				return Kube.Create(s.Ctx, large, client.DryRunAll)
			}).Should(MatchError(ContainSubstring("maximum storage")))

			s.declare(s.storage("2Gi", "replaceClaimUID: "+string(old.UID)))
			s.expectStorage("^False Rejected: .*maximum storage")
			Expect(s.pvc()).To(And(HaveField("UID", old.UID), HaveField("DeletionTimestamp", BeNil())))
		})

		It("is replaced even if the quota is full", func() {
			s := startManaged()
			old := s.runOnVolume(false, "")
			s.holdPVC()
			quota := &corev1.ResourceQuota{ObjectMeta: metav1.ObjectMeta{Name: "one"}, Spec: corev1.ResourceQuotaSpec{
				Hard: corev1.ResourceList{corev1.ResourcePersistentVolumeClaims: resource.MustParse("1")},
			}}
			s.Create(quota)
			s.patchStatus(quota, `{"hard":{"persistentvolumeclaims":"1"},"used":{"persistentvolumeclaims":"1"}}`)
			Eventually(func() error {
				second := &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: "second"}, Spec: old.Spec}
				return Kube.Create(s.Ctx, second, client.DryRunAll)
			}).Should(MatchError(ContainSubstring("exceeded quota")))

			s.declare(s.storage("500Mi", "replaceClaimUID: "+string(old.UID)))
			s.expectStorage("^False Replacing")
			Expect(s.pvc().DeletionTimestamp).NotTo(BeNil())
		})
	})

	When("the Grafana is deleted", func() {
		It("is retained, and serves a recreated Grafana with its password", func() {
			s := startManaged()
			bound := s.runOnVolume(false, "")
			s.remove()
			s.declare(s.storage("1Gi", ""))
			s.finishRollout("team")
			s.ExpectReady(teamGrafana)
			Expect(s.pvc().ResourceVersion).To(Equal(bound.ResourceVersion))

			s.declare(s.storage("1Gi", "retentionPolicy: Delete"))
			s.remove()
			Eventually(s.pvc).Should(BeNil())
			Eventually(s.secret).WithArguments("team-admin-credentials").Should(BeNil())
			Eventually(s.secret).WithArguments("team-admin-applied").Should(BeNil())
		})

		It("is named to a renamed Grafana, which can use it", func() {
			s := startManaged()
			s.runOnVolume(false, "")
			renamed := s.Apply(Grafana("blue"), "persistentVolumeClaim: {}")
			Eventually(s.condition).WithArguments(renamed, api.ConditionStorageReady).Should(HaveSuffix("waiting for a volume"))
			s.remove()
			s.ExpectEvent(renamed, "^Warning ClaimRetained: .* beside team-pvc")
			Expect(s.condition(renamed, api.ConditionStorageReady)).To(ContainSubstring("beside team-pvc"))

			s.Apply(renamed, "persistentVolumeClaim: {existingClaim: team-pvc}")
			Eventually(s.condition).WithArguments(renamed, api.ConditionStorageReady).Should(HavePrefix("True Bound"))
			s.finishRollout("blue")
			s.ExpectReady(renamed)
			Expect(s.Grafana.FailedLogins("admin")).To(BeZero())
		})

		It("is retained if that was set while the Grafana was suspended", func() {
			s := startManaged()
			s.runOnVolume(false, "retentionPolicy: Delete")
			s.declare(s.storage("1Gi", "retentionPolicy: Retain") + "suspend: true")
			s.remove()
			Expect(s.pvc()).To(And(Not(BeNil()), HaveField("DeletionTimestamp", BeNil())))
			Expect(s.secret("team-admin-applied")).NotTo(BeNil())
		})

		It("doesn't hold up the deletion of the namespace", func() {
			s := startManaged()
			s.runOnVolume(false, "")
			s.ExpectReady(s.Apply(Dashboard("shop"), Inline("shop", "Shop")))
			s.Kubectl("", "delete", "namespace", s.Namespace, "--timeout=60s")
			Expect(s.pvc()).To(BeNil())
		})
	})
})

var (
	oneGi = corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")}
	once  = []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}
)

func (s *managedEnv) pvc() *corev1.PersistentVolumeClaim {
	return getObject[corev1.PersistentVolumeClaim](s, "team-pvc")
}

// storage is a spec that asks for the environment's own StorageClass, with more fields of persistentVolumeClaim.
func (s *managedEnv) storage(size, more string) string {
	return fmt.Sprintf("persistentVolumeClaim: {spec: {storageClassName: %s, resources: {requests: {storage: %s}}}, %s}\n", s.Namespace, size, more)
}

// provide makes a class and one volume in it, both named after the namespace.
func (s *managedEnv) provide(expandable bool) {
	name := metav1.ObjectMeta{Name: s.Namespace}
	Expect(Kube.Create(s.Ctx, &storagev1.StorageClass{ObjectMeta: name, Provisioner: "example.com/disk", AllowVolumeExpansion: &expandable})).To(Succeed())
	Expect(Kube.Create(s.Ctx, &corev1.PersistentVolume{ObjectMeta: name, Spec: corev1.PersistentVolumeSpec{
		StorageClassName: s.Namespace, Capacity: oneGi, AccessModes: once,
		PersistentVolumeSource: corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: "example.com", VolumeHandle: s.Namespace}},
	}})).To(Succeed())
}

func (s *managedEnv) runOnVolume(expandable bool, more string) *corev1.PersistentVolumeClaim {
	GinkgoHelper()
	s.provide(expandable)
	s.run(s.storage("1Gi", more))
	s.expectStorage("^True Bound")
	return s.pvc()
}

func (s *managedEnv) createPVC(metadata metav1.ObjectMeta) {
	s.Create(&corev1.PersistentVolumeClaim{ObjectMeta: metadata, Spec: corev1.PersistentVolumeClaimSpec{
		StorageClassName: &s.Namespace, AccessModes: once, Resources: corev1.VolumeResourceRequirements{Requests: oneGi},
	}})
}

// remove deletes the Grafana, and returns once the garbage collector has dealt with all that it owned.
func (s *managedEnv) remove() {
	GinkgoHelper()
	Expect(Kube.Delete(s.Ctx, s.Object(teamGrafana), client.PropagationPolicy(metav1.DeletePropagationBackground))).To(Succeed())
	Eventually(func() (owners []string) {
		for _, object := range s.workloadObjects("PersistentVolumeClaim") {
			for _, owner := range object.OwnerReferences {
				owners = append(owners, owner.Name)
			}
		}
		return owners
	}).WithPolling(200 * time.Millisecond).ShouldNot(ContainElement(ContainSubstring("team")))
}

func mountedBy(d *appsv1.Deployment) string {
	for _, volume := range d.Spec.Template.Spec.Volumes {
		if volume.Name == "grafana-data" && volume.PersistentVolumeClaim != nil {
			return volume.PersistentVolumeClaim.ClaimName
		}
	}
	return ""
}

// holdPVC makes a pod that counts as using the PVC.
func (s *managedEnv) holdPVC() *corev1.Pod {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "grafana"}, Spec: s.pod()}
	pod.Spec.NodeName = "node"
	s.Create(pod)
	return pod
}
