package members

import (
	"fmt"
	"path"
	"slices"
	"strings"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/render"
	"hashboard.dev/hashboard/internal/source"
)

// Warnings says where a set may not do with its ConfigMaps what their authors meant.
func Warnings(families Families) (warnings []string) {
	var ambiguous, skipped, unknownRoot []string
	for _, name := range SortedNames(families) {
		family, label := families[name], strings.TrimPrefix(name.String(), "/")
		if family.Ambiguous {
			ambiguous = append(ambiguous, family.Names...)
		}
		for _, key := range slices.DeleteFunc(family.SkippedKeys(), render.IsDocumentation) {
			skipped = append(skipped, label+"/"+key)
		}
		if source.HasUnknownRoot(family.Folder) {
			unknownRoot = append(unknownRoot, label)
		}
	}
	if len(ambiguous) > 1 {
		slices.Sort(ambiguous)
		warnings = append(warnings, fmt.Sprintf(
			"cannot tell whether ConfigMaps %s are generations of one another, so each is kept; set the annotation %s on them", fault.List(ambiguous), api.FamilyAnnotation))
	}
	if len(skipped) > 0 {
		warnings = append(warnings, "it skips keys that hold no dashboard's JSON or YAML: "+fault.List(skipped)+adviceOnSkipped(skipped))
	}
	if len(unknownRoot) > 0 {
		warnings = append(warnings, fmt.Sprintf(
			"the folder annotation of %s is an absolute path below no known root, so each of its directories is a folder; set spec.folderRoot", fault.List(unknownRoot)))
	}
	return warnings
}

// adviceOnSkipped says what to do about keys that stand for a dashboard in a form that a set doesn't read.
func adviceOnSkipped(keys []string) (advice string) {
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
