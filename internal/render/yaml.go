package render

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"

	"go.yaml.in/yaml/v4"
	"go.yaml.in/yaml/v4/plugin/loaderlimits"

	"hashboard.dev/hashboard/internal/jsonlist"
)

// The parser builds all of its nodes before we see one, so YAML is limited beforehand.
const (
	maxYAMLBytes = 2 << 20
	// Every node or comment needs one of yamlMarks, and none makes more than two nodes.
	maxYAMLMarks = 100_000
	yamlMarks    = ":-,[{?#"
)

// A %TAG prefix is copied into every node that uses it, which no other limit would see.
var tagDirective = regexp.MustCompile(`(?:^|[\r\n\x{85}\x{2028}\x{2029}\x{FEFF}])(%TAG)`)

func admitYAML(text []byte, b *budget) error {
	if len(text) > maxYAMLBytes {
		return fmt.Errorf("it is more than %d MiB of YAML; use JSON", maxYAMLBytes>>20)
	}
	marks := 0
	for _, mark := range []byte(yamlMarks) {
		marks += bytes.Count(text, []byte{mark})
	}
	if marks > maxYAMLMarks {
		return fmt.Errorf("it is YAML with more than %d of the characters %s; use JSON", maxYAMLMarks, yamlMarks)
	} else if marks > maxYAMLMarks/16 {
		b.turn.take()
	}
	return refuseTagDirectives(text)
}

func refuseTagDirectives(text []byte) error {
	if bytes.Contains(text, []byte("%TAG")) {
		if at := tagDirective.FindSubmatchIndex(text); at != nil {
			return syntaxError(text, at[2], "YAML tag directives are not supported")
		}
	}
	return nil
}

func parseYAMLObject(text []byte, b *budget) (map[string]any, error) {
	root, err := loadYAML(text, b)
	if err != nil {
		return nil, err
	} else if root.Kind != yaml.MappingNode {
		return nil, nodeError(root, "it is not a JSON or YAML object")
	}
	value, err := readYAML(root, "", b, 0)
	object, _ := value.(map[string]any)
	return object, err
}

func parseYAMLValue(text []byte, b *budget) (any, error) {
	root, err := loadYAML(text, b)
	if err != nil {
		return nil, err
	}
	return readYAML(root, "", b, 0)
}

// loadYAML returns the only document that isn't empty, if it is within the limits.
func loadYAML(text []byte, b *budget) (*yaml.Node, error) {
	if err := admitYAML(text, b); err != nil {
		return nil, err
	}
	loader, err := yaml.NewLoader(bytes.NewReader(text), yaml.WithPlugin(loaderlimits.New(loaderlimits.DepthValue(maxDepth+1))))
	if err != nil {
		return nil, err
	}
	var root *yaml.Node
	for {
		var document yaml.Node
		if err := loader.Load(&document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, yamlFault(text, err)
		}
		for _, node := range document.Content {
			if node.ShortTag() == "!!null" {
				continue
			} else if root != nil {
				return nil, nodeError(node, "a second YAML document; give each its own key")
			}
			root = node
		}
	}
	if root == nil {
		return nil, errEmpty
	}
	return root, new(AliasBudget).charge(root, len(text))
}

func yamlFault(text []byte, err error) error {
	load, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		return errors.New("it is not valid YAML")
	}
	// The message can hold an anchor's name, of any length.
	fault := &SyntaxError{Line: load.Mark.Line, Column: max(load.Mark.Column, 1), Problem: fmt.Sprintf("%.200s", load.Message)}
	if load.Stage == yaml.ReaderStage { // which runs ahead of the count of lines
		fault = syntaxError(text, load.Mark.Index, fault.Problem)
	} else if start := load.ContextMark; start.Line > 0 && start.Line != fault.Line {
		fault.Problem += fmt.Sprintf(" (%s from line %d, column %d)", load.ContextMsg, start.Line, start.Column)
	}
	fault.Problem += yamlHint(text, fault.Line)
	fault.discreet = "not valid YAML"
	return fault
}

func nodeError(node *yaml.Node, problem string) *SyntaxError {
	return &SyntaxError{Line: node.Line, Column: node.Column, Problem: problem}
}

// readYAML converts nodes itself, since the library's values lose large
// integers and the spelling of dates and keys. An alias is charged at each use.
func readYAML(node *yaml.Node, key string, b *budget, depth int) (any, error) {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	if err := cmp.Or(b.spendValue(depth, node.Kind == yaml.MappingNode), b.spendBytes(len(key)+len(node.Value))); err != nil {
		return nil, nodeError(node, err.Error())
	}
	switch tag := node.ShortTag(); {
	case node.Kind == yaml.ScalarNode:
		return readScalar(node, key)
	case node.Kind == yaml.MappingNode && tag == "!!map":
		return readMapping(node, b, depth)
	case node.Kind == yaml.SequenceNode && tag == "!!seq":
		list := []any{} // not sized ahead, which would allocate before the items are charged
		for _, item := range node.Content {
			value, err := readYAML(item, "", b, depth+1)
			if err != nil {
				return nil, err
			}
			list = append(list, value)
		}
		return list, nil
	}
	return nil, nodeError(node, unknownTag)
}

func readMapping(node *yaml.Node, b *budget, depth int) (map[string]any, error) {
	object := map[string]any{}
	var inherited []map[string]any
	for i := 0; i+1 < len(node.Content); i += 2 {
		key := node.Content[i]
		if key.Kind == yaml.AliasNode {
			key = key.Alias
		}
		if key.Kind != yaml.ScalarNode {
			return nil, nodeError(key, "a key must be text; quote a value that starts with a brace")
		}
		value, err := readYAML(node.Content[i+1], key.Value, b, depth+1)
		if err != nil {
			return nil, err
		}
		if key.ShortTag() == "!!merge" {
			sources, isList := value.([]any)
			if !isList {
				sources = []any{value}
			}
			objects := jsonlist.Objects(sources)
			if len(objects) != len(sources) {
				return nil, nodeError(key, "a merge key takes an object or a list of objects")
			}
			inherited = append(inherited, objects...)
			continue
		}
		if _, repeated := object[key.Value]; repeated {
			return nil, nodeError(node.Content[i], "this key is repeated")
		}
		object[key.Value] = value
	}
	for _, source := range inherited {
		for key, value := range source {
			if _, set := object[key]; !set {
				object[key] = value
			}
		}
	}
	return object, nil
}
