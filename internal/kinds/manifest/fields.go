package manifest

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	kyamlutils "sigs.k8s.io/kustomize/kyaml/utils"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/jsontree"
)

// grafanaFields are the fields of one Grafana resource that a patch reads.
type grafanaFields struct {
	// byPath has the value at each fieldPath.
	byPath map[string]string
	// secret means that one of them is not public. salt is then known only to those who can read the Grafana resource.
	secret bool
	salt   string
}

// hash is "" for a patch that reads no field.
func (f grafanaFields) hash() string {
	if len(f.byPath) == 0 {
		return ""
	}
	return "grafanaRef " + keyedHash(f.salt, f.byPath)
}

// publicFields are those that a manifest of any namespace may read, with all that is below them. Others may hold passwords.
var publicFields = [][]string{
	{"metadata", "name"}, {"metadata", "namespace"}, {"metadata", "labels"}, {"metadata", "annotations"},
	{"spec", "version"}, {"spec", "config", "server", "root_url"}, {"spec", "config", "server", "domain"},
	{"spec", "external", "url"}, {"spec", "external", "tenantNamespace"}, {"status", "version"}, {"status", "adminUrl"},
}

func isPublic(path []string) bool {
	// Tools such as kubectl and kapp copy the whole spec into an annotation, and a tool's annotations have a prefix.
	if len(path) > 2 && path[1] == "annotations" && strings.Contains(path[2], "/") {
		return false
	}
	return slices.ContainsFunc(publicFields, func(public []string) bool { return slices.Equal(public, path[:min(len(path), len(public))]) })
}

func (p placement) readFields(ctx context.Context, s *adapter.Session) (fields grafanaFields, _ error) {
	if len(p.fieldPaths) == 0 {
		return fields, nil
	}
	g, err := s.GrafanaResource()
	if err != nil {
		return fields, err
	}
	// The status is written a moment after the first health check, and the CLI has none.
	version := g.Status.Version
	if version == "" {
		if version, err = s.Grafana.Version(ctx); err != nil {
			return fields, err
		}
	}
	tree, err := runtime.DefaultUnstructuredConverter.ToUnstructured(g)
	if err != nil {
		return fields, err
	}
	// The rest of the status changes too often to be written anywhere. grafana-operator's has the address under this name.
	tree["status"] = map[string]any{"version": version, "adminUrl": s.Grafana.Link()}

	fields.byPath = map[string]string{}
	for _, fieldPath := range p.fieldPaths {
		path := kyamlutils.SmarterPathSplitter(fieldPath, ".")
		if !isPublic(path) {
			if g.Namespace != p.resourceNamespace {
				return fields, fault.New(api.ReasonNotAllowed,
					"spec.patch.env: only a manifest in the Grafana resource's namespace may read its field %s; use a label of that resource, or an annotation without a prefix", fieldPath)
			}
			fields.secret, fields.salt = true, string(g.UID)
		}
		var found bool
		if fields.byPath[fieldPath], found = scalarAt(tree, path); !found {
			return fields, fault.New(api.ReasonUnsupported,
				"spec.patch.env: the Grafana resource has no text, number or boolean at %s; write a key that has dots as in metadata.labels.[app.kubernetes.io/name]", fieldPath)
		}
	}
	return fields, nil
}

// scalarAt follows keys and indexes, and returns the value there as text.
func scalarAt(value any, path []string) (_ string, found bool) {
	for _, step := range path {
		list, _ := value.([]any)
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(list) {
			value = list[i]
		} else {
			value = jsontree.Get(value, step)
		}
	}
	switch value.(type) {
	case string, bool, int64, float64:
		return fmt.Sprint(value), true
	}
	return "", false
}
