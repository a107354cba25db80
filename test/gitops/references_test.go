package gitops

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"
)

// classification is testdata/fields.yaml.
type classification struct {
	References map[string][]string
	Families   []string
	Others     []string
}

func classified(t *testing.T) (c classification) {
	NewWithT(t).Expect(yaml.UnmarshalStrict(read(t, "testdata/fields.yaml"), &c)).To(Succeed())
	return c
}

func (f field) endsIn(endings []string) bool {
	return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix(f.String(), "/"+ending) })
}

func TestEveryFieldIsClassified(t *testing.T) {
	t.Parallel()
	c := classified(t)
	endings := slices.Concat(append(slices.Collect(maps.Values(c.References)), c.Families, c.Others)...)
	for kind, spec := range schemas(t) {
		for _, f := range textFields(t, spec) {
			if !f.endsIn(endings) {
				t.Errorf("%s %s: add it to testdata/fields.yaml and, if it is a reference, to config/component", kind, f)
			}
		}
	}
}

// For each kind of target, a resource of each of our kinds names it in every field.
// Exactly the references to that kind must change.
func TestKustomizeRewritesEveryReferenceAndNothingElse(t *testing.T) {
	t.Parallel()
	g, c, specs := NewWithT(t), classified(t), schemas(t)
	var manifests strings.Builder
	for target := range c.References {
		name := strings.ToLower(path.Base(target))
		if name != "configmap" && name != "secret" {
			fmt.Fprintf(&manifests, "---\n{apiVersion: %s, kind: %s, metadata: {name: %s}}\n", path.Dir(target), path.Base(target), name)
		}
		for kind, spec := range specs {
			resource := decode(t, []byte(manifest(kind, "of-"+name, "{}")))[0]
			for _, f := range textFields(t, spec) {
				f.set(resource, name)
			}
			encoded, err := resource.MarshalJSON()
			g.Expect(err).NotTo(HaveOccurred())
			fmt.Fprintf(&manifests, "---\n%s\n", encoded)
		}
	}
	built := build(t, project(t, map[string]string{
		"all.yaml": manifests.String(),
		"kustomization.yaml": `{components: [hashboard], resources: [all.yaml], namePrefix: pre-, nameSuffix: -suf,
  configMapGenerator: [{name: configmap, literals: [a=b]}], secretGenerator: [{name: secret, literals: [a=b]}]}`,
	}))
	g.Expect(find(t, built, "ConfigMap/").GetName()).To(MatchRegexp(`^pre-configmap-suf-\w{10}$`))
	g.Expect(find(t, built, "Secret/").GetName()).To(MatchRegexp(`^pre-secret-suf-\w{10}$`))

	for target, references := range c.References {
		name, rewritten := strings.ToLower(path.Base(target)), 0
		renamed := find(t, built, path.Base(target)+"/pre-"+name+"-suf").GetName()
		for kind, spec := range specs {
			resource := find(t, built, kind+"/pre-of-"+name+"-suf")
			for _, f := range textFields(t, spec) {
				want := name
				if f.endsIn(references) {
					want = renamed
					rewritten++
				} else if f.endsIn(c.Families) {
					want = "pre-" + name + "-suf"
				}
				if got := f.get(resource); got != want {
					t.Errorf("%s %s, holding the name of a %s: got %s, want %s", kind, f, target, got, want)
				}
			}
		}
		g.Expect(rewritten).NotTo(BeZero(), "no field refers to a %s", target)
	}
}
