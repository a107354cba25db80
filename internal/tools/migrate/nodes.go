package migrate

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
)

// updated returns a node for the value after. It keeps the comments, order and style of node, whose value is before.
func updated(node *yaml.Node, before, after any) *yaml.Node {
	if equal(before, after) {
		return node
	}
	wasMap, _ := before.(tree)
	isMap, _ := after.(tree)
	wasList, _ := before.([]any)
	isList, _ := after.([]any)
	result := *node
	switch {
	case node.Kind == yaml.MappingNode && len(wasMap) > 0 && isMap != nil:
		result.Content = updatedFields(node.Content, wasMap, isMap)
	case node.Kind == yaml.SequenceNode && len(wasList) == len(node.Content) && isList != nil:
		result.Content = updatedItems(node.Content, wasList, isList)
	default:
		if result = *nodeOf(after); result.Kind == yaml.ScalarNode {
			result.LineComment = node.LineComment
		}
	}
	return &result
}

func updatedFields(pairs []*yaml.Node, before, after tree) (content []*yaml.Node) {
	renamed, added := newKeys(before, after)
	for pair := range slices.Chunk(pairs, 2) {
		key := *pair[0]
		was, known := before[key.Value]
		switch is, stays := after[key.Value]; {
		case stays || !known:
			content = append(content, &key, updated(pair[1], was, is))
		case renamed[key.Value] != "":
			key.Value = renamed[key.Value]
			content = append(content, &key, pair[1])
		}
	}
	for _, key := range added {
		content = append(content, nodeOf(key), nodeOf(after[key]))
	}
	return content
}

// updatedItems reuses the node of each list item that is unchanged or has the same name. An object with no name,
// such as a rule or a route, reuses the node in its position if the list has kept its length.
func updatedItems(nodes []*yaml.Node, before, after []any) (content []*yaml.Node) {
	for position, is := range after {
		i := slices.IndexFunc(before, func(was any) bool {
			a, _ := was.(tree)
			b, _ := is.(tree)
			return equal(was, is) || text(a, "name") != "" && text(a, "name") == text(b, "name")
		})
		if object, _ := is.(tree); i < 0 && object != nil && object["name"] == nil && len(before) == len(after) {
			i = position
		}
		if i < 0 {
			content = append(content, nodeOf(is))
		} else {
			content = append(content, updated(nodes[i], before[i], is))
		}
	}
	return content
}

// expandAliases returns a copy of node with aliases and merge keys expanded. fromJSON converts JSON to block-style
// YAML. Cycles and oversized aliases were already refused when the document was read.
func expandAliases(node *yaml.Node, fromJSON bool) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return expandAliases(node.Alias, fromJSON)
	}
	result := *node
	result.Anchor, result.Content = "", nil
	switch {
	case fromJSON && node.Kind != yaml.ScalarNode:
		result.Style = 0
	case fromJSON && node.Style&yaml.DoubleQuotedStyle != 0, node.Style&yaml.FoldedStyle != 0:
		result.Style = nodeOf(node.Value).Style
	}
	for _, inner := range node.Content {
		result.Content = append(result.Content, expandAliases(inner, fromJSON))
	}
	if merged := valueNode(&result, "<<"); node.Kind == yaml.MappingNode && merged != nil {
		at := slices.Index(result.Content, merged) - 1
		result.Content = slices.Delete(result.Content, at, at+2)
		sources := []*yaml.Node{merged}
		if merged.Kind == yaml.SequenceNode {
			sources = merged.Content
		}
		for _, source := range sources {
			for pair := range slices.Chunk(source.Content, 2) {
				if valueNode(&result, pair[0].Value) == nil {
					result.Content, at = slices.Insert(result.Content, at, pair...), at+2
				}
			}
		}
	}
	return &result
}

// lostComments returns the comments of node that are missing from printed, because their fields were moved or removed.
func lostComments(node *yaml.Node, printed string) (lost string) {
	kept := map[string]int{}
	for line := range strings.Lines(printed) {
		for i, character := range line {
			if character == '#' && (i == 0 || line[i-1] == ' ' || line[i-1] == '\t') {
				kept[strings.TrimSpace(line[i:])]++
			}
		}
	}
	for _, comment := range commentsOf(node) {
		if kept[comment]--; kept[comment] < 0 {
			lost += comment + "\n"
		}
	}
	return lost
}

func commentsOf(node *yaml.Node) (comments []string) {
	if node == nil {
		return nil
	}
	for line := range strings.Lines(node.HeadComment + "\n" + node.LineComment + "\n" + node.FootComment) {
		if line = strings.TrimSpace(line); line != "" {
			comments = append(comments, line)
		}
	}
	for _, inner := range node.Content {
		comments = append(comments, commentsOf(inner)...)
	}
	return comments
}
