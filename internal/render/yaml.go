package render

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
	"go.yaml.in/yaml/v4/plugin/loaderlimits"

	"hashboard.dev/hashboard/internal/jsonlist"
)

// The parser builds all of its nodes before it returns, so YAML is limited by its text.
const (
	maxYAMLBytes = 2 << 20
	// Every node or comment needs one of yamlIndicators, and no indicator makes more than two nodes.
	maxYAMLIndicators = 100_000
	yamlIndicators    = ":-,[{?#"
)

// The parser copies a %TAG prefix into every node that uses it, and no other limit would catch that growth.
var tagDirective = regexp.MustCompile(`(?:^|[\r\n\x{85}\x{2028}\x{2029}\x{FEFF}])(%TAG)`)

func checkYAMLLimits(text []byte, b *budget) error {
	if len(text) > maxYAMLBytes {
		return fmt.Errorf("it is more than %d MiB of YAML; use JSON", maxYAMLBytes>>20)
	}
	indicators := 0
	for _, indicator := range []byte(yamlIndicators) {
		indicators += bytes.Count(text, []byte{indicator})
	}
	if indicators > maxYAMLIndicators {
		return fmt.Errorf("it is YAML with more than %d of the characters %s; use JSON", maxYAMLIndicators, yamlIndicators)
	} else if indicators > maxYAMLIndicators/16 {
		b.lock.acquire()
	}
	return rejectTagDirectives(text)
}

func rejectTagDirectives(text []byte) error {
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
	if err := checkYAMLLimits(text, b); err != nil {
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
			return nil, yamlError(text, err)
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

func yamlError(text []byte, err error) error {
	load, ok := errors.AsType[*yaml.LoadError](err)
	if !ok {
		return errors.New("it is not valid YAML")
	}
	// The message can hold an anchor's name, of any length.
	located := &SyntaxError{Line: load.Mark.Line, Column: max(load.Mark.Column, 1), Problem: fmt.Sprintf("%.200s", load.Message)}
	if load.Stage == yaml.ReaderStage { // the reader runs ahead of the line count, so only its offset is right
		located = syntaxError(text, load.Mark.Index, located.Problem)
	} else if start := load.ContextMark; start.Line > 0 && start.Line != located.Line {
		located.Problem += fmt.Sprintf(" (%s from line %d, column %d)", load.ContextMsg, start.Line, start.Column)
	}
	located.Problem += yamlHint(text, located.Line)
	located.redacted = "not valid YAML"
	return located
}

// yamlHint explains mistakes on the line of an error that are hard to see.
func yamlHint(text []byte, lineNumber int) string {
	for line := range bytes.Lines(text) {
		if lineNumber--; lineNumber > 0 {
			continue
		}
		switch first, _ := utf8.DecodeRune(bytes.TrimLeft(line, " ")); first {
		case '\t':
			return "; indent with spaces, not tabs"
		case '`':
			return "; remove the Markdown fence"
		}
		break
	}
	// The parser often reports this mistake a line late, so the whole text is searched.
	if bytes.Contains(text, []byte(":\u00a0")) {
		return "; a colon is followed by a no-break space, which YAML takes for text"
	}
	return ""
}

func nodeError(node *yaml.Node, problem string) *SyntaxError {
	return &SyntaxError{Line: node.Line, Column: node.Column, Problem: problem}
}

// readYAML converts nodes to a tree. The library's own decoding would lose large integers and the spelling of dates and
// keys. An alias is charged to the budget at each use.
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
		list := []any{} // preallocating would use memory before the items are charged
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
