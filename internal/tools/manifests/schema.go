package manifests

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"sigs.k8s.io/yaml"

	api "hashboard.dev/hashboard/api/v1beta1"
)

// schemas holds the CustomResourceDefinition of each of Hashboard's kinds.
type schemas map[string]*definition

type definition struct {
	names apiextensionsv1.CustomResourceDefinitionNames
	// compile is slow, so it is called only when a manifest of the kind is validated.
	compile func() (validator, error)
}

// validator is what the API server validates one kind with.
type validator struct {
	structural *schema.Structural
	fields     validation.SchemaValidator
	rules      *cel.Validator
}

// definitions holds a *definition for each CRD's text, so that a process compiles a schema only once.
var definitions sync.Map

func loadSchemas(crds fs.FS) (schemas, error) {
	all := schemas{}
	return all, fs.WalkDir(crds, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(crds, name)
		if err != nil {
			return err
		}
		// controller-gen sorts keys, so the names come before the versions, which hold the large schema.
		beforeVersions, _, _ := bytes.Cut(content, []byte("\n  versions:\n"))
		var crd apiextensionsv1.CustomResourceDefinition
		if err := yaml.Unmarshal(beforeVersions, &crd); err != nil {
			return err
		}
		known, _ := definitions.LoadOrStore(string(content), &definition{crd.Spec.Names, sync.OnceValues(func() (validator, error) { return compile(content) })})
		all[crd.Spec.Names.Kind] = known.(*definition)
		return nil
	})
}

func compile(content []byte) (v validator, err error) {
	var crd apiextensionsv1.CustomResourceDefinition
	if err := yaml.Unmarshal(content, &crd); err != nil {
		return v, err
	}
	var props apiextensions.JSONSchemaProps
	if err := apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(crd.Spec.Versions[0].Schema.OpenAPIV3Schema, &props, nil); err != nil {
		return v, err
	}
	if v.structural, err = schema.NewStructural(&props); err != nil {
		return v, err
	}
	v.rules = cel.NewValidator(v.structural, true, celconfig.PerCallLimit)
	v.fields, _, err = validation.NewSchemaValidator(&props)
	return v, err
}

func (s schemas) served() (all []metav1.APIResource) {
	for kind, known := range s {
		all = append(all, metav1.APIResource{Kind: kind, Name: known.names.Plural, SingularName: known.names.Singular, ShortNames: known.names.ShortNames})
	}
	return all
}

// validate returns what the API server would refuse in a manifest of Hashboard's API group.
func (s schemas) validate(ctx context.Context, m *Manifest) (problems []string, err error) {
	if !m.Ours() {
		return nil, nil
	}
	if s[m.GetKind()] == nil || m.GetAPIVersion() != api.GroupVersion.String() {
		return []string{fmt.Sprintf("no such kind in %s; %s has %s", m.GetAPIVersion(), api.GroupVersion, strings.Join(slices.Sorted(maps.Keys(s)), ", "))}, nil
	}
	kind, err := s[m.GetKind()].compile()
	if err != nil {
		return nil, err
	}
	delete(m.Object, "status")
	for _, path := range pruning.PruneWithOptions(m.Object, kind.structural, true, schema.UnknownFieldPathOptions{TrackUnknownFieldPaths: true}) {
		problems = append(problems, "unknown field "+path)
	}
	defaulting.PruneNonNullableNullsWithoutDefaults(m.Object, kind.structural)
	defaulting.Default(m.Object, kind.structural)

	invalid := append(validation.ValidateCustomResource(nil, m.Object, kind.fields), listtype.ValidateListSetsAndMaps(nil, kind.structural, m.Object)...)
	invalid = slices.DeleteFunc(invalid, func(err *field.Error) bool { return HasVariable(err.BadValue) })
	if len(invalid) == 0 {
		invalid, _ = kind.rules.Validate(ctx, nil, kind.structural, m.Object, nil, celconfig.RuntimeCELCostBudget)
	}
	for _, err := range invalid {
		problems = append(problems, err.Field+": "+cmp.Or(strings.TrimPrefix(err.Detail, err.Field+" in body "), err.Type.String()))
	}
	slices.Sort(problems)
	return problems, nil
}

// KindCalled returns the kind that a user means. It accepts each of kubectl's names for a kind, with or without "grafana" in front.
func KindCalled(typed string, served []metav1.APIResource) (string, error) {
	name := strings.TrimSuffix(strings.ToLower(typed), "."+api.GroupVersion.Group)
	name = strings.TrimSuffix(name, "."+api.GroupVersion.Version)
	var known []string
	for _, r := range served {
		if names := append([]string{r.Name, r.SingularName}, r.ShortNames...); slices.Contains(names, name) || slices.Contains(names, "grafana"+name) {
			return r.Kind, nil
		}
		known = append(known, r.SingularName)
	}
	slices.Sort(known)
	return "", fmt.Errorf("%q is not one of Hashboard's kinds: %s", typed, strings.Join(known, ", "))
}
