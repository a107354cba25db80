package manifests

import (
	"go.yaml.in/yaml/v4"

	"hashboard.dev/hashboard/internal/render"
)

// FirstRepeat finds the second use of a key in one mapping, or returns nil. kubectl keeps the last value silently, and
// kustomize refuses the file. Outer keys are checked first, and topLevel means that two manifests have probably run together.
func FirstRepeat(root *yaml.Node) (_ *render.SyntaxError, topLevel bool) {
	if root.Kind == yaml.DocumentNode && len(root.Content) == 1 {
		root = root.Content[0]
	}
	for queue := []*yaml.Node{root}; len(queue) > 0; queue = append(queue[1:], queue[0].Content...) {
		node, seen := queue[0], map[string]bool{}
		for i := 0; node.Kind == yaml.MappingNode && i < len(node.Content); i += 2 {
			key := node.Content[i]
			if seen[key.Value] && key.Kind == yaml.ScalarNode && key.ShortTag() != "!!merge" {
				// The message doesn't name the key, which may be part of a Secret.
				problem := "this key is repeated, so only its last value counts"
				if node == root {
					problem = "this key is repeated; is a --- missing above it?"
				}
				return &render.SyntaxError{Line: key.Line, Column: key.Column, Problem: problem}, node == root
			}
			seen[key.Value] = true
		}
	}
	return nil, false
}
