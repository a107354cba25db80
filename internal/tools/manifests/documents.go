package manifests

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"

	"go.yaml.in/yaml/v4"

	"hashboard.dev/hashboard/internal/render"
	"hashboard.dev/hashboard/internal/source"
)

// document is content that a resource is rendered from: a bare file, a key of a ConfigMap or Secret, or a field of a manifest.
type document struct {
	// origin starts each error about the document.
	origin string
	// holder is the manifest that has the document, or nil for a bare file.
	holder *Manifest
	// place parses the document again, so it is called only for a finding.
	place func() place
}

// place says where a document is written.
type place struct {
	// start is the nearest position that is known. If exact, the document's lines are lines of
	// that file too: they come after linesBefore others, and each is indented by indent columns.
	start               Position
	exact               bool
	linesBefore, indent int
	// root is nil if the document can't be parsed.
	root *yaml.Node
}

// at converts a line and column of the document into a position in its file.
func (p place) at(line, column int) Position {
	if !p.exact {
		return p.start
	}
	return Position{p.start.File, p.linesBefore + line, p.indent + column}
}

func rootOf(content []byte) *yaml.Node {
	if roots := parseNodes(render.DecodeText(content)); len(roots) > 0 {
		return roots[0]
	}
	return nil
}

// placeOfFile is for a document that is a whole file. A gzipped file has no lines to point at.
func placeOfFile(name string, content []byte) place {
	if bytes.HasPrefix(content, []byte{0x1f, 0x8b}) {
		return place{start: Position{File: name}}
	}
	return place{start: Position{File: name, Line: 1}, exact: true, root: rootOf(content)}
}

func fileDocument(file File) document {
	return document{origin: file.Name, place: sync.OnceValue(func() place { return placeOfFile(file.Name, file.Content) })}
}

// textDocument is for the text of a key or a field. key is "" for a field.
func (m *Manifest) textDocument(origin, key string, content []byte) document {
	return document{origin, m, sync.OnceValue(func() place {
		if file := m.KeyFiles[key]; file != "" {
			return placeOfFile(file, content)
		}
		// The text is found by its value. So text that a kustomize patch has replaced is not taken for what the file has.
		for node := range allNodes(m.nodes()...) {
			if node.Kind == yaml.ScalarNode && len(content) > 0 && node.Value == string(content) {
				return m.placeOfScalar(node)
			}
		}
		return place{start: m.Position, root: rootOf(content)}
	})}
}

// documentsIn returns the keys that were read from a ConfigMap or Secret.
func (m *Manifest) documentsIn(content source.Content) (documents []document) {
	if content.AllKeys == nil {
		return []document{m.textDocument(content.Origin, content.Key, content.Bytes)}
	}
	for _, key := range slices.Sorted(maps.Keys(content.AllKeys)) {
		documents = append(documents, m.textDocument(content.Object()+", key "+key, key, content.AllKeys[key]))
	}
	return documents
}

// placeOfScalar is exact for a literal block, the only style of YAML that keeps lines and columns as they are.
func (m *Manifest) placeOfScalar(node *yaml.Node) place {
	line := m.written.linesBefore + node.Line
	p := place{start: Position{File: m.File, Line: line}, root: rootOf([]byte(node.Value))}
	if node.Style&yaml.LiteralStyle == 0 {
		return p
	}
	inFile := strings.Split(unixLineEnds.Replace(string(m.written.text)), "\n")
	for i, text := range strings.Split(node.Value, "\n") {
		if text != "" && node.Line+i < len(inFile) && strings.HasSuffix(inFile[node.Line+i], text) {
			p.exact, p.linesBefore, p.indent = true, line, len(inFile[node.Line+i])-len(text)
			break
		}
	}
	return p
}

// specDocument is for content that is a part of the manifest's own YAML, as rules are.
func (m *Manifest) specDocument(origin string) document {
	return document{origin, m, sync.OnceValue(func() place {
		p := place{start: m.Position, exact: true, linesBefore: m.written.linesBefore}
		if nodes := m.nodes(); len(nodes) == 1 {
			p.root = nodeAt(nodes[0], "spec")
		}
		return p
	})}
}

// written is text that has a manifest, and the number of lines before it in the file.
type written struct {
	text        []byte
	linesBefore int
}

// nodes returns the manifest as it is written. That is several nodes, or none, if it can't be told from others in its text.
func (m *Manifest) nodes() []*yaml.Node {
	var candidates []*yaml.Node
	for _, root := range parseNodes(m.written.text) {
		candidates = slices.Concat(candidates, []*yaml.Node{root}, cmp.Or(nodeAt(root, "items"), &yaml.Node{}).Content)
	}
	has := func(node *yaml.Node, value string, path ...string) bool {
		found := nodeAt(node, path...)
		return found != nil && found.Value == value
	}
	candidates = slices.DeleteFunc(candidates, func(node *yaml.Node) bool { return !has(node, m.GetKind(), "kind") })
	// kustomize may have changed the name, and then the line is known instead.
	if i := slices.IndexFunc(candidates, func(node *yaml.Node) bool { return m.written.linesBefore+node.Line == m.Line }); i >= 0 && m.built {
		return candidates[i : i+1]
	}
	return slices.DeleteFunc(candidates, func(node *yaml.Node) bool { return !has(node, m.GetName(), "metadata", "name") })
}
