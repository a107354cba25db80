package render

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// ParseJSON reads one JSON object. Numbers stay as they were written.
func ParseJSON(input []byte) (map[string]any, error) {
	var t turn
	defer t.end()
	b := t.budget()
	if err := b.spendBytes(len(input)); err != nil {
		return nil, err
	}
	text, err := toUTF8(input)
	if err != nil {
		return nil, err
	}
	return parseJSONObject(text, b)
}

// As in Grafana, the last of two equal keys wins and half a surrogate pair becomes U+FFFD.
var likeGrafana = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

func newTokens(text []byte) *jsontext.Decoder {
	return jsontext.NewDecoder(bytes.NewBuffer(text), likeGrafana...) // a Buffer is read in place
}

func atEnd(tokens *jsontext.Decoder) bool {
	_, err := tokens.ReadToken()
	return errors.Is(err, io.EOF)
}

func parseJSONObject(text []byte, b *budget) (map[string]any, error) {
	value, err := parseJSONValue(text, b)
	if err != nil {
		return nil, err
	}
	object, ok := value.(map[string]any)
	if _, isList := value.([]any); isList {
		return nil, errors.New("it is not a JSON object, but a list; give each item its own file or key")
	} else if !ok {
		return nil, errors.New("it is not a JSON object")
	}
	return object, nil
}

func parseJSONValue(text []byte, b *budget) (any, error) {
	if len(bytes.TrimSpace(text)) == 0 {
		return nil, errEmpty
	}
	tokens := newTokens(text)
	value, err := readJSON(tokens, b, 0)
	if limit, ok := errors.AsType[limitError](err); ok {
		return nil, syntaxError(text, int(tokens.InputOffset())-1, limit.Error())
	} else if err != nil || !atEnd(tokens) {
		return nil, jsonFault(text)
	}
	return value, nil
}

// readJSON builds the tree token by token, because Unmarshal can't be stopped at a limit.
func readJSON(tokens *jsontext.Decoder, b *budget, depth int) (any, error) {
	token, err := tokens.ReadToken()
	if err != nil {
		return nil, err
	}
	kind := token.Kind()
	if err := b.spendValue(depth, kind == '{'); err != nil {
		return nil, err
	}
	switch kind {
	case '{':
		object := map[string]any{}
		for {
			name, err := tokens.ReadToken()
			if err != nil || name.Kind() == '}' {
				return object, err
			}
			key := name.String()
			if object[key], err = readJSON(tokens, b, depth+1); err != nil {
				return nil, err
			}
		}
	case '[':
		list := []any{}
		for tokens.PeekKind() != ']' {
			item, err := readJSON(tokens, b, depth+1)
			if err != nil {
				return nil, err
			}
			list = append(list, item)
		}
		_, err := tokens.ReadToken()
		return list, err
	case '"':
		return token.String(), nil
	case '0':
		return json.Number(token.String()), nil
	case 't', 'f':
		return token.Bool(), nil
	}
	return nil, nil
}

// jsonFault asks encoding/json, which points at the very character that is wrong.
func jsonFault(text []byte) error {
	syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text, &struct{}{}))
	switch {
	case !ok:
		return errors.New("it is not valid JSON")
	case strings.HasPrefix(syntax.Error(), "unexpected end"):
		return syntaxError(text, len(text), "the JSON ends early")
	case strings.HasSuffix(syntax.Error(), "after top-level value"):
		return syntaxError(text, int(syntax.Offset)-1, "text after the end of the JSON")
	}
	offset := int(syntax.Offset) - 1
	fault := syntaxError(text, offset, syntax.Error()+jsonHint(text, offset))
	fault.discreet = "not valid JSON"
	return fault
}

// parseValue reads JSON or YAML whose top level may be of any type.
func parseValue(text []byte, b *budget) (any, error) {
	if isJSON(text) {
		return parseJSONValue(text, b)
	}
	return parseYAMLValue(text, b)
}
