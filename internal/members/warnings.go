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
func Warnings(set api.Set, families Families) (warnings []string) {
	var ambiguous, skipped, unknownRoot, ignored []string
	for _, name := range SortedNames(families) {
		family, label := families[name], label(name)
		ignored = append(ignored, family.Ignored...)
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
	if len(ignored) > 0 {
		warnings = append(warnings, "it ignores "+fault.List(ignored))
	}
	if len(skipped) > 0 && KindOf(set).Copies {
		warnings = append(warnings, "it skips keys that are not provisioning files in .yaml, .yml or .json: "+fault.List(skipped))
	} else if len(skipped) > 0 {
		warnings = append(warnings, "it skips keys that hold no dashboard's JSON or YAML: "+fault.List(skipped)+adviceOnSkipped(skipped))
	}
	if len(unknownRoot) > 0 {
		warnings = append(warnings, fmt.Sprintf(
			"the folder annotation of %s is an absolute path below no known root, so each of its directories is a folder; set spec.folderRoot", fault.List(unknownRoot)))
	}
	return warnings
}

// label names a family in a message. A manifest may have no namespace.
func label(name FamilyName) string {
	if name.Namespace == "" {
		return name.Name
	}
	return name.String()
}

// adviceOnSkipped says what to do about keys that stand for a dashboard in a form that a set doesn't read.
func adviceOnSkipped(keys []string) (advice string) {
	anyEndsIn := func(extensions ...string) bool {
		return slices.ContainsFunc(keys, func(key string) bool { return slices.Contains(extensions, path.Ext(strings.ToLower(key))) })
	}
	if anyEndsIn(".url") {
		advice += "; a key with a URL is read only from a ConfigMap, and its name must end in .url"
	}
	if anyEndsIn(".jsonnet", ".libsonnet") {
		advice += "; for Jsonnet, set spec.evaluateJsonnet"
	}
	return advice
}
