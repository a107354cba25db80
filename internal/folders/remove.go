package folders

import (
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

// ErrSettling asks for RemoveIfEmpty to be called again shortly.
var ErrSettling = fault.New(api.ReasonRemoving, "checking that the folder is empty")

// RemoveIfEmpty deletes a folder that holds nothing, or returns a FolderKept
// fault. Deleting a folder deletes all inside it, and Grafana counts from an
// index that can lag, so it acts only when two looks some time apart agree.
func (t *Tree) RemoveIfEmpty(ctx context.Context, uid, title string) error {
	t.gate.Lock()
	defer t.gate.Unlock()
	return t.removeIfEmpty(ctx, uid, title)
}

func (t *Tree) removeIfEmpty(ctx context.Context, uid, title string) error {
	contents, err := t.contents(ctx, uid)
	switch {
	case err != nil:
		return err
	case !t.sweeping.confirms(uid, contents == ""):
		return ErrSettling
	case contents != "":
		return fault.New(api.ReasonFolderKept, "folder %q (uid %s) is kept because it holds %s", title, uid, contents)
	}

	switch err := t.grafana.DeleteFolder(ctx, uid); {
	case grafana.Code(err) == http.StatusBadRequest:
		return fault.New(api.ReasonFolderKept, "folder %q (uid %s) is kept: %w", title, uid, err)
	case err != nil:
		t.Forget()
		return err
	}
	t.Wrote(uid, "", "")
	return t.DropNotes(ctx, uid)
}

// contents describes what a folder holds, and is "" if nothing.
func (t *Tree) contents(ctx context.Context, uid string) (string, error) {
	counts, err := t.grafana.FolderCounts(ctx, uid)
	if err != nil {
		return "", err
	}
	// Versions differ in which kinds they count and in their names, so any count will do.
	nouns := map[string]string{
		"librarypanel": "library panel", "library_element": "library panel",
		"alertrule": "alert rule", "alert_rule": "alert rule",
	}
	held := map[string]int64{}
	for kind, count := range counts {
		noun := strings.TrimSuffix(kind, "s")
		if known, ok := nouns[noun]; ok {
			noun = known
		}
		held[noun] = max(held[noun], count)
	}
	var parts []string
	for _, noun := range slices.Sorted(maps.Keys(held)) {
		if held[noun] == 1 {
			parts = append(parts, "1 "+noun)
		} else if held[noun] > 1 {
			parts = append(parts, fmt.Sprintf("%d %ss", held[noun], noun))
		}
	}
	return strings.Join(parts, ", "), nil
}

// Retire leaves a folder that could not be removed to the sweep, which will once it is empty.
func (t *Tree) Retire(ctx context.Context, note Note) error {
	note.Mark.Resource, note.RetiredFrom = "", ownership.NamespaceOf(note.Mark.Resource)
	defer t.sweeping.soon()
	return t.WriteNote(ctx, note)
}
