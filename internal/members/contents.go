package members

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/render"
	"hashboard.dev/hashboard/internal/source"
)

// FolderRule returns how a set reads its ConfigMaps' folder annotations.
func FolderRule(set *api.GrafanaDashboardSet) source.FolderRule {
	return source.FolderRule{Annotation: set.Spec.FolderAnnotation, Root: set.Spec.FolderRoot}
}

// Read returns the keys and the folder of one ConfigMap.
func Read(body source.Body, rule source.FolderRule) Family {
	family := Family{Keys: map[string]bool{}, Folder: rule.Folder(body.Annotations)}
	for key, content := range body.Data {
		family.Keys[key] = render.LooksLikeDashboard(key, content)
	}
	return family
}

// Warnings says where a set may not do with its ConfigMaps what their authors meant.
func Warnings(families map[types.NamespacedName]Family) (warnings []string) {
	var skipped, unrooted []string
	for _, name := range slices.SortedFunc(maps.Keys(families), func(a, b types.NamespacedName) int { return cmp.Compare(a.String(), b.String()) }) {
		family, label := families[name], strings.TrimPrefix(name.String(), "/")
		for _, key := range slices.Sorted(maps.Keys(family.Keys)) {
			if !family.Keys[key] && !render.IsDocumentation(key) {
				skipped = append(skipped, label+"/"+key)
			}
		}
		if source.HasUnknownRoot(family.Folder) {
			unrooted = append(unrooted, label)
		}
	}
	if len(skipped) > 0 {
		warnings = append(warnings, "it skips keys that hold no dashboard's JSON or YAML: "+fault.List(skipped)+adviceOn(skipped))
	}
	if len(unrooted) > 0 {
		warnings = append(warnings, fmt.Sprintf(
			"the folder annotation of %s is an absolute path below no known root, so each of its directories is a folder; set spec.folderRoot", fault.List(unrooted)))
	}
	return warnings
}

// adviceOn is for the keys that stand for a dashboard in a form that a set doesn't read.
func adviceOn(keys []string) (advice string) {
	anyEndsIn := func(extensions ...string) bool {
		return slices.ContainsFunc(keys, func(key string) bool { return slices.Contains(extensions, path.Ext(strings.ToLower(key))) })
	}
	if anyEndsIn(".url") {
		advice += "; give a URL to a GrafanaDashboard, as spec.url"
	}
	if anyEndsIn(".jsonnet", ".libsonnet") {
		advice += "; compile Jsonnet to JSON"
	}
	return advice
}
