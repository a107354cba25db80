package lint

import (
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"hashboard.dev/hashboard/internal/applier"
	"hashboard.dev/hashboard/internal/source"
	"hashboard.dev/hashboard/internal/tools/manifests"
)

// These checks find what kubectl, Flux or the API server would refuse or change while a manifest is applied.

func checkSize(r *manifests.Report, m *manifests.Manifest) {
	if !m.ReadByOperator() {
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
	if code, message := sizeProblem(size, m.ClientSideSize); code != "" {
		r.About(m, code, "%s", message)
	}
}

// checkFileSize checks a bare dashboard file as if it were the content of a ConfigMap.
func checkFileSize(r *manifests.Report, file manifests.File) {
	key := filepath.Base(file.Name)
	configMap := map[string]any{"apiVersion": "v1", "kind": source.ConfigMap, "metadata": map[string]any{"name": strings.TrimSuffix(key, filepath.Ext(key))}}
	if utf8.Valid(file.Content) {
		configMap["data"] = map[string]string{key: string(file.Content)}
	} else {
		configMap["binaryData"] = map[string][]byte{key: file.Content}
	}
	if code, message := sizeProblem(len(file.Content), manifests.ClientSideSize(configMap)); code != "" {
		r.Add(manifests.Finding{Position: manifests.Position{File: file.Name}, Code: code, Message: "in a ConfigMap, " + message})
	}
}

// sizeProblem checks the size of an object's data, and the size of its annotations after a client-side apply.
func sizeProblem(dataSize, annotationSize int) (code manifests.Code, message string) {
	switch {
	case dataSize > corev1.MaxSecretSize:
		return manifests.TooLarge, fmt.Sprintf("it holds %d KiB, and Kubernetes takes 1024; gzip the dashboard", (dataSize+1023)>>10)
	case annotationSize > apivalidation.TotalAnnotationSizeLimitB:
		return manifests.ClientSideTooLarge, fmt.Sprintf("at %d KiB it is over the 256 KiB that client-side apply takes; apply it server-side, or gzip the dashboard", (annotationSize+1023)>>10)
	}
	return "", ""
}

func checkSubstitution(r *manifests.Report, m *manifests.Manifest) {
	if m.GetAnnotations()[applier.FluxSubstitute] == "disabled" || m.GetLabels()[applier.FluxSubstitute] == "disabled" || m.Is(source.Secret) {
		return
	}
	encoded, _ := json.Marshal([]any{m.Object["spec"], m.Object["data"]}) // it was decoded from JSON
	if variable := manifests.FirstVariable(string(encoded)); variable != "" {
		r.About(m, manifests.FluxSubstitution, "Flux's postBuild would substitute %s; if you use that, annotate it %s: disabled", variable, applier.FluxSubstitute)
	}
}

func checkNulls(r *manifests.Report, m *manifests.Manifest) {
	for _, field := range []string{"values", "config"} {
		value, found, _ := unstructured.NestedFieldNoCopy(m.Object, "spec", field) // a spec of the wrong type is reported by the schema
		if path := firstNull(value, "spec."+field); found && path != "" {
			r.About(m, manifests.ClientSideNull, "client-side apply drops the null at %s, so it would remove nothing; apply server-side, or put it in a layer", path)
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
