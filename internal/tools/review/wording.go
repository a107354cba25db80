package review

import (
	"fmt"
	"strings"

	"hashboard.dev/hashboard/internal/tools/preview"
)

const noDeletions = "This is a comparison with Grafana alone, which doesn't show the objects that are deleted with their resources."

// countsOf counts the objects by action. A deleted part, such as a rule, counts as a deletion.
func countsOf(report preview.Report) map[string]int {
	counts := map[string]int{}
	for _, object := range report.Objects {
		counts[object.Action]++
		counts[preview.Delete] += len(object.DeletedParts)
	}
	return counts
}

// phrases returns texts such as "2 to delete", in the order of preview.Actions.
func phrases(counts map[string]int) (all []string) {
	for _, action := range preview.Actions {
		switch {
		case counts[action] == 0:
		case action == preview.Refused || action == preview.Skipped:
			all = append(all, fmt.Sprintf("%d %s", counts[action], action))
		default:
			all = append(all, fmt.Sprintf("%d to %s", counts[action], action))
		}
	}
	return all
}

func headline(report preview.Report) string {
	if len(report.Objects) == 0 {
		return "no changes"
	}
	return strings.Join(phrases(countsOf(report)), ", ")
}

// sentence capitalises one of our own messages, and ends it.
func sentence(message string) string { return strings.ToUpper(message[:1]) + message[1:] + "." }
