package manifests

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"

	"hashboard.dev/hashboard/internal/jsonnet"
	"hashboard.dev/hashboard/internal/render"
	"hashboard.dev/hashboard/internal/tools/kustomization"
)

// fileReader collects what is found in one file.
type fileReader struct {
	aliases   *render.AliasBudget
	manifests []*Manifest
	// isKubernetes is set by any document that kubectl or kustomize would take.
	isKubernetes bool
	// findings are reported only if the file is not a dashboard. broken means that one of them is a syntax error.
	findings []Finding
	broken   bool
	// wrapsDashboard is set by a dashboard that is wrapped in Grafana's or grizzly's resource.
	wrapsDashboard bool
	// loneMarkers are about documents that have only an end marker. They are reported only if kubectl fails on the file.
	loneMarkers []Finding
}

// unixLineEnds replaces the other two of YAML's line ends.
var unixLineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

var manifestPattern = regexp.MustCompile(`apiVersion|kind"?: *["']?Grafana`)

// parse returns a file's manifests. A file with none is taken for a dashboard.
func (c *Cluster) parse(ctx context.Context, file File) []*Manifest {
	text := []byte(unixLineEnds.Replace(file.Text()))

	r := fileReader{aliases: &c.aliases, findings: file.findings, isKubernetes: file.findings != nil}
	switch {
	case file.findings != nil, file.Built == nil && jsonnet.NeedsEvaluation(file.Name, file.Content):
	case file.Built == nil && slices.Contains([]string{"kustomization.yaml", "kustomization.yml"}, filepath.Base(file.Name)): // a kustomization may omit apiVersion
		r.warnOfKustomization(Position{File: file.Name})
	case manifestPattern.Match(text):
		r.readAll(file.Name, text)
		if len(r.loneMarkers) > 0 && !r.broken && kubectlFailsOn(text) {
			r.findings = append(r.findings, r.loneMarkers...)
		}
	}
	for _, m := range r.manifests {
		if file.Built != nil {
			m.Line, m.KeyFiles, m.written, m.built = file.Built.Line, file.Built.KeyFiles, written{text: render.DecodeText(file.Built.Source)}, true
		}
	}
	switch {
	case r.isKubernetes || r.broken:
		for _, finding := range r.findings {
			if file.Built != nil { // the finding's line is one of kustomize's output
				finding.Position = Position{File: file.Name, Line: file.Built.Line}
			}
			c.addUnlessIgnored(finding, r.manifestAt(finding.Line))
		}
		c.Checked += len(r.manifests)
	case file.Named || r.wrapsDashboard || render.LooksLikeDashboardFile(filepath.Base(file.Name), file.Content):
		c.Checked++
		c.addDashboardFile(ctx, file)
	}
	return r.manifests
}

// manifestAt returns the manifest whose document has a line, or nil.
func (r *fileReader) manifestAt(line int) *Manifest {
	for _, m := range r.manifests {
		if start := m.written.linesBefore; line > start && line <= start+bytes.Count(m.written.text, []byte("\n")) {
			return m
		}
	}
	return nil
}

func (r *fileReader) readAll(name string, text []byte) {
	reader, searched, line := utilyaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(text))), 0, 1
	for {
		section, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return
		} else if err != nil {
			r.broken = true
			r.report(Position{File: name}, InvalidSyntax, err.Error())
			return
		}
		for _, document := range documentsIn(section) {
			start := searched + max(0, bytes.Index(text[searched:], bytes.TrimSuffix(document, []byte("\n"))))
			line += bytes.Count(text[searched:start], []byte("\n"))
			searched = min(start+len(document), len(text))
			if at := (Position{File: name, Line: line}); r.checkEndMarker(at, document, text[searched:]) {
				r.read(at, document)
			}
			line += bytes.Count(text[start:searched], []byte("\n"))
		}
	}
}

// documentsIn splits JSON objects that follow one another, as jq prints them. A YAML parser would read only the first.
func documentsIn(section []byte) (documents [][]byte) {
	for bytes.HasPrefix(bytes.TrimSpace(section), []byte("{")) {
		var object json.RawMessage
		decoder := json.NewDecoder(bytes.NewReader(section))
		if decoder.Decode(&object) != nil {
			break
		}
		documents, section = append(documents, object), bytes.TrimLeft(section[decoder.InputOffset():], " \t\n")
	}
	return append(documents, section)
}

func (r *fileReader) read(at Position, document []byte) {
	fields, root, err := r.decode(document)
	if err != nil {
		r.findings, r.broken = append(r.findings, syntaxFinding(at, document, err)), true
		return
	}
	repeat, topLevel := FirstRepeat(&root)
	if topLevel {
		r.findings, r.broken = append(r.findings, findingAt(at, repeat)), true
		return
	}
	known := len(r.manifests)
	if len(fields) > 0 {
		r.addObject(at, fields)
	}
	for _, m := range r.manifests[known:] {
		m.written = written{document, at.Line - 1}
	}
	if repeat != nil && slices.ContainsFunc(r.manifests[known:], (*Manifest).ReadByOperator) {
		r.report(findingAt(at, repeat).Position, RepeatedKey, repeat.Problem)
	}
}

// decode returns the fields as kubectl reads them, and the YAML nodes that show repeated keys. JSON gets no
// nodes: two JSON manifests cannot run together, and YAML lacks some of JSON's escapes.
func (r *fileReader) decode(document []byte) (fields map[string]any, root yaml.Node, err error) {
	if json.Valid(document) {
		err = utiljson.Unmarshal(document, &fields)
	} else if err = r.aliases.Check(document); err != nil {
		return nil, root, err
	} else if err = utilyaml.Unmarshal(document, &fields); err == nil {
		_ = yaml.Unmarshal(document, &root) // it has just been parsed
	}
	return fields, root, err
}

func (r *fileReader) addObject(at Position, fields map[string]any) {
	m := &Manifest{Unstructured: &unstructured.Unstructured{Object: fields}, Position: at}
	switch group := m.GroupVersionKind().Group; {
	case m.GetKind() == "" || m.GetAPIVersion() == "":
		r.isKubernetes = r.isKubernetes || m.Ours() || strings.HasPrefix(m.GetKind(), "Grafana")
		r.report(at, InvalidManifest, "a manifest needs both apiVersion and kind")
	case render.IsDashboardResource(m.GetAPIVersion(), m.GetKind()):
		r.wrapsDashboard = true
		r.report(at, LeftOut, "this dashboard is left out, as it is among other resources; give it a file or a ConfigMap's key of its own")
	case group == "kustomize.config.k8s.io":
		r.warnOfKustomization(at)
	case m.IsList():
		r.isKubernetes = true
		for _, item := range fields["items"].([]any) {
			fields, _ := item.(map[string]any)
			r.addObject(at, fields)
		}
	default:
		r.isKubernetes, r.manifests = true, append(r.manifests, m)
	}
}

func (r *fileReader) report(at Position, code Code, message string) {
	r.findings = append(r.findings, Finding{Position: at, Code: code, Message: message})
}

func (r *fileReader) warnOfKustomization(at Position) {
	r.isKubernetes = true
	r.report(at, NotBuilt, "not built; to include what it generates, name its folder")
}

var secretPattern = regexp.MustCompile(`(?i)secret|secure|stringData|password|token`)

// syntaxFinding parses again with package render, whose errors give a column and quote nothing that may be secret.
func syntaxFinding(at Position, document []byte, fallback error) Finding {
	if _, isOurs := errors.AsType[*render.SyntaxError](fallback); isOurs {
		return findingAt(at, fallback)
	}
	_, err := render.ParseValues(render.Document{Origin: at.File, Bytes: document, Secret: secretPattern.Match(document)})
	finding := findingAt(at, cmp.Or(err, fallback))
	finding.Code = InvalidSyntax
	return finding
}

// findingAt gives an error its position in the file. start is the position of the document that the error is in.
func findingAt(start Position, err error) Finding {
	if syntax, ok := errors.AsType[*render.SyntaxError](err); ok {
		return Finding{Position: Position{start.File, start.Line + syntax.Line - 1, syntax.Column}, Code: InvalidSyntax, Message: syntax.Problem}
	}
	return Finding{Position: start, Code: codeOf(err), Message: strings.TrimPrefix(err.Error(), start.File+": ")}
}

type File struct {
	Name    string
	Content []byte
	// Named means that the user named this file. A file that was found in a folder may be unrelated to Hashboard.
	Named bool
	// Built is set if Content is one object of a kustomization's build. Name is then the file that the object came from.
	Built *kustomization.Object

	// findings is set for a kustomization file, which then has no Content.
	findings []Finding
}

// Text returns the content without byte order marks. Files that were concatenated can have one each.
func (f File) Text() string {
	return strings.NewReplacer("\n\uFEFF", "\n", "\r\uFEFF", "\r").Replace(string(render.DecodeText(f.Content)))
}
