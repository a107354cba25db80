package textedit

import (
	"regexp"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
)

var (
	lineBreak = regexp.MustCompile(`\r\n|[\r\n\x{85}\x{2028}\x{2029}]`)
	// properties matches the anchor and tag before a value.
	properties   = regexp.MustCompile(`^(?:[&!][^\s,\[\]{}]*\s*)+`)
	doubleQuoted = regexp.MustCompile(`^"(?:[^"\\]|(?s:\\.))*"`)
	singleQuoted = regexp.MustCompile(`^'(?:[^']|'')*'`)
)

func parseYAML(text string) (*node, error) {
	var documents []yaml.Node
	if err := yaml.Load([]byte(text), &documents, yaml.WithAllDocuments()); err != nil {
		return nil, err
	}
	p := yamlParser{text: text, lines: []int{0}}
	for _, match := range lineBreak.FindAllStringIndex(text, -1) {
		p.lines = append(p.lines, match[1])
	}
	for _, document := range documents {
		for _, root := range document.Content {
			if root.Kind == yaml.MappingNode {
				return p.value(root, 0), nil
			}
		}
	}
	return nil, errUnfaithful
}

// A yamlParser finds where each value ends, as the library gives only the line and column at which it starts.
type yamlParser struct {
	text  string
	lines []int
}

func (p yamlParser) offset(y *yaml.Node) int {
	at := p.lines[min(y.Line, len(p.lines))-1]
	for range y.Column - 1 {
		_, size := utf8.DecodeRuneInString(p.text[at:])
		at += size
	}
	return at
}

// past returns the offset after the next of some characters, outside comments.
func (p yamlParser) past(at int, characters string) int {
	for ; at < len(p.text); at++ {
		if p.text[at] == '#' {
			at = lineEnd(p.text, at)
		} else if strings.IndexByte(characters, p.text[at]) >= 0 {
			return at + 1
		}
	}
	return len(p.text)
}

// value returns the node of a value that follows the offset after.
func (p yamlParser) value(y *yaml.Node, after int) *node {
	if y.Kind == yaml.ScalarNode && y.Value == "" && y.Style == 0 {
		return &node{start: after, end: after} // a null that is written as nothing
	}
	n := &node{start: p.offset(y), isObject: y.Kind == yaml.MappingNode, isList: y.Kind == yaml.SequenceNode}
	if y.Kind == yaml.AliasNode {
		n.end = min(n.start+len("*"+y.Value), len(p.text))
		return n
	}
	if n.start += len(properties.FindString(p.text[n.start:])); !n.isCollection() {
		n.end = p.scalarEnd(y, n.start)
		return n
	}

	n.inBlock, n.end = y.Style&yaml.FlowStyle == 0, n.start
	for i := 0; i < len(y.Content); i++ {
		var e entry
		switch {
		case n.isObject:
			e.key, e.start = y.Content[i].Value, p.offset(y.Content[i])
			e.afterHead = p.past(p.value(y.Content[i], e.start).end, ":")
			i++
		case n.inBlock:
			e.afterHead = p.past(n.end, "-")
			e.start = e.afterHead - 1
		default:
			e.start = p.offset(y.Content[i])
			e.afterHead = e.start
		}
		e.value = p.value(y.Content[i], e.afterHead)
		n.entries, n.end = append(n.entries, e), e.value.end
	}
	if n.inBlock {
		n.start, n.end = n.entries[0].start, lineEnd(p.text, n.end)
	} else {
		n.end = p.past(n.end, "]}")
	}
	return n
}

func (p yamlParser) scalarEnd(y *yaml.Node, at int) int {
	switch {
	case y.Style&yaml.DoubleQuotedStyle != 0:
		return at + len(doubleQuoted.FindString(p.text[at:]))
	case y.Style&yaml.SingleQuotedStyle != 0:
		return at + len(singleQuoted.FindString(p.text[at:]))
	case y.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0:
		at = lineEnd(p.text, at)
	}
	// The other styles have no escapes, so the text has the value's words in order.
	for word := range strings.FieldsSeq(y.Value) {
		at = min(at+strings.Index(p.text[at:], word)+len(word), len(p.text))
	}
	if y.Style&(yaml.LiteralStyle|yaml.FoldedStyle) == 0 {
		return at
	}
	// A block may keep the empty lines at its end.
	body := strings.TrimRight(y.Value, " \t\n")
	emptyLines := strings.Count(y.Value[len(body):], "\n")
	if at = lineEnd(p.text, at); body != "" {
		emptyLines--
	}
	for ; emptyLines > 0 && at < len(p.text); emptyLines-- {
		at = lineEnd(p.text, at+len(lineBreak.FindString(p.text[at:])))
	}
	return at
}
