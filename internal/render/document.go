package render

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"regexp"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Document is the content of one key, file or download: JSON or YAML, gzipped or not.
type Document struct {
	// Origin starts every error about the document.
	Origin string
	Bytes  []byte
	// Secret keeps the content out of errors, which others may read.
	Secret bool
}

// SyntaxError is a fault at a known place in the input. Lines and columns count from 1.
type SyntaxError struct {
	Line, Column int
	Problem      string
	// discreet stands in for a Problem that may quote the input.
	discreet string
}

func (e *SyntaxError) Error() string {
	return fmt.Sprintf("line %d, column %d: %s", e.Line, e.Column, e.Problem)
}

func syntaxError(text []byte, offset int, problem string) *SyntaxError {
	before := text[:min(max(offset, 0), len(text))]
	return &SyntaxError{
		Line:    bytes.Count(before, []byte("\n")) + 1,
		Column:  utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:]) + 1,
		Problem: problem,
	}
}

var errEmpty = errors.New("it is empty")

// blame relies on this: in this package, only a SyntaxError may quote a document.
func (d Document) blame(err error) error {
	if syntax, ok := errors.AsType[*SyntaxError](err); ok && d.Secret {
		err = &SyntaxError{Line: syntax.Line, Column: syntax.Column, Problem: cmp.Or(syntax.discreet, syntax.Problem)}
	}
	return fmt.Errorf("%s: %w", d.Origin, err)
}

// readText unpacks content and returns it as UTF-8.
func readText(content []byte, b *budget) ([]byte, error) {
	if isGzip(content) {
		var err error
		if content, err = gunzip(content, b); err != nil {
			return nil, err
		}
	}
	if err := b.spendBytes(len(content)); err != nil {
		return nil, err
	}
	return toUTF8(content)
}

func isGzip(content []byte) bool { return bytes.HasPrefix(content, []byte{0x1f, 0x8b}) }

// gunzip leaves the charging to its caller.
func gunzip(packed []byte, b *budget) ([]byte, error) {
	content, err := gunzipHead(packed, smallBytes)
	if err != nil || len(content) < smallBytes {
		return content, err
	}
	// Measuring first refuses a bomb without holding it, and without making others wait.
	reader, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, errBrokenGzip
	}
	size, err := io.Copy(io.Discard, io.LimitReader(reader, maxBytes+1))
	if err != nil {
		return nil, errBrokenGzip
	} else if size > int64(maxBytes-b.bytes) {
		return nil, errTooLarge
	}
	b.turn.take()
	content = make([]byte, size)
	if reader.Reset(bytes.NewReader(packed)) != nil {
		return nil, errBrokenGzip
	}
	_, err = io.ReadFull(reader, content)
	return content, err
}

var errBrokenGzip = errors.New("its gzip data is damaged or cut short")

func gunzipHead(packed []byte, limit int64) ([]byte, error) {
	reader, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, errBrokenGzip
	}
	head, err := io.ReadAll(io.LimitReader(reader, limit))
	if err != nil {
		return nil, errBrokenGzip
	}
	return head, nil
}

// toUTF8 returns the text before the fault along with an error.
func toUTF8(content []byte) ([]byte, error) {
	if utf8.Valid(content) { // spares a copy
		return bytes.TrimPrefix(content, []byte("\uFEFF")), nil
	}
	text, _, err := transform.Bytes(transform.Chain(unicode.BOMOverride(transform.Nop), encoding.UTF8Validator), content)
	if err != nil {
		return text, syntaxError(text, len(text), "not valid UTF-8; save the file as UTF-8")
	}
	return text, nil
}

var flowYAML = regexp.MustCompile(`^\{\s*[A-Za-z_][\w.-]*:\s`)

// isJSON decides by the first characters and never by trying both parsers:
// YAML would accept some broken JSON, and would describe the rest badly.
func isJSON(text []byte) bool {
	text = bytes.TrimLeft(text, " \t\r\n")
	// A slash starts a comment, which is a mistake made in JSON.
	return len(text) > 0 && (text[0] == '[' || text[0] == '/' || text[0] == '{' && !flowYAML.Match(text[:min(len(text), 256)]))
}

func parseObject(text []byte, b *budget) (map[string]any, error) {
	if isJSON(text) {
		return parseJSONObject(text, b)
	}
	return parseYAMLObject(text, b)
}
