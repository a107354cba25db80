package cli

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

func TestExportAndDiffKeepEachDashboardInItsSchema(t *testing.T) {
	t.Parallel()
	for _, profile := range []standin.Profile{standin.Grafana115, standin.Grafana120, standin.Grafana12, standin.Grafana131} {
		t.Run(string(profile), func(t *testing.T) {
			w := New(t, standin.Options{Profile: profile})
			for _, title := range []string{"First", "Second"} {
				save(w, "classic", title, "", decoded(w, `{"panels": [{"id": 1, "type": "text", "options": {"content": "Hello"}}]}`))
			}
			if profile != standin.Grafana115 {
				w.Expect(w.Org.CreateFolder("team", "Team", "")).To(Succeed())
				save(w, "tabs", "Tabs", "team", nil)
				w.Expect(w.Org.SaveAsV2InBrowser("tabs", func(spec map[string]any) { spec["layout"] = map[string]any{"kind": "TabsLayout"} })).To(Succeed())
			}
			before, dir := contents(w.Org), t.TempDir()

			expect(w, live(w, "", "export", dir), 0, "skipped: 0, failed: 0")
			built := build(w, dir)
			w.Expect(decoded(w, diff(w, built, "-o", "json").Out)["objects"]).To(And(
				HaveLen(len(before)), HaveEach(And(HaveKeyWithValue("action", "adopt"), HaveKeyWithValue("changes", BeEmpty())))))
			apply(w, built)
			w.Expect(contents(w.Org)).To(Equal(before))
			expect(w, diff(w, built), 0, nothing)
		})
	}
}

func TestExportAndDiffLeaveAnotherToolsDashboard(t *testing.T) {
	t.Parallel()
	w := Prepare(t, latest)
	save(w, "shop", "Shop", "", nil)
	w.Expect(w.Org.SetManager("shop", standin.Manager{Kind: "terraform", ID: "infra"})).To(Succeed())
	expect(w, live(w, "", "export", t.TempDir()), 0, "Terraform", "exported: 0, skipped: 1")
	w.Expect(diff(w, dashboard("shop", JSON("shop", "Ours"), "adopt: true")).Out).To(And(ContainSubstring("Terraform"), ContainSubstring("refused: 1")))
}

// Grafana 11.6 can hold a v2 dashboard behind a feature toggle, and its /apis are not used.
func TestExportGoesOnPastAV2DashboardThatItCannotRead(t *testing.T) {
	t.Parallel()
	w := Prepare(t, standin.Options{Profile: standin.Grafana115})
	save(w, "a", "A", "", nil)
	save(w, "b", "B", "", nil)
	w.Expect(w.Org.SaveAsV2InBrowser("b", func(map[string]any) {})).To(Succeed())
	expect(w, live(w, "", "export", t.TempDir()), 1, "Grafana 12", "exported: 1, skipped: 0, failed: 1")
}

func TestExportReadsADashboardWhoseHistoryIsLargerThanAReply(t *testing.T) {
	t.Parallel()
	w := Prepare(t, standin.Options{Profile: standin.Grafana11})
	for range 20 {
		save(w, "large", "Large", "", map[string]any{"description": strings.Repeat("a", 1700<<10)})
	}
	expect(w, live(w, "", "export", t.TempDir()), 0, "exported: 1")
}
