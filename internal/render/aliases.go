package render

import (
	"bytes"
	"fmt"
	"regexp"

	"go.yaml.in/yaml/v4"
)

const useFewerAliases = "use fewer aliases, or alias smaller values"

// AliasBudget limits how much YAML aliases may add to the documents that one command reads. A decoder copies an anchor's
// value at each alias, so a small file could otherwise fill the memory. The zero value is ready to use.
type AliasBudget struct{ spent yamlSize }

// yamlSize is the size of some YAML with its aliases expanded.
type yamlSize struct{ bytes, values int }

func (s yamlSize) plus(other yamlSize) yamlSize {
	return yamlSize{s.bytes + other.bytes, s.values + other.values}
}

// Check must be called before a document goes to a decoder that has no limits of its own, such as Kubernetes'. An exceeded
// limit is a *SyntaxError. Any other error comes from the parser, and may quote the text.
func (b *AliasBudget) Check(text []byte) error {
	if err := rejectTagDirectives(text); err != nil {
		return err
	}
	if !bytes.Contains(text, []byte("&")) || !bytes.Contains(text, []byte("*")) {
		return nil
	}
	var root yaml.Node
	err := yaml.Unmarshal(text, &root)
	if err == nil {
		if node := ambiguousAnchor(&root); node != nil {
			return nodeError(node, "name this anchor with only letters, digits, - and _, and put a space after it")
		}
		return b.charge(&root, len(text))
	}
	// Kubernetes' parser may accept text that ours rejects. Such text is unmeasured, so it must have no alias.
	if mayHaveAlias(text) {
		return err
	}
	return nil
}

var (
	anchorOrAlias = regexp.MustCompile(`[&*][\w-]+`)
	notInAnchor   = regexp.MustCompile(`[^\w-]`)
)

// ambiguousAnchor finds an anchor whose name Kubernetes' parser would end sooner than ours does. Its aliases would then
// refer to a different value than the one that was measured.
func ambiguousAnchor(node *yaml.Node) *yaml.Node {
	if notInAnchor.MatchString(node.Anchor) {
		return node
	}
	for _, inner := range node.Content {
		if found := ambiguousAnchor(inner); found != nil {
			return found
		}
	}
	return nil
}

// mayHaveAlias reports whether a name follows both & and *. UTF-16, which has zero bytes, can't be searched and so counts.
func mayHaveAlias(text []byte) bool {
	seen := map[string]bool{}
	for _, match := range anchorOrAlias.FindAll(text, -1) {
		if seen[string(match)] = true; match[0] == '*' && seen["&"+string(match[1:])] {
			return true
		}
	}
	return bytes.IndexByte(text, 0) >= 0
}

// charge measures the aliases of a parsed document without expanding them. A rejected document costs the budget nothing.
func (b *AliasBudget) charge(root *yaml.Node, textBytes int) error {
	// Growth in proportion to the text is free, so that ordinary anchors never add up across a large repository.
	free := yamlSize{bytes: 10 * textBytes, values: textBytes}
	m := aliasMeter{anchors: map[*yaml.Node]yamlSize{}, spent: yamlSize{b.spent.bytes - free.bytes, b.spent.values - free.values}}
	if _, err := m.measure(root); err != nil {
		return err
	}
	b.spent = yamlSize{max(b.spent.bytes, m.spent.bytes), max(b.spent.values, m.spent.values)}
	return nil
}

type aliasMeter struct {
	// anchors has the size of each anchored node that has been measured to its end.
	anchors map[*yaml.Node]yamlSize
	spent   yamlSize
}

func (m *aliasMeter) measure(node *yaml.Node) (yamlSize, error) {
	if node.Kind == yaml.AliasNode {
		return m.measureAlias(node)
	}
	// Comments and tags count because migrate copies them along with the value.
	total := yamlSize{bytes: len(node.Value) + len(node.HeadComment) + len(node.LineComment) + len(node.FootComment), values: 1}
	if node.Style&yaml.TaggedStyle != 0 {
		total.bytes += len(node.Tag)
	}
	if node.Kind == yaml.MappingNode {
		total.values -= len(node.Content) / 2 // a key is not a value
	}
	for _, inner := range node.Content {
		size, err := m.measure(inner)
		if err != nil {
			return yamlSize{}, err
		}
		total = total.plus(size)
	}
	if node.Anchor != "" {
		m.anchors[node] = total
	}
	return total, nil
}

func (m *aliasMeter) measureAlias(alias *yaml.Node) (yamlSize, error) {
	size, ended := m.anchors[alias.Alias]
	switch m.spent = m.spent.plus(size); {
	case !ended:
		return size, nodeError(alias, fmt.Sprintf("this alias means that its anchor contains itself, so %s; remove the alias", errTooDeep))
	case m.spent.bytes > maxBytes:
		return size, nodeError(alias, fmt.Sprintf("YAML aliases expand the input by more than %d MiB; %s", maxBytes>>20, useFewerAliases))
	case m.spent.values > maxValues:
		return size, nodeError(alias, fmt.Sprintf("YAML aliases expand the input by more than %d values; %s", maxValues, useFewerAliases))
	}
	return size, nil
}
