package lint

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

// manifest is one Kubernetes object, and where it starts.
type manifest struct {
	*unstructured.Unstructured
	Position
}

func (m *manifest) String() string {
	return m.GetKind() + " " + strings.TrimPrefix(m.GetNamespace()+"/"+m.GetName(), "/")
}

func (m *manifest) ours() bool { return m.GroupVersionKind().Group == api.GroupVersion.Group }

func (m *manifest) is(coreKind string) bool {
	return m.GetAPIVersion() == "v1" && m.GetKind() == coreKind
}

// read returns a file's manifests. A file with none is checked as a dashboard.
func (r *Report) read(file File) (manifests []*manifest) {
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
			broken = append(broken, Finding{Position: Position{File: file.Name}, Severity: severityError, Message: err.Error()})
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
			r.add(Finding{Position: at, Severity: severityWarning, Message: "not built; to check what it generates, run: kustomize build | hashboard lint -"})
		case object.IsList():
			isKubernetes = true
			_ = object.EachListItem(func(item runtime.Object) error { // fails only for an item that is no object
				manifests = append(manifests, &manifest{item.(*unstructured.Unstructured), at})
				return nil
			})
		default:
			isKubernetes, manifests = true, append(manifests, &manifest{object, at})
		}
	}

	switch {
	case isKubernetes || len(broken) > 0:
		for _, finding := range broken {
			r.add(finding)
		}
		r.Checked += len(manifests)
	case file.Named || render.LooksLikeDashboard(filepath.Base(file.Name), file.Content):
		r.Checked++
		if _, err := render.Render(render.Document{Origin: file.Name, Bytes: file.Content}, render.Options{DefaultUID: "derived"}); err != nil {
			r.add(located(Position{File: file.Name, Line: 1}, err))
		}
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
		return Finding{Position: Position{start.File, start.Line + syntax.Line - 1, syntax.Column}, Severity: severityError, Message: syntax.Problem}
	}
	return Finding{Position: start, Severity: severityError, Message: strings.TrimPrefix(err.Error(), start.File+": ")}
}
