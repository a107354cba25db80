package textedit

import "strings"

// A style is how a file is laid out, so that new values look like the old ones.
type style struct {
	newline string
	// indent is one level of indentation, and listIndent what YAML's dashes have beyond their key.
	indent, listIndent string
	// space follows a colon, and a comma within a line.
	space string
	// escapesHTML means that the file has \u003c for <, as Go programs write it.
	escapesHTML bool
}

func styleOf(text string, root *node) style {
	s := style{newline: "\n", indent: "  ", listIndent: "  ", space: " "}
	if strings.Contains(text, "\r\n") {
		s.newline = "\r\n"
	}
	if first := root.entries[0]; first.afterHead == first.value.start && !root.inBlock {
		s.space = ""
	}
	s.escapesHTML = !strings.ContainsAny(text, "<>&") && (strings.Contains(text, `\u003c`) || strings.Contains(text, `\u003e`) || strings.Contains(text, `\u0026`))
	if margin := marginAt(text, root.entries[0].start); !root.inBlock && margin != "" {
		s.indent = strings.TrimPrefix(margin, marginAt(text, root.start))
	}
	if indent, found := blockIndent(text, root, false); found {
		s.indent, s.listIndent = indent, indent
	}
	if indent, found := blockIndent(text, root, true); found {
		s.listIndent = indent
	}
	return s
}

// blockIndent returns how far the first list, or the first object, is indented below its key.
func blockIndent(text string, n *node, ofList bool) (string, bool) {
	for _, e := range n.entries {
		if n.isObject && e.value.inBlock && e.value.isList == ofList {
			return strings.Repeat(" ", max(0, column(text, e.value.start)-column(text, e.start))), true
		}
		if indent, found := blockIndent(text, e.value, ofList); found {
			return indent, true
		}
	}
	return "", false
}
