// Package members decides which GrafanaDashboards a GrafanaDashboardSet has. These are its members.
// An Expander finds what the set's ConfigMaps declare, and Decide compares that with the existing members. Neither writes anything.
package members

import (
	"cmp"
	"regexp"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/render"
)

// ID is one key of one ConfigMap family.
type ID struct {
	Family types.NamespacedName
	Key    string
}

// IDOf returns the family and the key that a member reads.
func IDOf(member *api.GrafanaDashboard) ID {
	selector := member.Spec.ConfigMapSelector
	if selector == nil {
		return ID{}
	}
	return ID{types.NamespacedName{Namespace: cmp.Or(selector.Namespace, member.Namespace), Name: selector.Family}, selector.Key}
}

// New returns a member. The member selects a whole family, so it chooses generations,
// follows reverts and survives restores exactly as any dashboard does.
//
// It gets none of the set's labels or annotations, because a GitOps tool would prune a member that had its tracking label.
func New(set *api.GrafanaDashboardSet, id ID, folder string) *api.GrafanaDashboard {
	spec := set.Spec.DeepCopy()
	member := &api.GrafanaDashboard{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: set.Namespace, Name: memberName(set, id),
			Labels: map[string]string{api.SetLabel: shorten(set.Name, 63)},
			OwnerReferences: []metav1.OwnerReference{{
				APIVersion: api.GroupVersion.String(), Kind: "GrafanaDashboardSet", Name: set.Name, UID: set.UID, Controller: new(true),
			}},
		},
		Spec: api.GrafanaDashboardSpec{
			DashboardSettings: spec.DashboardSettings, DefaultUID: render.DeriveUID("member", id.Family.Namespace, id.Family.Name, id.Key),
		},
	}
	selector := &api.SourceSelector{ConfigMapSelector: api.ConfigMapSelector{GenerationSelector: spec.ConfigMapSelector, Family: id.Family.Name, Key: id.Key}}
	if id.Family.Namespace != set.Namespace {
		selector.Namespace = id.Family.Namespace
	}
	member.Spec.ConfigMapSelector = selector

	if folder == "" && spec.Folder+spec.FolderUID+spec.FolderRef == "" {
		folder = "General"
	}
	if folder != "" {
		member.Spec.Folder, member.Spec.FolderUID, member.Spec.FolderRef = folder, "", ""
	}
	return member
}

var notInAName = regexp.MustCompile(`[^a-z0-9]+`)

func memberName(set *api.GrafanaDashboardSet, id ID) string {
	stem, _, _ := strings.Cut(id.Key, ".")
	readable := set.Name + "-" + id.Family.Name
	if !strings.Contains(id.Family.Name, stem) {
		readable += "-" + stem
	}
	readable = shorten(notInAName.ReplaceAllLiteralString(strings.ToLower(readable), "-"), 54)
	return readable + "-" + render.DeriveUID(set.Name, id.Family.String(), id.Key)[:8]
}

func shorten(name string, limit int) string {
	return strings.TrimRight(name[:min(len(name), limit)], "-.")
}
