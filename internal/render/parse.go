package render

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// ParseJSON reads one JSON object. Numbers stay as they were written.
func ParseJSON(input []byte) (map[string]any, error) { return parseWith(parseJSONObject, input) }

// ParseJSONOrYAML is ParseJSON for text that may also be YAML.
func ParseJSONOrYAML(input []byte) (map[string]any, error) { return parseWith(parseObject, input) }

func parseWith(parse func([]byte, *budget) (map[string]any, error), input []byte) (map[string]any, error) {
	var lock largeInputLock
	defer lock.release()
	b := lock.newBudget()
	if err := b.spendBytes(len(input)); err != nil {
		return nil, err
	}
	text, err := toUTF8(input)
	if err != nil {
		return nil, err
	}
	return parse(text, b)
}

// As in Grafana, the last of two equal keys wins and half a surrogate pair becomes U+FFFD.
var decodeLikeGrafana = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

func newDecoder(text []byte) *jsontext.Decoder {
	return jsontext.NewDecoder(bytes.NewBuffer(text), decodeLikeGrafana...) // a Buffer is read in place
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
	tokens := newDecoder(text)
	value, err := readJSON(tokens, b, 0)
	if limit, ok := errors.AsType[limitError](err); ok {
		return nil, syntaxError(text, int(tokens.InputOffset())-1, limit.Error())
	} else if err != nil || !atEnd(tokens) {
		return nil, jsonError(text)
	}
	return value, nil
}

// readJSON builds a tree of map[string]any, []any, string, json.Number, bool and nil. It reads token by token, because
// Unmarshal can't be stopped at a limit.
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

// jsonError parses invalid text again with encoding/json, whose errors give the exact offset of the wrong character.
func jsonError(text []byte) error {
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
	located := syntaxError(text, offset, syntax.Error()+jsonHint(text, offset))
	located.redacted = "not valid JSON"
	return located
}

// jsonHint explains common mistakes that the parser's message doesn't make clear.
func jsonHint(text []byte, offset int) string {
	switch at := text[offset]; {
	case at == '/':
		return "; JSON has no comments"
	case (at == '}' || at == ']') && bytes.HasSuffix(bytes.TrimSpace(text[:offset]), []byte(",")):
		return "; remove the comma before it"
	}
	return ""
}

// parseValue reads JSON or YAML whose top level may be of any type.
func parseValue(text []byte, b *budget) (any, error) {
	if isJSON(text) {
		return parseJSONValue(text, b)
	}
	return parseYAMLValue(text, b)
}

// IsJSON reports whether text is read as JSON, and not as YAML.
func IsJSON(text []byte) bool { return isJSON(text) }

var flowYAML = regexp.MustCompile(`^\{\s*[A-Za-z_][\w.-]*:\s`)

// isJSON decides by the first characters and never by trying both parsers, because the YAML parser would accept some
// broken JSON and give confusing errors for the rest.
func isJSON(text []byte) bool {
	text = bytes.TrimLeft(text, " \t\r\n")
	// A slash starts a comment, which people write in JSON and not in YAML.
	return len(text) > 0 && (text[0] == '[' || text[0] == '/' || text[0] == '{' && !flowYAML.Match(text[:min(len(text), 256)]))
}

func parseObject(text []byte, b *budget) (map[string]any, error) {
	if isJSON(text) {
		return parseJSONObject(text, b)
	}
	return parseYAMLObject(text, b)
}

// objectAt and textAt read a parsed object leniently: a value of the wrong type counts as absent.
func objectAt(object map[string]any, key string) map[string]any {
	found, _ := object[key].(map[string]any)
	return found
}

func textAt(object map[string]any, key string) string {
	found, _ := object[key].(string)
	return found
}
