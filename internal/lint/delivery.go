package lint

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"hashboard.dev/hashboard/internal/manifests"
	"hashboard.dev/hashboard/internal/source"
)

// These checks are about what happens to a manifest on its way to the operator.

func checkSize(r *Report, m *manifests.Manifest) {
	if !m.Ours() && !m.Is(source.ConfigMap) && !m.Is(source.Secret) {
		return
	}
	encoded, _ := json.Marshal(m.Object) // it was decoded from JSON
	size := len(encoded)
	if data, err := m.Data(); err == nil && !m.Ours() {
		size = 0
		for _, content := range data {
			size += len(content)
		}
	}
	switch {
	case size > corev1.MaxSecretSize:
		r.About(m, manifests.Error, "it holds %d KiB, and Kubernetes takes 1024; gzip the dashboard", (size+1023)>>10)
	case len(encoded) > apivalidation.TotalAnnotationSizeLimitB:
		r.About(m, manifests.Warning, "at %d KiB it is over the 256 KiB that client-side apply takes; apply it server-side, or gzip the dashboard", (len(encoded)+1023)>>10)
	}
}

// Flux leaves $${name} alone.
var fluxVariable = regexp.MustCompile(`(?:^|[^$])(\$\{[A-Za-z_][^}"\\]*\})`)

func checkSubstitution(r *Report, m *manifests.Manifest) {
	const optOut = "kustomize.toolkit.fluxcd.io/substitute"
	if m.GetAnnotations()[optOut] == "disabled" || m.GetLabels()[optOut] == "disabled" || m.Is(source.Secret) {
		return
	}
	encoded, _ := json.Marshal([]any{m.Object["spec"], m.Object["data"]}) // it was decoded from JSON
	if match := fluxVariable.FindSubmatch(encoded); match != nil {
		r.About(m, manifests.Warning, "Flux's postBuild would substitute %s; if you use that, annotate it %s: disabled", match[1], optOut)
	}
}

func checkNulls(r *Report, m *manifests.Manifest) {
	for _, field := range []string{"values", "config"} {
		value, found, _ := unstructured.NestedFieldNoCopy(m.Object, "spec", field) // the schema has passed
		if path := firstNull(value, "spec."+field); found && path != "" {
			r.About(m, manifests.Warning, "client-side apply drops the null at %s, so it would remove nothing; apply server-side, or put it in a layer", path)
		}
	}
}

func firstNull(value any, path string) string {
	if value == nil {
		return path
	}
	fields, _ := value.(map[string]any)
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if found := firstNull(fields[key], path+"."+key); found != "" {
			return found
		}
	}
	return ""
}
