package source

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// defaultRoots are the directories in which Grafana's Helm chart, image and manual keep dashboard files. The first is
// the default of the chart's sidecar.
var defaultRoots = []string{"/tmp/dashboards", "/var/lib/grafana/dashboards", "/etc/dashboards", "/etc/grafana/dashboards", "/etc/grafana/provisioning/dashboards"}

// FolderRule says how a set finds a folder in a ConfigMap's annotations. Either field may be empty.
type FolderRule struct {
	// Annotation, if set, is read instead of grafana_folder and k8s-sidecar-target-directory.
	Annotation string
	// Root is a further directory that maps to Grafana's top level, like defaultRoots.
	Root string
}

// Folder returns the folder path that the annotations ask for, or "". The sidecar reads the annotation as a
// directory on its disk, either absolute or relative to its root. An absolute path under no known root is returned
// whole, with its leading slash, because there is no way to tell where the folders begin.
func (r FolderRule) Folder(annotations map[string]string) string {
	written := cmp.Or(annotations["grafana_folder"], annotations["k8s-sidecar-target-directory"])
	if r.Annotation != "" {
		written = annotations[r.Annotation]
	}
	if written = strings.TrimSpace(written); written == "" {
		return ""
	}
	roots := defaultRoots
	if r.Root != "" {
		roots = append([]string{r.Root}, defaultRoots...)
	}
	absolute, full := strings.HasPrefix(written, "/"), directories(written)
	if !absolute {
		full = directories(roots[0] + "/" + written)
	}
	for _, root := range roots {
		if above := directories(root); len(above) <= len(full) && slices.Equal(above, full[:len(above)]) {
			return folderPath(full[len(above):])
		}
	}
	if absolute && len(full) > 0 {
		return "/" + folderPath(full)
	}
	// With the chart's defaultFolderName, the sidecar's root is one level down, so ../shop means the folder shop.
	return folderPath(directories(written))
}

// HasUnknownRoot reports whether a path that Folder returned may start with directories that aren't meant as folders.
func HasUnknownRoot(folder string) bool { return strings.HasPrefix(folder, "/") }

// directoryName matches one name in a path. As in any folder path, \/ is a slash within a title.
var directoryName = regexp.MustCompile(`(?:\\[\\/]|[^/])+`)

// directories returns the names along a path, with . and .. resolved.
func directories(path string) (names []string) {
	for _, name := range directoryName.FindAllString(path, -1) {
		switch name {
		case ".":
		case "..":
			names = names[:max(len(names)-1, 0)]
		default:
			names = append(names, name)
		}
	}
	return names
}

func folderPath(titles []string) string { return cmp.Or(strings.Join(titles, "/"), "General") }
