package manifests

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"maps"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/source"
)

// Manifest is one Kubernetes object, and where it starts.
type Manifest struct {
	*unstructured.Unstructured
	Position
	// ClientSideSize is the size of the annotations after a client-side apply of
	// the manifest as written. It is set only if ReadByOperator.
	ClientSideSize int
	// KeyFiles names the file that kustomize generated each key from.
	KeyFiles map[string]string

	written written
	// built means that kustomize has made the manifest from what is written.
	built bool
}

func (m *Manifest) identity() Identity { return Identity{m.GetKind(), m.GetNamespace(), m.GetName()} }

func (m *Manifest) String() string { return m.identity().String() }

// Ours reports whether the manifest is of Hashboard's API group.
func (m *Manifest) Ours() bool { return m.GroupVersionKind().Group == api.GroupVersion.Group }

// Is reports whether the manifest is of this core kind, or is a PrometheusRule.
func (m *Manifest) Is(kind string) bool { return m.GroupVersionKind() == source.GroupVersionKind(kind) }

// ReadByOperator reports whether the manifest is of a kind that the operator reads.
func (m *Manifest) ReadByOperator() bool {
	return m.Ours() || m.Is(source.ConfigMap) || m.Is(source.Secret)
}

func (m *Manifest) isEncrypted() bool { return m.Is(source.Secret) && m.Object["sops"] != nil }

// Data returns the body of a ConfigMap, Secret or PrometheusRule.
func (m *Manifest) Data() (source.Data, error) {
	if m.Is(source.PrometheusRule) {
		return source.RulesOf(m.Unstructured), nil
	}
	if m.Is(source.ConfigMap) {
		var configMap corev1.ConfigMap
		err := runtime.DefaultUnstructuredConverter.FromUnstructured(m.Object, &configMap)
		return source.DataOf(&configMap), err
	}
	// A variable that Flux will substitute is not base64 yet, so its text is taken as the value.
	fields := runtime.DeepCopyJSON(m.Object)
	encoded, _ := fields["data"].(map[string]any)
	for key, value := range encoded {
		if text, _ := value.(string); HasVariable(text) {
			encoded[key] = base64.StdEncoding.EncodeToString([]byte(text))
		}
	}
	var secret corev1.Secret
	err := runtime.DefaultUnstructuredConverter.FromUnstructured(fields, &secret)
	return source.DataOf(&corev1.ConfigMap{Data: secret.StringData, BinaryData: secret.Data}), err
}

// ClientSideSize returns the bytes of annotations that an object has after a client-side apply, which the
// API server limits. kubectl adds one that holds the whole manifest, with its namespace, as a line of JSON.
func ClientSideSize(object map[string]any) int {
	metadata, _ := object["metadata"].(map[string]any)
	written, _ := metadata["annotations"].(map[string]any)
	namespace, _ := metadata["namespace"].(string)

	size, annotations := len(corev1.LastAppliedConfigAnnotation), map[string]string{}
	for key, value := range written {
		if text, _ := value.(string); key != corev1.LastAppliedConfigAnnotation {
			size, annotations[key] = size+len(key)+len(text), text
		}
	}
	applied, appliedMetadata := maps.Clone(object), map[string]any{}
	maps.Copy(appliedMetadata, metadata)
	appliedMetadata["annotations"], appliedMetadata["namespace"] = annotations, cmp.Or(namespace, metav1.NamespaceDefault)
	applied["metadata"] = appliedMetadata
	encoded, _ := json.Marshal(applied) // it was decoded from JSON
	return size + len(encoded) + len("\n")
}
