package specs

import (
	"path/filepath"
	"reflect"
	"regexp"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"
)

// field is a path from the top of an object. A step that is a list ends in [].
type field []string

func (f field) and(step string) field { return append(f[:len(f):len(f)], step) }
func (f field) list() field           { return f[:len(f)-1].and(f[len(f)-1] + "[]") }
func (f field) String() string        { return strings.ReplaceAll(strings.Join(f, "/"), "[]", "") }

// holder returns the map that has the last step, making the way there if need be. Lists have one item.
func (f field) holder(node map[string]any) map[string]any {
	for _, step := range f[:len(f)-1] {
		name, isList := strings.CutSuffix(step, "[]")
		if node[name] == nil {
			node[name] = wrapped(map[string]any{}, isList)
		}
		node = unwrapped(node[name], isList).(map[string]any)
	}
	return node
}

func (f field) set(o *object, value any) {
	name, isList := strings.CutSuffix(f[len(f)-1], "[]")
	f.holder(o.Object)[name] = wrapped(value, isList)
}

func (f field) get(o *object) any {
	name, isList := strings.CutSuffix(f[len(f)-1], "[]")
	return unwrapped(f.holder(o.Object)[name], isList)
}

func wrapped(value any, isList bool) any {
	if isList {
		return []any{value}
	}
	return value
}

func unwrapped(value any, isList bool) any {
	if isList {
		return value.([]any)[0]
	}
	return value
}

// schemas returns each kind's spec, from the CRDs.
func schemas() map[string]apiextensionsv1.JSONSchemaProps {
	files, err := filepath.Glob(shipped("config/crd/bases/*.yaml"))
	Expect(files, err).NotTo(BeEmpty())
	specs := map[string]apiextensionsv1.JSONSchemaProps{}
	for _, file := range files {
		var crd apiextensionsv1.CustomResourceDefinition
		Expect(yaml.Unmarshal(readFile(file), &crd)).To(Succeed())
		specs[crd.Spec.Names.Kind] = crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"]
	}
	return specs
}

func walk(schema apiextensionsv1.JSONSchemaProps, at field, each func(field, apiextensionsv1.JSONSchemaProps)) {
	if schema.Items != nil {
		walk(*schema.Items.Schema, at.list(), each)
		return
	}
	each(at, schema)
	for name, property := range schema.Properties {
		walk(property, at.and(name), each)
	}
}

// textFields returns every field of a spec that could hold a name.
func textFields(spec apiextensionsv1.JSONSchemaProps) (fields []field) {
	walk(spec, field{"spec"}, func(at field, schema apiextensionsv1.JSONSchemaProps) {
		switch {
		case schema.Type == "string" && schema.Enum == nil:
			fields = append(fields, at)
		case schema.XPreserveUnknownFields != nil:
			inside, known := schemaless[at.String()]
			if !known {
				GinkgoT().Errorf("%s has no schema: say in schemaless what it holds", at)
			}
			fields = append(fields, inside...)
		case at.String() == "spec/ingress/metadata/annotations":
			// Those that kustomize rewrites on an Ingress.
			for _, name := range []string{"auth-secret", "auth-tls-secret", "fastcgi-params-configmap"} {
				fields = append(fields, at.and("nginx.ingress.kubernetes.io/"+name))
			}
			fields = append(fields, at.and("ingress.kubernetes.io/auth-secret"))
		}
	})
	return fields
}

// schemaless has the names inside each field that the CRDs leave open.
var schemaless = map[string][]field{
	"spec/deployment/spec": namesIn(reflect.TypeFor[appsv1.DeploymentSpec](), field{"spec", "deployment", "spec"}),
	"spec/service/spec":    namesIn(reflect.TypeFor[corev1.ServiceSpec](), field{"spec", "service", "spec"}),
	"spec/ingress/spec":    namesIn(reflect.TypeFor[networkingv1.IngressSpec](), field{"spec", "ingress", "spec"}),
	// The Gateway API's types are not a dependency.
	"spec/httpRoute/spec": {
		strings.Fields("spec httpRoute spec parentRefs[] name"),
		strings.Fields("spec httpRoute spec rules[] backendRefs[] name"),
		strings.Fields("spec httpRoute spec rules[] filters[] requestMirror backendRef name"),
		strings.Fields("spec httpRoute spec rules[] backendRefs[] filters[] requestMirror backendRef name"),
	},
	"spec/route/spec": {
		strings.Fields("spec route spec to name"),
		strings.Fields("spec route spec alternateBackends[] name"),
		strings.Fields("spec route spec tls externalCertificate name"),
	},
	"spec/config": nil, "spec/values": nil, "spec/patches/value": nil, "spec/overrides/patches/value": nil, "spec/datasource/jsonData": nil,
	"spec/rules/data/model": nil, "spec/settings": nil, "spec/receivers/settings": nil, "spec/route/routes": nil, "spec/routes": nil,
	"spec/template/spec": nil,
}

var nameLike = regexp.MustCompile(`(?i)/\w*(name|ref|account)$`)

// namesIn returns the fields of a Kubernetes type that are called as references are.
func namesIn(t reflect.Type, at field) (fields []field) {
	switch t.Kind() {
	case reflect.Pointer:
		return namesIn(t.Elem(), at)
	case reflect.Slice:
		return namesIn(t.Elem(), at.list())
	case reflect.String:
		if nameLike.MatchString(at.String()) {
			return []field{at}
		}
	case reflect.Struct:
		for member := range t.Fields() {
			switch name, _, _ := strings.Cut(member.Tag.Get("json"), ","); {
			case member.Anonymous && name == "":
				fields = append(fields, namesIn(member.Type, at)...)
			// A template's metadata names nothing, and it can have no ephemeral containers.
			case name != "" && name != "metadata" && name != "ephemeralContainers":
				fields = append(fields, namesIn(member.Type, at.and(name))...)
			}
		}
	}
	return fields
}
