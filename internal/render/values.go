package render

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
)

// ParseValues reads one layer of values. Numbers are json.Number, and a layer with nothing but comments is empty.
func ParseValues(document Document) (map[string]any, error) {
	var lock largeInputLock
	defer lock.release()
	return parseValues(document, lock.newBudget())
}

func parseValues(document Document, b *budget) (map[string]any, error) {
	text, err := readText(document.Bytes, b)
	if err != nil {
		return nil, document.withOrigin(err)
	}
	values, err := document.parse(text, b)
	if errors.Is(err, errEmpty) {
		return map[string]any{}, nil
	} else if err != nil {
		return nil, document.withOrigin(err)
	}
	return values, nil
}

// Merge merges over into base as Helm does: maps merge at every depth, null removes a key, and any other value replaces.
// It changes neither argument, but the result shares unmerged values with them.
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

// DecodeStrictly refuses unknown keys, so that a misspelt one is not taken for an absent one.
func DecodeStrictly(encoded []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(encoded))
	decoder.DisallowUnknownFields()
	return decoder.Decode(into)
}
