package cli

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"hashboard.dev/hashboard/test/cluster"
)

// previewed returns a preview's manifests, and what its dashboards and library panels render to, with no white space.
func previewed(t *testing.T, stdin string, args ...string) (printed, rendered string) {
	g := NewWithT(t)
	printed, errOut, err := invoke(t, stdin, append([]string{"preview"}, args...)...)
	g.Expect(err).NotTo(HaveOccurred(), errOut)
	rendered, errOut, err = invoke(t, printed, "render", "-")
	g.Expect(err).NotTo(HaveOccurred(), errOut)
	return printed, strings.Join(strings.Fields(rendered), "")
}

func TestThePreviewOfTheExampleHasItsOwnUIDsFolderAndLinks(t *testing.T) {
	g, example := NewWithT(t), filepath.Join(cluster.Root(), "examples/pull-requests/grafana")
	printed, rendered := previewed(t, "", example, "--name", "pr-42")
	uids := regexp.MustCompile(`(?m)^  uid: (.*)`).FindAllStringSubmatch(printed, -1)
	g.Expect(uids).To(HaveExactElements(HaveEach(ContainSubstring("pr-42-")), HaveEach(ContainSubstring("pr-42-")), HaveEach(ContainSubstring("pr-42-"))))
	g.Expect(strings.Count(printed, "folder: Previews/pr-42/Shop\n")).To(Equal(3))
	g.Expect(strings.Count(printed, "instance: main\n")).To(Equal(3))
	checkout, panel := uids[0][1], uids[2][1]
	g.Expect(rendered).To(And(
		ContainSubstring(`"title":"Checkout(pr-42)","uid":"%s"`, checkout), ContainSubstring(`"url":"/d/%s/checkout"`, checkout), ContainSubstring(`"uid":"%s"`, panel),
		ContainSubstring(`"tags":["pr-42/shop"],"title":"Shop"`), Not(MatchRegexp(`shop-overview|shop-checkout|"orders"|"shop"`))))

	out, _, _ := invoke(t, printed, "diff", example, "-", "--base", example)
	g.Expect(out).To(HaveSuffix("delete: 0, orphan: 0, create: 3, update: 0, adopt: 0, refused: 0, skipped: 0, unchanged: 3\n"), "production is untouched")
	other, _ := previewed(t, "", example, "--name", "pr-43")
	out, _, _ = invoke(t, printed+"---\n"+other, "diff", "-", "--base", t.TempDir())
	g.Expect(out).To(ContainSubstring("create: 6,"), "two previews share nothing")
}

func TestAPreviewCopiesOnlyWhatIsHarmless(t *testing.T) {
	const exported = `{"uid": "e", "title": "E", "__inputs": [{"name": "DS", "type": "datasource", "pluginId": "loki"}], "__elements": {"own": {"name": "Own", "model": {"type": "stat"}}},` +
		` "panels": [{"datasource": {"uid": "${DS}"}, "links": [{"url": "/d/elsewhere"}]}, {"libraryPanel": {"uid": "own"}}, {"libraryPanel": {"uid": "shared"}}]}`
	const v2 = `{"apiVersion": "dashboard.grafana.app/v2beta1", "metadata": {"name": "two"}, "spec": {"title": "Two", "elements": {}, "links": [{"url": "/d/e?a=b"}]}}`
	g := NewWithT(t)
	printed, rendered := previewed(t, strings.Join([]string{
		dashboard("e", "json: '"+exported+`', adopt: true, deletionPolicy: Orphan, publicSharing: {}, datasources: [{inputName: DS, datasourceName: Logs}], permissions: '{"items": [{"teamId": 4, "permission": 1}]}'`),
		dashboard("two", "json: '"+v2+"'"), dashboard("s", "secretRef: {name: s, key: k}"), secret("stringData: {k: '" + shop + "'}"),
		ruleGroupWith("g", "name: G", "title: A"), ours("GrafanaFolder", "f", ""), ours("GrafanaDatasource", "d", "datasource: {type: loki}"),
	}, ""), "-", "--name", "pr-1")
	g.Expect(regexp.MustCompile(`(?m)^kind: .*`).FindAllString(printed, -1)).To(HaveExactElements("kind: GrafanaDashboard", "kind: GrafanaDashboard"))
	g.Expect(printed).To(And(ContainSubstring("datasourceName: Logs"), ContainSubstring(`"teamId":4`), Not(MatchRegexp(`adopt|Orphan|publicSharing|status`))))
	g.Expect(rendered).To(And(ContainSubstring(`"/d/elsewhere"`), ContainSubstring(`"uid":"shared"`), MatchRegexp(`"/d/pr-1-\w+\?a=b"`), Not(ContainSubstring(`"own"`))))
	out, _, _ := invoke(t, printed, "diff", "-", "--base", t.TempDir())
	g.Expect(out).To(ContainSubstring(`+ library panel "Own"`))

	for _, name := range []string{"", "PR 1", strings.Repeat("a", 21)} {
		_, _, err := invoke(t, dashboard("a", inline), "preview", "-", "--name", name)
		g.Expect(err).To(MatchError(ContainSubstring("such as pr-42")))
	}
}
