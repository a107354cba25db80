package textedit

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"
)

func parseJSON(text []byte) (*node, error) {
	p := jsonParser{text, jsontext.NewDecoder(bytes.NewBuffer(text), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))}
	return p.value()
}

type jsonParser struct {
	text   []byte
	tokens *jsontext.Decoder
}

// next returns the offset of the next token.
func (p jsonParser) next() int {
	return len(p.text) - len(bytes.TrimLeft(p.text[p.tokens.InputOffset():], " \t\r\n,:"))
}

func (p jsonParser) value() (*node, error) {
	n := &node{start: p.next()}
	token, err := p.tokens.ReadToken()
	if err != nil {
		return nil, err
	}
	n.isObject, n.isList = token.Kind() == '{', token.Kind() == '['
	for n.isCollection() && p.tokens.PeekKind() != '}' && p.tokens.PeekKind() != ']' {
		e := entry{start: p.next(), afterHead: p.next()}
		if n.isObject {
			key, err := p.tokens.ReadToken()
			if err != nil {
				return nil, err
			}
			e.key, e.afterHead = key.String(), bytes.LastIndexByte(p.text[:p.next()], ':')+1
		}
		if e.value, err = p.value(); err != nil {
			return nil, err
		}
		n.entries = append(n.entries, e)
	}
	if n.isCollection() {
		_, err = p.tokens.ReadToken()
	}
	n.end = int(p.tokens.InputOffset())
	return n, err
}
