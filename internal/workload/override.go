package workload

import (
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"sigs.k8s.io/json"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/jsonlist"
)

// tree is a JSON object.
type tree = map[string]any

func treeOf(value any) (t tree) {
	_ = json.UnmarshalCaseSensitivePreserveInts(encode(value), &t) // it was just encoded
	return t
}

// at returns the object at a path, or nil.
func at(t tree, path ...string) tree {
	for _, key := range path {
		t, _ = t[key].(tree)
	}
	return t
}

// specOf returns a copy of an override's spec.
func specOf(override *api.Override) tree {
	if override == nil || override.Spec == nil {
		return tree{}
	}
	return treeOf(override.Spec)
}

// dropOverriddenSelector drops the default selector if the override has one, because a selector is replaced and not merged.
func dropOverriddenSelector(defaults, override tree) {
	if _, set := override["selector"]; set {
		delete(defaults, "selector")
	}
}

// dropOverriddenItems drops the items of a default list that have the name of an item in the override.
func dropOverriddenItems(defaults, override tree, key string) {
	if list, ok := defaults[key].([]any); ok {
		defaults[key] = slices.DeleteFunc(list, func(item any) bool {
			return slices.ContainsFunc(jsonlist.Objects(override[key]), func(other tree) bool {
				return other["name"] == item.(tree)["name"] && other["$patch"] == nil
			})
		})
	}
}

// merge applies override to defaults as kubectl patch would. Schema is the spec's API type, and T its apply configuration.
func merge[Schema, T any](field string, defaults, override tree) (spec *T, err error) {
	// strategicpatch compares merge keys with ==, which panics where a user has put a list or an object.
	defer func() {
		if recover() != nil {
			spec, err = nil, fault.New(api.ReasonInvalidSpec, "spec.%s.spec: a name or other key of a list item is not a plain value", field)
		}
	}()
	merged, err := strategicpatch.StrategicMergeMapPatch(defaults, override, new(Schema))
	if err == nil {
		var unknown []error
		spec = new(T)
		unknown, err = json.UnmarshalStrict(encode(merged), spec)
		err = errors.Join(append(unknown, err)...)
	}
	if err != nil {
		return nil, fault.New(api.ReasonInvalidSpec, "%s", fault.Decoding("spec."+field+".spec", err))
	}
	return spec, nil
}
