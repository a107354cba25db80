package textedit

import (
	"slices"
	"strings"

	"hashboard.dev/hashboard/internal/jsontree"
)

// An editor puts a file's new text together from pieces of the old one.
type editor struct {
	text   string
	isJSON bool
	style
}

// A piece is the text of one entry. from is the entry's index in the old collection, or Unmatched for a new one.
type piece struct {
	from      int
	key, text string
}

// collection returns the text of an object or a list that has entries both before and after the change.
func (e *editor) collection(n *node, have, want any) string {
	var pieces []piece
	if n.isObject {
		pieces = e.members(n, jsontree.Object(have), jsontree.Object(want))
	} else {
		pieces = e.items(n, jsontree.List(have), jsontree.List(want))
	}
	var out strings.Builder
	out.WriteString(e.text[n.start:n.entries[0].start])
	for i, p := range pieces {
		switch {
		case i > 0 && p.from > 0:
			out.WriteString(e.gapBefore(n, p.from))
		case i > 0:
			out.WriteString(e.separator(n))
		case p.from > 0 && n.inBlock:
			out.WriteString(strings.TrimLeft(e.gapBefore(n, p.from), " \r\n")) // the comments above the entry
		}
		out.WriteString(p.text)
	}
	out.WriteString(e.text[e.endOf(n, len(n.entries)-1):n.end])
	return out.String()
}

// endOf includes the comment that ends an entry's last line.
func (e *editor) endOf(n *node, i int) int {
	if n.inBlock {
		return lineEnd(e.text, n.entries[i].value.end)
	}
	return n.entries[i].value.end
}

func (e *editor) gapBefore(n *node, i int) string { return e.text[e.endOf(n, i-1):n.entries[i].start] }

// separator returns what goes before a new entry.
func (e *editor) separator(n *node) string {
	first := n.entries[0].start
	switch {
	case n.inBlock:
		return e.newline + strings.Repeat(" ", column(e.text, first))
	case len(n.entries) > 1 && !strings.Contains(e.gapBefore(n, 1), "#"):
		return e.gapBefore(n, 1)
	case spansLines(e.text[n.start:first]):
		return "," + e.newline + marginAt(e.text, first)
	}
	return "," + e.space
}

func (e *editor) members(n *node, have, want map[string]any) (pieces []piece) {
	var written []string
	for i, member := range n.entries {
		written = append(written, member.key)
		// YAML's merge key is in neither object, and stays.
		if was, will := jsontree.Get(have, member.key), jsontree.Get(want, member.key); will != jsontree.Absent || was == jsontree.Absent {
			pieces = append(pieces, piece{i, member.key, e.entry(n, i, was, will)})
		}
	}
	for _, key := range jsontree.Keys(want) {
		if slices.Contains(written, key) || jsontree.Equal(jsontree.Get(have, key), want[key]) {
			continue
		}
		at := slices.IndexFunc(pieces, func(p piece) bool { return p.key > key })
		if at < 0 || len(written) == 1 || !slices.IsSorted(written) {
			at = len(pieces)
		}
		pieces = slices.Insert(pieces, at, piece{jsontree.Unmatched, key, e.newEntry(n, e.key(key)+":", want[key], nil)})
	}
	return pieces
}

func (e *editor) items(n *node, have, want []any) (pieces []piece) {
	head, neighbour := "", n.entries[0].value
	if n.inBlock {
		head = "-"
	}
	for j, i := range jsontree.Align(have, want) {
		if i == jsontree.Unmatched {
			pieces = append(pieces, piece{from: i, text: e.newEntry(n, head, want[j], neighbour)})
		} else {
			pieces, neighbour = append(pieces, piece{from: i, text: e.entry(n, i, have[i], want[j])}), n.entries[i].value
		}
	}
	return pieces
}

// entry returns the text of an entry that stays.
func (e *editor) entry(n *node, i int, have, want any) string {
	entry, value := n.entries[i], n.entries[i].value
	before, after := e.text[entry.start:value.start], e.text[value.end:e.endOf(n, i)]
	switch {
	case jsontree.Equal(have, want):
		return e.text[entry.start:e.endOf(n, i)]
	case len(value.entries) > 0 && (value.isObject && len(jsontree.Object(want)) > 0 || value.isList && len(jsontree.List(want)) > 0):
		return before + e.collection(value, have, want) + after
	case !n.inBlock:
		return before + e.bracketed(want, value, marginAt(e.text, entry.start), spansLines(e.text[n.start:n.entries[0].start])) + after
	}
	replaced := e.block(e.text[entry.start:entry.afterHead], want, value, column(e.text, entry.start))
	if firstLine, rest, more := strings.Cut(replaced, e.newline); more {
		return firstLine + after + e.newline + rest
	}
	return replaced + after
}

// newEntry writes an entry in the manner of like, which may be nil.
func (e *editor) newEntry(n *node, head string, value any, like *node) string {
	first := n.entries[0].start
	if n.inBlock {
		return e.block(head, value, like, column(e.text, first))
	}
	if head != "" {
		head += e.space
	}
	onLines := spansLines(e.text[n.start:first])
	if like != nil && len(like.entries) > 0 {
		onLines = spansLines(e.text[like.start:like.end])
	}
	return head + e.bracketed(value, like, marginAt(e.text, first), onLines)
}
