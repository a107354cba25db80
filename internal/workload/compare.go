package workload

import (
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// UpToDate reports whether applying want would change nothing. Fields added by the API server or by other managers
// are ignored. A field that want no longer has is noticed through the digest annotation.
func UpToDate(live, want *unstructured.Unstructured) bool {
	return live != nil && contains(live.Object, want.Object)
}

func contains(live, want any) bool {
	switch want := want.(type) {
	case tree:
		object, _ := live.(tree)
		for key, value := range want {
			if !contains(object[key], value) {
				return false
			}
		}
		return true
	case []any:
		list, _ := live.([]any)
		for _, item := range want {
			if _, isObject := item.(tree); !isObject {
				return reflect.DeepEqual(list, want)
			}
			if !slices.ContainsFunc(list, func(other any) bool { return contains(other, item) }) {
				return false
			}
		}
		return true
	}
	// The API server leaves out most zero values.
	return want == nil || live == want || live == nil && reflect.ValueOf(want).IsZero()
}
