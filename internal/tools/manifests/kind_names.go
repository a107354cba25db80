package manifests

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "hashboard.dev/hashboard/api/v1beta1"
)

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
