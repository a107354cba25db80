package members

import (
	"cmp"
	"encoding/json"
	"path"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/render"
	"hashboard.dev/hashboard/internal/source"
)

// FamilyName names a family of ConfigMaps, Secrets or PrometheusRules.
type FamilyName struct{ Kind, Namespace, Name string }

// FamilyOf returns the family that an object's name gives.
func FamilyOf(o source.Object) FamilyName { return FamilyName{o.Kind, o.Namespace, o.Family} }

// String leaves out the usual kind. Members' names are derived from it, so it must not change.
func (n FamilyName) String() string {
	if n.Kind == source.ConfigMap {
		return n.Namespace + "/" + n.Name
	}
	return n.Kind + " " + n.Namespace + "/" + n.Name
}

// ID is one key of one family.
type ID struct {
	Family FamilyName
	Key    string
}

// matches reports whether a set's override or exclusion is about this key.
func (id ID) matches(m api.SourceMatch) bool {
	fits := func(pattern, text string) bool {
		matched, _ := path.Match(cmp.Or(pattern, "*"), text) // the CRD allows no character that could be malformed
		return matched
	}
	return fits(m.Name, id.Family.Name) && fits(m.Namespace, id.Family.Namespace) && fits(m.Key, id.Key)
}

// IDOf returns the key that declares a member. For one that is made of several files, it is the last.
func IDOf(member api.Resource) ID {
	if dashboard, ok := member.(*api.GrafanaDashboard); ok {
		return dashboardID(dashboard)
	} else if origins := recordOf(member).Origins; len(origins) > 0 {
		return origins[len(origins)-1].id()
	}
	return ID{}
}

// SourceOf returns the generation that a member has chosen or was made from. Its Name is empty if there is none yet.
func SourceOf(member api.Resource) source.Object {
	if copied := CopiedFrom(member); len(copied) > 0 {
		return copied[len(copied)-1]
	}
	family := IDOf(member).Family
	return source.Object{Kind: family.Kind, Namespace: family.Namespace, Family: family.Name, Name: choiceOf(member).Winner}
}

// CopiedFrom returns the generations that a provisioning set's member was made from.
func CopiedFrom(member api.Resource) (objects []source.Object) {
	for _, from := range recordOf(member).Origins {
		objects = append(objects, from.object())
	}
	return objects
}

// SortOldestFirst puts members in the order that an Expander needs.
func SortOldestFirst(existing []api.Resource) {
	slices.SortFunc(existing, func(a, b api.Resource) int {
		return cmp.Or(a.GetCreationTimestamp().Compare(b.GetCreationTimestamp().Time), cmp.Compare(a.GetName(), b.GetName()))
	})
}

// Empty returns a resource that has a set's namespace and choice of Grafanas, and nothing else.
func Empty(set api.Set) api.Resource {
	return withSyncSpec(set, &api.GrafanaFolder{ObjectMeta: ownedBy(set, "")})
}

// ownedBy returns the metadata of something that a set creates. It has none of the set's labels
// or annotations, because a GitOps tool would prune an object that had its tracking label.
func ownedBy(set api.Set, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace: set.GetNamespace(), Name: name,
		Labels: map[string]string{api.SetLabel: shorten(set.GetName(), 63)},
		OwnerReferences: []metav1.OwnerReference{{
			APIVersion: api.GroupVersion.String(), Kind: KindName(set), Name: set.GetName(), UID: set.GetUID(), Controller: new(true),
		}},
	}
}

// uniqueName returns a valid name that starts with as much of readable as fits, and ends in a hash of unique.
func uniqueName(readable string, unique ...string) string {
	return shorten(render.Slug(readable), 54) + "-" + render.DeriveUID(unique...)[:8]
}

func shorten(name string, limit int) string {
	return strings.TrimRight(name[:min(len(name), limit)], "-.")
}

func field(resource api.Resource, name string) reflect.Value {
	return reflect.ValueOf(resource).Elem().FieldByName(name)
}

// Updated returns a copy of member that has the spec and the record of want, or nil if member has them already.
func Updated(member, want api.Resource) api.Resource {
	record := want.GetAnnotations()[api.DeclaredInAnnotation]
	if sameSpec(member, want) && member.GetAnnotations()[api.DeclaredInAnnotation] == record {
		return nil
	}
	updated := member.DeepCopyObject().(api.Resource)
	field(updated, "Spec").Set(field(want, "Spec"))
	if record != "" {
		setRecord(updated, record)
	}
	return updated
}

func sameSpec(a, b api.Resource) bool {
	one, other := field(a, "Spec").Interface(), field(b, "Spec").Interface()
	// Free-form fields hold JSON text, which the API server may write differently.
	decoded := func(spec any) (value any) {
		encoded, _ := json.Marshal(spec) // an API type always encodes
		_ = json.Unmarshal(encoded, &value)
		return value
	}
	// The first comparison is the fastest by far, and nearly always enough.
	return reflect.DeepEqual(one, other) || equality.Semantic.DeepEqual(one, other) || reflect.DeepEqual(decoded(one), decoded(other))
}
