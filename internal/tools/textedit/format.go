package textedit

import (
	"slices"
	"strings"

	"hashboard.dev/hashboard/internal/jsontree"
)

// These functions write new values. like is a value of the file to imitate, or nil.

// child returns the node of a key or, in a list, of the first item. n and the result may be nil.
func (n *node) child(key string) *node {
	if n != nil {
		for _, e := range n.entries {
			if e.key == key {
				return e.value
			}
		}
	}
	return nil
}

// keysLike returns an object's keys in the order that like has them, and then the others.
func keysLike(object map[string]any, like *node) (keys []string) {
	if like != nil && !slices.IsSortedFunc(like.entries, func(a, b entry) int { return strings.Compare(a.key, b.key) }) {
		for _, e := range like.entries {
			if _, has := object[e.key]; has && !slices.Contains(keys, e.key) {
				keys = append(keys, e.key)
			}
		}
	}
	return append(keys, slices.DeleteFunc(jsontree.Keys(object), func(key string) bool { return slices.Contains(keys, key) })...)
}

// bracketed writes a value as JSON, or in YAML's flow style. onLines gives each entry a line of its own.
func (e *editor) bracketed(value any, like *node, margin string, onLines bool) string {
	if like != nil && len(like.entries) > 0 && !spansLines(e.text[like.start:like.end]) {
		onLines = false
	}
	var entries []string
	opening, closing := "[", "]"
	switch value := value.(type) {
	case map[string]any:
		opening, closing = "{", "}"
		for _, key := range keysLike(value, like) {
			entries = append(entries, e.key(key)+":"+e.space+e.bracketed(value[key], like.child(key), margin+e.indent, onLines))
		}
	case []any:
		for _, item := range value {
			entries = append(entries, e.bracketed(item, like.child(""), margin+e.indent, onLines))
		}
	default:
		return e.scalar(value, like, true)
	}
	if !onLines || len(entries) == 0 {
		return opening + strings.Join(entries, ","+e.space) + closing
	}
	lineBreak := e.newline + margin + e.indent
	return opening + lineBreak + strings.Join(entries, ","+lineBreak) + e.newline + margin + closing
}

// block writes an entry of a YAML collection that is indented to a column. head is the key with its colon, or the dash.
func (e *editor) block(head string, value any, like *node, column int) string {
	object, list := jsontree.Object(value), jsontree.List(value)
	inner := column + len(e.indent)
	switch {
	case head == "-":
		inner = column + len("- ")
	case list != nil:
		inner = column + len(e.listIndent)
	}
	lineBreak := e.newline + strings.Repeat(" ", inner)

	switch text, isText := value.(string); {
	case isText && fitsLiteral(text) && (strings.Contains(text, "\n") || e.startsWith(like, "|")):
		return head + " " + e.literal(text, lineBreak)
	case object == nil && list == nil:
		return head + " " + e.scalar(value, like, false)
	case len(object)+len(list) == 0, like != nil && len(like.entries) > 0 && !like.inBlock:
		return head + " " + e.bracketed(value, like, "", false)
	}
	var entries []string
	for _, key := range keysLike(object, like) {
		entries = append(entries, e.block(e.key(key)+":", object[key], like.child(key), inner))
	}
	for _, item := range list {
		entries = append(entries, e.block("-", item, like.child(""), inner))
	}
	if head == "-" {
		return "- " + strings.Join(entries, lineBreak)
	}
	return head + lineBreak + strings.Join(entries, lineBreak)
}

func (e *editor) startsWith(n *node, prefix string) bool {
	return n != nil && strings.HasPrefix(e.text[n.start:n.end], prefix)
}
