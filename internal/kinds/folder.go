package kinds

import (
	"cmp"
	"context"
	"strings"

	"github.com/grafana/grafana-openapi-client-go/models"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/converge"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/folders"
	"hashboard.dev/hashboard/internal/grafana"
	"hashboard.dev/hashboard/internal/ownership"
	"hashboard.dev/hashboard/internal/render"
	"hashboard.dev/hashboard/internal/source"
)

// Folder is the GrafanaFolder kind.
var Folder = adapter.Kind{
	Name:    "GrafanaFolder",
	New:     func() api.Resource { return &api.GrafanaFolder{} },
	NewList: func() client.ObjectList { return &api.GrafanaFolderList{} },
	Declare: adapter.Typed(declareFolder),
	Remote:  folderRemote{},
}

func declareFolder(f *api.GrafanaFolder) adapter.Declaration {
	spec := f.Spec
	model := folder{
		uid:       cmp.Or(spec.UID, render.DeriveUID("folder", f.Namespace, f.Name)),
		title:     cmp.Or(strings.TrimSpace(spec.Title), f.Name),
		namespace: f.Namespace,
		byTitle:   spec.UID == "",
		adopt:     spec.Adopt,
	}
	return adapter.Declaration{
		UID:       spec.UID,
		Folder:    folderByUID(spec.ParentFolderUID),
		FolderRef: spec.ParentFolderRef,
		Provides:  []string{adapter.FolderNamed(f.Namespace, f.Name), adapter.FolderWithUID(model.uid), adapter.FolderTitled(model.title)},
		Render: func(source.Content, []source.Content) (adapter.Model, error) {
			rendered := model
			err := cmp.Or(folders.CheckTitles(model.title), folders.CheckUID(model.uid))
			if err != nil {
				return nil, fault.New(api.ReasonInvalidSpec, "%w", err)
			}
			if rendered.permissions, err = parsePermissions(spec.Permissions); err != nil {
				return nil, fault.New(api.ReasonInvalidSpec, "spec.permissions: %w", err)
			}
			return rendered, nil
		},
	}
}

type folder struct {
	uid, title, namespace string
	// permissions is nil to leave them alone.
	permissions    permissions
	byTitle, adopt bool
}

func (f folder) UID() string   { return f.uid }
func (f folder) Title() string { return f.title }
func (f folder) Size() int     { return len(f.title) }
func (f folder) Digest() string {
	return render.Digest([]byte(f.title + "\x00" + f.permissions.String()))
}

// Substitute finds the folder that already has this title, so that no second one appears beside it.
func (f folder) Substitute(ctx context.Context, s *adapter.Session, parentUID string, leaving func(uid string) bool) (*adapter.Live, error) {
	if !f.byTitle {
		return nil, nil
	}
	found, note, err := f.namesake(ctx, s, parentUID)
	if found == nil || err != nil || note != nil && leaving(note.Mark.UID) {
		return nil, err
	}
	live := liveFolder(s, found, note)
	heldByAnother := note != nil && !note.Mark.Released && (note.Mark.Resource != "" || note.Mark.Owner != s.Owner)
	switch {
	case note == nil && s.Folders.Implicit(found.UID):
		var personal bool
		if live.MadeFor, personal, err = f.usersOf(ctx, s, found); personal {
			live.Borrowed = f.permissions == nil && !f.adopt
		} else {
			live.Mark = &ownership.Mark{Owner: s.Owner}
		}
	case heldByAnother:
		live.Borrowed = f.permissions == nil
	case note == nil || note.Mark.Released:
		live.Borrowed = f.permissions == nil && !f.adopt
	}
	live.Borrowable = f.permissions == nil
	return live, err
}

func (f folder) namesake(ctx context.Context, s *adapter.Session, parentUID string) (*models.Folder, *folders.Note, error) {
	uid, err := s.Folders.Child(ctx, parentUID, f.title)
	if uid == "" {
		return nil, nil, err
	}
	return s.Folders.Inspect(ctx, uid)
}

// Namesake returns the uid that the namesake's resource declares, which differs if the folder stands in for that.
func (f folder) Namesake(ctx context.Context, s *adapter.Session, parentUID string) (string, error) {
	switch found, note, err := f.namesake(ctx, s, parentUID); {
	case found == nil:
		return "", err
	case note == nil:
		return found.UID, err
	default:
		return note.Mark.UID, err
	}
}

func (f folder) Fingerprint(ctx context.Context, s *adapter.Session, live *adapter.Live) (_ string, err error) {
	var granted permissions
	if f.permissions != nil {
		granted, err = s.Grafana.FolderPermissions(ctx, live.UID)
	}
	return f.fingerprint(live.Title, granted), blamePermissions(err)
}

func (f folder) fingerprint(title string, granted permissions) string {
	return render.Digest([]byte(f.title + "\x00" + title + "\x00" + f.permissions.fingerprint(granted)))
}

func (f folder) Matches(ctx context.Context, s *adapter.Session, live *adapter.Live) (bool, error) {
	if live.Title != f.title || f.permissions == nil {
		return live.Title == f.title, nil
	}
	granted, err := s.Grafana.FolderPermissions(ctx, live.UID)
	return f.permissions.equal(granted), err
}

func (f folder) Put(ctx context.Context, s *adapter.Session, write adapter.Write) (*adapter.Live, error) {
	if err := f.checkNamesake(ctx, s, write); err != nil {
		return nil, err
	}
	put := f.update
	if write.Live == nil {
		put = f.create
	}
	saved, err := put(ctx, s, write)
	if fault.Reason(err) == api.ReasonTitleConflict {
		if moved, asideErr := f.moveUnheldAside(ctx, s, write.Mark.Folder); asideErr != nil {
			err = asideErr
		} else if moved {
			saved, err = put(ctx, s, write)
		}
	}
	if err != nil {
		return nil, err
	}
	s.Folders.Wrote(saved.UID, f.title, write.Mark.Folder)
	note := folders.Note{Mark: write.Mark, FolderUID: saved.UID, FolderID: saved.ID}
	var granted permissions
	if f.permissions != nil {
		// The folder is ours even if its permissions are refused. With no digest, the next visit tries again.
		unfinished := note
		unfinished.Mark.Digest = ""
		if err := s.Folders.WriteNote(ctx, unfinished); err != nil {
			return nil, err
		}
		routes := permissionRoutes{s.Grafana.FolderPermissions, s.Grafana.SetFolderPermissions}
		if granted, err = routes.set(ctx, saved.UID, f.permissions); err != nil {
			return nil, blamePermissions(err)
		}
	}
	live := liveFolder(s, saved, &note)
	live.Fingerprint = f.fingerprint(saved.Title, granted)
	return live, s.Folders.WriteNote(ctx, note)
}

func (f folder) create(ctx context.Context, s *adapter.Session, write adapter.Write) (*models.Folder, error) {
	// Listing the parent shows that it exists and that this Grafana nests folders.
	if err := s.Folders.CheckTitle(ctx, write.Mark.Folder, f.title); err != nil {
		return nil, err
	}
	// A folder can't be created with its mark, so a note goes ahead in case the reply is lost.
	ahead := folders.Note{Mark: write.Mark, FolderUID: f.uid, Title: f.title}
	ahead.Mark.Digest = ""
	if err := s.Folders.WriteNote(ctx, ahead); err != nil {
		return nil, err
	}
	created, err := s.Folders.Create(ctx, f.uid, f.title, write.Mark.Folder)
	if code := grafana.Code(err); code < 400 || code >= 500 {
		return created, err
	}

	if dropErr := s.Folders.DropNotes(ctx, f.uid); dropErr != nil {
		return nil, dropErr
	}
	if taken, _ := s.Grafana.Folder(ctx, f.uid); taken != nil {
		return nil, adapter.ErrStale
	}
	if err = folders.TitleTaken(f.title, err); fault.Reason(err) == api.ReasonTitleConflict {
		s.Folders.NoteTitleRefused() // or each retry would write a note and drop it again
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
	// The note that went ahead of the creation knows the folder by its title, which is about to change.
	if mark := write.Live.Mark; mark != nil && mark.Resource != "" && mark.Digest == "" && current.Title != f.title {
		if err := s.Folders.WriteNote(ctx, folders.Note{Mark: *mark, FolderUID: current.UID, FolderID: current.ID}); err != nil {
			return nil, err
		}
	}
	return current, s.Folders.Arrange(ctx, current, f.title, write.Mark.Folder)
}

// moveUnheldAside retitles a namesake that is ours and no resource's, such as one made for a path.
func (f folder) moveUnheldAside(ctx context.Context, s *adapter.Session, parentUID string) (moved bool, err error) {
	found, note, err := f.namesake(ctx, s, parentUID)
	if found == nil || err != nil {
		return false, err
	}
	unheld := s.Folders.Implicit(found.UID)
	if note != nil {
		unheld = note.Mark.Owner == s.Owner && !note.Mark.Released && note.Mark.Resource == ""
	}
	if !unheld {
		return false, nil
	}
	_, err = s.Grafana.RenameFolder(ctx, found.UID, converge.AsideTitle(liveFolder(s, found, note)))
	return true, err
}

func (folder) Retitle(ctx context.Context, s *adapter.Session, live *adapter.Live, mark ownership.Mark, title string) error {
	if err := (folderRemote{}).SetMark(ctx, s, live, mark); err != nil {
		return err
	}
	_, err := s.Grafana.RenameFolder(ctx, live.UID, title)
	return err
}
