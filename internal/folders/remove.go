package folders

import (
	"context"
	"net/http"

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
func (t *Tree) RemoveIfEmpty(ctx context.Context, uid string, id int64, title string) error {
	t.gate.Lock()
	defer t.gate.Unlock()
	return t.removeIfEmpty(ctx, uid, id, title)
}

func (t *Tree) removeIfEmpty(ctx context.Context, uid string, id int64, title string) error {
	contents, err := t.contents(ctx, uid, id)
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

// Retire leaves a folder that could not be removed to the sweep, which will once it is empty.
func (t *Tree) Retire(ctx context.Context, note Note) error {
	note.Mark.Resource, note.RetiredFrom = "", ownership.NamespaceOf(note.Mark.Resource)
	defer t.sweeping.soon()
	return t.WriteNote(ctx, note)
}
