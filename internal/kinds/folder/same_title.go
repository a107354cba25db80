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

// Substitute finds the folder that already has this title, so that no second folder of that title appears beside it.
func (f folder) Substitute(ctx context.Context, s *adapter.Session, parentUID string, beingRemoved func(uid string) bool) (*adapter.Live, error) {
	if !f.byTitle {
		return nil, nil
	}
	found, annotation, err := f.withSameTitle(ctx, s, parentUID)
	if found == nil || err != nil || annotation != nil && beingRemoved(annotation.Mark.UID) {
		return nil, err
	}
	live := liveFolder(s, found, annotation)
	heldByAnother := annotation != nil && !annotation.Mark.Released && (annotation.Mark.Resource != "" || annotation.Mark.Owner != s.Owner)
	switch {
	case annotation == nil && s.Folders.IsImplicit(found.UID):
		var personal bool
		if live.MadeFor, personal, err = f.usersOf(ctx, s, found); personal {
			live.Borrowed = f.permissions == nil && !f.adopt
		} else {
			live.Mark = &ownership.Mark{Owner: s.Owner}
		}
	case heldByAnother:
		live.Borrowed = f.permissions == nil
	case annotation == nil || annotation.Mark.Released:
		live.Borrowed = f.permissions == nil && !f.adopt
	}
	live.Borrowable = f.permissions == nil
	return live, err
}

func (f folder) withSameTitle(ctx context.Context, s *adapter.Session, parentUID string) (*models.Folder, *folders.MarkAnnotation, error) {
	uid, err := s.Folders.Child(ctx, parentUID, f.title)
	if uid == "" {
		return nil, nil, err
	}
	return s.Folders.FolderWithMark(ctx, uid)
}

// FindByTitle returns the uid that the folder's resource declares, which
// differs from the folder's own if the folder is a substitute.
func (f folder) FindByTitle(ctx context.Context, s *adapter.Session, parentUID string) (string, error) {
	switch found, annotation, err := f.withSameTitle(ctx, s, parentUID); {
	case found == nil:
		return "", err
	case annotation == nil:
		return found.UID, err
	default:
		return annotation.Mark.UID, err
	}
}

// retitleUnheld retitles the folder that has this title, if Hashboard made it
// and no resource holds it, as with a folder made for a path.
func (f folder) retitleUnheld(ctx context.Context, s *adapter.Session, parentUID string) (retitled bool, err error) {
	found, annotation, err := f.withSameTitle(ctx, s, parentUID)
	if found == nil || err != nil {
		return false, err
	}
	unheld := s.Folders.IsImplicit(found.UID)
	if annotation != nil {
		unheld = annotation.Mark.Owner == s.Owner && !annotation.Mark.Released && annotation.Mark.Resource == ""
	}
	if !unheld {
		return false, nil
	}
	_, err = s.Grafana.RenameFolder(ctx, found.UID, adapter.ReplacedTitle(liveFolder(s, found, annotation)))
	return true, err
}

// usersOf returns the namespaces that a folder was created for from a path. Such a folder has no mark, so they are
// taken from its contents, at any depth. The search stops once it finds a namespace other than the resource's.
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

	// After a reinstall or a rebuild of the cluster, only the marks show which namespace a dashboard belongs to.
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

// checkSameTitle refuses the title of a folder that was created from a path and that this
// namespace may not replace. A path prefers a GrafanaFolder's folder, so other namespaces'
// dashboards would move into this folder and get its permissions.
func (f folder) checkSameTitle(ctx context.Context, s *adapter.Session, write adapter.Write) error {
	inPlace := write.Live != nil && write.Live.Title == f.title && write.Live.FolderUID == write.Mark.Folder
	if write.MayDisplace || inPlace {
		return nil
	}
	found, annotation, err := f.withSameTitle(ctx, s, write.Mark.Folder)
	if found == nil || err != nil || annotation != nil || !s.Folders.IsImplicit(found.UID) || write.Live != nil && write.Live.UID == found.UID {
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
