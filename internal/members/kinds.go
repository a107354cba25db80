// Package members decides which resources a set has. These are its members. An Expander finds what the objects that
// the set selects declare, and Decide compares that with the existing members. Neither writes anything.
//
// A GrafanaDashboardSet's members read their ConfigMaps themselves; see dashboards.go. A
// GrafanaProvisioningSet's members hold a copy of one item in their specs; see items.go.
package members

import (
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
)

// Kind is one kind of set.
type Kind struct {
	Name, ShortName string
	// Noun is what messages call the members.
	Noun    string
	New     func() api.Set
	NewList func() client.ObjectList
	// MemberKinds names the kinds of the members.
	MemberKinds []string
	// Copies means that the members hold their content, so the set has to act on every edit of it.
	Copies bool
}

// Kinds lists the kinds of set.
var Kinds = []Kind{
	{
		Name: "GrafanaDashboardSet", ShortName: "hbds", Noun: "dashboards", MemberKinds: []string{"GrafanaDashboard"},
		New:     func() api.Set { return &api.GrafanaDashboardSet{} },
		NewList: func() client.ObjectList { return &api.GrafanaDashboardSetList{} },
	},
	{
		Name: "GrafanaProvisioningSet", ShortName: "hbps", Noun: "resources", Copies: true,
		MemberKinds: []string{
			"GrafanaDatasource", "GrafanaNotificationTemplate", "GrafanaMuteTiming", "GrafanaContactPoint", "GrafanaNotificationPolicy", "GrafanaAlertRuleGroup",
		},
		New:     func() api.Set { return &api.GrafanaProvisioningSet{} },
		NewList: func() client.ObjectList { return &api.GrafanaProvisioningSetList{} },
	},
}

// KindNamed returns false if the name is not that of a kind of set.
func KindNamed(name string) (Kind, bool) {
	if i := slices.IndexFunc(Kinds, func(kind Kind) bool { return kind.Name == name }); i >= 0 {
		return Kinds[i], true
	}
	return Kind{}, false
}

// KindOf returns a set's kind.
func KindOf(set api.Set) Kind {
	kind, _ := KindNamed(KindName(set))
	return kind
}

// KindName returns the kind of a set or a member. An object from a cache has none in its TypeMeta.
func KindName(object metav1.Object) string { return reflect.TypeOf(object).Elem().Name() }

// SetOf returns the set that owns a resource, if one does.
func SetOf(member metav1.Object) (_ Kind, _ types.NamespacedName, isMember bool) {
	owner := metav1.GetControllerOfNoCopy(member)
	if owner == nil {
		return Kind{}, types.NamespacedName{}, false
	}
	kind, isSet := KindNamed(owner.Kind)
	return kind, types.NamespacedName{Namespace: member.GetNamespace(), Name: owner.Name}, isSet
}
