package manifest

import (
	"cmp"
	"context"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/folders"
	"hashboard.dev/hashboard/internal/grafana"
	"hashboard.dev/hashboard/internal/kinds/shared"
)

// recordFolder tells the session of a saved folder. If it was to be removed once empty, it no longer is.
func recordFolder(ctx context.Context, s *adapter.Session, saved *grafana.Resource, was *adapter.Live) error {
	uid := saved.Metadata.Name
	s.Folders.RecordWrite(uid, textIn(saved.Spec, "title"), shared.FolderUID(saved.Metadata.Annotations[shared.FolderAnnotation]))
	if was != nil && was.Mark != nil && was.Mark.Resource == "" {
		return s.Folders.DeleteMarks(ctx, uid)
	}
	return nil
}

// deleteFolder follows the rules of a GrafanaFolder, because Grafana deletes a folder with all that is in it.
func deleteFolder(ctx context.Context, s *adapter.Session, live *adapter.Live, uid string) error {
	if live.Mark.Adopted {
		return cmp.Or(marks.Delete(ctx, s, live.Mark.UID), fault.New(api.ReasonFolderKept, "folder %s is kept because it was adopted, not created", uid))
	}
	folder, err := s.Grafana.Folder(ctx, uid)
	if folder == nil {
		return cmp.Or(err, adapter.ErrStale)
	}
	// The uid stands in for the title, which may come from a Secret.
	outcome := s.Folders.RemoveIfEmpty(ctx, uid, folder.ID, uid)
	switch {
	case fault.Reason(outcome) == api.ReasonFolderKept:
		retired := folders.MarkAnnotation{Mark: shared.Holder(*live.Mark), FolderUID: uid, FolderID: folder.ID}
		retired.Mark.UID = uid
		if err := s.Folders.Retire(ctx, retired); err != nil {
			return err
		}
	case outcome != nil:
		return outcome
	}
	return cmp.Or(marks.Delete(ctx, s, live.Mark.UID), outcome)
}
