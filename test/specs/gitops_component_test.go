package specs

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/yaml"

	"hashboard.dev/hashboard/test/cluster"
)

var _ = Describe("The kustomize Component", Label("gitops"), func() {
	It("adds an overlay's labels to every selector of content, and to no other", func() {
		selectors, manifests := map[string][]field{}, ""
		for kind, spec := range schemas() {
			resource := decode([]byte(manifest(kind, "it", "{}")))[0]
			walk(spec, field{"spec"}, func(at field, schema apiextensionsv1.JSONSchemaProps) {
				if _, isSelector := schema.Properties["matchLabels"]; isSelector {
					selectors[kind] = append(selectors[kind], at)
					at.and("matchLabels").set(resource, map[string]any{"app": "shop"})
				}
			})
			encoded, err := resource.MarshalJSON()
			// A kind that names its Grafana is the only one without a selector.
			_, namesGrafana := spec.Properties["instanceName"]
			Expect(len(selectors[kind]) == 0, err).To(Equal(namesGrafana), kind)
			manifests += fmt.Sprintf("---\n%s\n", encoded)
		}

		for settings, narrows := range map[string]bool{
			"commonLabels: {env: prod}":      true,
			withSelectors:                    true,
			"labels: [{pairs: {env: prod}}]": false,
			"labels: [{pairs: {env: prod}, includeTemplates: true}]": false,
		} {
			built := overlay(manifests, settings)
			for kind, fields := range selectors {
				for _, f := range fields {
					want := map[string]any{"app": "shop"}
					if narrows && f.endsIn([]string{"configMapSelector", "secretSelector", "prometheusRuleSelector"}) {
						want["env"] = "prod"
					}
					Expect(f.and("matchLabels").get(findByID(built, kind+"/"))).To(Equal(want), "%s %s with %s", kind, f, settings)
				}
			}
		}
	})

	When("an overlay changes a spec,", func() {
		const (
			expressions = "matchExpressions: [{key: app, operator: Exists}]"
			unselective = "{uid: shop, configMapRef: {name: a}, valuesFrom: [{secretRef: {name: b}}], values: {configMapSelector: {}}}"
		)
		for _, c := range []struct{ name, spec, settings, want string }{
			{"no selector is created", unselective, withSelectors + "namePrefix: prod-", unselective},
			{"expressions alone are narrowed too", "{configMapSelector: {" + expressions + "}}", withSelectors,
				"{configMapSelector: {matchLabels: {env: prod}, " + expressions + "}}"},
			{"a label that the overlay overrides still matches", "{configMapSelector: {matchLabels: {env: base}}}", withSelectors,
				"{configMapSelector: {matchLabels: {env: prod}}}"},
			{"a selector that a patch removes stays away", "{configMapSelector: {" + expressions + "}}",
				withSelectors + fmt.Sprintf("patches: [{patch: %q}]", manifest("GrafanaDashboard", "it", "{configMapSelector: null, json: x}")),
				"{json: x}"},
			{"instanceSelector can be asked for", "{json: x}",
				"labels: [{pairs: {env: prod}, includeSelectors: true, fields: [\n" +
					"  {group: hashboard.dev, kind: GrafanaDashboard, path: spec/instanceSelector/matchLabels, create: true}]}]",
				"{json: x, instanceSelector: {matchLabels: {env: prod}}}"},
			{"the Component may be listed twice", "{configMapSelector: {family: shop, matchLabels: {a: b}}}",
				withSelectors + "namePrefix: prod-\ncomponents: [../hashboard]",
				"{configMapSelector: {family: prod-shop, matchLabels: {a: b, env: prod}}}"},
		} {
			It(c.name, func() {
				Expect(specOf(overlay(manifest("GrafanaDashboard", "it", c.spec), c.settings)[0])).To(MatchYAML(c.want))
			})
		}
	})

	It("works by git URL", func() {
		repository := GinkgoT().TempDir()
		Expect(os.CopyFS(filepath.Join(repository, "config/component"), os.DirFS(shipped("config/component")))).To(Succeed())
		for _, command := range []string{"init", "add .", "commit --no-gpg-sign --no-verify -m release", "tag --no-sign v1"} {
			outputOf("git", strings.Fields("-C "+repository+" -c user.name=test -c user.email=test@example.com "+command)...)
		}
		dir := project(map[string]string{
			"dashboard.yaml": manifest("GrafanaDashboard", "it", "{configMapRef: {name: shop}, valuesFrom: [{configMapSelector: {matchLabels: {a: b}}}]}"),
			"kustomization.yaml": "components: [\"file://" + repository + "//config/component?ref=v1\"]\n" + withSelectors +
				"resources: [dashboard.yaml]\nconfigMapGenerator: [{name: shop, literals: [a=b]}]",
		})
		for _, built := range [][]*object{kustomizeBuild(dir), decode(outputOf(cluster.Tool("kubectl"), "kustomize", dir))} {
			Expect(specOf(findByID(built, "GrafanaDashboard/"))).To(MatchYAML(
				"{configMapRef: {name: " + findByID(built, "ConfigMap/shop-").GetName() + "}, valuesFrom: [{configMapSelector: {matchLabels: {a: b, env: prod}}}]}"))
		}
	})
})

// overlay builds an overlay with these settings, on a base that has the Component.
func overlay(manifests, settings string) []*object {
	return kustomizeBuild(filepath.Join(project(map[string]string{
		"base/all.yaml":              manifests,
		"base/kustomization.yaml":    "{components: [../hashboard], resources: [all.yaml]}",
		"overlay/kustomization.yaml": "resources: [../base]\n" + settings,
	}), "overlay"))
}

func specOf(o *object) string {
	encoded, _ := yaml.Marshal(o.Object["spec"]) // it was decoded from YAML
	return string(encoded)
}

const withSelectors = "labels: [{pairs: {env: prod}, includeSelectors: true}]\n"
