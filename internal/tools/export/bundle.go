package export

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/alerting"
	"hashboard.dev/hashboard/internal/applier"
	"hashboard.dev/hashboard/internal/kinds/rulegroup"
	"hashboard.dev/hashboard/internal/render"
)

// bundle is a kustomization in memory.
type bundle struct {
	files      map[string][]byte
	resources  []string
	generators []generator
}

type generator struct {
	Name    string           `json:"name"`
	Files   []string         `json:"files"`
	Options generatorOptions `json:"options"`
}

type generatorOptions struct {
	Labels      map[string]string `json:"labels,omitempty"`
	Annotations map[string]string `json:"annotations,omitempty"`
}

// labelFor returns the key of the label by which a resource of this kind selects its ConfigMap. Rule
// groups have their own, so that a selector for all dashboards doesn't match them.
func labelFor(kind string) string {
	if kind == rulegroup.Kind.Name {
		return "rule-group"
	}
	return "dashboard"
}

// noSubstitution keeps Flux from blanking the ${variables} of Grafana.
var noSubstitution = map[string]string{applier.FluxSubstitute: "disabled"}

var (
	accents = regexp.MustCompile(`\p{Mn}`)
	// notInYAML matches the characters that JSON allows unescaped, and that kustomize refuses or changes.
	notInYAML = regexp.MustCompile(`[\x7f-\x{9f}\x{feff}\x{fffe}\x{ffff}]`)
)

// nameFor makes a name that is valid for a file, a resource and a label. Its suffix separates it from
// objects of the same title and from the cluster's resources, and is the same in every export.
func nameFor(o Object) string {
	slug := func(text string) string {
		text = render.Slug(accents.ReplaceAllString(norm.NFKD.String(text), ""))
		return strings.Trim(text[:min(len(text), 32)], "-")
	}
	// The "u" keeps the suffix from being taken for a generation's hash, and the name from being read as a number.
	return cmp.Or(slug(o.Title), slug(o.UID), "untitled") + "-u" + render.DeriveUID(o.Kind, o.UID)[:8]
}

func selectorFor(o Object) api.ConfigMapSelector {
	return api.ConfigMapSelector{GenerationSelector: api.GenerationSelector{
		LabelSelector: metav1.LabelSelector{MatchLabels: map[string]string{labelFor(o.Kind): nameFor(o)}}, Superseded: api.SupersededUnlabel,
	}}
}

func sourceFor(o Object) api.ContentSource {
	return api.ContentSource{ConfigMapSelector: &api.SourceSelector{ConfigMapSelector: selectorFor(o)}}
}

// content is what goes into a ConfigMap.
type content struct {
	bytes              []byte
	extension, warning string
}

// clientSideLimit leaves room for the rest of the ConfigMap, and for an overlay's labels.
const clientSideLimit = apivalidation.TotalAnnotationSizeLimitB - 8<<10

// pack gzips only what a plain kubectl apply would otherwise refuse.
func pack(tree map[string]any) (content, error) {
	var text, packed bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(tree); err != nil {
		return content{}, err
	}
	escaped := notInYAML.ReplaceAllFunc(text.Bytes(), func(character []byte) []byte { return fmt.Appendf(nil, `\u%04x`, bytes.Runes(character)[0]) })
	if quoted, err := json.Marshal(string(escaped)); len(quoted) <= clientSideLimit {
		return content{bytes: escaped, extension: ".json"}, err
	}

	writer := gzip.NewWriter(&packed)
	_, err := text.WriteTo(writer)
	file := content{extension: ".json.gz"}
	if err = errors.Join(err, writer.Close()); packed.Len() > corev1.MaxSecretSize {
		return file, fmt.Errorf("it takes %d KiB gzipped, and a ConfigMap holds 1024; serve it from a URL or a registry", packed.Len()>>10)
	}
	if file.bytes = packed.Bytes(); base64.StdEncoding.EncodedLen(packed.Len()) > clientSideLimit {
		file.warning = "it is too large for client-side apply even gzipped, so apply with --server-side"
	}
	return file, err
}

// add puts a resource into the bundle at stem.yaml, with its content, if any, beside it. The report keeps object's Message.
func (e *exporter) add(object Object, stem string, spec any, file *content) error {
	b, name := &e.bundle, path.Base(stem)
	metadata := metav1.ObjectMeta{Name: name}
	if file == nil && bytes.ContainsRune(alerting.Encode(spec), '$') {
		metadata.Annotations = noSubstitution
	}
	manifest, err := yaml.Marshal(map[string]any{"apiVersion": api.GroupVersion.String(), "kind": object.Kind, "metadata": metadata, "spec": spec})
	if object.File = stem + ".yaml"; b.files[object.File] != nil {
		return fmt.Errorf("two objects would be named %s; retitle one", name)
	}
	b.files[object.File], b.resources = manifest, append(b.resources, object.File)
	warning := object.Message
	if file != nil {
		object.File, warning = stem+file.extension, joinMessages(warning, file.warning)
		b.files[object.File] = file.bytes
		b.generators = append(b.generators, generator{name, []string{object.File}, generatorOptions{Labels: map[string]string{labelFor(object.Kind): name}}})
	}
	e.note(object, Exported, warning)
	return err
}

func (b *bundle) kustomization() ([]byte, error) {
	slices.Sort(b.resources)
	slices.SortFunc(b.generators, func(a, b generator) int { return cmp.Compare(a.Files[0], b.Files[0]) })
	body, err := yaml.Marshal(map[string]any{
		"resources": b.resources, "configMapGenerator": b.generators, "generatorOptions": generatorOptions{Annotations: noSubstitution},
	})
	return append([]byte("apiVersion: kustomize.config.k8s.io/v1beta1\nkind: Kustomization\n"), body...), err
}
