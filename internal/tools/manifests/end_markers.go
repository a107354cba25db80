package manifests

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"regexp"

	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
)

// YAML ends a document with a line of three dots. kubectl splits a file only at ---, and parses each part as one
// document. It therefore drops what follows the dots in a part, and fails on a part that has only the dots.

var (
	endMarker = regexp.MustCompile(`(?m)^\.\.\.(?:[ \t]+#.*|[ \t]*)\r?$`)
	blankLine = regexp.MustCompile(`^(?:(?:---|\.\.\.)(?:[ \t]|\r?$))?\s*(?:#|$)`)
)

// isBlank reports that text has nothing but comments and markers.
func isBlank(text []byte) bool {
	for line := range bytes.Lines(text) {
		if !blankLine.Match(bytes.TrimSuffix(line, []byte("\n"))) {
			return false
		}
	}
	return true
}

// WithoutLoneEndMarker removes the end marker from an otherwise empty document, because kubectl would fail on it.
func WithoutLoneEndMarker(document string) string {
	if !isBlank([]byte(document)) {
		return document
	}
	return endMarker.ReplaceAllLiteralString(document, "")
}

// checkEndMarker returns false for a document that has only an end marker. rest is what follows it in the file.
func (r *fileReader) checkEndMarker(at Position, document, rest []byte) (hasContent bool) {
	var marker []int
	if bytes.HasPrefix(document, []byte("...")) || bytes.Contains(document, []byte("\n...")) { // avoids the slow regular expression
		marker = endMarker.FindIndex(document)
	}
	if marker == nil {
		return true
	}
	at.Line += bytes.Count(document[:marker[0]], []byte("\n"))
	if isBlank(document) {
		code := InvalidManifest
		if isBlank(rest) {
			code = EndMarker // every manifest is applied
		}
		r.loneMarkers = append(r.loneMarkers, Finding{Position: at, Code: code,
			Message: "kubectl applies what comes before this ... and then fails, as it ends no document; remove the line"})
		return false
	}
	if !isBlank(document[:marker[0]]) && !isBlank(document[marker[1]:]) {
		r.report(at, EndMarker, "kubectl ignores what follows this ... up to the next ---; write --- in its place")
	}
	return true
}

// kubectlFailsOn runs kubectl's decoder, which accepts some lone end markers, such as one after a JSON document. That
// decoder has no limit on aliases, so every document of text must have passed the alias budget before.
func kubectlFailsOn(text []byte) bool {
	const lookAhead = 4096 // as in kubectl
	for decoder := utilyaml.NewYAMLOrJSONDecoder(bytes.NewReader(text), lookAhead); ; {
		if err := decoder.Decode(new(json.RawMessage)); err != nil {
			return !errors.Is(err, io.EOF)
		}
	}
}
