package kustomization

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
	kubeyaml "sigs.k8s.io/yaml"

	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/render"
)

// Problem is an error or a warning of kustomize's. Line and Column are 0 where unknown.
type Problem struct {
	File         string
	Line, Column int
	Message      string
}

func (p *Problem) Error() string {
	position := p.File
	for _, number := range []int{p.Line, p.Column} {
		if number > 0 {
			position += fmt.Sprintf(":%d", number)
		}
	}
	return position + ": " + p.Message
}

// kustomize's errors have no types and no positions, so these patterns read their text.
var (
	// enteredFolder ends the part of an error that leads to the kustomization at fault.
	enteredFolder = regexp.MustCompile(`(?s)^.*(?:recursed accumulation of path|couldn't make target for path) '(.*?)': `)
	// triedAsFolder matches the error for a resource that was read as a file, and then in vain as a folder.
	triedAsFolder = regexp.MustCompile(`(?s)accumulation err='(.*)': must build at directory: .*`)
	// triedAsRemote matches the start of the error for a remote base, which was first looked for on the disk.
	triedAsRemote = regexp.MustCompile(`accumulation err='accumulating resources from '(.*?)': evalsymlink failure .*? no such file or directory': `)
	// quotedInput matches where an error repeats a patch or a generator's literals, which may be secret.
	quotedInput = regexp.MustCompile("(?s) with config: `.*`|loading KV pairs: literal sources \\[.*|(?: from )?\\[patch: .*")
	absentFile  = regexp.MustCompile(`evalsymlink failure on '(.*?)' : .*no such file or directory`)
	yamlError   = regexp.MustCompile(`\syaml: |MalformedYAMLError`)
)

// knownErrors has the field of a kustomization that an error with some words is about, and what to do about it.
var knownErrors = []struct{ words, field, advice string }{
	{"--enable-helm", "helmChart", "Hashboard doesn't run Helm, so pipe in the output of kustomize build --enable-helm, and give - as the file"},
	{"external plugins disabled", "", "Hashboard runs no plugins, so pipe in the output of kustomize build, and give - as the file"},
	{"is not in or below", "", "move the file, or give --load-restrictor LoadRestrictionsNone if your applier does too"},
	{"literal sources", "", "a generator's literals must each be KEY=VALUE"},
	{"Patch", "patches", ""},
	{"patch", "patches", ""},
	{"replacement", "replacements", ""},
}

// explain finds the file and line that an error of kustomize's is about, and shortens it.
func (d *recordingDisk) explain(err error) *Problem {
	message, folder := err.Error(), d.root
	if yamlError.MatchString(message) {
		if problem := syntaxProblem(d.shown(d.lastRead), d.read[d.lastRead]); problem != nil {
			return problem
		}
	}
	if match := enteredFolder.FindStringSubmatch(message); match != nil {
		if _, isLocal := d.read[FileIn(match[1])]; isLocal { // a remote base has been removed by now
			message, folder = message[len(match[0]):], match[1]
		}
	}
	file := FileIn(folder)
	root := topOf(d.read[file])
	problem := &Problem{File: d.shown(file), Line: lineNamedIn(message, folder, root)}

	advice := ""
	for _, known := range knownErrors {
		if strings.Contains(message, known.words) {
			problem.Line, advice = cmp.Or(problem.Line, lineOfField(root, known.field)), known.advice
			break
		}
	}
	problem.Message = strings.Trim(d.shorten(message)+"; "+advice, "; ")
	return problem
}

func (d *recordingDisk) shorten(message string) string {
	message = triedAsRemote.ReplaceAllString(triedAsFolder.ReplaceAllString(message, "$1"), "fetching $1: ")
	if match := absentFile.FindStringSubmatch(message); match != nil {
		return d.shown(match[1]) + " does not exist"
	}
	message = quotedInput.ReplaceAllString(message, "")
	message = strings.ReplaceAll(strings.TrimPrefix(message, "accumulating resources: "), d.root, filepath.Clean(d.dir))
	return fault.Clip(strings.Join(strings.Fields(message), " "), 1000)
}

var documentStart = regexp.MustCompile(`(?m)^---[ \t]*(?:#.*)?\r?$`)

// syntaxProblem returns the first YAML error in a file, or nil. kustomize counts lines from the start of a document, and not of the file.
func syntaxProblem(name string, content []byte) *Problem {
	linesBefore := 0
	for _, document := range documentStart.Split(string(content), -1) {
		text := []byte(document)
		_, err := render.ParseValues(render.Document{Bytes: text, Secret: bytes.Contains(bytes.ToLower(text), []byte("secret"))})
		// Package render refuses more than kustomize does, so kustomize's parser has to fail too.
		if syntax, ok := errors.AsType[*render.SyntaxError](err); ok && kubeyaml.UnmarshalStrict(text, new(any)) != nil {
			return &Problem{File: name, Line: linesBefore + syntax.Line, Column: syntax.Column, Message: syntax.Problem}
		}
		linesBefore += strings.Count(document, "\n")
	}
	return nil
}

// topOf returns the mapping that a kustomization file consists of, or an empty node.
func topOf(content []byte) *yaml.Node {
	var document yaml.Node
	if yaml.Unmarshal(content, &document) != nil || len(document.Content) == 0 {
		return &yaml.Node{}
	}
	return document.Content[0]
}

// lineNamedIn returns the line of the first path or field in a kustomization that an error names, or 0.
func lineNamedIn(message, folder string, node *yaml.Node) int {
	if node.Kind == yaml.ScalarNode && node.Value != "" {
		path := node.Value[strings.LastIndex(node.Value, "=")+1:] // a generator's file may be given as key=path
		forms := []string{"'" + filepath.Join(folder, path) + "'", "from '" + node.Value + "'", `unknown field "` + node.Value + `"`, "Kustomization." + node.Value + " "}
		if path != "" && path != "." && slices.ContainsFunc(forms, func(form string) bool { return strings.Contains(message, form) }) {
			return node.Line
		}
	}
	for _, item := range node.Content {
		if line := lineNamedIn(message, folder, item); line > 0 {
			return line
		}
	}
	return 0
}

// lineOfField returns the line of the first top-level field whose name starts with prefix, or 0.
func lineOfField(root *yaml.Node, prefix string) int {
	for pair := range slices.Chunk(root.Content, 2) {
		if prefix != "" && strings.HasPrefix(pair[0].Value, prefix) {
			return pair[0].Line
		}
	}
	return 0
}
