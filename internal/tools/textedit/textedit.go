// Package textedit changes the values in a JSON or YAML file, and leaves the text of all other values as it is.
package textedit

import (
	"errors"

	"hashboard.dev/hashboard/internal/jsontree"
	"hashboard.dev/hashboard/internal/render"
)

var errUnfaithful = errors.New("its text can't be changed in that place alone, as happens where YAML anchors share the value; write the value out in full there")

// Apply returns the file with the values of want. It keeps the file's compression, encoding, line ends,
// comments, indentation and order of keys. If the file has those values already, it returns the same bytes.
func Apply(file render.Document, want map[string]any) ([]byte, error) {
	have, err := render.ParseValues(file)
	if err != nil || jsontree.Equal(have, want) {
		return file.Bytes, err
	}
	text, encode, err := Decode(file.Bytes)
	if err != nil {
		return nil, err
	}
	e := &editor{text: string(text), isJSON: render.IsJSON(text)}
	var root *node
	if e.isJSON {
		root, err = parseJSON(text)
	} else {
		root, err = parseYAML(e.text)
	}
	if err != nil {
		return nil, err
	}
	if !root.isCollection() || len(root.entries) == 0 || len(want) == 0 {
		return nil, errUnfaithful
	}
	e.style = styleOf(e.text, root)
	edited := []byte(e.text[:root.start] + e.collection(root, have, want) + e.text[root.end:])

	// The result is read again, so that a mistake here can't damage a file.
	if got, err := render.ParseValues(render.Document{Bytes: edited}); err != nil || !jsontree.Equal(got, want) {
		return nil, errUnfaithful
	}
	return encode(edited)
}
