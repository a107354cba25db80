package folder

import (
	"context"
	"slices"
	"time"

	"github.com/grafana/grafana-openapi-client-go/models"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/folders"
	"hashboard.dev/hashboard/internal/kinds/shared"
	"hashboard.dev/hashboard/internal/ownership"
)

type remote struct{}

func (remote) Noun() string { return "folder" }

func (remote) List(ctx context.Context, s *adapter.Session) ([]string, error) {
	all, err := s.Grafana.SearchFolders(ctx)
	return shared.UIDs(all, func(hit *models.Hit) string { return hit.UID }), err
}

func (remote) Exists(ctx context.Context, s *adapter.Session, uid string) (bool, error) {
	found, err := s.Grafana.Folder(ctx, uid)
	return found != nil, err
}

func (remote) Observe(ctx context.Context, s *adapter.Session, record api.InstanceStatus) (*adapter.Live, error) {
	declared := ownership.TargetOf(record).UID
	annotations, err := s.Folders.MarkAnnotations(ctx, declared)
	if err != nil {
		return nil, err
	}
	// The resource's folder may be a substitute, whose uid is not the declared one.
	var uids []string
	for _, annotation := range annotations.All {
		uids = append(uids, annotation.FolderUID)
	}
	if record.Held() {
		uids = append(uids, record.UID)
	}
	for _, uid := range slices.Compact(append(uids, declared)) {
		found, err := s.Grafana.Folder(ctx, uid)
		if err != nil {
			return nil, err
		}
		if found == nil {
			continue
		}
		annotation := annotations.For(found)
		if annotation == nil && uid != declared && found.ID == record.ID {
			// The folder's mark may be stored under another resource's uid by now.
			if found, annotation, err = s.Folders.FolderWithMark(ctx, uid); found == nil || err != nil {
				return nil, err
			}
		}
		if annotation != nil || uid == declared || found.ID == record.ID {
			live := liveFolder(s, found, annotation)
			live.MarkMayBeLost = true // Grafana can be set to expire annotations
			return live, nil
		}
	}
	return nil, nil
}

func (remote) SetMark(ctx context.Context, s *adapter.Session, live *adapter.Live, mark ownership.Mark) error {
	return s.Folders.WriteMark(ctx, folders.MarkAnnotation{Mark: mark, FolderUID: live.UID, FolderID: live.ID})
}

func (remote) Delete(ctx context.Context, s *adapter.Session, uid string, live *adapter.Live) error {
	if live == nil {
		return s.Folders.DeleteMarks(ctx, uid)
	}
	if live.Mark.Adopted {
		if err := s.Folders.DeleteMarks(ctx, live.UID); err != nil {
			return err
		}
		return fault.New(api.ReasonFolderKept, "folder %q (uid %s) is kept because it was adopted, not created", live.Title, live.UID)
	}
	err := s.Folders.RemoveIfEmpty(ctx, live.UID, live.ID, live.Title)
	if fault.Reason(err) == api.ReasonFolderKept {
		if err := s.Folders.Retire(ctx, folders.MarkAnnotation{Mark: *live.Mark, FolderUID: live.UID, FolderID: live.ID}); err != nil {
			return err
		}
	}
	return err
}

// liveFolder sets no Version, because a folder's version does not change with its permissions.
func liveFolder(s *adapter.Session, found *models.Folder, annotation *folders.MarkAnnotation) *adapter.Live {
	live := &adapter.Live{
		UID: found.UID, URL: s.Grafana.Link("dashboards", "f", found.UID), Title: found.Title,
		ID: found.ID, Created: time.Time(found.Created).UTC().Format(time.RFC3339), FolderUID: shared.FolderUID(found.ParentUID),
	}
	if annotation != nil {
		if live.Mark = &annotation.Mark; annotation.RetiredFrom != "" {
			live.MadeFor = []string{annotation.RetiredFrom}
		}
	}
	return live
}
