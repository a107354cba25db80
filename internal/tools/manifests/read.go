package manifests

import (
	"bufio"
	"bytes"
	"cmp"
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

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/render"
)

// Manifest is one Kubernetes object, and where it starts.
type Manifest struct {
	*unstructured.Unstructured
	Position
	// ClientSideSize is that of the manifest as it was written. It is set only if it Matters.
	ClientSideSize int
}

func (m *Manifest) identity() Identity { return Identity{m.GetKind(), m.GetNamespace(), m.GetName()} }

func (m *Manifest) String() string { return m.identity().String() }

// Ours reports whether it is of our API group.
func (m *Manifest) Ours() bool { return m.GroupVersionKind().Group == api.GroupVersion.Group }

// Is reports whether it is of this core kind.
func (m *Manifest) Is(coreKind string) bool {
	return m.GetAPIVersion() == "v1" && m.GetKind() == coreKind
}

// A reading is what has been found in one file.
type reading struct {
	aliases   *render.AliasBudget
	manifests []*Manifest
	// isKubernetes is set by any document that kubectl or kustomize would take.
	isKubernetes bool
	// findings count only in a file that is no dashboard. broken means that one of them is bad syntax.
	findings []Finding
	broken   bool
	// wrapsDashboard is set by a dashboard in Grafana's or grizzly's resource.
	wrapsDashboard bool
	// loneMarkers are about documents that have only an end marker. They count if kubectl fails on the file.
	loneMarkers []Finding
}

var hintsAtManifests = regexp.MustCompile(`apiVersion|kind"?: *["']?Grafana`)

// parse returns a file's manifests. A file with none is taken for a dashboard.
func (c *Cluster) parse(file File) []*Manifest {
	text := []byte(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(file.Text())) // YAML's three line ends

	r := reading{aliases: &c.aliases}
	switch {
	case slices.Contains([]string{"kustomization.yaml", "kustomization.yml"}, filepath.Base(file.Name)): // it needs no apiVersion
		r.unbuilt(Position{File: file.Name})
	case hintsAtManifests.Match(text):
		r.readAll(file.Name, text)
		if len(r.loneMarkers) > 0 && !r.broken && kubectlFailsOn(text) {
			r.findings = append(r.findings, r.loneMarkers...)
		}
	}
	switch {
	case r.isKubernetes || r.broken:
		for _, finding := range r.findings {
			c.Add(finding)
		}
		c.Checked += len(r.manifests)
	case file.Named || r.wrapsDashboard || render.LooksLikeDashboardFile(filepath.Base(file.Name), file.Content):
		c.Checked++
		c.addBare(file)
	}
	return r.manifests
}

func (r *reading) readAll(name string, text []byte) {
	reader, searched, line := utilyaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(text))), 0, 1
	for {
		section, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return
		} else if err != nil {
			r.broken = true
			r.refuse(Position{File: name}, err.Error())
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

// documentsIn parts JSON objects that follow one another, as jq prints them. YAML would read only the first.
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

func (r *reading) read(at Position, document []byte) {
	fields, root, err := r.decode(document)
	if err != nil {
		r.findings, r.broken = append(r.findings, syntaxFinding(at, document, err)), true
		return
	}
	repeat, repeated := FirstRepeat(&root)
	if repeat.TopLevel {
		r.findings, r.broken = append(r.findings, repeat.finding(at, Error)), true
		return
	}
	known := len(r.manifests)
	if len(fields) > 0 {
		r.take(at, fields)
	}
	if repeated && slices.ContainsFunc(r.manifests[known:], (*Manifest).Matters) {
		r.findings = append(r.findings, repeat.finding(at, Warning))
	}
}

// decode returns the fields as kubectl reads them, and the nodes that show repeated keys.
// JSON has none of those: it can't have run together, and YAML lacks some of its escapes.
func (r *reading) decode(document []byte) (fields map[string]any, root yaml.Node, err error) {
	if json.Valid(document) {
		err = utiljson.Unmarshal(document, &fields)
	} else if err = r.aliases.Admit(document); err != nil {
		return nil, root, err
	} else if err = utilyaml.Unmarshal(document, &fields); err == nil {
		_ = yaml.Unmarshal(document, &root) // it has just been parsed
	}
	return fields, root, err
}

func (r *reading) take(at Position, fields map[string]any) {
	m := &Manifest{Unstructured: &unstructured.Unstructured{Object: fields}, Position: at}
	switch group := m.GroupVersionKind().Group; {
	case m.GetKind() == "" || m.GetAPIVersion() == "":
		r.isKubernetes = r.isKubernetes || m.Ours() || strings.HasPrefix(m.GetKind(), "Grafana")
		r.refuse(at, "a manifest needs both apiVersion and kind")
	case render.IsWrapper(m.GetAPIVersion(), m.GetKind()):
		const advice = "this dashboard is left out, as it is among other resources; give it a file or a ConfigMap's key of its own"
		r.wrapsDashboard, r.findings = true, append(r.findings, Finding{Position: at, Severity: Warning, Message: advice})
	case group == "kustomize.config.k8s.io":
		r.unbuilt(at)
	case m.IsList():
		r.isKubernetes = true
		for _, item := range fields["items"].([]any) {
			fields, _ := item.(map[string]any)
			r.take(at, fields)
		}
	default:
		r.isKubernetes, r.manifests = true, append(r.manifests, m)
	}
}

func (r *reading) refuse(at Position, message string) {
	r.findings = append(r.findings, Finding{Position: at, Severity: Error, Message: message})
}

func (r *reading) unbuilt(at Position) {
	const advice = "not built; to include what it generates, pipe in the output of kustomize build, and give - as the file"
	r.isKubernetes, r.findings = true, append(r.findings, Finding{Position: at, Severity: Warning, Message: advice})
}

var hintsAtSecrets = regexp.MustCompile(`(?i)secret|secure|stringData|password|token`)

// syntaxFinding asks our own parser, which gives a column and quotes nothing of what may be a Secret.
func syntaxFinding(at Position, document []byte, fallback error) Finding {
	if _, isOurs := errors.AsType[*render.SyntaxError](fallback); isOurs {
		return located(at, fallback)
	}
	_, err := render.ParseValues(render.Document{Origin: at.File, Bytes: document, Secret: hintsAtSecrets.Match(document)})
	return located(at, cmp.Or(err, fallback))
}

// located places an error in the document that starts at start.
func located(start Position, err error) Finding {
	if syntax, ok := errors.AsType[*render.SyntaxError](err); ok {
		return Finding{Position: Position{start.File, start.Line + syntax.Line - 1, syntax.Column}, Severity: Error, Message: syntax.Problem}
	}
	return Finding{Position: start, Severity: Error, Message: strings.TrimPrefix(err.Error(), start.File+": ")}
}
