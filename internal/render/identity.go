package render

import "strings"

// Identity is what a document says about which dashboard it is. Either field may be empty.
type Identity struct{ UID, Title string }

// Identify returns the uid and title that a document declares. Both are empty if it can't be parsed.
func Identify(content []byte) Identity {
	var t turn
	defer t.end()
	b := t.budget()
	text, err := readText(content, b)
	if err != nil {
		return Identity{}
	}
	if d, ok := renderPlain(text, Options{}); ok {
		return Identity{d.UID, d.Title}
	}
	tree, err := parseObject(text, b)
	if err != nil {
		return Identity{}
	}
	f, err := unwrap(tree)
	if err != nil {
		return Identity{}
	}
	return Identity{ownUID(f.tree), strings.TrimSpace(textAt(f.tree, "title"))}
}
