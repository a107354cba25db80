package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

const oldFolder = "apiVersion: grafana.integreatly.org/v1beta1\nkind: GrafanaFolder\nmetadata: {name: a}\nspec: {instanceSelector: {}, colour: red}\n"

func migrateText(stdin string, args ...string) (stdout, stderr string, err error) {
	var out, errOut strings.Builder
	command := New(nil)
	command.SetIn(strings.NewReader(stdin))
	command.SetOut(&out)
	command.SetErr(&errOut)
	command.SetArgs(append([]string{"migrate"}, args...))
	err = command.Execute()
	return out.String(), errOut.String(), err
}

func TestMigrateKeepsNotesApartFromManifests(t *testing.T) {
	g, live := NewWithT(t), filepath.Join(t.TempDir(), "live.yaml")
	g.Expect(os.WriteFile(live, []byte(strings.Replace(oldFolder, "name: a", "name: a, uid: b", 1)), 0o600)).To(Succeed())

	stdout, stderr, err := migrateText(oldFolder, "--live", live, "-")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(stdout).To(Equal("apiVersion: hashboard.dev/v1beta1\nkind: GrafanaFolder\nmetadata: {name: a}\nspec: {instanceSelector: {}, adopt: true, uid: b}\n"))
	g.Expect(stderr).To(Equal("stdin:1: note: GrafanaFolder a: spec.colour is not carried over: Hashboard has no such field\nconverted: 1, notes: 1\n"))

	stdout, stderr, err = migrateText(oldFolder, "--live", live, "-o", "json", "-")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(stderr).To(BeEmpty())
	g.Expect(stdout).To(MatchJSON(`{
		"converted": 1,
		"notes": [{"file": "stdin", "line": 1, "severity": "note", "kind": "GrafanaFolder", "name": "a", "message": "spec.colour is not carried over: Hashboard has no such field"}],
		"manifests": "apiVersion: hashboard.dev/v1beta1\nkind: GrafanaFolder\nmetadata: {name: a}\nspec: {instanceSelector: {}, adopt: true, uid: b}\n"}`))
}

func TestMigratePrintsNoManifestOnAnError(t *testing.T) {
	g := NewWithT(t)
	for want, args := range map[string][]string{
		"stdin:6":              {"-"},
		"missing.yaml":         {"missing.yaml"},
		"must be yaml or json": {"-o", "xml", "-"},
		"can't be both":        {"--live", "-", "-"},
	} {
		stdout, _, err := migrateText(oldFolder+"---\na: b: c\n", args...)
		g.Expect(err).To(MatchError(ContainSubstring(want)))
		g.Expect(err).NotTo(MatchError(ErrFound))
		g.Expect(stdout).To(BeEmpty())
	}
}

func TestMigrateRefusesWhatAFailedCommandLeaves(t *testing.T) {
	g, live := NewWithT(t), filepath.Join(t.TempDir(), "live.yaml")
	for _, nothing := range []string{"", "\n", "---\n# none\n"} {
		_, _, err := migrateText(nothing, "-")
		g.Expect(err).To(MatchError("the input has no manifest"))
	}
	g.Expect(os.WriteFile(live, nil, 0o600)).To(Succeed())
	_, _, err := migrateText(oldFolder, "--live", live, "-")
	g.Expect(err).To(MatchError(ContainSubstring("live.yaml is empty")))
}

func TestMigrateOnJoinedFiles(t *testing.T) {
	g, other := NewWithT(t), strings.Replace(oldFolder, "name: a", "name: b", 1)
	clean, _, err := migrateText(oldFolder+"---\n"+other, "-")
	g.Expect(err).NotTo(HaveOccurred())
	for _, joint := range []string{"---\n\uFEFF", "\uFEFF---\n"} {
		stdout, _, err := migrateText("\uFEFF"+oldFolder+joint+other, "-")
		g.Expect(stdout, err).To(Equal(clean))
	}

	_, _, err = migrateText(oldFolder+other, "-")
	g.Expect(err).To(MatchError("stdin:5:1: this key is repeated; is a --- missing above it?"))
	_, _, err = migrateText(strings.Replace(oldFolder, "colour: red", "title: A, title: B", 1), "-")
	g.Expect(err).To(MatchError(HavePrefix("stdin:4:40: this key is repeated")))
}

func TestMigrateFindsTheLiveObjectByNamespace(t *testing.T) {
	g, live := NewWithT(t), filepath.Join(t.TempDir(), "live.yaml")
	in := func(namespace string) string {
		return "---\n" + strings.Replace(oldFolder, "name: a", "name: a, namespace: "+namespace+", uid: of-"+namespace, 1)
	}
	g.Expect(os.WriteFile(live, []byte(in("shop")+in("search")), 0o600)).To(Succeed())
	stdout, _, err := migrateText(oldFolder, "--live", live, "-n", "search", "-")
	g.Expect(stdout, err).To(HaveSuffix("metadata: {name: a}\nspec: {instanceSelector: {}, adopt: true, uid: of-search}\n"))
}
