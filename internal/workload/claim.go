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

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/source"
)

// MountedClaim names the claim that holds g's data, or is "".
func MountedClaim(g *api.Grafana) string {
	if g.Spec.PersistentVolumeClaim == nil {
		return ""
	}
	return cmp.Or(g.Spec.PersistentVolumeClaim.ExistingClaim, NamesOf(g).Claim)
}

// GeneratesClaim reports whether the claim is the operator's to make.
func GeneratesClaim(g *api.Grafana) bool {
	return g.Spec.PersistentVolumeClaim != nil && g.Spec.PersistentVolumeClaim.ExistingClaim == ""
}

// DeletesClaim reports whether the claim is to be deleted with g.
func DeletesClaim(g *api.Grafana) bool {
	return GeneratesClaim(g) && g.Spec.PersistentVolumeClaim.RetentionPolicy == api.RetentionDelete
}

// ClaimOutlives reports whether the generated claim, which may be nil, stays when g is deleted.
// The garbage collector waits for every owner.
func ClaimOutlives(g *api.Grafana, claim *corev1.PersistentVolumeClaim) bool {
	return claim != nil && (!DeletesClaim(g) || foreignOwner(g, claim) >= 0)
}

// ClaimAction is the one thing to do to a claim's spec or existence.
type ClaimAction int

// The actions on a claim. All but Untouched also keep its metadata.
const (
	Untouched ClaimAction = iota
	Keep
	Create
	Grow
	Replace
)

// ClaimPlan is what to do, and what to report once it is done.
type ClaimPlan struct {
	Action  ClaimAction
	Finding Finding
}

// PlanClaim decides about the claim that g mounts. live is nil only for a generated claim yet to be made.
func PlanClaim(g *api.Grafana, live *corev1.PersistentVolumeClaim) ClaimPlan {
	if live == nil {
		return ClaimPlan{Create, pending(NamesOf(g).Claim)}
	}
	storage := g.Spec.PersistentVolumeClaim
	replace := storage.ReplaceClaimUID == string(live.UID)
	switch owner := foreignOwner(g, live); {
	case live.DeletionTimestamp != nil && !replace:
		return ClaimPlan{Untouched, problem(api.ReasonClaimTerminating,
			"claim %s has been deleted and goes as soon as the pod stops; copy its data, or set its volume's reclaim policy to Retain, now", live.Name)}
	case owner >= 0:
		return ClaimPlan{Untouched, foreignClaim(live, owner)}
	case !GeneratesClaim(g):
		return ClaimPlan{Untouched, progress(live)}
	case replace:
		return ClaimPlan{Replace, problem(api.ReasonReplacing, "claim %s is being replaced, as replaceClaimUID asks; the pod is stopped until then", live.Name)}
	case live.Status.Phase == corev1.ClaimLost:
		return ClaimPlan{Keep, lost(live, "restore it, or give up its data with spec.persistentVolumeClaim.replaceClaimUID: "+string(live.UID))}
	}

	if change := immutableChange(storage.Spec, live.Spec); change != "" {
		return ClaimPlan{Keep, refused(live, api.ReasonImmutableField, change)}
	}
	size, want := live.Spec.Resources.Requests.Storage(), storage.Spec.Resources.Requests.Storage
	switch {
	case want == nil || want.Cmp(*size) == 0:
	case want.Cmp(*size) < 0:
		return ClaimPlan{Keep, refused(live, api.ReasonCannotShrink, fmt.Sprintf("it cannot shrink from %s to %s", size, want))}
	case live.Status.Phase == corev1.ClaimBound:
		return ClaimPlan{Grow, resizing(live, want)}
	default:
		return ClaimPlan{Keep, problem(api.ReasonClaimPending, "claim %s can grow to %s only once it is bound", live.Name, want)}
	}
	return ClaimPlan{Keep, progress(live)}
}

// immutableChange describes the first field that want sets and the claim has otherwise.
func immutableChange(want api.ClaimSpec, live corev1.PersistentVolumeClaimSpec) string {
	differs := func(a, b any) bool { return !equality.Semantic.DeepEqual(a, b) }
	switch {
	case want.StorageClassName != nil && *want.StorageClassName != text(live.StorageClassName):
		return fmt.Sprintf("storageClassName cannot change from %q to %q", text(live.StorageClassName), *want.StorageClassName)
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

// NewClaim has only what the user gave, and the two fields that a claim can't do without.
func NewClaim(g *api.Grafana) *corev1ac.PersistentVolumeClaimApplyConfiguration {
	given := g.Spec.PersistentVolumeClaim.Spec
	given.Resources.Requests.Storage = cmp.Or(given.Resources.Requests.Storage, new(resource.MustParse("10Gi")))
	if len(given.AccessModes) == 0 {
		given.AccessModes = []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce}
	}
	spec := corev1ac.PersistentVolumeClaimSpec()
	_ = json.Unmarshal(encode(given), spec) // ClaimSpec is a subset
	return claimMetadata(g).WithSpec(spec)
}

func claimMetadata(g *api.Grafana) *corev1ac.PersistentVolumeClaimApplyConfiguration {
	metadata := g.Spec.PersistentVolumeClaim.Metadata
	claim := corev1ac.PersistentVolumeClaim(NamesOf(g).Claim, g.Namespace).
		WithLabels(labels.Merge(metadata.Labels, Labels(g))).WithAnnotations(metadata.Annotations)
	if owner := ownerReference(g); DeletesClaim(g) {
		claim.WithOwnerReferences(metav1ac.OwnerReference().
			WithAPIVersion(owner.APIVersion).WithKind(owner.Kind).WithName(owner.Name).WithUID(owner.UID).WithController(true))
	}
	return claim
}

// ClaimMetadataUpdate brings the metadata up to date, and is nil if it is. It repeats the part of
// the spec that the operator already owns, so it neither drops a field nor takes volumeName.
func ClaimMetadataUpdate(g *api.Grafana, live *corev1.PersistentVolumeClaim) (*corev1ac.PersistentVolumeClaimApplyConfiguration, error) {
	owned, err := corev1ac.ExtractPersistentVolumeClaim(live, source.FieldManager)
	if err != nil {
		return nil, err
	}
	want := claimMetadata(g).WithSpec(owned.Spec)
	if slices.Equal(encode(want), encode(owned)) {
		return nil, nil
	}
	return want.WithResourceVersion(live.ResourceVersion), nil
}

// GrowthPatch is the merge patch of the request alone. It fails on any claim but live.
func GrowthPatch(g *api.Grafana, live *corev1.PersistentVolumeClaim) []byte {
	return encode(tree{
		"metadata": tree{"resourceVersion": live.ResourceVersion},
		"spec":     tree{"resources": g.Spec.PersistentVolumeClaim.Spec.Resources},
	})
}
