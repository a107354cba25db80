package render

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// encode returns the same bytes as Canonical, in half the time (see BenchmarkPublished). It measures the tree first, so a
// result that exceeds the limits is never built and any other result is allocated once.
func encode(tree any, b *budget) ([]byte, error) {
	size, _, err := measure(tree, b, 0)
	if err != nil {
		return nil, err
	}
	return escapeSeparators(appendValue(make([]byte, 0, size), tree)), nil
}

// measure charges the budget for a value. size is the length of the value's encoding. nested is the sum of the sizes of
// the value and of every value within it.
func measure(value any, b *budget, depth int) (size, nested int, err error) {
	_, isObject := value.(map[string]any)
	if err := b.spendValue(depth, isObject); err != nil {
		return 0, 0, err
	}
	own := 0
	add := func(item any) error {
		itemSize, itemNested, err := measure(item, b, depth+1)
		size, nested = size+itemSize, nested+itemNested
		return err
	}
	switch value := value.(type) {
	case map[string]any:
		own = len("{}") + max(len(value)-1, 0)
		for key, item := range value {
			own += quotedLength(key) + len(":")
			if err := add(item); err != nil {
				return 0, 0, err
			}
		}
	case []any:
		own = len("[]") + max(len(value)-1, 0)
		for _, item := range value {
			if err := add(item); err != nil {
				return 0, 0, err
			}
		}
	case string:
		own = quotedLength(value)
	case json.Number:
		own = len(value)
	case bool:
		own = len(strconv.FormatBool(value))
	default:
		own = len("null")
	}
	return size + own, nested + size + own, b.spendBytes(own)
}

func quotedLength(text string) int {
	length := len(text) + len(`""`)
	for _, r := range text {
		switch {
		case r == '"', r == '\\', r == '\b', r == '\f', r == '\n', r == '\r', r == '\t':
			length++
		case r < ' ':
			length += len(`\u0000`) - 1
		case r == '\u2028', r == '\u2029':
			length += len(`\u2028`) - len("\u2028")
		}
	}
	return length
}

func appendValue(out []byte, value any) []byte {
	switch value := value.(type) {
	case map[string]any:
		keys := slices.AppendSeq(make([]string, 0, len(value)), maps.Keys(value))
		slices.Sort(keys)
		out = append(out, '{')
		for i, key := range keys {
			if i > 0 {
				out = append(out, ',')
			}
			out = appendValue(append(appendString(out, key), ':'), value[key])
		}
		return append(out, '}')
	case []any:
		out = append(out, '[')
		for i, item := range value {
			if i > 0 {
				out = append(out, ',')
			}
			out = appendValue(out, item)
		}
		return append(out, ']')
	case string:
		return appendString(out, value)
	case json.Number:
		return append(out, value...)
	case bool:
		return strconv.AppendBool(out, value)
	}
	return append(out, "null"...)
}

func appendString[Text string | []byte](out []byte, text Text) []byte {
	out, _ = jsontext.AppendQuote(out, text) // an error only says that invalid UTF-8 was replaced
	return out
}

// escapeSeparators escapes U+2028 and U+2029 as encoding/json does, because stored digests were made from its output.
func escapeSeparators(encoded []byte) []byte {
	for _, pair := range [][2]string{{"\u2028", `\u2028`}, {"\u2029", `\u2029`}} {
		if bytes.Contains(encoded, []byte(pair[0])) {
			encoded = bytes.ReplaceAll(encoded, []byte(pair[0]), []byte(pair[1]))
		}
	}
	return encoded
}
