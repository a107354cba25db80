package e2e

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"hashboard.dev/hashboard/test/cluster"
	. "hashboard.dev/hashboard/test/harness"
)

// foreignGroups have no CRDs here. test/gitops has Argo CD's and Flux's examples. Any other unknown group is a mistake.
var foreignGroups = []string{"argoproj.io", "fluxcd.io", "integreatly.org", "monitoring.coreos.com", "kustomize.config.k8s.io"}

// manifestsIn returns the documents that name an API version, a kind and an object.
func manifestsIn(g Gomega, text string) (objects []*unstructured.Unstructured) {
	for decoder := yaml.NewYAMLToJSONDecoder(strings.NewReader(text)); ; {
		var document any
		err := decoder.Decode(&document)
		if errors.Is(err, io.EOF) {
			return objects
		}
		g.Expect(err).NotTo(HaveOccurred(), text)
		fields, _ := document.(map[string]any)
		if object := (&unstructured.Unstructured{Object: fields}); object.GetAPIVersion() != "" && object.GetKind() != "" && object.GetName() != "" {
			objects = append(objects, object)
		}
	}
}

// submit creates an object in namespace. As with kubectl, an unknown field is an error.
func submit(w *World, namespace string, object *unstructured.Unstructured, options ...client.CreateOption) error {
	group := object.GroupVersionKind().Group
	if slices.ContainsFunc(foreignGroups, func(foreign string) bool { return strings.HasSuffix("."+group, "."+foreign) }) {
		return nil
	}
	if namespaced, err := Kube.IsObjectNamespaced(object); err != nil {
		return err
	} else if !namespaced {
		// The cluster is shared.
		object.SetName(namespace + "-" + object.GetName())
		options = append(options, client.DryRunAll)
	}
	object.SetNamespace(namespace)
	return Kube.Create(w.Ctx, object, append(options, client.FieldValidation("Strict"))...)
}

// No operator runs, since the examples name servers that don't exist.
func TestEveryExampleApplies(t *testing.T) {
	t.Parallel()
	w := Prepare(t, latest)
	root := filepath.Join(cluster.Root(), "examples")
	examples, err := os.ReadDir(root)
	w.Expect(examples, err).NotTo(BeEmpty())
	for _, example := range examples {
		if !example.IsDir() {
			continue
		}
		found := 0
		w.Expect(filepath.WalkDir(filepath.Join(root, example.Name()), func(dir string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.IsDir() {
				return err
			}
			namespace := w.NewNamespace()
			// Or a later run's operator for the whole cluster would find them.
			defer w.In(namespace).Kubectl("", "delete", "hashboard", "--all", "--wait=false")
			for _, object := range manifestsIn(w, yamlOf(w, dir)) {
				w.Expect(submit(w, namespace, object)).To(Succeed(), "%s: %s %s", dir, object.GetKind(), object.GetName())
				found++
			}
			return nil
		})).To(Succeed())
		w.Expect(found).NotTo(BeZero(), "examples/%s holds no manifest", example.Name())
	}
}

// yamlOf builds a folder's kustomization or, without one, joins its files.
func yamlOf(w *World, dir string) string {
	files, err := fs.Glob(os.DirFS(dir), "*.y*ml")
	w.Expect(err).NotTo(HaveOccurred())
	if slices.Contains(files, "kustomization.yaml") {
		return w.Kubectl("", "kustomize", dir)
	}
	var documents []string
	for _, file := range files {
		text, err := os.ReadFile(filepath.Join(dir, file))
		w.Expect(err).NotTo(HaveOccurred())
		documents = append(documents, string(text))
	}
	return strings.Join(documents, "\n---\n")
}

var yamlBlock = regexp.MustCompile("(?s)```ya?ml\r?\n(.*?)```")

func TestEveryManifestInTheDocsIsAccepted(t *testing.T) {
	t.Parallel()
	w := Prepare(t, latest)
	namespace, checkout := w.NewNamespace(), os.DirFS(cluster.Root())
	pages, err := fs.Glob(checkout, "docs/*.md")
	w.Expect(pages, err).NotTo(BeEmpty())
	found := map[string]int{}
	for _, page := range append(pages, "README.md") {
		text, err := fs.ReadFile(checkout, page)
		w.Expect(err).NotTo(HaveOccurred())
		for _, block := range yamlBlock.FindAllStringSubmatch(string(text), -1) {
			for _, object := range manifestsIn(w, block[1]) {
				w.Expect(submit(w, namespace, object, client.DryRunAll)).To(Succeed(), "%s: %s %s", page, object.GetKind(), object.GetName())
				found[page]++
			}
		}
	}
	w.Expect(found).To(And(HaveKey("README.md"), HaveKey("docs/grafana.md")))

	typo := manifestsIn(w, "apiVersion: hashboard.dev/v1beta1\nkind: GrafanaFolder\nmetadata: {name: a}\nspec: {titel: A}")
	w.Expect(submit(w, namespace, typo[0], client.DryRunAll)).To(MatchError(ContainSubstring(`unknown field "spec.titel"`)), "the check can fail")
}
