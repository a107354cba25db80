package manifests

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"regexp"

	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
)

// YAML ends a document with a line of three dots. kubectl splits a file at --- alone, and parses each
// part as one document. So it drops what follows the dots in a part, and fails on a part that has only them.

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

// WithoutLoneEndMarker returns a document as it is, unless it is empty. It then loses the end marker that kubectl would fail on.
func WithoutLoneEndMarker(document string) string {
	if !isBlank([]byte(document)) {
		return document
	}
	return endMarker.ReplaceAllLiteralString(document, "")
}

// checkEndMarker returns false for a document that has only an end marker. rest is what follows it in the file.
func (r *reading) checkEndMarker(at Position, document, rest []byte) (hasContent bool) {
	var marker []int
	if bytes.HasPrefix(document, []byte("...")) || bytes.Contains(document, []byte("\n...")) { // spares a slow search
		marker = endMarker.FindIndex(document)
	}
	if marker == nil {
		return true
	}
	at.Line += bytes.Count(document[:marker[0]], []byte("\n"))
	if isBlank(document) {
		severity := Error
		if isBlank(rest) {
			severity = Warning // every manifest is applied
		}
		r.loneMarkers = append(r.loneMarkers, Finding{Position: at, Severity: severity,
			Message: "kubectl applies what comes before this ... and then fails, as it ends no document; remove the line"})
		return false
	}
	if !isBlank(document[:marker[0]]) && !isBlank(document[marker[1]:]) {
		r.findings = append(r.findings, Finding{Position: at, Severity: Warning,
			Message: "kubectl ignores what follows this ... up to the next ---; write --- in its place"})
	}
	return true
}

// kubectlFailsOn asks kubectl's decoder, which accepts some lone end markers, such as one that follows
// JSON among YAML. It has no limit on aliases, so every document of text must have been read before.
func kubectlFailsOn(text []byte) bool {
	const lookAhead = 4096 // as in kubectl
	for decoder := utilyaml.NewYAMLOrJSONDecoder(bytes.NewReader(text), lookAhead); ; {
		if err := decoder.Decode(new(json.RawMessage)); err != nil {
			return !errors.Is(err, io.EOF)
		}
	}
}
