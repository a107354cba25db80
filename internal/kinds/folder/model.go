package folder

import (
	"context"
	"fmt"

	"github.com/grafana/grafana-openapi-client-go/models"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/folders"
	"hashboard.dev/hashboard/internal/grafana"
	"hashboard.dev/hashboard/internal/kinds/shared"
	"hashboard.dev/hashboard/internal/ownership"
	"hashboard.dev/hashboard/internal/render"
)

type folder struct {
	uid, title, namespace string
	// permissions is nil if the spec declares none, and Grafana's are then left alone.
	permissions    shared.Permissions
	byTitle, adopt bool
}

func (f folder) UID() string   { return f.uid }
func (f folder) Title() string { return f.title }
func (f folder) Size() int     { return len(f.title) }
func (f folder) Digest() string {
	return render.Digest([]byte(f.title + "\x00" + f.permissions.String()))
}

func (f folder) Binder() adapter.Binder { return f.permissions.Names().Binder() }

// readPermissions returns the declared permissions and those that Grafana holds, both by id. They are nil if none are declared.
func (f folder) readPermissions(ctx context.Context, s *adapter.Session, uid string) (want, held shared.Permissions, err error) {
	if f.permissions == nil {
		return nil, nil, nil
	}
	ids, err := f.permissions.Names().Recent(ctx, s)
	if err == nil {
		held, err = permissionsOf(s).Held(ctx, uid)
	}
	return f.permissions.With(ids), held, wrapPermissionsError(err)
}

func (f folder) Fingerprint(ctx context.Context, s *adapter.Session, live *adapter.Live) (string, error) {
	want, held, err := f.readPermissions(ctx, s, live.UID)
	return f.fingerprint(live.Title, want, held), err
}

func (f folder) fingerprint(title string, want, held shared.Permissions) string {
	return render.Digest([]byte(f.title + "\x00" + title + "\x00" + want.Fingerprint(held)))
}

func (f folder) Matches(ctx context.Context, s *adapter.Session, live *adapter.Live) (bool, error) {
	if live.Title != f.title {
		return false, nil
	}
	want, held, err := f.readPermissions(ctx, s, live.UID)
	return want.Equal(held), err
}

func (f folder) Put(ctx context.Context, s *adapter.Session, write adapter.Write) (*adapter.Live, error) {
	ids, err := f.permissions.Names().ForWrite(ctx, s, write)
	if err != nil {
		return nil, err
	}
	if err := f.checkSameTitle(ctx, s, write); err != nil {
		return nil, err
	}
	put := f.update
	if write.Live == nil {
		put = f.create
	}
	saved, err := put(ctx, s, write)
	if fault.Reason(err) == api.ReasonTitleConflict {
		if retitled, retitleErr := f.retitleUnheld(ctx, s, write.Mark.Folder); retitleErr != nil {
			err = retitleErr
		} else if retitled {
			saved, err = put(ctx, s, write)
		}
	}
	if err != nil {
		return nil, err
	}
	s.Folders.RecordWrite(saved.UID, f.title, write.Mark.Folder)
	annotation := folders.MarkAnnotation{Mark: write.Mark, FolderUID: saved.UID, FolderID: saved.ID}
	var granted shared.Permissions
	want := f.permissions.With(ids)
	if want != nil {
		// The mark is written first, so that the resource holds the folder even if Grafana refuses
		// the permissions. It has no digest yet, so the next sync tries again.
		unfinished := annotation
		unfinished.Mark.Digest = ""
		if err := s.Folders.WriteMark(ctx, unfinished); err != nil {
			return nil, err
		}
		if granted, err = permissionsOf(s).Set(ctx, saved.UID, want); err != nil {
			return nil, wrapPermissionsError(err)
		}
	}
	live := liveFolder(s, saved, &annotation)
	live.Fingerprint = f.fingerprint(saved.Title, want, granted)
	return live, s.Folders.WriteMark(ctx, annotation)
}

func (f folder) create(ctx context.Context, s *adapter.Session, write adapter.Write) (*models.Folder, error) {
	// Listing the parent shows that it exists and that this Grafana nests folders.
	if err := s.Folders.CheckTitle(ctx, write.Mark.Folder, f.title); err != nil {
		return nil, err
	}
	// Grafana cannot create a folder together with its mark, so the mark is written first in case the reply to the creation is lost.
	ahead := folders.MarkAnnotation{Mark: write.Mark, FolderUID: f.uid, Title: f.title}
	ahead.Mark.Digest = ""
	if err := s.Folders.WriteMark(ctx, ahead); err != nil {
		return nil, err
	}
	created, err := s.Folders.Create(ctx, f.uid, f.title, write.Mark.Folder)
	if code := grafana.StatusCode(err); code < 400 || code >= 500 {
		return created, err
	}

	if deleteErr := s.Folders.DeleteMarks(ctx, f.uid); deleteErr != nil {
		return nil, deleteErr
	}
	if taken, _ := s.Grafana.Folder(ctx, f.uid); taken != nil {
		return nil, adapter.ErrStale
	}
	if err = folders.AsTitleConflict(f.title, err); fault.Reason(err) == api.ReasonTitleConflict {
		s.Folders.RecordTitleConflict() // otherwise each retry would write a mark and delete it again
	}
	return nil, err
}

func (f folder) update(ctx context.Context, s *adapter.Session, write adapter.Write) (*models.Folder, error) {
	current, err := s.Grafana.Folder(ctx, write.Live.UID)
	if err != nil {
		return nil, err
	}
	if current == nil || current.ID != write.Live.ID {
		return nil, adapter.ErrStale
	}
	// The mark that was written before the creation identifies the folder by its title, which is about to change.
	if mark := write.Live.Mark; mark != nil && mark.Resource != "" && mark.Digest == "" && current.Title != f.title {
		if err := s.Folders.WriteMark(ctx, folders.MarkAnnotation{Mark: *mark, FolderUID: current.UID, FolderID: current.ID}); err != nil {
			return nil, err
		}
	}
	return current, s.Folders.MoveAndRename(ctx, current, f.title, write.Mark.Folder)
}

func (folder) Retitle(ctx context.Context, s *adapter.Session, live *adapter.Live, mark ownership.Mark, title string) error {
	if err := (remote{}).SetMark(ctx, s, live, mark); err != nil {
		return err
	}
	_, err := s.Grafana.RenameFolder(ctx, live.UID, title)
	return err
}

func permissionsOf(s *adapter.Session) shared.PermissionRoutes {
	return shared.PermissionRoutes{Read: s.Grafana.FolderPermissions, Write: s.Grafana.SetFolderPermissions}
}

// wrapPermissionsError names the field, and the role that a service account needs for it.
func wrapPermissionsError(err error) error {
	switch {
	case err == nil:
		return nil
	case fault.Reason(err) == api.ReasonForbidden:
		return fmt.Errorf("spec.permissions: %w; permissions can only be set with the Admin role", err)
	}
	return fmt.Errorf("spec.permissions: %w", err)
}

var _ adapter.AccessDiffer = folder{}

func (f folder) Preview([]render.Datasource, adapter.Binding) (adapter.Preview, error) {
	encoded, err := render.Canonical(map[string]string{"uid": f.uid, "title": f.title})
	return adapter.Preview{Title: f.title, JSON: encoded, Diff: f.diff}, err
}

func (f folder) diff(_ context.Context, _ *adapter.Session, plan adapter.Plan) (adapter.Diff, error) {
	return adapter.Diff{Before: map[string]any{"title": plan.Live.Title}, After: map[string]any{"title": f.title}}, nil
}

func (f folder) DiffAccess(ctx context.Context, s *adapter.Session, live *adapter.Live) (adapter.Diff, error) {
	return permissionsOf(s).Diff(ctx, s, f.permissions, live)
}
