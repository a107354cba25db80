package render

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// SyntaxError is a fault at a known place in the input. Lines and columns count from 1.
type SyntaxError struct {
	Line, Column int
	Problem      string
}

func (e *SyntaxError) Error() string {
	return fmt.Sprintf("line %d, column %d: %s", e.Line, e.Column, e.Problem)
}

// ParseJSON reads one JSON object. Numbers stay as they were written.
func ParseJSON(input []byte) (map[string]any, error) {
	text, _, err := transform.Bytes(transform.Chain(unicode.BOMOverride(transform.Nop), encoding.UTF8Validator), input)
	if err != nil {
		return nil, syntaxError(text, len(text), "not valid UTF-8; save the file as UTF-8")
	}

	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	var value any
	var syntax *json.SyntaxError
	switch err := decoder.Decode(&value); {
	case errors.Is(err, io.EOF):
		return nil, errors.New("it is empty")
	case errors.As(err, &syntax):
		return nil, syntaxError(text, int(syntax.Offset)-1, syntax.Error())
	case err != nil:
		return nil, syntaxError(text, len(text), "the JSON ends early")
	}
	if rest := bytes.TrimSpace(text[decoder.InputOffset():]); len(rest) > 0 {
		return nil, syntaxError(text, bytes.LastIndex(text, rest), "text after the end of the JSON")
	}

	object, ok := value.(map[string]any)
	if !ok {
		return nil, errors.New("it is not a JSON object")
	}
	return object, nil
}

func syntaxError(text []byte, offset int, problem string) error {
	before := text[:max(offset, 0)]
	return &SyntaxError{
		Line:    bytes.Count(before, []byte("\n")) + 1,
		Column:  utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:]) + 1,
		Problem: problem,
	}
}
