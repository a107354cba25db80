package manifests

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/render"
)

// Manifest is one Kubernetes object, and where it starts.
type Manifest struct {
	*unstructured.Unstructured
	Position
}

func (m *Manifest) String() string {
	return m.GetKind() + " " + strings.TrimPrefix(m.GetNamespace()+"/"+m.GetName(), "/")
}

// Ours reports whether it is of our API group.
func (m *Manifest) Ours() bool { return m.GroupVersionKind().Group == api.GroupVersion.Group }

// Is reports whether it is of this core kind.
func (m *Manifest) Is(coreKind string) bool {
	return m.GetAPIVersion() == "v1" && m.GetKind() == coreKind
}

// parse returns a file's manifests. A file with none is taken for a dashboard.
func (c *Cluster) parse(file File) (manifests []*Manifest) {
	text, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), file.Content)    // neither can fail
	text = []byte(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(text))) // YAML's three line ends

	var broken []Finding
	isKubernetes, searched := false, 0
	reader := utilyaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(text)))
	for bytes.Contains(text, []byte("apiVersion")) {
		document, err := reader.Read()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			broken = append(broken, Finding{Position: Position{File: file.Name}, Severity: Error, Message: err.Error()})
			break
		}
		searched += max(0, bytes.Index(text[searched:], bytes.TrimSuffix(document, []byte("\n"))))
		at := Position{File: file.Name, Line: 1 + bytes.Count(text[:searched], []byte("\n"))}
		searched = min(searched+len(document), len(text))

		object := &unstructured.Unstructured{}
		if err := utilyaml.Unmarshal(document, &object.Object); err != nil {
			broken = append(broken, syntaxFinding(at, document, err))
			continue
		}
		switch group := object.GroupVersionKind().Group; {
		case object.GetKind() == "" || object.GetAPIVersion() == "" || group == "dashboard.grafana.app":
		case group == "kustomize.config.k8s.io":
			isKubernetes = true
			c.add(Finding{Position: at, Severity: Warning, Message: "not built; to include what it generates, pipe in the output of kustomize build, and give - as the file"})
		case object.IsList():
			isKubernetes = true
			_ = object.EachListItem(func(item runtime.Object) error { // fails only for an item that is no object
				manifests = append(manifests, &Manifest{item.(*unstructured.Unstructured), at})
				return nil
			})
		default:
			isKubernetes, manifests = true, append(manifests, &Manifest{object, at})
		}
	}

	switch {
	case isKubernetes || len(broken) > 0:
		for _, finding := range broken {
			c.add(finding)
		}
		c.Checked += len(manifests)
	case file.Named || render.LooksLikeDashboard(filepath.Base(file.Name), file.Content):
		c.Checked++
		c.addBare(file)
	}
	return manifests
}

// syntaxFinding asks our own parser, which gives a column and quotes nothing of what may be a Secret.
func syntaxFinding(at Position, document []byte, fallback error) Finding {
	_, err := render.ParseValues(render.Document{Origin: at.File, Bytes: document, Secret: true})
	return located(at, cmp.Or(err, fallback))
}

// located places an error in the document that starts at start.
func located(start Position, err error) Finding {
	if syntax, ok := errors.AsType[*render.SyntaxError](err); ok {
		return Finding{Position: Position{start.File, start.Line + syntax.Line - 1, syntax.Column}, Severity: Error, Message: syntax.Problem}
	}
	return Finding{Position: start, Severity: Error, Message: strings.TrimPrefix(err.Error(), start.File+": ")}
}
