package folder

import (
	"context"
	"slices"

	"github.com/grafana/grafana-openapi-client-go/models"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/folders"
	"hashboard.dev/hashboard/internal/kinds/shared"
	"hashboard.dev/hashboard/internal/ownership"
)

// Substitute finds the folder that already has this title, so that no second one appears beside it.
func (f folder) Substitute(ctx context.Context, s *adapter.Session, parentUID string, beingRemoved func(uid string) bool) (*adapter.Live, error) {
	if !f.byTitle {
		return nil, nil
	}
	found, note, err := f.withSameTitle(ctx, s, parentUID)
	if found == nil || err != nil || note != nil && beingRemoved(note.Mark.UID) {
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

func (f folder) withSameTitle(ctx context.Context, s *adapter.Session, parentUID string) (*models.Folder, *folders.Note, error) {
	uid, err := s.Folders.Child(ctx, parentUID, f.title)
	if uid == "" {
		return nil, nil, err
	}
	return s.Folders.Inspect(ctx, uid)
}

// FindByTitle returns the uid that the namesake's resource declares, which differs if the folder stands in for that.
func (f folder) FindByTitle(ctx context.Context, s *adapter.Session, parentUID string) (string, error) {
	switch found, note, err := f.withSameTitle(ctx, s, parentUID); {
	case found == nil:
		return "", err
	case note == nil:
		return found.UID, err
	default:
		return note.Mark.UID, err
	}
}

// retitleUnheld retitles a namesake that is ours and no resource's, such as one made for a path.
func (f folder) retitleUnheld(ctx context.Context, s *adapter.Session, parentUID string) (moved bool, err error) {
	found, note, err := f.withSameTitle(ctx, s, parentUID)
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
	_, err = s.Grafana.RenameFolder(ctx, found.UID, adapter.ReplacedTitle(liveFolder(s, found, note)))
	return true, err
}

// usersOf says for whom a path folder was made. It has no mark to tell, so this goes by what is
// inside, at any depth. The list is complete unless it has a namespace other than the resource's.
// personal means that no namespace uses the folder and that a person has set its permissions.
func (f folder) usersOf(ctx context.Context, s *adapter.Session, found *models.Folder) (namespaces []string, personal bool, err error) {
	uids, err := s.Folders.Subtree(ctx, found.UID)
	for _, uid := range uids {
		namespaces = append(namespaces, s.FolderUsers(uid)...)
	}
	hasOthers := func() bool { return slices.ContainsFunc(namespaces, func(n string) bool { return n != f.namespace }) }
	if err != nil || hasOthers() {
		return namespaces, false, err
	}

	// After a reinstall or a rebuild, only the marks know whose the dashboards are.
	hits, err := s.Grafana.SearchDashboards(ctx)
	for _, hit := range hits {
		if !slices.Contains(uids, hit.FolderUID) || hasOthers() {
			continue
		}
		live, err := shared.ObserveDashboard(ctx, s, api.InstanceStatus{UID: hit.UID})
		if err != nil {
			return nil, false, err
		} else if live != nil && live.Mark != nil {
			namespaces = append(namespaces, ownership.NamespaceOf(live.Mark.Resource))
		}
	}
	if err != nil || len(namespaces) > 0 {
		return namespaces, false, err
	}
	if err = s.Folders.CheckDefaultPermissions(ctx, found); fault.Reason(err) == api.ReasonFolderKept {
		return nil, true, nil
	}
	return nil, false, err
}

// checkSameTitle refuses the title of a path folder that is not this namespace's to replace.
// Paths prefer a GrafanaFolder's folder, so their dashboards would move in under its permissions.
func (f folder) checkSameTitle(ctx context.Context, s *adapter.Session, write adapter.Write) error {
	inPlace := write.Live != nil && write.Live.Title == f.title && write.Live.FolderUID == write.Mark.Folder
	if write.MayDisplace || inPlace {
		return nil
	}
	found, note, err := f.withSameTitle(ctx, s, write.Mark.Folder)
	if found == nil || err != nil || note != nil || !s.Folders.Implicit(found.UID) || write.Live != nil && write.Live.UID == found.UID {
		return err
	}
	const remedy = "set spec.adopt: true to take its place, or use another title"
	namespaces, personal, err := f.usersOf(ctx, s, found)
	if others := adapter.OtherNamespaces(namespaces, write.Mark.Resource); len(others) > 0 {
		return fault.New(api.ReasonNotOwned, "folder %q (uid %s) was made for namespace %s; %s", found.Title, found.UID, fault.List(others), remedy)
	} else if personal {
		return fault.New(api.ReasonNotOwned, "someone has set the permissions of folder %q (uid %s); %s", found.Title, found.UID, remedy)
	}
	return err
}
