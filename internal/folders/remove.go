package folders

import (
	"context"
	"net/http"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/grafana"
	"hashboard.dev/hashboard/internal/ownership"
)

// ErrSettling means that the folder needs a second check, so RemoveIfEmpty should be called again shortly.
var ErrSettling = fault.New(api.ReasonRemoving, "checking that the folder is empty")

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

// Retire marks a folder that could not be removed, so that a sweep removes it once it is empty.
func (t *Tree) Retire(ctx context.Context, annotation Note) error {
	annotation.Mark.Resource, annotation.RetiredFrom = "", ownership.NamespaceOf(annotation.Mark.Resource)
	defer t.sweeper.enqueue()
	return t.WriteNote(ctx, annotation)
}
