package folders

import (
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/grafana/grafana-openapi-client-go/models"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/grafana"
)

// A storedTitle is a title that Grafana gave a folder in place of the requested one. Paths with the requested title
// still lead to that folder.
type storedTitle struct{ uid, title string }

func (t *Tree) recordTitle(folder *models.Folder, requested string) {
	if folder.Title != requested {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.requestedTitles[storedTitle{folder.UID, folder.Title}] = requested
	}
}

// Create makes a folder, and returns it as Grafana stored it.
func (t *Tree) Create(ctx context.Context, uid, title, parentUID string) (*models.Folder, error) {
	folder, err := t.grafana.CreateFolder(ctx, uid, title, parentUID)
	if err == nil {
		t.recordTitle(folder, title)
	}
	return folder, err
}

// MoveAndRename moves and renames a folder as needed, and updates folder to what Grafana stored.
func (t *Tree) MoveAndRename(ctx context.Context, folder *models.Folder, title, parentUID string) error {
	if folder.ParentUID != parentUID {
		if err := t.grafana.MoveFolder(ctx, folder.UID, parentUID); err != nil {
			return AsTitleConflict(folder.Title, err)
		}
		folder.ParentUID = parentUID
	}
	if folder.Title != title {
		stored, err := t.grafana.RenameFolder(ctx, folder.UID, title)
		if err != nil {
			return AsTitleConflict(title, err)
		}
		folder.Title = stored
		t.recordTitle(folder, title)
	}
	return nil
}

// AsTitleConflict turns a 409 into a TitleConflict error. Before 11.6, that is how Grafana refuses a title that the parent already has.
func AsTitleConflict(title string, err error) error {
	if grafana.StatusCode(err) != http.StatusConflict {
		return err
	}
	return titleConflict(title)
}

func titleConflict(title string) error {
	return fault.New(api.ReasonTitleConflict, "something else in that place is already called %q, and this Grafana allows only one", title)
}

// RecordTitleConflict records that this Grafana allows only one folder of a title in each parent.
func (t *Tree) RecordTitleConflict() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.titleConflictAt = time.Now()
}

// CheckTitle fails if the parent can't be listed, or if Grafana is sure to refuse a new folder with this title.
// An earlier refusal counts for only ten minutes, because Grafana may be upgraded.
func (t *Tree) CheckTitle(ctx context.Context, parentUID, title string) error {
	parent, unlock, err := t.lockListing(ctx, parentUID)
	if err != nil {
		return err
	}
	defer unlock()
	if _, err := t.lookUp(ctx, parent, title, 0); err != nil {
		return err
	}
	taken := slices.ContainsFunc(parent.children, func(f *models.FolderSearchHit) bool { return f.Title == title })
	t.mu.Lock()
	defer t.mu.Unlock()
	if taken && time.Since(t.titleConflictAt) < 10*time.Minute {
		return titleConflict(title)
	}
	return nil
}
