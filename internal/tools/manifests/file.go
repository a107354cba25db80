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
	// Named means that the user named this file. A file that was found in a folder may be unrelated to Hashboard.
	Named bool
}

// Text returns the content without byte order marks. Files that were concatenated can have one each.
func (f File) Text() string {
	text, _, _ := transform.String(unicode.BOMOverride(transform.Nop), string(f.Content)) // neither transformer can fail
	return strings.NewReplacer("\n\uFEFF", "\n", "\r\uFEFF", "\r").Replace(text)
}
