package members

import (
	"encoding/json"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/source"
)

// record says which files a provisioning set's member was made from. It is kept in the annotation api.DeclaredInAnnotation.
type record struct {
	// Origins are in the order in which they were merged.
	Origins []origin `json:"origins"`
	// IncompleteSince is when some of the member's rules or integrations were found missing, together with their file.
	IncompleteSince *metav1.Time `json:"incompleteSince,omitempty"`
}

// origin is one key of one generation.
type origin struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Family    string `json:"family"`
	Name      string `json:"name"`
	UID       string `json:"uid"`
	Key       string `json:"key"`
}

func (o origin) id() ID { return ID{FamilyName{o.Kind, o.Namespace, o.Family}, o.Key} }

func (o origin) object() source.Object {
	return source.Object{Kind: o.Kind, Namespace: o.Namespace, Name: o.Name, Family: o.Family}
}

func recordOf(member api.Resource) (r record) {
	if text := member.GetAnnotations()[api.DeclaredInAnnotation]; text != "" {
		_ = json.Unmarshal([]byte(text), &r) // an invalid record is empty
	}
	return r
}

func (r record) storeIn(member api.Resource) {
	encoded, _ := json.Marshal(r) // it holds only text and a time
	setRecord(member, string(encoded))
}

func setRecord(member api.Resource, text string) {
	member.SetAnnotations(labels.Merge(member.GetAnnotations(), labels.Set{api.DeclaredInAnnotation: text}))
}

// FamiliesOf returns the undivided families that a member is from.
func FamiliesOf(member api.Resource) (names []FamilyName) {
	for _, from := range recordOf(member).Origins {
		if !slices.Contains(names, from.id().Family) {
			names = append(names, from.id().Family)
		}
	}
	if names == nil {
		return []FamilyName{UndividedFamilyOf(member)}
	}
	return names
}
