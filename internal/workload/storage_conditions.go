package workload

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/source"
)

// StorageCondition is the value of the StorageReady condition. The zero value means that the condition is absent.
type StorageCondition struct {
	Ready           bool
	Reason, Message string
}

// Transient reports whether the state ends without the user's help.
func (c StorageCondition) Transient() bool {
	return c.Reason == api.ReasonClaimPending || c.Reason == api.ReasonResizing || c.Reason == api.ReasonReplacing
}

// Unmountable returns an error if a new pod could not mount the PVC. The Deployment must then be left alone,
// because the running pod may be all that still holds the data.
func (c StorageCondition) Unmountable() error {
	if c.Reason == api.ReasonClaimNotFound || c.Reason == api.ReasonClaimTerminating || c.Reason == api.ReasonClaimLost {
		return fault.New(c.Reason, "%s", c.Message)
	}
	return nil
}

func notReady(reason, format string, args ...any) StorageCondition {
	return StorageCondition{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

func pending(pvc string) StorageCondition {
	return notReady(api.ReasonClaimPending, "claim %s is waiting for a volume", pvc)
}

func lost(live *corev1.PersistentVolumeClaim, remedy string) StorageCondition {
	return notReady(api.ReasonClaimLost, "volume %s of claim %s is gone; %s", live.Spec.VolumeName, live.Name, remedy)
}

func pvcCondition(live *corev1.PersistentVolumeClaim) StorageCondition {
	size, capacity := live.Spec.Resources.Requests.Storage(), live.Status.Capacity.Storage()
	switch {
	case live.Status.Phase == corev1.ClaimLost:
		return lost(live, "restore it, or name another claim")
	case live.Status.Phase != corev1.ClaimBound:
		return pending(live.Name)
	case capacity.Cmp(*size) < 0:
		return resizing(live, size)
	}
	return StorageCondition{true, api.ReasonBound, fmt.Sprintf("claim %s is bound and holds %s", live.Name, capacity)}
}

func resizing(live *corev1.PersistentVolumeClaim, size *resource.Quantity) StorageCondition {
	condition := notReady(api.ReasonResizing, "claim %s is growing from %s to %s", live.Name, live.Status.Capacity.Storage(), size)
	for _, c := range live.Status.Conditions {
		if c.Status == corev1.ConditionTrue && strings.Contains(string(c.Type), "Resize") {
			condition.Message += strings.TrimSuffix(fmt.Sprintf("; %s: %s", c.Type, c.Message), ": ")
		}
	}
	return condition
}

func refused(live *corev1.PersistentVolumeClaim, reason, why string) StorageCondition {
	return notReady(reason, "claim %s is left as it is: %s. Revert the change, or copy the data to another claim and name it in existingClaim, "+
		"or discard the data with spec.persistentVolumeClaim.replaceClaimUID: %s", live.Name, why, live.UID)
}

// CannotExpand is the condition for a PVC that the API server has refused to expand.
func CannotExpand(live *corev1.PersistentVolumeClaim, refusal error) StorageCondition {
	return refused(live, api.ReasonCannotExpand, fmt.Sprintf("it cannot grow (%v); StorageClass %q needs allowVolumeExpansion: true, and any quota must allow the size",
		refusal, ptr.Deref(live.Spec.StorageClassName, "")))
}

// ownedByOther is the condition for a PVC with another owner. The suggested patch tests the owner's uid first, so
// it cannot remove a different owner if the list has changed.
func ownedByOther(live *corev1.PersistentVolumeClaim, index int) StorageCondition {
	owner := live.OwnerReferences[index]
	return notReady(api.ReasonOtherOwner, "claim %s would be deleted with its owner, %s %s (%s); remove the reference with: kubectl -n %s patch pvc %[1]s --type=json "+
		`-p '[{"op":"test","path":"/metadata/ownerReferences/%[6]d/uid","value":%[7]q},{"op":"remove","path":"/metadata/ownerReferences/%[6]d"}]'`,
		live.Name, owner.Kind, owner.Name, owner.APIVersion, live.Namespace, index, owner.UID)
}

// MissingPVC is the condition for an existingClaim that does not exist. It suggests similar names from pvcs.
func MissingPVC(name string, pvcs []metav1.PartialObjectMetadata) StorageCondition {
	var near []string
	for _, pvc := range pvcs {
		if source.IsSimilar(pvc.Name, name) {
			near = append(near, pvc.Name)
		}
	}
	condition := notReady(api.ReasonClaimNotFound, "there is no claim %s", name)
	if slices.Sort(near); len(near) > 0 {
		condition.Message += fmt.Sprintf("; similar names: %s. kustomize renames existingClaim only with a nameReference for it, "+
			"and only if the claim and the Grafana both have a namespace or both have none", fault.List(near))
	}
	return condition
}

// LintPVC reports a PVC in rendered manifests that kustomize renamed without updating existingClaim. If no PVC
// has a similar name it returns nil, because the PVC may be created elsewhere.
func LintPVC(g *api.Grafana, pvcs []metav1.ObjectMeta) error {
	wanted := MountedPVC(g)
	if wanted == "" || GeneratesPVC(g) {
		return nil
	}
	var mismatch error
	for _, pvc := range pvcs {
		oneHasNamespace := (pvc.Namespace == "") != (g.Namespace == "")
		switch {
		case pvc.Namespace != g.Namespace && !oneHasNamespace, !strings.Contains(pvc.Name, wanted):
		case pvc.Name == wanted:
			return nil
		case oneHasNamespace:
			mismatch = fmt.Errorf("existingClaim is %s but the claim is %s: kustomize skips the rewrite when only one of the two manifests has a namespace; "+
				"give it to both or neither", wanted, pvc.Name)
		case mismatch == nil:
			mismatch = fmt.Errorf("existingClaim is %s but the claim is %s: kustomize needs a nameReference for spec/persistentVolumeClaim/existingClaim, "+
				"and a namespace on both manifests or neither", wanted, pvc.Name)
		}
	}
	return mismatch
}

// Unmounted is the condition for a generated PVC that the spec no longer asks for.
func Unmounted(pvc string) StorageCondition {
	return StorageCondition{true, api.ReasonClaimRetained, fmt.Sprintf("claim %s is kept but not mounted; set spec.persistentVolumeClaim to use it again", pvc)}
}

// ReplicasOnSQLite is the condition for several pods on SQLite, which would have separate databases or corrupt one.
func ReplicasOnSQLite(replicas int32) StorageCondition {
	return notReady(api.ReasonReplicasOnSQLite, "%d replicas cannot share SQLite; run one, or configure MySQL or PostgreSQL in the database section", replicas)
}

// OrphanedPVCsMessage returns a message about the PVCs that are older than own and whose Grafana resource is gone, as happens
// after a rename. It returns "" if there are none.
func OrphanedPVCsMessage(own metav1.Object, pvcs []metav1.PartialObjectMetadata, grafanas []api.Grafana) string {
	var names []string
	for _, pvc := range pvcs {
		accountedFor := slices.ContainsFunc(grafanas, func(g api.Grafana) bool {
			return g.Name == pvc.Labels[api.GrafanaLabel] || MountedPVC(&g) == pvc.Name
		})
		if !accountedFor && pvc.DeletionTimestamp == nil && len(pvc.OwnerReferences) == 0 && !pvc.CreationTimestamp.After(own.GetCreationTimestamp().Time) {
			names = append(names, pvc.Name)
		}
	}
	if slices.Sort(names); len(names) == 0 {
		return ""
	}
	return fmt.Sprintf("this Grafana started on a new claim beside %s, retained from a Grafana that is gone; "+
		"if it was renamed, set spec.persistentVolumeClaim.existingClaim to get its data back", fault.List(names))
}
