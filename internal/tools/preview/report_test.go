package preview

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"hashboard.dev/hashboard/internal/changes"
)

func TestAChangeToManyPanelsIsPrintedOnce(t *testing.T) {
	g := NewWithT(t)
	dashboard := func(first string, count, shift int, source func(int) string) (tree map[string]any) {
		text := "panels:\n" + first
		for i := range count {
			text += fmt.Sprintf("- {title: P%d, id: %d, gridPos: {'y': %[2]d}, targets: [{refId: A, source: %s}, {refId: B, source: %[3]s}]}\n", i, i+shift, source(i))
		}
		g.Expect(yaml.Unmarshal([]byte(text), &tree)).To(Succeed())
		return tree
	}
	printed := func(was, will map[string]any) string {
		var out strings.Builder
		Object{Changes: changes.Dashboard(was, will, false)}.write(&out)
		_, body, _ := strings.Cut(out.String(), "\n")
		return body
	}
	old, next, each := func(int) string { return "old" }, func(int) string { return "new" }, func(i int) string { return fmt.Sprint("s", i) }

	g.Expect(printed(dashboard("", 7, 0, old), dashboard("- {title: New, id: 0}\n", 7, 1, next))).To(Equal(`  + panel "New"
  > 7 panels move up or down
  ~ 7 panels get another id
  ~ 7 panels: "P0", "P1", "P2", "P3", "P4" and 2 more
      ~ targets[…].source: "old" → "new"

`))
	g.Expect(printed(dashboard("", 4, 0, each), dashboard("", 4, 0, next))).To(ContainSubstring(`~ targets[…].source: (various) → "new"`))
	g.Expect(printed(dashboard("", 4, 0, old), dashboard("", 4, 0, each))).To(ContainSubstring("~ panel \"P3\"\n      ~ targets[A].source: \"old\" → \"s3\""))
	g.Expect(printed(dashboard("- {type: row, title: R, id: 8}\n", 3, 0, old), dashboard("- {type: row, title: R, id: 9}\n", 3, 1, old))).To(ContainSubstring("4 panels and rows get another id"))
	g.Expect(printed(dashboard("", 3, 0, old), dashboard("", 3, 1, old))).To(ContainSubstring("~ panel \"P2\"\n      > position.y: 2 → 3\n      ~ id: 2 → 3"))
}
