package source

import (
	"cmp"
	"strings"
)

// Folder returns the folder path that a ConfigMap's annotations ask for, or "".
func Folder(annotations map[string]string, custom string) string {
	path := cmp.Or(annotations["grafana_folder"], annotations["k8s-sidecar-target-directory"])
	if custom != "" {
		path = annotations[custom]
	}
	// The sidecar's annotation is a directory on its own disk.
	if below, ok := strings.CutPrefix(strings.TrimSpace(path)+"/", "/tmp/dashboards/"); ok {
		return cmp.Or(strings.Trim(below, "/"), "General")
	}
	return strings.TrimSpace(path)
}
