package workload

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
)

func ownerReference(g *api.Grafana) metav1.OwnerReference {
	return metav1.OwnerReference{APIVersion: api.GroupVersion.String(), Kind: "Grafana", Name: g.Name, UID: g.UID, Controller: new(true)}
}

// OwnedBy reports whether an object has an owner reference to g.
func OwnedBy(g *api.Grafana, object metav1.Object) bool {
	return slices.ContainsFunc(object.GetOwnerReferences(), func(owner metav1.OwnerReference) bool { return owner.UID == g.UID })
}

// SetOwned adds or removes g's owner reference.
func SetOwned(g *api.Grafana, object metav1.Object, owned bool) {
	owners := slices.DeleteFunc(slices.Clone(object.GetOwnerReferences()), func(owner metav1.OwnerReference) bool { return owner.UID == g.UID })
	if owned {
		owners = append(owners, ownerReference(g))
	}
	object.SetOwnerReferences(owners)
}

// foreignOwner returns the index of the first owner that is not g, or -1.
func foreignOwner(g *api.Grafana, object metav1.Object) int {
	return slices.IndexFunc(object.GetOwnerReferences(), func(owner metav1.OwnerReference) bool { return owner.UID != g.UID })
}

// CheckOwned returns an error if the operator may not write an existing object on g's behalf.
func CheckOwned(g *api.Grafana, kind string, object metav1.Object) error {
	i := foreignOwner(g, object)
	switch {
	case metav1.IsControlledBy(object, g), i < 0 && object.GetLabels()[api.GrafanaLabel] == g.Name:
		return nil
	case i < 0:
		return fault.New(api.ReasonNotOwned, "%s %s was made by someone else; delete it, or hand it over with: kubectl -n %s label %s %[2]s %[5]s=%s",
			kind, object.GetName(), g.Namespace, strings.ToLower(kind), api.GrafanaLabel, g.Name)
	}
	owner := object.GetOwnerReferences()[i]
	if strings.HasPrefix(owner.APIVersion, api.GroupVersion.Group+"/") && owner.Kind == "Grafana" && owner.Name == g.Name {
		return fault.New(api.ReasonProgressing, "%s %s of an earlier Grafana of this name has yet to be garbage-collected", kind, object.GetName())
	}
	return fault.New(api.ReasonOtherOwner, "%s %s belongs to %s %s (%s) and is left alone; remove that owner, or give this Grafana another name",
		kind, object.GetName(), owner.Kind, owner.Name, owner.APIVersion)
}
