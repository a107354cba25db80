package manifests

import (
	"encoding/base64"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/source"
)

// addManifests counts a manifest that is given twice as one, and reports two different manifests with the same name.
func (c *Cluster) addManifests(all []*Manifest) {
	first := map[string]*Manifest{}
	for _, m := range all {
		if m.GetNamespace() == "" && c.options.Namespace != "" {
			m.SetNamespace(c.options.Namespace)
		}
		if m.ReadByOperator() {
			m.ClientSideSize = ClientSideSize(m.Object) // before validation adds defaults and drops fields
		}
		switch earlier := first[m.String()]; {
		case !m.ReadByOperator() || m.GetName() == "":
			c.Manifests = append(c.Manifests, m)
		case earlier == nil:
			c.Manifests, first[m.String()] = append(c.Manifests, m), m
		case !reflect.DeepEqual(earlier.Object, m.Object):
			c.About(m, DuplicateManifest, "it is also declared at %s, and one would overwrite the other", earlier.Position)
		}
	}
}

// basicProblems returns what the API server would refuse outside a spec. It quotes no value.
func basicProblems(m *Manifest) (problems []string) {
	if !m.ReadByOperator() || m.isEncrypted() {
		return nil
	}
	for _, path := range []string{"metadata.labels", "metadata.annotations", "data", "stringData", "binaryData"} {
		value, _, _ := unstructured.NestedFieldNoCopy(m.Object, strings.Split(path, ".")...) // a wrong type is reported below
		entries, isObject := value.(map[string]any)
		if !isObject && value != nil && !strings.HasPrefix(path, "metadata") && !m.Ours() {
			problems = append(problems, path+": it must be an object of keys and their texts")
		}
		for _, key := range slices.Sorted(maps.Keys(entries)) {
			if _, isText := entries[key].(string); !isText && entries[key] != nil {
				problems = append(problems, fmt.Sprintf("%s[%s]: it must be text; quote it", path, key))
			}
			if invalid := validation.IsConfigMapKey(key); len(invalid) > 0 && !strings.HasPrefix(path, "metadata") {
				problems = append(problems, fmt.Sprintf("%s[%s]: %s", path, key, invalid[0]))
			}
		}
	}
	if len(problems) > 0 {
		return problems
	}
	return append(metadataProblems(m), bodyProblems(m)...)
}

// bodyFields are what a ConfigMap and a Secret may hold. SOPS removes its own field before the apply.
var bodyFields = map[string][]string{
	source.ConfigMap: {"apiVersion", "kind", "metadata", "immutable", "data", "binaryData", "sops"},
	source.Secret:    {"apiVersion", "kind", "metadata", "immutable", "data", "stringData", "type"},
}

func bodyProblems(m *Manifest) (problems []string) {
	if m.Ours() {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(m.Object)) {
		if !slices.Contains(bodyFields[m.GetKind()], name) {
			problems = append(problems, "unknown field "+name)
		}
	}
	if _, ok := m.Object["immutable"].(bool); !ok && m.Object["immutable"] != nil && !HasVariable(m.Object["immutable"]) {
		problems = append(problems, "immutable: it must be true or false, without quotes")
	}
	if _, ok := m.Object["type"].(string); !ok && m.Object["type"] != nil && m.Is(source.Secret) {
		problems = append(problems, "type: it must be text, such as Opaque")
	}
	encodedField, plainField := "binaryData", "data"
	if m.Is(source.Secret) {
		encodedField, plainField = "data", "stringData"
	}
	encoded, _ := m.Object[encodedField].(map[string]any)
	plain, _ := m.Object[plainField].(map[string]any)
	for _, key := range slices.Sorted(maps.Keys(encoded)) {
		text, _ := encoded[key].(string)
		if _, err := base64.StdEncoding.DecodeString(text); err != nil && !HasVariable(text) && m.Object["sops"] == nil {
			problems = append(problems, fmt.Sprintf("%s[%s]: it is not base64; encode it, or move it to %s", encodedField, key, plainField))
		}
		if _, twice := plain[key]; twice && m.Is(source.ConfigMap) {
			problems = append(problems, fmt.Sprintf("%s[%s]: the key is in %s too", encodedField, key, plainField))
		}
	}
	return problems
}

func metadataProblems(m *Manifest) (problems []string) {
	metadata, _, unknown, err := objectmeta.GetObjectMetaWithOptions(m.Object, objectmeta.ObjectMetaOptions{ReturnUnknownFieldPaths: true})
	switch {
	case err != nil:
		return []string{fault.Decoding("metadata", err)}
	case m.GetName() == "":
		return []string{"metadata.name: Required value"}
	}
	for _, path := range unknown {
		problems = append(problems, "unknown field "+path)
	}
	for _, err := range apivalidation.ValidateObjectMeta(metadata, metadata.Namespace != "", apivalidation.NameIsDNSSubdomain, field.NewPath("metadata")) {
		if !HasVariable(fmt.Sprint(err.BadValue)) {
			problems = append(problems, err.Error())
		}
	}
	slices.Sort(problems)
	return problems
}
