package workload

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/sets"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"
	metav1ac "k8s.io/client-go/applyconfigurations/meta/v1"
	"k8s.io/utils/ptr"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/source"
)

// MountedPVC returns the name of the PVC that holds g's data, or "".
func MountedPVC(g *api.Grafana) string {
	if g.Spec.PersistentVolumeClaim == nil {
		return ""
	}
	return cmp.Or(g.Spec.PersistentVolumeClaim.ExistingClaim, NamesOf(g).PVC)
}

// GeneratesPVC reports whether the operator creates g's PVC.
func GeneratesPVC(g *api.Grafana) bool {
	return g.Spec.PersistentVolumeClaim != nil && g.Spec.PersistentVolumeClaim.ExistingClaim == ""
}

// DeletesPVC reports whether g's PVC is deleted together with g.
func DeletesPVC(g *api.Grafana) bool {
	return GeneratesPVC(g) && g.Spec.PersistentVolumeClaim.RetentionPolicy == api.RetentionDelete
}

// PVCOutlives reports whether the generated PVC, which may be nil, remains after g is deleted. A PVC with a
// second owner remains, because the garbage collector waits until every owner is gone.
func PVCOutlives(g *api.Grafana, pvc *corev1.PersistentVolumeClaim) bool {
	return pvc != nil && (!DeletesPVC(g) || foreignOwner(g, pvc) >= 0)
}

// PVCAction is what the operator does next to a PVC.
type PVCAction int

// The actions on a PVC. Every action except Untouched also updates the PVC's metadata.
const (
	Untouched PVCAction = iota
	Keep
	Create
	Grow
	Replace
)

// PVCPlan is an action on a PVC, and the condition to report after it.
type PVCPlan struct {
	Action    PVCAction
	Condition StorageCondition
}

// PlanPVC decides what to do with the PVC that g mounts. live is nil only if the operator has yet to create it.
func PlanPVC(g *api.Grafana, live *corev1.PersistentVolumeClaim) PVCPlan {
	if live == nil {
		return PVCPlan{Create, pending(NamesOf(g).PVC)}
	}
	storage := g.Spec.PersistentVolumeClaim
	replace := storage.ReplaceClaimUID == string(live.UID)
	switch owner := foreignOwner(g, live); {
	case live.DeletionTimestamp != nil && !replace:
		return PVCPlan{Untouched, notReady(api.ReasonClaimTerminating,
			"claim %s has been deleted and goes as soon as the pod stops; copy its data, or set its volume's reclaim policy to Retain, now", live.Name)}
	case owner >= 0:
		return PVCPlan{Untouched, ownedByOther(live, owner)}
	case !GeneratesPVC(g):
		return PVCPlan{Untouched, pvcCondition(live)}
	case replace:
		return PVCPlan{Replace, notReady(api.ReasonReplacing, "claim %s is being replaced, as replaceClaimUID asks; the pod is stopped until then", live.Name)}
	case live.Status.Phase == corev1.ClaimLost:
		return PVCPlan{Keep, lost(live, "restore it, or give up its data with spec.persistentVolumeClaim.replaceClaimUID: "+string(live.UID))}
	}

	if change := immutableChange(storage.Spec, live.Spec); change != "" {
		return PVCPlan{Keep, refused(live, api.ReasonImmutableField, change)}
	}
	size, want := live.Spec.Resources.Requests.Storage(), storage.Spec.Resources.Requests.Storage
	switch {
	case want == nil || want.Cmp(*size) == 0:
	case want.Cmp(*size) < 0:
		return PVCPlan{Keep, refused(live, api.ReasonCannotShrink, fmt.Sprintf("it cannot shrink from %s to %s", size, want))}
	case live.Status.Phase == corev1.ClaimBound:
		return PVCPlan{Grow, resizing(live, want)}
	default:
		return PVCPlan{Keep, notReady(api.ReasonClaimPending, "claim %s can grow to %s only once it is bound", live.Name, want)}
	}
	return PVCPlan{Keep, pvcCondition(live)}
}

// immutableChange describes the first immutable field that want sets to another value than live has, or returns "".
func immutableChange(want api.ClaimSpec, live corev1.PersistentVolumeClaimSpec) string {
	differs := func(a, b any) bool { return !equality.Semantic.DeepEqual(a, b) }
	switch {
	case want.StorageClassName != nil && *want.StorageClassName != ptr.Deref(live.StorageClassName, ""):
		return fmt.Sprintf("storageClassName cannot change from %q to %q", ptr.Deref(live.StorageClassName, ""), *want.StorageClassName)
	case len(want.AccessModes) > 0 && !sets.New(want.AccessModes...).Equal(sets.New(live.AccessModes...)):
		return fmt.Sprintf("accessModes cannot change from %v to %v", live.AccessModes, want.AccessModes)
	case want.VolumeName != "" && want.VolumeName != live.VolumeName:
		return fmt.Sprintf("volumeName cannot change from %q to %q", live.VolumeName, want.VolumeName)
	case want.Selector != nil && differs(want.Selector, live.Selector):
		return "selector cannot change"
	case want.DataSource != nil && differs(want.DataSource, live.DataSource):
		return "dataSource cannot change"
	case want.DataSourceRef != nil && differs(treeOf(want.DataSourceRef), treeOf(live.DataSourceRef)):
		return "dataSourceRef cannot change"
	}
	return ""
}

// NewPVC returns the PVC to create: the user's spec, with defaults only for the required size and access modes.
func NewPVC(g *api.Grafana) *corev1ac.PersistentVolumeClaimApplyConfiguration {
	given := g.Spec.PersistentVolumeClaim.Spec
	given.Resources.Requests.Storage = cmp.Or(given.Resources.Requests.Storage, new(resource.MustParse("10Gi")))
	if len(given.AccessModes) == 0 {
		given.AccessModes = []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}
	}
	spec := corev1ac.PersistentVolumeClaimSpec()
	_ = json.Unmarshal(encode(given), spec) // ClaimSpec is a subset of a PVC's spec
	return pvcMetadata(g).WithSpec(spec)
}

func pvcMetadata(g *api.Grafana) *corev1ac.PersistentVolumeClaimApplyConfiguration {
	metadata := g.Spec.PersistentVolumeClaim.Metadata
	pvc := corev1ac.PersistentVolumeClaim(NamesOf(g).PVC, g.Namespace).
		WithLabels(labels.Merge(metadata.Labels, Labels(g))).WithAnnotations(metadata.Annotations)
	if owner := ownerReference(g); DeletesPVC(g) {
		pvc.WithOwnerReferences(metav1ac.OwnerReference().
			WithAPIVersion(owner.APIVersion).WithKind(owner.Kind).WithName(owner.Name).WithUID(owner.UID).WithController(true))
	}
	return pvc
}

// PVCMetadataUpdate returns the apply configuration that updates the PVC's metadata, or nil if that is up to
// date. It repeats the spec fields that the operator already manages, so the apply neither drops a field nor takes
// ownership of volumeName.
func PVCMetadataUpdate(g *api.Grafana, live *corev1.PersistentVolumeClaim) (*corev1ac.PersistentVolumeClaimApplyConfiguration, error) {
	owned, err := corev1ac.ExtractPersistentVolumeClaim(live, source.FieldManager)
	if err != nil {
		return nil, err
	}
	want := pvcMetadata(g).WithSpec(owned.Spec)
	if slices.Equal(encode(want), encode(owned)) {
		return nil, nil
	}
	return want.WithResourceVersion(live.ResourceVersion), nil
}

// GrowthPatch returns the merge patch that raises the storage request. It fails if the PVC has changed since live was read.
func GrowthPatch(g *api.Grafana, live *corev1.PersistentVolumeClaim) []byte {
	return encode(tree{
		"metadata": tree{"resourceVersion": live.ResourceVersion},
		"spec":     tree{"resources": g.Spec.PersistentVolumeClaim.Spec.Resources},
	})
}
