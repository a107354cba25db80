package manifests

import "go.yaml.in/yaml/v4"

// Repeat is the second use of a key in one mapping. kubectl keeps the last silently, and kustomize refuses the file.
type Repeat struct {
	Line, Column int
	// TopLevel means that two manifests have probably run together.
	TopLevel bool
}

// Problem doesn't name the key, which may be part of a Secret.
func (r Repeat) Problem() string {
	if r.TopLevel {
		return "this key is repeated; is a --- missing above it?"
	}
	return "this key is repeated, so only its last value counts"
}

// finding gives the repeat its position in the file. start is the position of its document.
func (r Repeat) finding(start Position, severity string) Finding {
	return Finding{Position: Position{start.File, start.Line + r.Line - 1, r.Column}, Severity: severity, Message: r.Problem()}
}

// FirstRepeat finds a repeated key. It checks a document's outer keys before its inner ones.
func FirstRepeat(root *yaml.Node) (_ Repeat, found bool) {
	if root.Kind == yaml.DocumentNode && len(root.Content) == 1 {
		root = root.Content[0]
	}
	for queue := []*yaml.Node{root}; len(queue) > 0; queue = append(queue[1:], queue[0].Content...) {
		node, seen := queue[0], map[string]bool{}
		for i := 0; node.Kind == yaml.MappingNode && i < len(node.Content); i += 2 {
			key := node.Content[i]
			if seen[key.Value] && key.Kind == yaml.ScalarNode && key.ShortTag() != "!!merge" {
				return Repeat{key.Line, key.Column, node == root}, true
			}
			seen[key.Value] = true
		}
	}
	return Repeat{}, false
}
