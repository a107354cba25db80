package source

import (
	"encoding/json"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "hashboard.dev/hashboard/api/v1beta1"
)

// Unlabelled returns the label that `superseded: Unlabel` took off an object, and the generation
// that it lost to. The label is "" if none is missing.
func Unlabelled(meta metav1.Object) (label, value, by string) {
	var note unlabelNote
	_ = json.Unmarshal([]byte(meta.GetAnnotations()[api.SupersededAnnotation]), &note) // most have no note
	if _, back := meta.GetLabels()[note.Label]; back {
		return "", "", ""
	}
	return note.Label, note.Value, note.By
}
