package conversion

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
)

func (c *converter) datasource() error {
	c.convertCommon()
	if blank(c.spec["uid"]) && blank(get(c.spec, "datasource.uid")) {
		uid := cmp.Or(text(c.previous, "uid"), text(c.live, "status.uid"), text(c.live, "metadata.uid"))
		if set(c.spec, "uid", uid); c.live == nil {
			c.note("its uid was the old resource's metadata.uid, and without that it will report TitleConflict; %s", c.whyNotLive())
		}
	}

	for i, value := range children(c.spec, "valuesFrom") {
		key := referencedKey(value)
		if path := text(value, "targetPath"); jsonPathQuery.MatchString(path) {
			c.note("spec.valuesFrom[%d].targetPath has to be corrected by hand: Hashboard takes no JSONPath query, so write one entry for each field", i)
		} else if !bracePlaceholder(child(c.spec, "datasource"), path, key) {
			c.note("spec.valuesFrom[%d] finds no ${%s} at its targetPath; the old operator then did nothing, and Hashboard sets the whole field", i, key)
		}
	}
	return nil
}

// referencedKey returns the key that an entry of valuesFrom reads.
func referencedKey(value tree) string {
	return cmp.Or(text(value, "valueFrom.secretKeyRef.key"), text(value, "valueFrom.configMapKeyRef.key"))
}

var (
	pathStep = regexp.MustCompile(`\['([^']+)'\]|\["([^"]+)"\]|([^.\[\]]+)`)
	// jsonPathQuery matches JSONPath wildcards, recursive descents, filters, slices, unions and negative indexes.
	jsonPathQuery = regexp.MustCompile(`\.[.*]|\[([*?(:-]|\d+[:,])`)
)

// bracePlaceholder rewrites $key, which v5 also accepted, to ${key} in the field at path. It reports whether that
// field has the placeholder.
func bracePlaceholder(datasource tree, path, key string) bool {
	var value any = datasource
	var store func(string)
	for _, match := range pathStep.FindAllStringSubmatch(path, -1) {
		step := cmp.Or(match[1:]...)
		switch parent := value.(type) {
		case tree:
			value, store = parent[step], func(s string) { parent[step] = s }
		case []any:
			i, err := strconv.Atoi(step)
			if err != nil || i < 0 || i >= len(parent) {
				return false
			}
			value, store = parent[i], func(s string) { parent[i] = s }
		default:
			return false
		}
	}
	template, isText := value.(string)
	if isText {
		template = strings.ReplaceAll(template, "$"+key, "${"+key+"}")
		store(template)
	}
	return strings.Contains(template, "${"+key+"}")
}
