package migrate

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v4"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"

	"hashboard.dev/hashboard/internal/conversion"
	"hashboard.dev/hashboard/internal/render"
	"hashboard.dev/hashboard/internal/tools/manifests"
)

// document is one YAML document, including its leading ---.
type document struct {
	manifests.Position
	text, lineEnd string
	// named means that the user named its file, which was not just found in a folder.
	named bool
	// node is nil for an empty document, and for JSON that the YAML parser refuses.
	node    *yaml.Node
	objects []*object
	// output has the documents that replace this one.
	output []string
}

var (
	documentStart = regexp.MustCompile(`(?m)^---(\s|$)`)
	lineEnds      = regexp.MustCompile(`\r\n?`)
	goTemplate    = regexp.MustCompile(`\{\{-?\s*([.$/]|(if|range|with|end|include|template|tpl|toYaml|default|printf)\b)`)
	apiVersionKey = regexp.MustCompile(`apiVersion["']?\s*:`)
)

func firstLine(text string) string {
	line, _, _ := strings.Cut(text, "\n")
	return line
}

// readAll parses files. It skips files from a folder that hold no manifest, because the output is meant to be applied.
func readAll(files []manifests.File, notes *[]manifests.Finding) (all []*document, err error) {
	var aliases render.AliasBudget
	for _, file := range files {
		content := file.Text()
		mentionsOld := strings.Contains(content, "integreatly.org")
		var documents []*document
		if file.Named || mentionsOld || apiVersionKey.MatchString(content) {
			var readErr error
			documents, readErr = read(file.Name, content, &aliases)
			err = errors.Join(err, readErr)
		}
		for _, d := range documents {
			d.named = file.Named
		}
		if file.Named || slices.ContainsFunc(documents, (*document).hasResource) {
			all = append(all, documents...)
			continue
		}
		message := "left out: it holds no Kubernetes resource"
		if isProvisioningFile(file) {
			message = "left out: " + nameTheFile
		} else if mentionsOld {
			message += ", but names the old API group; update it by hand"
		}
		*notes = append(*notes, manifests.Finding{Position: manifests.Position{File: file.Name}, Severity: severityNote, Message: message})
	}
	return all, err
}

func (d *document) hasResource() bool {
	return slices.ContainsFunc(d.objects, func(o *object) bool {
		group, _, _ := strings.Cut(o.apiVersion(), "/")
		return group != "" && o.kind() != "" && group != "kustomize.config.k8s.io" && !render.IsDashboardResource(o.apiVersion(), o.kind())
	})
}

func read(name, content string, aliases *render.AliasBudget) (documents []*document, err error) {
	if !utf8.ValidString(content) {
		return nil, fmt.Errorf("%s is not UTF-8 text", name)
	}
	rest, lineEnd := content, "\n"
	if !strings.Contains(rest, "\n") {
		rest = strings.ReplaceAll(rest, "\r", "\n")
	} else if strings.HasSuffix(firstLine(rest), "\r") {
		lineEnd = "\r\n"
	}
	if rest != "" && !strings.HasSuffix(rest, "\n") {
		rest += lineEnd
	}
	for line := 1; rest != ""; {
		end := len(firstLine(rest)) + 1
		if next := documentStart.FindStringIndex(rest[end:]); next != nil {
			end += next[0]
		} else {
			end = len(rest)
		}
		d := &document{Position: manifests.Position{File: name, Line: line}, text: manifests.WithoutLoneEndMarker(rest[:end]), lineEnd: lineEnd}
		if err := d.parse(aliases); err != nil {
			return nil, d.describeError(err, content)
		}
		documents, rest, line = append(documents, d), rest[end:], line+strings.Count(d.text, "\n")
	}
	return documents, nil
}

// source returns the text with LF line ends, which is what node's positions refer to.
func (d *document) source() string { return lineEnds.ReplaceAllString(d.text, "\n") }

func (d *document) parse(aliases *render.AliasBudget) error {
	var nodes []yaml.Node
	var value any
	source := []byte(d.source())
	body := bytes.TrimPrefix(source, []byte("---"))
	isJSON := json.Valid(body)
	if !isJSON {
		if err := aliases.Check(source); err != nil {
			return err
		}
	}
	err := yaml.Load(source, &nodes, yaml.WithAllDocuments())
	switch {
	case isJSON:
		err = utiljson.Unmarshal(body, &value)
	case err == nil && len(nodes) > 1:
		err = errors.New("separate documents with ---")
	case err == nil:
		value, err = decode(source)
	}
	if err != nil {
		return err
	}
	var root *yaml.Node
	if len(nodes) == 1 && len(nodes[0].Content) == 1 {
		d.node, root = &nodes[0], nodes[0].Content[0]
		if repeat, topLevel := manifests.FirstRepeat(root); topLevel || repeat != nil && strings.Contains(d.text, "integreatly.org") {
			return repeat
		}
	}
	d.collect(value, root, true)
	if _, isMap := value.(tree); !isMap && len(d.objects) == 0 && strings.Contains(d.text, "integreatly.org") && value != nil {
		return errors.New("this is not a Kubernetes manifest")
	}
	return nil
}

// decode reads YAML as kubectl does.
func decode(source []byte) (value any, err error) {
	err = utilyaml.Unmarshal(source, &value)
	return value, err
}

// collect finds the objects in a value, which may be a List or a bare array of them.
func (d *document) collect(value any, node *yaml.Node, whole bool) {
	fields, _ := value.(tree)
	items, isList := value.([]any)
	if strings.HasSuffix(text(fields, "kind"), "List") {
		if items, isList = fields["items"].([]any); isList {
			node = valueNode(node, "items")
		}
	}
	for i, item := range items {
		var itemNode *yaml.Node
		if node != nil && len(node.Content) == len(items) {
			itemNode = node.Content[i]
		}
		d.collect(item, itemNode, false)
	}
	if !isList && fields != nil {
		o := &object{Object: conversion.NewObject(fields), Position: d.Position, value: fields, node: node, whole: whole}
		if node != nil {
			o.Line += node.Line - 1
		}
		d.objects = append(d.objects, o)
	}
}

func valueNode(mapping *yaml.Node, key string) *yaml.Node {
	for i := 0; mapping != nil && i+1 < len(mapping.Content); i += 2 {
		if mapping.Content[i].Value == key {
			return mapping.Content[i+1]
		}
	}
	return nil
}

// describeError gives a parse error its position in the file, and names its likely cause. file is the whole file's text.
func (d *document) describeError(err error, file string) error {
	if at := goTemplate.FindStringIndex(file); at != nil {
		return fmt.Errorf("%s:%d: this is a template, not YAML; render it first: helm template CHART | hashboard migrate -",
			d.File, 1+strings.Count(file[:at[0]], "\n"))
	}
	if _, own := render.ParseValues(render.Document{Origin: d.File, Bytes: []byte(file)}); errors.Is(own, render.ErrJsonnet) {
		return own
	}
	if syntax, ok := errors.AsType[*render.SyntaxError](err); ok {
		return fmt.Errorf("%s:%d:%d: %s", d.File, d.Line+syntax.Line-1, syntax.Column, syntax.Problem)
	}
	if load, ok := errors.AsType[*yaml.LoadError](err); ok && load.Mark.Line > 0 {
		// The render package's parser also names the likely cause, such as a tab.
		_, own := render.ParseValues(render.Document{Bytes: []byte(d.source())})
		if syntax, ok := errors.AsType[*render.SyntaxError](own); ok && syntax.Line == load.Mark.Line {
			load.Message = syntax.Problem
		}
		return fmt.Errorf("%s:%d:%d: %s", d.File, d.Line+load.Mark.Line-1, load.Mark.Column, load.Message)
	}
	return fmt.Errorf("%s:%d: %w", d.File, d.Line, err)
}
