package render

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func TestEveryUIDThatGrafanaImportsIsAccepted(t *testing.T) {
	for written, want := range map[string]string{
		`4711`: "4711", `4711.0`: "4711", `12345678901234567890`: "12345678901234567890", `" shop\n"`: "shop",
		`" "`: "", `1.5`: "", `true`: "", `{}`: "", `["a"]`: "", strings.Repeat("1", 41): "",
	} {
		for _, text := range []string{
			`{"title":"T","uid":` + written + `}`,
			"title: T\nuid: " + written,
			`{"apiVersion":"dashboard.grafana.app/v1","metadata":{"name":` + written + `},"spec":{"title":"T"}}`,
		} {
			g, uid := NewWithT(t), want
			if uid == "" {
				uid = "derived"
			}
			g.Expect(mustRender(t, text, Options{})).To(Equal(Dashboard{UID: uid, Title: "T", JSON: []byte(`{"title":"T","uid":"` + uid + `"}`)}), text)
			g.Expect(Identify([]byte(text))).To(Equal(Identity{want, "T"}), text)
		}
	}
}

func TestAnExportedLibraryPanelMayHaveANumericUID(t *testing.T) {
	const shows = `{"title":"T","panels":[{"libraryPanel":{"uid":4711}}]`
	const element = `{"uid":4711,"name":"N","model":{"type":"stat"}}`
	for _, elements := range []string{`[` + element + `]`, `{"4711":` + element + `}`, `{"other":` + element + `}`} {
		g, d := NewWithT(t), mustRender(t, shows+`,"__elements":`+elements+`}`, Options{})
		g.Expect(d.Panels).To(Equal([]LibraryPanel{{UID: "4711", Name: "N", Model: []byte(`{"type":"stat"}`)}}), elements)
		g.Expect(string(d.JSON)).To(ContainSubstring(`"libraryPanel":{"uid":"4711"}`))
	}
	NewWithT(t).Expect(mustRender(t, shows+`}`, Options{}).ExternalPanelUIDs()).To(Equal([]string{"4711"}))
}

// The first release gave such a panel its derived uid, and dashboards refer to that.
func TestAStandaloneLibraryPanelWithANumericUIDKeepsItsDerivedUID(t *testing.T) {
	panel, err := RenderPanel(doc(`{"uid":4711,"type":"stat"}`), "name", Options{DefaultUID: "derived"})
	NewWithT(t).Expect(panel.UID, err).To(Equal("derived"))
}
