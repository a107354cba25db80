// Package review writes a comparison for the reviewers of a pull request: as a comment, as annotations, or as a page.
package review

import (
	"cmp"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/tools/preview"
	"hashboard.dev/hashboard/internal/tools/printable"
)

const (
	// commentLimit is in bytes, and so is within GitHub's 65,536 characters however those are counted. It leaves a workflow room for a link.
	commentLimit = 64_000
	// noteRoom is kept for the note on what was left out.
	noteRoom = 500
	// longestLine is the most bytes of one line of users' text.
	longestLine = 400
)

// entry is one object, or one deleted part, in a comment.
type entry struct {
	action, heading string
	lines           []string
	// shown is how many of the lines fit.
	shown int
}

// Markdown writes a comment that GitHub accepts however large the report is. Users' text
// is only ever in code spans and code blocks, where GitHub makes no link, mention or markup of it.
func Markdown(to io.Writer, report preview.Report) error {
	text := "### Grafana: " + headline(report) + "\n\n"
	if report.Warning != "" {
		text += "> [!WARNING]\n> " + sentence(report.Warning) + "\n\n"
	}
	if !report.HasBase {
		text += noDeletions + "\n\n"
	}
	entries := entriesOf(report)
	listed := fit(entries, commentLimit-noteRoom-len(text))
	var body strings.Builder
	for _, e := range entries[:listed] {
		body.WriteString(e.heading + e.block(e.shown))
	}
	_, err := io.WriteString(to, text+body.String()+leftOut(entries, listed))
	return err
}

// entriesOf returns the deleted objects, the deleted parts of other objects, and then the rest.
func entriesOf(report preview.Report) []*entry {
	var deletions, others []*entry
	for _, object := range report.InReviewOrder() {
		e := &entry{action: object.Action, heading: fmt.Sprintf("**%s** %s", object.Action, code(object.Label())), lines: object.Lines()}
		if object.Message != "" {
			e.heading += "<br>" + code(object.Explanation())
		}
		if e.heading += "\n\n"; object.Action == preview.Delete {
			e.heading = deletionSign + e.heading
			deletions = append(deletions, e)
		} else {
			others = append(others, e)
		}
		for _, part := range object.DeletedParts {
			heading := fmt.Sprintf("%s**delete** %s from %s\n\n", deletionSign, code(fmt.Sprintf("%s %q", part.Part, part.Name)), code(object.String()))
			deletions = append(deletions, &entry{action: preview.Delete, heading: heading})
		}
	}
	return append(deletions, others...)
}

const deletionSign = "❌ "

// fit returns how many entries' headings fit in room, and shares the rest of it among their lines.
// Short entries go first, so that one large change doesn't crowd the others out.
func fit(entries []*entry, room int) (listed int) {
	for ; listed < len(entries) && len(entries[listed].heading) <= room; listed++ {
		room -= len(entries[listed].heading)
	}
	waiting := slices.SortedStableFunc(slices.Values(entries[:listed]), func(a, b *entry) int { return cmp.Compare(len(a.lines), len(b.lines)) })
	for i, e := range waiting {
		// With very many entries an equal share holds no line, so each may take enough for a few.
		share := min(room, max(room/(len(waiting)-i), 2*longestLine))
		for low, high := 0, len(e.lines); low < high; e.shown = low {
			if middle := (low + high + 1) / 2; len(e.block(middle)) <= share {
				low = middle
			} else {
				high = middle - 1
			}
		}
		room -= len(e.block(e.shown))
	}
	return listed
}

// block returns a code block with the first count lines, or "" for none.
func (e *entry) block(count int) string {
	if count == 0 {
		return ""
	}
	var body strings.Builder
	for _, line := range e.lines[:count] {
		body.WriteString(fault.Clip(withShortRuns(line), longestLine) + "\n")
	}
	if count < len(e.lines) {
		fmt.Fprintf(&body, "… and %d more lines\n", len(e.lines)-count)
	}
	fence := "``" + delimiterFor(body.String())
	return fence + "diff\n" + body.String() + fence + "\n\n"
}

func leftOut(entries []*entry, listed int) string {
	counts, lines := map[string]int{}, 0
	for _, e := range entries[listed:] {
		counts[e.action]++
	}
	for _, e := range entries[:listed] {
		lines += len(e.lines) - e.shown
	}
	parts := phrases(counts)
	if lines > 0 {
		parts = append(parts, fmt.Sprintf("%d lines of changes to the objects above", lines))
	}
	if len(parts) == 0 {
		return ""
	}
	return "> [!NOTE]\n> Left out to fit in a comment: " + strings.Join(parts, ", ") + ". `hashboard diff -o html` shows everything.\n"
}

// code returns a code span that no text can end early.
func code(text string) string {
	text = fault.Clip(withShortRuns(printable.Line(text)), longestLine)
	delimiter := delimiterFor(text)
	if len(delimiter) > 1 {
		text = " " + text + " "
	}
	return delimiter + text + delimiter
}

// withShortRuns escapes every fourth backtick in a run, because GitHub's parser limits the length of a delimiter.
func withShortRuns(text string) string { return strings.ReplaceAll(text, "````", "```\\u0060") }

var backticks = regexp.MustCompile("`+")

// delimiterFor returns a run of backticks that is longer than any in text.
func delimiterFor(text string) string {
	longest := ""
	for _, run := range backticks.FindAllString(text, -1) {
		longest = max(longest, run)
	}
	return longest + "`"
}
