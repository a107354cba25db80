package folders

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/grafana"
	"hashboard.dev/hashboard/internal/ownership"
)

// ErrCheckAgain means that the folder needs a second check, so RemoveIfEmpty should be called again shortly.
var ErrCheckAgain = fault.New(api.ReasonRemoving, "checking that the folder is empty")

// RemoveIfEmpty deletes an empty folder, or returns a FolderKept error. Deleting a folder deletes everything in it, and
// Grafana counts the contents from an index that can lag, so two checks some time apart must agree.
func (t *Tree) RemoveIfEmpty(ctx context.Context, uid string, id int64, title string) error {
	if err := grafana.Acquire(ctx, t.removals, allWriters); err != nil {
		return err
	}
	defer t.removals.Release(allWriters)
	return t.removeIfEmpty(ctx, uid, id, title)
}

// removeIfEmpty needs its caller to hold all of t.removals.
func (t *Tree) removeIfEmpty(ctx context.Context, uid string, id int64, title string) error {
	contents, err := t.contents(ctx, uid, id)
	switch {
	case err != nil:
		return err
	case !t.sweeper.confirm(uid, contents == ""):
		return ErrCheckAgain
	case contents != "":
		return fault.New(api.ReasonFolderKept, "folder %q (uid %s) is kept because it holds %s", title, uid, contents)
	}

	switch err := t.grafana.DeleteFolder(ctx, uid); {
	case grafana.StatusCode(err) == http.StatusBadRequest:
		return fault.New(api.ReasonFolderKept, "folder %q (uid %s) is kept: %w", title, uid, err)
	case err != nil:
		t.clearCache()
		return err
	}
	t.RecordWrite(uid, "", "")
	return t.DeleteMarks(ctx, uid)
}

// Retire marks a folder that could not be removed, so that a sweep removes it once it is empty.
func (t *Tree) Retire(ctx context.Context, annotation MarkAnnotation) error {
	annotation.Mark.Resource, annotation.RetiredFrom = "", ownership.NamespaceOf(annotation.Mark.Resource)
	defer t.sweeper.enqueue()
	return t.WriteMark(ctx, annotation)
}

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
		noun = cmp.Or(nouns[noun], noun)
		held[noun] = max(held[noun], count)
	}
	if description := describe(held); description != "" {
		return description, nil
	}

	// Several versions of Grafana leave rules or library panels out of the counts, so both are listed too. The list of rules
	// can be done without, because Grafana refuses to delete a folder with rules. Grafana does delete unused library panels.
	if held[alertRule], err = t.grafana.CountRules(ctx, uid); err != nil && !grafana.IsUnavailable(err) {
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
