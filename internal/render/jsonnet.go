package render

import (
	"errors"
	"regexp"
)

// ErrJsonnet is the error for a document that is Jsonnet source.
var ErrJsonnet = errors.New("it is Jsonnet, which Hashboard doesn't evaluate; run jsonnet on it, and give the JSON that it prints")

var (
	jsonnetName = regexp.MustCompile(`(?i)\.(jsonnet|libsonnet)(\.gz)?$`)
	// jsonnetStart matches a declaration or an import, after any comments.
	jsonnetStart = regexp.MustCompile(`^(?:\s|(?://|#).*\n|/\*(?s:.*?)\*/)*(?:local\s+\w+\s*[=(]|\(?import\s+['"]|function\s*\()`)
)

// parse reads the document's text as an object. Simple Jsonnet is valid JSON or YAML too, so a Jsonnet file extension
// counts only once parsing has failed.
func (d Document) parse(text []byte, b *budget) (map[string]any, error) {
	if jsonnetStart.Match(text[:min(len(text), headBytes)]) {
		return nil, ErrJsonnet
	}
	object, err := parseObject(text, b)
	if err != nil && !errors.Is(err, errEmpty) && jsonnetName.MatchString(d.Origin) {
		return nil, ErrJsonnet
	}
	return object, err
}
