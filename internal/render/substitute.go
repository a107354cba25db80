package render

import (
	"iter"
	"strings"
)

// references yields the start and end of each ${NAME}. Like Grafana's import, it treats neither $NAME nor ${NAME:format} as a
// reference to NAME.
func references(text string) iter.Seq2[int, int] {
	return func(yield func(int, int) bool) {
		for at := 0; ; {
			length := strings.IndexByte(text[at:], '}') + 1
			if length == 0 {
				return
			}
			if start := strings.LastIndex(text[at:at+length], "${"); start >= 0 && !yield(at+start, at+length) {
				return
			}
			at += length
		}
	}
}

// A fieldKey is the key that holds a string, and the key above that one. List indexes are skipped.
type fieldKey struct{ parent, key string }

// A substitution replaces references in the strings of a parsed tree, so a replacement needs no JSON escaping.
type substitution struct {
	lookup func(name string, at fieldKey) (string, bool)
	budget *budget
	err    error
}

// replace changes value in place, and returns it.
func (s *substitution) replace(value any, at fieldKey) any {
	switch value := value.(type) {
	case map[string]any:
		for key, item := range value {
			value[key] = s.replace(item, fieldKey{at.key, key})
		}
	case []any:
		for i, item := range value {
			value[i] = s.replace(item, at)
		}
	case string:
		if s.err == nil && strings.Contains(value, "${") {
			return s.replaceInText(value, at)
		}
	}
	return value
}

func (s *substitution) replaceInText(text string, at fieldKey) string {
	size, found := len(text), false
	for start, end := range references(text) {
		if replacement, ok := s.lookup(text[start+2:end-1], at); ok {
			size, found = size+len(replacement)-(end-start), true
		}
	}
	if !found {
		return text
	}
	if s.err = s.budget.spendBytes(size); s.err != nil {
		return text
	}
	var out strings.Builder
	out.Grow(size)
	copied := 0
	for start, end := range references(text) {
		if replacement, ok := s.lookup(text[start+2:end-1], at); ok {
			out.WriteString(text[copied:start])
			out.WriteString(replacement)
			copied = end
		}
	}
	out.WriteString(text[copied:])
	return out.String()
}
