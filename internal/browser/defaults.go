package browser

import (
	_ "embed"
	"slices"
	"sync"

	"hashboard.dev/hashboard/internal/jsontree"
	"hashboard.dev/hashboard/internal/render"
)

//go:embed defaults.yaml
var defaultsYAML []byte

var allDefaults = sync.OnceValue(func() map[string]any {
	defaults, _ := render.ParseValues(render.Document{Bytes: defaultsYAML}) // the tests fail if it doesn't parse
	return defaults
})

func defaultsOf(keys ...string) map[string]any { return jsontree.Object(allDefaults(), keys...) }

func panelDefaults(plugin string) map[string]any {
	return render.Merge(defaultsOf("panel"), defaultsOf("plugins", plugin))
}

// isDefault reports whether a value means the same as no value. fallback is its entry in defaults.yaml, or Absent.
func isDefault(value, fallback any) bool {
	if value == nil || value == jsontree.Absent {
		return true
	}
	if choices := jsontree.List(fallback, "oneOf"); choices != nil {
		return slices.ContainsFunc(choices, func(choice any) bool { return jsontree.Equal(value, choice) })
	}
	if object := jsontree.Object(value); object != nil {
		return !slices.ContainsFunc(jsontree.Keys(object), func(key string) bool { return !isDefault(object[key], jsontree.Get(fallback, key)) })
	}
	if fallback == jsontree.Absent {
		return value == "" || jsontree.Equal(value, []any{})
	}
	return jsontree.Equal(value, fallback)
}

// withoutDefaults undoes each change between two ways of saying that a field is not set.
func withoutDefaults(saved, edited, fallback any) any {
	before, after := jsontree.Object(saved), jsontree.Object(edited)
	_, wasText := saved.(string)
	_, isText := edited.(string)
	switch {
	case wasText && isText:
		return edited // a choice between two defaults, such as of the time zone
	case jsontree.Equal(saved, edited), (before == nil || after == nil) && isDefault(saved, fallback) && isDefault(edited, fallback):
		return saved
	case after != nil && (before != nil || saved == jsontree.Absent):
		kept := map[string]any{}
		for _, key := range jsontree.Keys(before, after) {
			value := jsontree.Get(after, key)
			// In a new object, a default may be needed beside what was set, as the mode is beside new thresholds.
			if before != nil || !writtenWhole(after) {
				value = withoutDefaults(jsontree.Get(before, key), value, jsontree.Get(fallback, key))
			}
			if value != jsontree.Absent {
				kept[key] = value
			}
		}
		return kept
	case jsontree.List(saved) != nil && jsontree.List(edited) != nil:
		return eachPair(saved, edited, func(before, after map[string]any) map[string]any {
			return jsontree.Object(withoutDefaults(before, after, jsontree.Absent))
		})
	}
	return edited
}

// writtenWhole reports whether Grafana takes an object as one value, and adds no defaults to it.
func writtenWhole(object map[string]any) bool {
	return slices.ContainsFunc([]string{"mode", "type", "from", "kind"}, func(key string) bool { return object[key] != nil })
}

// eachPair returns the edited list, with clean applied to each object that the saved list has too. It returns any other value as it is.
func eachPair(saved, edited any, clean func(saved, edited map[string]any) map[string]any) any {
	before, after := jsontree.List(saved), slices.Clone(jsontree.List(edited))
	if after == nil {
		return edited
	}
	for j, i := range jsontree.Align(before, after) {
		if i != jsontree.Unmatched && jsontree.Object(before[i]) != nil && jsontree.Object(after[j]) != nil {
			after[j] = clean(jsontree.Object(before[i]), jsontree.Object(after[j]))
		}
	}
	return after
}

// restore gives edited what saved has at the keys, which may be nothing.
func restore(saved, edited map[string]any, keys ...string) map[string]any {
	return jsontree.With(edited, jsontree.Get(saved, keys...), keys...)
}

// restoreUnknown puts back the keys that the browser drops because it doesn't know them.
func restoreUnknown(saved, edited map[string]any, known []string) map[string]any {
	for key := range saved {
		if _, kept := edited[key]; !kept && !slices.Contains(known, key) {
			edited = restore(saved, edited, key)
		}
	}
	return edited
}
