package render

import (
	"errors"
	"maps"
)

// ParseValues reads one layer. Numbers are json.Number, and a layer with nothing
// but comments is empty.
func ParseValues(document Document) (map[string]any, error) {
	var t turn
	defer t.end()
	return parseValues(document, t.budget())
}

func parseValues(document Document, b *budget) (map[string]any, error) {
	text, err := readText(document.Bytes, b)
	if err != nil {
		return nil, document.blame(err)
	}
	values, err := document.parse(text, b)
	if errors.Is(err, errEmpty) {
		return map[string]any{}, nil
	} else if err != nil {
		return nil, document.blame(err)
	}
	return values, nil
}

// Merge lays over on base as Helm does: maps merge at every depth, null removes
// a key, and anything else replaces. It changes neither argument, though the
// result shares with them what it took over whole.
func Merge(base, over map[string]any) map[string]any {
	merged := make(map[string]any, max(len(base), len(over)))
	maps.Copy(merged, base)
	for key, value := range over {
		switch value := value.(type) {
		case nil:
			delete(merged, key)
		case map[string]any:
			merged[key] = Merge(objectAt(base, key), value)
		default:
			merged[key] = value
		}
	}
	return merged
}

// mergeInto is Merge for trees that nobody else holds: it takes both apart and copies neither.
func mergeInto(base, over map[string]any) {
	for key, value := range over {
		switch value := value.(type) {
		case nil:
			delete(base, key)
		case map[string]any:
			if objectAt(base, key) == nil {
				base[key] = value // merging it into itself drops its nulls
			}
			mergeInto(objectAt(base, key), value)
		default:
			base[key] = value
		}
	}
}
