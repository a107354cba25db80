package textedit

import "strings"

// A node is the place of one value in the text. It ends before end.
type node struct {
	start, end       int
	isObject, isList bool
	// inBlock means that a collection is written by indentation, and not in brackets. Its text then runs to the end of its last line.
	inBlock bool
	entries []entry
}

// An entry is a key with its value, or an item of a list.
type entry struct {
	key string
	// start is at the key or the dash, and afterHead just past the colon or the dash. An item in brackets has neither.
	start, afterHead int
	value            *node
}

func (n *node) isCollection() bool { return n.isObject || n.isList }

func lineStart(text string, at int) int { return strings.LastIndexAny(text[:at], "\r\n") + 1 }

func lineEnd(text string, at int) int {
	if length := strings.IndexAny(text[at:], "\r\n"); length >= 0 {
		return at + length
	}
	return len(text)
}

func column(text string, at int) int { return at - lineStart(text, at) }

// marginAt returns the white space that starts the line of an offset.
func marginAt(text string, at int) string {
	line := text[lineStart(text, at):at]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

func spansLines(text string) bool { return strings.ContainsAny(text, "\r\n") }
