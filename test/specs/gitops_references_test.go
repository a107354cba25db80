package specs

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"
)

var _ = Describe("The kustomize Component's name references", Label("gitops"), func() {
	It("are checked against every field of the CRDs", func() {
		c := classified()
		endings := slices.Concat(append(slices.Collect(maps.Values(c.References)), c.Families, c.Others)...)
		for kind, spec := range schemas() {
			for _, f := range textFields(spec) {
				if !f.endsIn(endings) {
					GinkgoT().Errorf("%s %s: add it to testdata/fields.yaml and, if it is a reference, to config/component", kind, f)
				}
			}
		}
	})

	// For each kind of target, a resource of each of our kinds names it in every field.
	// Exactly the references to that kind must change.
	It("rewrite every reference, and nothing else", func() {
		c, specs := classified(), schemas()
		var manifests strings.Builder
		for target := range c.References {
			name := strings.ToLower(path.Base(target))
			if name != "configmap" && name != "secret" {
				fmt.Fprintf(&manifests, "---\n{apiVersion: %s, kind: %s, metadata: {name: %s}}\n", path.Dir(target), path.Base(target), name)
			}
			for kind, spec := range specs {
				resource := decode([]byte(manifest(kind, "of-"+name, "{}")))[0]
				for _, f := range textFields(spec) {
					f.set(resource, name)
				}
				encoded, err := resource.MarshalJSON()
				Expect(err).NotTo(HaveOccurred())
				fmt.Fprintf(&manifests, "---\n%s\n", encoded)
			}
		}
		built := kustomizeBuild(project(map[string]string{
			"all.yaml": manifests.String(),
			"kustomization.yaml": `{components: [hashboard], resources: [all.yaml], namePrefix: pre-, nameSuffix: -suf,
  configMapGenerator: [{name: configmap, literals: [a=b]}], secretGenerator: [{name: secret, literals: [a=b]}]}`,
		}))
		Expect(findByID(built, "ConfigMap/").GetName()).To(MatchRegexp(`^pre-configmap-suf-\w{10}$`))
		Expect(findByID(built, "Secret/").GetName()).To(MatchRegexp(`^pre-secret-suf-\w{10}$`))

		for target, references := range c.References {
			name, rewritten := strings.ToLower(path.Base(target)), 0
			renamed := findByID(built, path.Base(target)+"/pre-"+name+"-suf").GetName()
			for kind, spec := range specs {
				resource := findByID(built, kind+"/pre-of-"+name+"-suf")
				for _, f := range textFields(spec) {
					want := name
					if f.endsIn(references) {
						want = renamed
						rewritten++
					} else if f.endsIn(c.Families) {
						want = "pre-" + name + "-suf"
					}
					if got := f.get(resource); got != want {
						GinkgoT().Errorf("%s %s, holding the name of a %s: got %s, want %s", kind, f, target, got, want)
					}
				}
			}
			Expect(rewritten).NotTo(BeZero(), "no field refers to a %s", target)
		}
	})
})

// classification is testdata/fields.yaml.
type classification struct {
	References map[string][]string
	Families   []string
	Others     []string
}

func classified() (c classification) {
	Expect(yaml.UnmarshalStrict(readFile("testdata/fields.yaml"), &c)).To(Succeed())
	return c
}

func (f field) endsIn(endings []string) bool {
	return slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix("/"+f.String(), "/"+ending) })
}
