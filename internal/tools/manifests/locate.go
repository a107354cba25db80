package manifests

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/render"
)

// codesByReason has the code for each reason that the operator would report. Any other reason is InvalidContent.
var codesByReason = map[string]Code{
	api.ReasonInvalidSpec:        InvalidSpec,
	api.ReasonKeyNotFound:        MissingKey,
	api.ReasonSelectorTooWide:    AmbiguousReference,
	api.ReasonDatasourceNotFound: MissingResource,
}

func codeOf(err error) Code {
	if _, isSyntax := errors.AsType[*render.SyntaxError](err); isSyntax {
		return InvalidSyntax
	}
	return cmp.Or(codesByReason[fault.Reason(err)], InvalidContent)
}

// reportError reports an error about a manifest. If it starts with the origin of one of the documents, it points into that.
func (c *Cluster) reportError(m *Manifest, prefix string, err error, documents []document) {
	finding := Finding{Position: m.Position, Code: codeOf(err), Identity: m.identity(), Message: prefix + err.Error()}
	for _, d := range documents {
		rest, isAbout := strings.CutPrefix(err.Error(), d.origin+": ")
		if !isAbout {
			continue
		}
		p := d.place()
		finding.Position = p.start
		if syntax, ok := errors.AsType[*render.SyntaxError](err); ok && p.exact && p.start != d.holder.Position {
			finding.Position, finding.Message = p.at(syntax.Line, syntax.Column), strings.Replace(finding.Message, syntax.Error(), syntax.Problem, 1)
		} else if item := itemNamedIn(rest, p.root); item != nil {
			finding.Position = p.at(item.Line, item.Column)
		}
		break
	}
	c.addUnlessIgnored(finding, m)
}

// AboutContent adds a finding about the value at a path in a resource's rendered dashboard. It points at the line of the
// file or layer that has text at that path. If none has, as after a patch, it points at the resource.
func (c *Cluster) AboutContent(r *Resource, path []string, text string, code Code, format string, args ...any) {
	finding := Finding{Position: Position{File: r.Label}, Code: code, Message: fmt.Sprintf(format, args...)}
	if r.Manifest != nil {
		finding.Position, finding.Identity = r.Manifest.Position, r.Manifest.identity()
		if r.Label != r.Manifest.String() { // a set's member
			finding.Message = r.Label + ": " + finding.Message
		}
	}
	ignorers := []*Manifest{r.Manifest}
	for _, d := range r.documents {
		p := d.place()
		ignorers = append(ignorers, d.holder)
		for _, wrapper := range [][]string{nil, {"dashboard"}, {"spec"}, {"dashboard", "spec"}} {
			if node := nodeAt(p.root, slices.Concat(wrapper, path)...); node != nil && strings.Contains(node.Value, text) {
				finding.Position = p.at(node.Line, node.Column) // a later layer wins, as in the dashboard
			}
		}
	}
	c.addUnlessIgnored(finding, ignorers...)
}

// An error about a provisioning file or a rule group starts with the items that lead to the
// fault, as in `rule group "disks": rule "Full" (2 of 3): ` or `datasources[1]: `.
var (
	itemByName  = regexp.MustCompile(`^([a-z ]+) ("(?:[^"\\]|\\.)*")(?: \((\d+) of (\d+)\))?: `)
	itemByIndex = regexp.MustCompile(`^(\w+)\[(\d+)\](?:: |\.| )`)
	listsByNoun = map[string]string{
		"datasource": "datasources", "template": "templates", "mute timing": "muteTimes",
		"contact point": "contactPoints", "rule group": "groups", "rule": "rules",
	}
)

// itemNamedIn returns the innermost item below parent that a message names, or nil.
func itemNamedIn(message string, parent *yaml.Node) *yaml.Node {
	if parent == nil {
		return nil
	}
	var item *yaml.Node
	match := itemByIndex.FindStringSubmatch(message)
	if match != nil {
		item = nodeAt(parent, match[1], match[2])
	} else if match = itemByName.FindStringSubmatch(message); match != nil {
		name, _ := strconv.Unquote(match[2])
		ordinal, _ := strconv.Atoi(cmp.Or(match[3], "1"))
		total, _ := strconv.Atoi(cmp.Or(match[4], "1"))
		if named := itemsNamed(parent, listsByNoun[match[1]], name); len(named) == total && ordinal >= 1 && ordinal <= total {
			item = named[ordinal-1]
		}
	}
	if item == nil {
		return nil
	}
	return cmp.Or(itemNamedIn(message[len(match[0]):], item), item)
}

// itemsNamed returns the items with a name, from all lists below parent that have this key.
func itemsNamed(parent *yaml.Node, key, name string) (items []*yaml.Node) {
	for node := range allNodes(parent) {
		for _, item := range cmp.Or(nodeAt(node, key), &yaml.Node{}).Content {
			if own := cmp.Or(nodeAt(item, "title"), nodeAt(item, "alert"), nodeAt(item, "name"), nodeAt(item, "record")); own != nil && own.Value == name {
				items = append(items, item)
			}
		}
	}
	return items
}
