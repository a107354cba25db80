package render

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"hashboard.dev/hashboard/test/cluster"
)

// publishedDashboards returns the files in HASHBOARD_DASHBOARDS, and skips the test if it is not set.
func publishedDashboards(t testing.TB) []string {
	files, err := cluster.PublishedDashboards()
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	if len(files) == 0 {
		t.Skip(cluster.NoPublishedDashboards)
	}
	return files
}

func TestPublishedDashboards(t *testing.T) {
	for _, file := range publishedDashboards(t) {
		t.Run(filepath.Base(file), func(t *testing.T) {
			g := NewWithT(t)
			text, err := os.ReadFile(file)
			g.Expect(err).NotTo(HaveOccurred())
			d := mustRender(t, string(text), Options{})

			var want map[string]any
			g.Expect(json.Unmarshal(text, &want)).To(Succeed())
			for _, key := range append([]string{"id", "version"}, exportKeys...) {
				delete(want, key)
			}
			g.Expect(d.JSON).To(MatchJSON(canonical(t, want)))
			g.Expect(d.Inputs).To(BeEmpty())
			g.Expect(LooksLikeDashboard("key", text)).To(BeTrue())
			g.Expect(renderInFull(text, Options{})).To(Equal(d))
			g.Expect(mustRender(t, gzipped(string(text)), Options{Patches: []byte(`[{"op":"copy","from":"/uid","path":"/uid"}]`)})).To(Equal(d))

			asYAML, err := yaml.JSONToYAML(text)
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(LooksLikeDashboard("key", asYAML)).To(BeTrue())
			g.Expect(mustRender(t, string(asYAML), Options{}).JSON).To(MatchJSON(d.JSON))

			mapped := mustRender(t, string(text), Options{Datasources: map[string]string{"DS_PROMETHEUS": "Metrics"}})
			bindings, err := Resolve(mapped.Inputs, []Datasource{{UID: "m1", Name: "Metrics"}})
			g.Expect(err).NotTo(HaveOccurred())
			bound, err := mapped.Bind(bindings)
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(string(bound.JSON)).NotTo(Or(ContainSubstring("${DS_PROMETHEUS}"), ContainSubstring(`"uid":"Metrics"`)))
		})
	}
}
