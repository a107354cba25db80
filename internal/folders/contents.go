package folders

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
)

const libraryPanel, alertRule = "library panel", "alert rule"

// nouns maps the names that different versions of Grafana count a kind under to the word for messages.
var nouns = map[string]string{
	"librarypanel": libraryPanel, "library_element": libraryPanel,
	"alertrule": alertRule, "alert_rule": alertRule,
}

// contents describes what a folder holds, or returns "" if it is empty.
func (t *Tree) contents(ctx context.Context, uid string, id int64) (string, error) {
	counts, err := t.grafana.FolderCounts(ctx, uid)
	if err != nil {
		return "", err
	}
	held := map[string]int64{}
	for kind, count := range counts {
		noun := strings.TrimSuffix(kind, "s")
		if known, ok := nouns[noun]; ok {
			noun = known
		}
		held[noun] = max(held[noun], count)
	}
	if description := describe(held); description != "" {
		return description, nil
	}

	// Several versions of Grafana leave rules or library panels out of the counts, so both are listed too. The list of rules
	// may be unavailable, because Grafana refuses to delete a folder with rules. It does delete unused library panels.
	if held[alertRule], err = t.grafana.CountRules(ctx, uid); err != nil && !unavailable(err) {
		return "", err
	}
	if held[libraryPanel], err = t.grafana.CountLibraryPanels(ctx, uid, id); fault.Reason(err) == api.ReasonForbidden {
		return "what may be library panels, which these credentials may not list", nil
	}
	return describe(held), err
}

func describe(held map[string]int64) string {
	var parts []string
	for _, noun := range slices.Sorted(maps.Keys(held)) {
		if held[noun] == 1 {
			parts = append(parts, "1 "+noun)
		} else if held[noun] > 1 {
			parts = append(parts, fmt.Sprintf("%d %ss", held[noun], noun))
		}
	}
	return strings.Join(parts, ", ")
}
