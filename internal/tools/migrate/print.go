package migrate

import (
	"errors"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
	kubeyaml "sigs.k8s.io/yaml"
)

// print returns value as YAML, keeping as much of o's text as it can. It tries each method in turn, until the
// result decodes to value.
func (d *document) print(o *object, value tree) (string, error) {
	var attempts []func() string
	if o.node != nil && o.whole && isBlockMapping(o.node) {
		attempts = append(attempts, func() string {
			lines := slices.Collect(strings.Lines(d.source()))
			return strings.Join(splice(lines, 0, len(lines), o.node, o.value, value), "")
		})
	}
	// Editing the text fails if an alias shares the changed value, so the next attempt expands aliases.
	if o.node != nil {
		attempts = append(attempts, func() string { return dump(updated(expandAliases(o.node, !isBlockMapping(o.node)), o.value, value)) })
	}
	for _, attempt := range append(attempts, func() string { return dump(nodeOf(value)) }) {
		text := attempt()
		if read, err := decode([]byte(text)); err == nil && equal(read, value) {
			return text, nil
		}
	}
	return "", errors.New("the result cannot be written as YAML")
}

func isBlockMapping(node *yaml.Node) bool {
	return node.Kind == yaml.MappingNode && node.Style&yaml.FlowStyle == 0
}

// splice rewrites the block mapping in lines[from:to], and copies the lines of each field that stays as it is.
func splice(lines []string, from, to int, node *yaml.Node, before, after tree) []string {
	indent := node.Content[0].Column - 1
	renamed, added := newKeys(before, after)
	var out []string
	for _, key := range added {
		out = append(out, field(nodeOf(key), nodeOf(after[key]), indent, nil)...)
	}
	// New fields go first, so that they aren't hidden below a long dashboard JSON. At the top level they go last.
	var last []string
	if from == 0 {
		out, last = nil, out
	}
	out = append(out, lines[from:node.Content[0].Line-1]...)

	for i := 0; i < len(node.Content); i += 2 {
		key, value, next := node.Content[i], node.Content[i+1], to
		if i+2 < len(node.Content) {
			next = node.Content[i+2].Line - 1
		}
		start, end := key.Line-1, next
		for end > start+1 && isBetweenFields(lines[end-1], indent) {
			end--
		}
		was, known := before[key.Value]
		is, stays := after[key.Value]
		wasMap, _ := was.(tree)
		isMap, _ := is.(tree)
		switch newKey := renamed[key.Value]; {
		case !known || stays && equal(was, is):
			out = append(out, lines[start:end]...)
		case newKey != "":
			out = append(append(out, strings.Replace(lines[start], key.Value, newKey, 1)), lines[start+1:end]...)
		case !stays:
		case isBlockMapping(value) && wasMap != nil && len(isMap) > 0 && value.Content[0].Line > key.Line:
			out = append(append(out, lines[start]), splice(lines, start+1, end, value, wasMap, isMap)...)
		default:
			bare := *key
			bare.HeadComment = ""
			out = append(out, field(&bare, updated(value, was, is), indent, lines[end:next])...)
		}
		out = append(out, lines[end:next]...)
	}
	return append(out, last...)
}

func isBetweenFields(line string, indent int) bool {
	rest := strings.TrimLeft(line, " ")
	return rest == "\n" || rest == "...\n" || strings.HasPrefix(rest, "#") && len(line)-len(rest) <= indent
}

// field prints one field. It omits trailing comments that are also in the following lines, which are copied.
func field(key, value *yaml.Node, indent int, following []string) (lines []string) {
	for line := range strings.Lines(dump(&yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{key, value}})) {
		if line != "\n" {
			line = strings.Repeat(" ", indent) + line
		}
		lines = append(lines, line)
	}
	for len(lines) > 0 && slices.ContainsFunc(following, func(line string) bool { return strings.TrimSpace(line) == strings.TrimSpace(lines[len(lines)-1]) }) {
		lines = lines[:len(lines)-1]
	}
	return lines
}

// newKeys splits the keys that only after has. renamed maps a removed key to the new key with the same value, and
// added holds the rest.
func newKeys(before, after tree) (renamed map[string]string, added []string) {
	renamed = map[string]string{}
	for _, key := range keys(after) {
		if _, known := before[key]; known {
			continue
		}
		old := keys(before)
		i := slices.IndexFunc(old, func(old string) bool {
			_, stays := after[old]
			_, isFlag := after[key].(bool)
			return !stays && !isFlag && renamed[old] == "" && equal(before[old], after[key])
		})
		if i >= 0 {
			renamed[old[i]] = key
		} else {
			added = append(added, key)
		}
	}
	return renamed, added
}

func dump(node *yaml.Node) string {
	text, _ := yaml.Dump(node, yaml.WithIndent(2), yaml.WithCompactSeqIndent(false), yaml.WithLineWidth(-1)) // print checks the result
	return string(text)
}

// nodeOf encodes value with the Kubernetes YAML encoder, which quotes the strings that its decoder would misread.
func nodeOf(value any) *yaml.Node {
	var document yaml.Node
	encoded, err := kubeyaml.Marshal(value)
	if err != nil || yaml.Load(encoded, &document) != nil {
		return &yaml.Node{Kind: yaml.ScalarNode} // print checks the result
	}
	return document.Content[0]
}
