package ci

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"hashboard.dev/hashboard/internal/tools/manifests"
)

var awkward = manifests.Finding{
	Position: manifests.Position{File: "a:b/c, 100% #1.json", Line: 7, Column: 3}, Severity: manifests.Warning, Code: manifests.UndefinedVariable,
	Identity: manifests.Identity{Kind: "GrafanaDashboard", Name: "shop"}, Message: "50%0A\r\n::error::{0} [here](https://example.com)",
}

func TestAnAnnotationIsOneCommandWhateverItsText(t *testing.T) {
	t.Setenv("GITHUB_WORKSPACE", "")
	g := NewWithT(t)
	g.Expect(GitHubAnnotation(awkward)).To(Equal("::warning file=a%3Ab/c%2C 100%25 #1.json,line=7,col=3,title=undefined-variable::" +
		"a:b/c, 100%25 #1.json:7:3: GrafanaDashboard shop: 50%250A%0D%0A::error::{0} [here](https://example.com)"))
	g.Expect(GitHubAnnotation(manifests.Finding{Position: manifests.Position{File: manifests.Stdin, Line: 2}, Severity: "notice", Message: "a"})).
		To(Equal("::notice::stdin:2: a"))
}

func TestPathsStartAtTheTopOfTheCheckout(t *testing.T) {
	g, top := NewWithT(t), t.TempDir()
	g.Expect(os.Mkdir(filepath.Join(top, "prod"), 0o700)).To(Succeed())
	t.Chdir(filepath.Join(top, "prod"))
	t.Setenv("GITHUB_WORKSPACE", top)
	g.Expect(repositoryPath("../base/shop.json")).To(Equal("base/shop.json"))
	g.Expect(repositoryPath(filepath.Join(top, "prod", "a.json"))).To(Equal("prod/a.json"))
	g.Expect(uriOf(repositoryPath("/elsewhere/a b.json"))).To(Equal("file:///elsewhere/a%20b.json"))
}

func TestSARIFKeepsTextAsText(t *testing.T) {
	t.Setenv("GITHUB_WORKSPACE", "")
	g := NewWithT(t)
	only := SARIF(manifests.Report{Findings: []manifests.Finding{awkward}}, "v1").Runs[0]
	g.Expect(only.Tool.Driver.Rules[only.Results[0].RuleIndex].ID).To(Equal(manifests.UndefinedVariable))
	g.Expect(only.Results[0].Message.Text).To(Equal("GrafanaDashboard shop: 50%0A\r\n::error::{{0}} \\[here\\](https://example.com)"))
	g.Expect(json.Marshal(only.Results[0].Locations)).To(MatchJSON(
		`[{"physicalLocation": {"artifactLocation": {"uri": "./a:b/c,%20100%25%20%231.json"}, "region": {"startLine": 7, "startColumn": 3}}}]`))

	// To SARIF, results that are null mean that the tool has failed.
	g.Expect(json.Marshal(SARIF(manifests.Report{}, "v1"))).To(ContainSubstring(`"results":[]`))
}
