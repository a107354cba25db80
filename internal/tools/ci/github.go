// Package ci writes findings in the formats that CI systems show beside the lines of a pull request.
package ci

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"hashboard.dev/hashboard/internal/tools/manifests"
)

// GitHub ends a command at a line end, and a property at a comma or colon.
var (
	escapeMessage  = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A")
	escapeProperty = strings.NewReplacer("%", "%25", "\r", "%0D", "\n", "%0A", ":", "%3A", ",", "%2C")
)

// GitHubAnnotation returns a finding as one workflow command of GitHub Actions, without a line end.
// Its Severity may also be "notice". Its Code is the title, and its Message may have several lines.
func GitHubAnnotation(f manifests.Finding) string {
	var properties []string
	if f.File != "" && f.File != manifests.Stdin {
		properties = append(properties, "file="+escapeProperty.Replace(repositoryPath(f.File)))
		if f.Line > 0 {
			properties = append(properties, fmt.Sprintf("line=%d", f.Line))
		}
		if f.Column > 0 {
			properties = append(properties, fmt.Sprintf("col=%d", f.Column))
		}
	}
	if f.Code != "" {
		properties = append(properties, "title="+escapeProperty.Replace(string(f.Code)))
	}
	// The job's log shows only the message, so that has the position too.
	message := manifests.Finding{Position: f.Position, Identity: f.Identity}.String()
	message = strings.TrimPrefix(message+": "+f.Message, ": ")
	return strings.TrimSpace("::"+f.Severity+" "+strings.Join(properties, ",")) + "::" + escapeMessage.Replace(message)
}

// GitHub returns a workflow command for each finding, and then the counts.
func GitHub(report manifests.Report) string {
	var text strings.Builder
	for _, finding := range report.Findings {
		fmt.Fprintln(&text, GitHubAnnotation(finding))
	}
	return text.String() + report.Summary() + "\n"
}

// repositoryPath returns a path as GitHub needs it: from the top of the checkout, wherever the
// command runs. Outside GitHub Actions it is from the working directory. A path outside either stays as it is.
func repositoryPath(path string) string {
	top, topErr := filepath.Abs(os.Getenv("GITHUB_WORKSPACE"))
	absolute, err := filepath.Abs(path)
	if topErr == nil && err == nil {
		if relative, err := filepath.Rel(top, absolute); err == nil && filepath.IsLocal(relative) {
			path = relative
		}
	}
	return filepath.ToSlash(path)
}
