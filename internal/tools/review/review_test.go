package review

import (
	"fmt"
	"io"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"hashboard.dev/hashboard/internal/changes"
	"hashboard.dev/hashboard/internal/tools/manifests"
	"hashboard.dev/hashboard/internal/tools/preview"
)

const hostile = `"></button></pre><script>document.title='ran'</script><img src=x onerror=alert(1)> @everyone [a](https://example.com) ` +
	"` ``` `````````` ##[error]x 100%0A\n```\n::error::x\r\x1b[2J\u009b\u202e"

func written(t *testing.T, write func(io.Writer, preview.Report) error, report preview.Report) string {
	var out strings.Builder
	NewWithT(t).Expect(write(&out, report)).To(Succeed())
	return out.String()
}

// hostileReport has hostile in every field that a user can set.
func hostileReport() preview.Report {
	dashboard := func(value string) map[string]any {
		return map[string]any{hostile: value, "panels": []any{
			map[string]any{"type": "row", "title": hostile},
			map[string]any{"type": hostile, "title": hostile, hostile: value, "gridPos": map[string]any{"x": hostile, "w": 1e300, "h": -4.0}},
		}}
	}
	versions := &preview.Versions{Before: dashboard(hostile), After: dashboard("a" + hostile)}
	return preview.Report{HasBase: true, Objects: []preview.Object{{
		Identity: manifests.Identity{Kind: "GrafanaDashboard", Name: hostile}, File: hostile, UID: hostile, Title: hostile, Grafanas: []string{hostile},
		Action: preview.Update, Message: hostile, Position: manifests.Position{File: hostile}, Versions: versions,
		Changes: changes.Dashboard(versions.Before, versions.After, false), DeletedParts: []changes.Change{{Part: "rule", Name: hostile}},
	}}}
}

// outsideCode returns what CommonMark reads as markup: all but fenced blocks and code spans.
func outsideCode(markdown string) (rest string) {
	fence := ""
	for line := range strings.Lines(markdown) {
		switch opening := regexp.MustCompile("^(```+)[^`]*$").FindStringSubmatch(strings.TrimSpace(line)); {
		case fence != "":
			if opening != nil && len(opening[1]) >= len(fence) {
				fence = ""
			}
			continue
		case opening != nil:
			fence = opening[1]
			continue
		}
		span := ""
		for _, token := range regexp.MustCompile("`+|[^`]+").FindAllString(line, -1) {
			switch {
			case span == "" && token[0] == '`':
				span = token
			case token == span:
				span = ""
			case span == "":
				rest += token
			}
		}
		rest += span
	}
	return rest + fence
}

func TestACommentHasUsersTextOnlyInCode(t *testing.T) {
	g, comment := NewWithT(t), written(t, Markdown, hostileReport())
	g.Expect(comment).To(ContainSubstring("@everyone"))
	g.Expect(strings.Join(strings.Fields(outsideCode(comment)), " ")).To(Equal("### Grafana: 1 to delete, 1 to update ❌ **delete** from **update** <br>"))
}

func TestAnnotationsAndTextHaveNoCommandOfAUsers(t *testing.T) {
	g, report := NewWithT(t), hostileReport()
	lines := strings.Split(strings.TrimSpace(written(t, Annotations, report)), "\n")
	g.Expect(lines).To(HaveExactElements(MatchRegexp(`^::warning file=[^:,]+,title=update GrafanaDashboard::.*100%250A`), HavePrefix("delete: 0,")))
	for _, text := range []string{lines[0][2:], report.String()} {
		g.Expect(text).NotTo(MatchRegexp(`(?m)^\s*::|##\[|[\r\x1b\x{9b}\x{202e}]`))
	}
}

func TestACommentFitsAndSaysWhatItLeftOut(t *testing.T) {
	objects := func(action string, count, lines int) (all []preview.Object) {
		for i := range count {
			object := preview.Object{Identity: manifests.Identity{Kind: "GrafanaDashboard", Name: fmt.Sprint(action, i)}, Action: action, Title: strings.Repeat("😀", 30)}
			for j := range lines {
				object.Changes = append(object.Changes, changes.Change{Type: changes.Added, Field: fmt.Sprint("field", j), New: strings.Repeat("é", 500)})
			}
			all = append(all, object)
		}
		return all
	}
	g := NewWithT(t)
	comment := func(updates []preview.Object, deletions int) string {
		text := written(t, Markdown, preview.Report{HasBase: true, Objects: append(updates, objects(preview.Delete, deletions, 0)...)})
		g.Expect(len(text)).To(BeNumerically("<=", commentLimit))
		g.Expect(outsideCode(text)).NotTo(ContainSubstring("`"), "nothing is cut within code")
		return text
	}

	g.Expect(comment(objects(preview.Update, 2, 3), 1)).To(And(MatchRegexp(`(?s)\*\*delete\*\*.*\*\*update\*\*`), Not(ContainSubstring("Left out"))))

	oneLarge := comment(append(objects(preview.Update, 1, 5000), objects(preview.Adopt, 1, 2)...), 1)
	shown := strings.Count(oneLarge, "+ field")
	g.Expect(oneLarge).To(MatchRegexp(`(?s)adopt0.*field1.*Left out to fit in a comment: %d lines`, 5002-shown))
	g.Expect(len(oneLarge)).To(BeNumerically(">", commentLimit-2000), "the room is used")

	many := comment(objects(preview.Update, 500, 5), 3000)
	g.Expect(many).To(HavePrefix("### Grafana: 3000 to delete, 500 to update\n"))
	g.Expect(many).To(ContainSubstring("Left out to fit in a comment: %d to delete, 500 to update.", 3000-strings.Count(many, "**delete**")))

	g.Expect(comment([]preview.Object{{Action: preview.Update, Title: strings.Repeat("`", 1<<20), Message: strings.Repeat("x", 1<<20)}}, 0)).To(ContainSubstring("**update**"))
}
