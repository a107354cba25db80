package manifests

import (
	"cmp"
	"encoding/json"
	"maps"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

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
