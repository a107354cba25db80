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
	// Origin says where the document came from, and is the prefix of every error about it.
	Origin string
	Bytes  []byte
	// Secret keeps the content out of errors, because people who may not read the Secret can read a status.
	Secret bool
}

// SyntaxError is an error at a known position in the input. Lines and columns count from 1.
type SyntaxError struct {
	Line, Column int
	Problem      string
	// redacted replaces a Problem that may quote the input, if the document is a Secret's.
	redacted string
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

// withOrigin prefixes err with the document's origin. It redacts only a SyntaxError, because no other error of this
// package quotes a document.
func (d Document) withOrigin(err error) error {
	if syntax, ok := errors.AsType[*SyntaxError](err); ok && d.Secret {
		err = &SyntaxError{Line: syntax.Line, Column: syntax.Column, Problem: cmp.Or(syntax.redacted, syntax.Problem)}
	}
	return fmt.Errorf("%s: %w", d.Origin, err)
}

// readText decompresses content if it is gzipped, and returns it as UTF-8.
func readText(content []byte, b *budget) ([]byte, error) {
	if IsGzip(content) {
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

// IsGzip reports whether content is compressed.
func IsGzip(content []byte) bool { return bytes.HasPrefix(content, []byte{0x1f, 0x8b}) }

// Gzip compresses content. A Document may hold the result.
func Gzip(content []byte) []byte {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, _ = writer.Write(content) // nothing fails in memory
	_ = writer.Close()
	return packed.Bytes()
}

// gunzip decompresses content that fits the budget. The caller charges the budget for the result.
func gunzip(packed []byte, b *budget) ([]byte, error) {
	content, err := gunzipHead(packed, smallBytes)
	if err != nil || len(content) < smallBytes {
		return content, err
	}
	// Measuring first rejects a gzip bomb without holding it in memory or taking the lock for large inputs.
	size, err := gunzipTo(io.Discard, packed, maxBytes+1)
	if err != nil {
		return nil, err
	} else if size > maxBytes-b.bytes {
		return nil, errTooLarge
	}
	b.lock.acquire()
	whole := bytes.NewBuffer(make([]byte, 0, size+bytes.MinRead)) // ReadFrom grows a buffer that has less room to spare
	_, err = gunzipTo(whole, packed, size)
	return whole.Bytes(), err
}

// gunzipHead returns the first limit bytes of gzipped content.
func gunzipHead(packed []byte, limit int) ([]byte, error) {
	var head bytes.Buffer
	_, err := gunzipTo(&head, packed, limit)
	return head.Bytes(), err
}

func gunzipTo(w io.Writer, packed []byte, limit int) (int, error) {
	if reader, err := gzip.NewReader(bytes.NewReader(packed)); err == nil {
		if size, err := io.Copy(w, io.LimitReader(reader, int64(limit))); err == nil {
			return int(size), nil
		}
	}
	return 0, errors.New("its gzip data is damaged or cut short")
}

// DecodeText returns a user's file as text. It drops a byte order mark, and converts UTF-16 that starts with one to
// UTF-8. Any other content comes back unchanged, even if it is not valid UTF-8.
func DecodeText(content []byte) []byte {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), content) // neither transformer can fail
	return text
}

// toUTF8 is DecodeText for content that must be valid text. With an error, it returns the text before the invalid byte.
func toUTF8(content []byte) ([]byte, error) {
	if utf8.Valid(content) { // every render comes through here, and DecodeText would copy the whole dashboard
		return bytes.TrimPrefix(content, []byte("\uFEFF")), nil
	}
	text, _, err := transform.Bytes(encoding.UTF8Validator, DecodeText(content))
	if err != nil {
		return text, syntaxError(text, len(text), "not valid UTF-8; save the file as UTF-8")
	}
	return text, nil
}

// ErrJsonnet is the error for Jsonnet source in a place where it is not evaluated.
var ErrJsonnet = errors.New("it is Jsonnet, which is evaluated only as a dashboard or library panel, from spec.jsonnet or a key that ends in .jsonnet; elsewhere run jsonnet on it, and give the JSON that it prints")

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
