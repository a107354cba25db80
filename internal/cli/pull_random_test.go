package cli

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"hashboard.dev/hashboard/internal/jsontree"
)

// editAtRandom makes one edit that a person could make.
func editAtRandom(random *rand.Rand, d map[string]any) {
	panels := jsontree.List(d, "panels")
	i, word := random.IntN(len(panels)), fmt.Sprint("<é> \"no\": #", random.Int())
	switch panel := jsontree.Object(panels[i]); random.IntN(7) {
	case 0:
		panel["title"] = word
	case 1:
		panel["description"] = word + "\nsecond line"
	case 2:
		if len(panels) > 1 {
			d["panels"] = slices.Delete(panels, i, i+1)
		}
	case 3:
		d["panels"] = slices.Insert(panels, i, any(jsontree.With(panel, float64(1000+random.IntN(1e6)), "id")))
	case 4:
		panels[i] = jsontree.With(panel, word, "fieldConfig", "defaults", "unit")
	case 5:
		if targets := slices.Clone(jsontree.List(panel, "targets")); len(targets) > 0 {
			targets[0] = jsontree.With(jsontree.Object(targets[0]), "sum("+jsontree.Text(targets[0], "expr")+")", "expr")
			panel["targets"] = targets
		}
	default:
		d["tags"] = append(jsontree.List(d, "tags"), fmt.Sprint("tag", random.Int32()))
	}
}

// The dashboards in the folder HASHBOARD_DASHBOARDS are tested too, if that is set.
func TestPullFollowedByRenderGivesTheEditedDashboard(t *testing.T) {
	sources := map[string]string{"shop": shopJSON}
	if dir := os.Getenv("HASHBOARD_DASHBOARDS"); dir != "" {
		names, _ := filepath.Glob(filepath.Join(dir, "*.json"))
		for _, name := range names {
			text, _ := os.ReadFile(name)
			sources[filepath.Base(name)] = string(text)
		}
	}
	for name, text := range sources {
		asYAML, err := yaml.JSONToYAML([]byte(text))
		NewWithT(t).Expect(err).NotTo(HaveOccurred())
		for format, text := range []string{text, string(asYAML)} {
			t.Run(fmt.Sprint(name, format), func(t *testing.T) {
				c := applied(t, newest, "GrafanaDashboard", "uid: shop", text)
				c.edit(func(map[string]any) {})
				c.succeeds("pull")
				c.expectFile(text)
				for seed := range uint64(3) {
					random := rand.New(rand.NewPCG(seed, uint64(len(text))))
					c.edit(func(d map[string]any) {
						for range 5 {
							editAtRandom(random, d)
						}
					})
					c.succeeds("pull")
					edited, _ := c.org.Dashboard("shop")
					rendered := decoded(c.succeeds("render"))
					for _, key := range []string{"panels", "tags", "templating"} {
						c.Expect(jsontree.Equal(rendered[key], edited.JSON[key])).To(BeTrue(), "%s differs with seed %d", key, seed)
					}
					c.Expect(strings.Contains(c.read("shop.txt"), "mimir-uid")).To(BeFalse(), "an input was filled with seed %d", seed)
					c.sync()
				}
			})
		}
	}
}
