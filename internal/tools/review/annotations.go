package review

import (
	"fmt"
	"io"
	"strings"

	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/tools/ci"
	"hashboard.dev/hashboard/internal/tools/manifests"
	"hashboard.dev/hashboard/internal/tools/preview"
	"hashboard.dev/hashboard/internal/tools/printable"
)

// annotatedLines is how many lines of changes an annotation has.
const annotatedLines = 20

// Annotations writes one of GitHub's workflow commands for each object. Deletions come first, because GitHub shows only the first ten of each level.
func Annotations(to io.Writer, report preview.Report) error {
	var out strings.Builder
	if report.Warning != "" {
		fmt.Fprintln(&out, ci.GitHubAnnotation(manifests.Finding{Severity: manifests.Warning, Message: sentence(report.Warning)}))
	}
	for _, object := range report.InReviewOrder() {
		at := manifests.Position{File: printable.Line(object.Position.File), Line: object.Position.Line}
		title := manifests.Code(object.Action + " " + object.Kind)
		fmt.Fprintln(&out, ci.GitHubAnnotation(manifests.Finding{Position: at, Severity: levelOf(object), Code: title, Message: messageOf(object)}))
	}
	_, err := io.WriteString(to, out.String()+report.Summary()+"\n")
	return err
}

func levelOf(object preview.Object) string {
	switch {
	case object.Action == preview.Refused:
		return manifests.Error
	case object.Action == preview.Delete || len(object.DeletedParts) > 0:
		return manifests.Warning
	}
	return "notice"
}

func messageOf(object preview.Object) string {
	lines, changed := []string{object.Action + " " + object.Label()}, object.Lines()
	if object.Message != "" {
		lines = append(lines, object.Explanation())
	}
	lines = append(lines, changed[:min(len(changed), annotatedLines)]...)
	if len(changed) > annotatedLines {
		lines = append(lines, fmt.Sprintf("… and %d more lines", len(changed)-annotatedLines))
	}
	for i, line := range lines {
		lines[i] = fault.Clip(line, longestLine)
	}
	return strings.Join(lines, "\n")
}
