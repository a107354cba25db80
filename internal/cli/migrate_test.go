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
		"notes": [{"file": "stdin", "line": 1, "severity": "note", "object": "GrafanaFolder a", "message": "spec.colour is not carried over: Hashboard has no such field"}],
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
