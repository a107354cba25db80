package render

import (
	"errors"
	"regexp"
)

// ErrJsonnet is the fault of a document that is Jsonnet source.
var ErrJsonnet = errors.New("it is Jsonnet, which Hashboard doesn't evaluate; run jsonnet on it, and give the JSON that it prints")

var (
	jsonnetName = regexp.MustCompile(`(?i)\.(jsonnet|libsonnet)(\.gz)?$`)
	// jsonnetStart is a declaration or an import, after any comments.
	jsonnetStart = regexp.MustCompile(`^(?:\s|(?://|#).*\n|/\*(?s:.*?)\*/)*(?:local\s+\w+\s*[=(]|\(?import\s+['"]|function\s*\()`)
)

// parse reads the document's text as an object. Simple Jsonnet is JSON or YAML too,
// so a name that says Jsonnet counts only once parsing has failed.
func (d Document) parse(text []byte, b *budget) (map[string]any, error) {
	if jsonnetStart.Match(text[:min(len(text), sniffBytes)]) {
		return nil, ErrJsonnet
	}
	object, err := parseObject(text, b)
	if err != nil && !errors.Is(err, errEmpty) && jsonnetName.MatchString(d.Origin) {
		return nil, ErrJsonnet
	}
	return object, err
}
