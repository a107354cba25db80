package specs

import (
	"fmt"
	"os"
	"path/filepath"
	"sort"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"hashboard.dev/hashboard/test/cluster"
	. "hashboard.dev/hashboard/test/harness"
)

// These specs compare lint with what real kubectl does with the same text.
var _ = Describe("hashboard lint", Label("cli"), func() {
	It("warns from the first byte that client-side apply refuses", func() {
		env := Prepare(latest)
		for name, manifest := range map[string]func(padding string) string{
			"plain": func(padding string) string { return configMapManifest("name: plain", "a.json", padding) },
			"annotated": func(padding string) string {
				return configMapManifest("name: annotated, annotations: {note: 'a < é', kubectl.kubernetes.io/last-applied-configuration: '{}'}", "a.json", "\"<\n店"+padding)
			},
			"a resource with defaults": func(padding string) string {
				return dashboardManifest("a", `{"title": "A", "description": "`+padding+`"}`, "") + "\n"
			},
		} {
			warns := func(size int) bool {
				return strings.Contains(runOffline(manifest(strings.Repeat("x", size)), "lint", "-", "-n", env.Namespace).Out, "client-side apply")
			}
			const lowest, span = 255 << 10, 1 << 10
			first := lowest + sort.Search(span, func(extra int) bool { return warns(lowest + extra) })
			Expect(tryApply(env, manifest(strings.Repeat("x", first)))).To(MatchError(ContainSubstring("metadata.annotations: Too long")), name)
			Expect(tryApply(env, manifest(strings.Repeat("x", first-1)))).To(Succeed(), name)
		}
	})

	It("reads a YAML end marker as kubectl does", func() {
		env := Prepare(latest)
		const object = `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "%s"}}` + "\n"
		for i, c := range []struct {
			// In text, Y is a manifest in YAML and J is one in JSON.
			text, finding string
			applied       int
			refused       bool
		}{
			{"Y...\n---\nY...\n", "warnings: 0", 2, false},
			{"Y---\nJ...\n", "warnings: 0", 2, false},
			{"Y---\nY---\n...\n", "stdin:9: warning: kubectl applies what comes before this ...", 2, true},
			{"Y---\n# end\n...", "stdin:6: warning: kubectl applies what comes before this ...", 1, true},
			{"Y---\n...\n---\nY", "stdin:5: error: kubectl applies what comes before this ...", 1, true},
			{"Y...\nY", "stdin:4: warning: kubectl ignores what follows this ...", 1, false},
		} {
			var text strings.Builder
			for at, letter := range c.text {
				switch name := fmt.Sprintf("case%d-%d", i, at); letter {
				case 'Y':
					text.WriteString("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: " + name + "}\n")
				case 'J':
					fmt.Fprintf(&text, object, name)
				default:
					text.WriteRune(letter)
				}
			}
			Expect(tryApply(env, text.String()) != nil).To(Equal(c.refused), c.text)
			Expect(strings.Count(env.Kubectl("", "get", "configmaps", "-o", "name"), fmt.Sprintf("/case%d-", i))).To(Equal(c.applied), c.text)
			Expect(runOffline(text.String(), "lint", "-").Out).To(ContainSubstring(c.finding), c.text)
		}

		ended := dashboardManifest("shop", JSON("shop", "Shop"), "") + "...\n"
		expectExit(runOffline(ended, "render", "-"), 0, `"title": "Shop"`)
		expectExit(runDiff(env, ended), 1, "create: 1")
		Expect(tryApply(env, runOffline(ended, "migrate", "-").Out)).To(Succeed())
	})
})

var _ = Describe("The binary", Label("cli"), func() {
	It("works as a kubectl plugin", func() {
		dir := GinkgoT().TempDir()
		Expect(os.Symlink(Binary, filepath.Join(dir, "kubectl-hashboard"))).To(Succeed())
		kubectl := func(stdin string, args ...string) commandResult {
			return execute([]string{"PATH=" + dir}, stdin, cluster.Tool("kubectl"), append([]string{"hashboard"}, args...)...)
		}
		expectExit(kubectl("", "--help"), 0, "kubectl hashboard [command]")
		for _, command := range []string{"lint", "render", "diff", "export", "explain", "wait"} {
			help := kubectl("", command, "--help")
			expectExit(help, 0, "Usage:\n  kubectl hashboard "+command, "Examples:")
			Expect(strings.ReplaceAll(help.Out, "kubectl hashboard", "")).NotTo(ContainSubstring("hashboard " + command))
		}
		expectExit(kubectl(JSON("shop", "Shop"), "render", "-"), 0, `"title": "Shop"`)
		expectExit(kubectl("{", "lint", "-"), 1)
		Expect(runOffline("", "--version").Out).To(MatchRegexp(`^hashboard version \S+\n$`))
	})
})

func tryApply(env *Env, manifests string) error {
	_, err := Cluster.Kubectl(manifests, "--namespace", env.Namespace, "apply", "-f", "-")
	return err
}
