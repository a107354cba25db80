package manifests

import (
	"bytes"
	"encoding/json"
	"iter"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v4"
)

// parseNodes returns the documents in JSON or YAML text as nodes, which have lines and columns. It returns none for invalid text.
func parseNodes(text []byte) (roots []*yaml.Node) {
	if json.Valid(text) { // YAML lacks some of JSON's escapes
		r := jsonNodeReader{text: text, line: 1, column: 1}
		r.tokens = jsontext.NewDecoder(bytes.NewBuffer(text), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
		return []*yaml.Node{r.read()}
	}
	var documents []yaml.Node
	_ = yaml.Load(text, &documents, yaml.WithAllDocuments()) // an error leaves a finding without a line
	for _, document := range documents {
		roots = append(roots, document.Content...)
	}
	return roots
}

// jsonNodeReader reads valid JSON. line and column are those of the byte at offset.
type jsonNodeReader struct {
	tokens               *jsontext.Decoder
	text                 []byte
	offset, line, column int
}

func (r *jsonNodeReader) read() *yaml.Node {
	start := len(r.text) - len(bytes.TrimLeft(r.text[r.tokens.InputOffset():], " \t\r\n,:"))
	passed := r.text[r.offset:start]
	if last := bytes.LastIndexByte(passed, '\n'); last >= 0 {
		r.line, r.column, passed = r.line+bytes.Count(passed, []byte("\n")), 1, passed[last+1:]
	}
	r.offset, r.column = start, r.column+utf8.RuneCount(passed)

	node := &yaml.Node{Kind: yaml.SequenceNode, Line: r.line, Column: r.column}
	switch token, _ := r.tokens.ReadToken(); token.Kind() {
	case '{':
		node.Kind = yaml.MappingNode
	case '[':
	default:
		node.Kind, node.Value = yaml.ScalarNode, token.String()
		return node
	}
	for !slices.Contains([]jsontext.Kind{'}', ']', 0}, r.tokens.PeekKind()) {
		node.Content = append(node.Content, r.read())
	}
	_, _ = r.tokens.ReadToken()
	return node
}

// nodeAt follows keys and list indexes, and returns nil if they lead nowhere.
func nodeAt(node *yaml.Node, path ...string) *yaml.Node {
	for _, step := range path {
		if node == nil {
			return nil
		}
		parent := node
		node = nil
		if i, err := strconv.Atoi(step); parent.Kind == yaml.SequenceNode && err == nil && i >= 0 && i < len(parent.Content) {
			node = parent.Content[i]
		}
		for pair := range slices.Chunk(parent.Content, 2) {
			if parent.Kind == yaml.MappingNode && pair[0].Value == step {
				node = pair[1]
			}
		}
		if node != nil && node.Alias != nil {
			node = node.Alias
		}
	}
	return node
}

// allNodes yields the nodes and all that are below them, in the order of the text.
func allNodes(nodes ...*yaml.Node) iter.Seq[*yaml.Node] {
	return func(yield func(*yaml.Node) bool) {
		for _, node := range nodes {
			if !yield(node) {
				return
			}
			for below := range allNodes(node.Content...) {
				if !yield(below) {
					return
				}
			}
		}
	}
}
