package manifests

import (
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// File is one input.
type File struct {
	Name    string
	Content []byte
	// Named means that the user asked for this very file. One found in a folder may be anything.
	Named bool
}

// Text has no byte order marks, of which files that were joined have one each.
func (f File) Text() string {
	text, _, _ := transform.String(unicode.BOMOverride(transform.Nop), string(f.Content)) // neither can fail
	return strings.NewReplacer("\n\uFEFF", "\n", "\r\uFEFF", "\r").Replace(text)
}
