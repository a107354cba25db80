package workload

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
)

// Finding is the StorageReady condition. The zero value is none.
type Finding struct {
	Ready           bool
	Reason, Message string
}

// Transient reports a state that ends by itself.
func (f Finding) Transient() bool {
	return f.Reason == api.ReasonClaimPending || f.Reason == api.ReasonResizing || f.Reason == api.ReasonReplacing
}

// Unmountable returns a fault if no new pod could mount the claim. The pod that runs may be the last hold on the data.
func (f Finding) Unmountable() error {
	if f.Reason == api.ReasonClaimNotFound || f.Reason == api.ReasonClaimTerminating || f.Reason == api.ReasonClaimLost {
		return fault.New(f.Reason, "%s", f.Message)
	}
	return nil
}

func problem(reason, format string, args ...any) Finding {
	return Finding{Reason: reason, Message: fmt.Sprintf(format, args...)}
}

func pending(claim string) Finding {
	return problem(api.ReasonClaimPending, "claim %s is waiting for a volume", claim)
}

func lost(live *corev1.PersistentVolumeClaim, remedy string) Finding {
	return problem(api.ReasonClaimLost, "volume %s of claim %s is gone; %s", live.Spec.VolumeName, live.Name, remedy)
}

func progress(live *corev1.PersistentVolumeClaim) Finding {
	size, capacity := live.Spec.Resources.Requests.Storage(), live.Status.Capacity.Storage()
	switch {
	case live.Status.Phase == corev1.ClaimLost:
		return lost(live, "restore it, or name another claim")
	case live.Status.Phase != corev1.ClaimBound:
		return pending(live.Name)
	case capacity.Cmp(*size) < 0:
		return resizing(live, size)
	}
	return Finding{true, api.ReasonBound, fmt.Sprintf("claim %s is bound and holds %s", live.Name, capacity)}
}

func resizing(live *corev1.PersistentVolumeClaim, size *resource.Quantity) Finding {
	finding := problem(api.ReasonResizing, "claim %s is growing from %s to %s", live.Name, live.Status.Capacity.Storage(), size)
	for _, c := range live.Status.Conditions {
		if c.Status == corev1.ConditionTrue && strings.Contains(string(c.Type), "Resize") {
			finding.Message += strings.TrimSuffix(fmt.Sprintf("; %s: %s", c.Type, c.Message), ": ")
		}
	}
	return finding
}

func refused(live *corev1.PersistentVolumeClaim, reason, why string) Finding {
	return problem(reason, "claim %s is left as it is: %s. Revert the change, or copy the data to another claim and name it in existingClaim, "+
		"or discard the data with spec.persistentVolumeClaim.replaceClaimUID: %s", live.Name, why, live.UID)
}

// CannotExpand reports that the API server refused a growth.
func CannotExpand(live *corev1.PersistentVolumeClaim, refusal error) Finding {
	return refused(live, api.ReasonCannotExpand, fmt.Sprintf("it cannot grow (%v); StorageClass %q needs allowVolumeExpansion: true, and any quota must allow the size",
		refusal, text(live.Spec.StorageClassName)))
}

// foreignClaim gives a command that fails, and so removes nothing else, if the owners have changed since.
func foreignClaim(live *corev1.PersistentVolumeClaim, index int) Finding {
	owner := live.OwnerReferences[index]
	return problem(api.ReasonOtherOwner, "claim %s would be deleted with its owner, %s %s (%s); remove the reference with: kubectl -n %s patch pvc %[1]s --type=json "+
		`-p '[{"op":"test","path":"/metadata/ownerReferences/%[6]d/uid","value":%[7]q},{"op":"remove","path":"/metadata/ownerReferences/%[6]d"}]'`,
		live.Name, owner.Kind, owner.Name, owner.APIVersion, live.Namespace, index, owner.UID)
}

// MissingClaim reports an existingClaim that is not among those of the namespace.
func MissingClaim(name string, claims []metav1.PartialObjectMetadata) Finding {
	var near []string
	for _, claim := range claims {
		if strings.Contains(claim.Name, name) || len(claim.Name) > 3 && strings.Contains(name, claim.Name) || levenshtein.ComputeDistance(claim.Name, name) <= 2 {
			near = append(near, claim.Name)
		}
	}
	finding := problem(api.ReasonClaimNotFound, "there is no claim %s", name)
	if slices.Sort(near); len(near) > 0 {
		finding.Message += fmt.Sprintf("; similar names: %s. kustomize renames existingClaim only with a nameReference for it, "+
			"and only if the claim and the Grafana both have a namespace or both have none", fault.List(near))
	}
	return finding
}

// Unmounted reports a generated claim that the spec no longer asks for.
func Unmounted(claim string) Finding {
	return Finding{true, api.ReasonClaimRetained, fmt.Sprintf("claim %s is kept but not mounted; set spec.persistentVolumeClaim to use it again", claim)}
}

// ReplicasOnSQLite reports pods that would each have their own database, or corrupt a shared one.
func ReplicasOnSQLite(replicas int32) Finding {
	return problem(api.ReasonReplicasOnSQLite, "%d replicas cannot share SQLite; run one, or configure MySQL or PostgreSQL in the database section", replicas)
}

// Stranded describes the claims older than own whose Grafana is gone, as after a rename. It is "" if there are none.
func Stranded(own metav1.Object, claims []metav1.PartialObjectMetadata, grafanas []api.Grafana) string {
	var names []string
	for _, claim := range claims {
		accountedFor := slices.ContainsFunc(grafanas, func(g api.Grafana) bool {
			return g.Name == claim.Labels[api.GrafanaLabel] || MountedClaim(&g) == claim.Name
		})
		if !accountedFor && claim.DeletionTimestamp == nil && len(claim.OwnerReferences) == 0 && !claim.CreationTimestamp.After(own.GetCreationTimestamp().Time) {
			names = append(names, claim.Name)
		}
	}
	if slices.Sort(names); len(names) == 0 {
		return ""
	}
	return fmt.Sprintf("this Grafana started on a new claim beside %s, retained from a Grafana that is gone; "+
		"if it was renamed, set spec.persistentVolumeClaim.existingClaim to get its data back", fault.List(names))
}
