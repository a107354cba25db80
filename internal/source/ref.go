package source

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
)

// Ref points at a ConfigMap or Secret in one namespace, by name or by label.
type Ref struct {
	// Field is where the spec holds the reference. It is unique within a resource.
	Field           string
	Kind, Namespace string

	Name     string
	Selector *metav1.LabelSelector
	// Family narrows a selector to one family.
	Family string
	// Names narrows a selector to these objects. Family may then be the name of one of them.
	Names []string
	// Optional allows the object or its key to be absent.
	Optional bool

	// Key is empty where the object's only key is meant.
	Key string
	// AllKeys means that the whole object is read.
	AllKeys    bool
	Superseded api.SupersededPolicy

	// OfMember is true for the source of a set's member. FolderAnnotation is then copied from the set.
	OfMember         bool
	FolderAnnotation string
}

// RefBySelector returns the Ref for a configMapSelector field.
func RefBySelector(field, namespace string, spec *api.ConfigMapSelector) Ref {
	return Ref{
		Field: field, Kind: ConfigMap, Namespace: namespace,
		Selector: &spec.LabelSelector, Family: spec.Family, Names: spec.Names, Key: spec.Key, Superseded: spec.Superseded,
	}
}

// RefToSecrets returns the Ref for a secretSelector field.
func RefToSecrets(field, namespace string, spec *api.SecretSelector) Ref {
	return Ref{Field: field, Kind: Secret, Namespace: namespace, Selector: &spec.LabelSelector, Family: spec.Family, Names: spec.Names, Key: spec.Key}
}

// RefByName returns the Ref for a field that names its object.
func RefByName(field, kind, namespace, name, key string) Ref {
	return Ref{Field: field, Kind: kind, Namespace: namespace, Name: name, Key: key}
}

// RefToAllKeys returns the Ref for a field that names a whole object.
func RefToAllKeys(field, kind, namespace, name string) Ref {
	return Ref{Field: field, Kind: kind, Namespace: namespace, Name: name, AllKeys: true}
}

// Matches reports whether o is one of the generations that r may resolve to.
func (r Ref) Matches(o Object) bool {
	matches, err := r.matcher()
	return err == nil && matches(o)
}

func (r Ref) matcher() (func(Object) bool, error) {
	// A name with a hash is not a family name, so it matches exactly, while a plain name matches its generations too.
	matches := func(o Object) bool { return o.Name == r.Name || o.Family == r.Name }
	if r.Selector != nil {
		selector, err := metav1.LabelSelectorAsSelector(r.Selector)
		if err != nil {
			return nil, fault.New(api.ReasonInvalidSpec, "spec.%s: %w", r.Field, err)
		}
		matches = func(o Object) bool { return r.narrowsTo(o) && selector.Matches(o.Labels) }
	}
	return func(o Object) bool { return o.Kind == r.Kind && o.Namespace == r.Namespace && matches(o) }, nil
}

func (r Ref) narrowsTo(o Object) bool {
	inFamily := r.Family == "" || o.Family == r.Family
	if len(r.Names) == 0 {
		return inFamily
	}
	return slices.Contains(r.Names, o.Name) && (inFamily || o.Family == Family(r.Family))
}

// RemovesSuperseded reports whether r's policy unlabels or deletes superseded generations.
func (r Ref) RemovesSuperseded() bool {
	return r.Superseded == api.SupersededUnlabel || r.Superseded == api.SupersededDelete
}

// hasSelectorForm reports whether r is a configMapRef that the spec could have as a configMapSelector.
// The Field of a library or a single value, which can only be named, ends otherwise.
func (r Ref) hasSelectorForm() bool { return strings.HasSuffix(r.Field, "configMapRef") }

func (r Ref) String() string {
	if len(r.Names) > 0 {
		return fmt.Sprintf("%s named %s matching %s", r.Kind, fault.List(r.Names), metav1.FormatLabelSelector(r.Selector))
	}
	if r.Family != "" {
		return fmt.Sprintf("%s of family %s matching %s", r.Kind, r.Family, metav1.FormatLabelSelector(r.Selector))
	}
	if r.Selector != nil {
		return fmt.Sprintf("%s matching %s", r.Kind, metav1.FormatLabelSelector(r.Selector))
	}
	return fmt.Sprintf("%s named %s", r.Kind, r.Name)
}

// nameKeys returns keys that together index every match of r, or nil if r selects only by label.
func (r Ref) nameKeys() (keys []string) {
	for _, name := range r.Names {
		keys = append(keys, nameKey(r.Kind, r.Namespace, name))
	}
	if keys == nil && (r.Selector == nil || r.Family != "") {
		return []string{nameKey(r.Kind, r.Namespace, cmp.Or(r.Name, r.Family))}
	}
	return keys
}

// requiredLabels returns alternative label sets. Every match of the selector has all the labels of at least one.
func (r Ref) requiredLabels() []labels.Set {
	for _, expression := range r.Selector.MatchExpressions {
		if expression.Operator != metav1.LabelSelectorOpIn {
			continue
		}
		alternatives := make([]labels.Set, len(expression.Values))
		for i, value := range expression.Values {
			alternatives[i] = labels.Merge(r.Selector.MatchLabels, labels.Set{expression.Key: value})
		}
		return alternatives
	}
	return []labels.Set{r.Selector.MatchLabels}
}

// CrossNamespaceReaders lists the namespaces whose resources may read ConfigMaps in other namespaces.
type CrossNamespaceReaders []string

// Check fails unless a resource in the namespace reader may read from namespace. An empty namespace stands for all.
func (r CrossNamespaceReaders) Check(reader, namespace string) error {
	if reader == namespace || slices.Contains(r, reader) {
		return nil
	}
	return fault.New(api.ReasonNamespaceNotAllowed,
		"reading other namespaces needs the operator to run with --cross-namespace-readers=%s", reader)
}
