package cli

import (
	"fmt"
	"sort"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	. "hashboard.dev/hashboard/test/harness"
)

// These tests hold lint to what real kubectl does with the same text.

func TestLintWarnsFromTheFirstByteThatClientSideApplyRefuses(t *testing.T) {
	t.Parallel()
	w := Prepare(t, latest)
	for name, manifest := range map[string]func(padding string) string{
		"plain": func(padding string) string { return configMap("name: plain", "a.json", padding) },
		"annotated": func(padding string) string {
			return configMap("name: annotated, annotations: {note: 'a < é', kubectl.kubernetes.io/last-applied-configuration: '{}'}", "a.json", "\"<\n店"+padding)
		},
		"a resource with defaults": func(padding string) string {
			return dashboard("a", `{"title": "A", "description": "`+padding+`"}`, "") + "\n"
		},
	} {
		warns := func(size int) bool {
			return strings.Contains(offline(w, manifest(strings.Repeat("x", size)), "lint", "-", "-n", w.Namespace).Out, "client-side apply")
		}
		const lowest, span = 255 << 10, 1 << 10
		first := lowest + sort.Search(span, func(extra int) bool { return warns(lowest + extra) })
		w.Expect(tryApply(w, manifest(strings.Repeat("x", first)))).To(MatchError(ContainSubstring("metadata.annotations: Too long")), name)
		w.Expect(tryApply(w, manifest(strings.Repeat("x", first-1)))).To(Succeed(), name)
	}
}

func TestAnEndMarkerIsReadAsKubectlReadsIt(t *testing.T) {
	t.Parallel()
	w := Prepare(t, latest)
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
		w.Expect(tryApply(w, text.String()) != nil).To(Equal(c.refused), c.text)
		w.Expect(strings.Count(w.Kubectl("", "get", "configmaps", "-o", "name"), fmt.Sprintf("/case%d-", i))).To(Equal(c.applied), c.text)
		w.Expect(offline(w, text.String(), "lint", "-").Out).To(ContainSubstring(c.finding), c.text)
	}

	ended := dashboard("shop", JSON("shop", "Shop"), "") + "...\n"
	expect(w, offline(w, ended, "render", "-"), 0, `"title": "Shop"`)
	expect(w, diff(w, ended), 1, "create: 1")
	w.Expect(tryApply(w, offline(w, ended, "migrate", "-").Out)).To(Succeed())
}

func tryApply(w *World, manifests string) error {
	_, err := Cluster.Kubectl(manifests, "--namespace", w.Namespace, "apply", "-f", "-")
	return err
}
