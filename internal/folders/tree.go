package folders

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/grafana/grafana-openapi-client-go/models"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/grafana"
)

// Tree is one owner's view of the folders of one Grafana.
type Tree struct {
	grafana *grafana.Client
	owner   string

	// gate keeps a folder from being removed between finding it and saving into it.
	gate sync.RWMutex

	// mu is held across requests, so a hundred dashboards ask for their folder once.
	mu     sync.Mutex
	levels map[string]*level
	recent map[string]written
	// titleRefused is when Grafana last refused a second folder of one title.
	titleRefused time.Time

	// rewritten maps each rewrittenTitle to the title that was asked for.
	rewritten sync.Map

	sweeping sweeping
}

// rewrittenTitle is the title that Grafana gave a folder in place of ours. The folder still stands for ours.
type rewrittenTitle struct{ uid, stored string }

func (t *Tree) noteTitle(folder *models.Folder, asked string) {
	if folder.Title != asked {
		t.rewritten.Store(rewrittenTitle{folder.UID, folder.Title}, asked)
	}
}

// Create makes a folder, and returns it as Grafana stored it.
func (t *Tree) Create(ctx context.Context, uid, title, parentUID string) (*models.Folder, error) {
	folder, err := t.grafana.CreateFolder(ctx, uid, title, parentUID)
	if err == nil {
		t.noteTitle(folder, title)
	}
	return folder, err
}

// level is what was last listed under one parent.
type level struct {
	listed   time.Time
	children []*models.FolderSearchHit
	// chosen remembers which child a title stands for.
	chosen map[string]string
}

// written is a folder that we have just saved or, with no title, deleted.
// From Grafana 13 the list of folders comes from an index and may not show that yet.
type written struct {
	at     time.Time
	folder models.FolderSearchHit
}

// NewTree returns a tree that has looked at nothing yet. settle is how long
// Grafana's index may take to count a write.
func NewTree(client *grafana.Client, owner string, settle time.Duration) *Tree {
	return &Tree{grafana: client, owner: owner, levels: map[string]*level{}, recent: map[string]written{}, sweeping: newSweeping(settle)}
}

// Forget drops all that was listed.
func (t *Tree) Forget() {
	t.mu.Lock()
	defer t.mu.Unlock()
	clear(t.levels)
	clear(t.recent)
}

// Wrote tells the tree of a folder that was just saved or, with no title, deleted.
func (t *Tree) Wrote(uid, title, parentUID string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	clear(t.levels)
	t.recent[uid] = written{time.Now(), models.FolderSearchHit{UID: uid, Title: title, ParentUID: parentUID}}
}

func (t *Tree) withRecent(children []*models.FolderSearchHit, parentUID string) []*models.FolderSearchHit {
	maps.DeleteFunc(t.recent, func(_ string, w written) bool { return time.Since(w.at) > t.sweeping.settle })
	children = slices.DeleteFunc(children, func(f *models.FolderSearchHit) bool { return !t.recent[f.UID].at.IsZero() })
	for _, child := range children {
		if asked, ok := t.rewritten.Load(rewrittenTitle{child.UID, child.Title}); ok {
			child.Title = asked.(string)
		}
	}
	for _, w := range t.recent {
		if w.folder.Title != "" && w.folder.ParentUID == parentUID {
			children = append(children, &w.folder)
		}
	}
	return children
}

// Reset is Forget, and a new look for folders that nothing needs.
func (t *Tree) Reset() {
	t.Forget()
	t.sweeping.soon()
}

// Implicit reports whether this owner created a folder for a path.
func (t *Tree) Implicit(uid string) bool { return strings.HasPrefix(uid, implicitPrefix(t.owner)) }

// Find returns the uid that ref stands for, from listings no older than maxAge.
// For a path that doesn't exist, it is the uid that the folder would get.
func (t *Tree) Find(ctx context.Context, ref Ref, maxAge time.Duration) (uid string, exists bool, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()

	uid, exists = ref.UID, true
	for _, title := range ref.Path {
		found := ""
		if exists {
			if found, err = t.child(ctx, uid, title, maxAge); err != nil {
				return "", false, err
			}
		}
		uid, exists = cmp.Or(found, implicitUID(t.owner, uid, title, 0)), found != ""
	}
	return uid, exists, nil
}

// Use creates what is missing of ref's path, and keeps the folder from being removed while write runs.
//
// A folder that we once made for the path may have been renamed or moved. It is put back
// only for a resident, an object that was already at this path. Otherwise it is someone's now.
//
// reached is the last folder of the path that exists, also after an error.
func (t *Tree) Use(ctx context.Context, ref Ref, resident bool, write func(uid string) error) (reached string, err error) {
	t.gate.RLock()
	defer t.gate.RUnlock()

	reached, err = t.ensure(ctx, ref, resident)
	if err == nil {
		t.sweeping.used(reached)
		err = missing(reached, write(reached))
	}
	if fault.Reason(err) == api.ReasonFolderNotFound {
		t.Forget()
	}
	return reached, err
}

func (t *Tree) ensure(ctx context.Context, ref Ref, resident bool) (string, error) {
	t.mu.Lock()
	defer t.mu.Unlock()

	uid := ref.UID
	for _, title := range ref.Path {
		found, err := t.child(ctx, uid, title, time.Hour)
		if err == nil && found == "" {
			// Someone may have made it since the listing.
			found, err = t.child(ctx, uid, title, 0)
		}
		if err == nil && found == "" {
			found, err = t.create(ctx, uid, title, resident)
		}
		if err != nil {
			return uid, err
		}
		uid = found
	}
	return uid, nil
}

func (t *Tree) create(ctx context.Context, parentUID, title string, resident bool) (string, error) {
	// If the save that follows fails, the folder must not stay behind.
	defer t.sweeping.soon()

	for attempt := 0; ; attempt++ {
		uid := implicitUID(t.owner, parentUID, title, attempt)
		_, createErr := t.Create(ctx, uid, title, parentUID)
		if grafana.IsConflict(createErr) {
			folder, note, err := t.Inspect(ctx, uid)
			switch {
			case err != nil:
				return "", err
			case folder == nil:
				return "", TitleTaken(title, createErr)
			case folder.Title == title && folder.ParentUID == parentUID:
			case !resident, note != nil && !note.retired():
				continue
			}
			createErr = t.Arrange(ctx, folder, title, parentUID)
		}
		if createErr != nil {
			return "", createErr
		}
		made := models.FolderSearchHit{UID: uid, Title: title, ParentUID: parentUID}
		t.recent[uid] = written{time.Now(), made}
		parent := t.levels[parentUID]
		parent.children = append(parent.children, &made)
		clear(parent.chosen)
		return uid, nil
	}
}

// Inspect returns a folder and its note. Either may be nil.
func (t *Tree) Inspect(ctx context.Context, uid string) (*models.Folder, *Note, error) {
	folder, err := t.grafana.Folder(ctx, uid)
	if folder == nil {
		return nil, nil, err
	}
	notes, err := t.Notes(ctx, uid)
	return folder, notes.About(folder), err
}

// Subtree returns the uids of a folder and of all folders inside it.
func (t *Tree) Subtree(ctx context.Context, uid string) ([]string, error) {
	uids := []string{uid}
	for next := 0; next < len(uids); next++ {
		children, err := t.grafana.Subfolders(ctx, uids[next])
		if err != nil {
			return nil, err
		}
		t.mu.Lock()
		children = t.withRecent(children, uids[next])
		t.mu.Unlock()
		// Where nesting is off, every level is listed as the top.
		if slices.ContainsFunc(children, func(f *models.FolderSearchHit) bool { return slices.Contains(uids, f.UID) }) {
			break
		}
		for _, child := range children {
			uids = append(uids, child.UID)
		}
	}
	return uids, nil
}

// Arrange gives a folder this title and parent, in place, and updates folder to what Grafana stored.
func (t *Tree) Arrange(ctx context.Context, folder *models.Folder, title, parentUID string) error {
	if folder.ParentUID != parentUID {
		if err := t.grafana.MoveFolder(ctx, folder.UID, parentUID); err != nil {
			return TitleTaken(folder.Title, err)
		}
		folder.ParentUID = parentUID
	}
	if folder.Title != title {
		stored, err := t.grafana.RenameFolder(ctx, folder.UID, title)
		if err != nil {
			return TitleTaken(title, err)
		}
		folder.Title = stored
		t.noteTitle(folder, title)
	}
	return nil
}

// TitleTaken explains the 409 by which Grafana before 11.6 refuses a second folder of one title.
func TitleTaken(title string, err error) error {
	if grafana.Code(err) != http.StatusConflict {
		return err
	}
	return titleConflict(title)
}

func titleConflict(title string) error {
	return fault.New(api.ReasonTitleConflict, "something else in that place is already called %q, and this Grafana allows only one", title)
}

// missing names the folder in an error that says only that one was not found.
func missing(uid string, err error) error {
	if fault.Reason(err) != api.ReasonFolderNotFound {
		return err
	}
	return fault.New(api.ReasonFolderNotFound, "Grafana has no folder with uid %s", uid)
}

// NoteTitleRefused records that this Grafana allows only one folder of a title in one place.
func (t *Tree) NoteTitleRefused() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.titleRefused = time.Now()
}

// CheckTitle fails if the parent can't be listed, or if a new folder's title is
// sure to be refused. A refusal is trusted only for a while, as Grafana may be upgraded.
func (t *Tree) CheckTitle(ctx context.Context, parentUID, title string) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if _, err := t.child(ctx, parentUID, title, 0); err != nil {
		return err
	}
	taken := slices.ContainsFunc(t.levels[parentUID].children, func(f *models.FolderSearchHit) bool { return f.Title == title })
	if taken && time.Since(t.titleRefused) < 10*time.Minute {
		return titleConflict(title)
	}
	return nil
}

// Child returns the uid of the folder that a title stands for right now, or "".
func (t *Tree) Child(ctx context.Context, parentUID, title string) (string, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.child(ctx, parentUID, title, 0)
}

func (t *Tree) child(ctx context.Context, parentUID, title string, maxAge time.Duration) (string, error) {
	parent := t.levels[parentUID]
	if parent == nil || time.Since(parent.listed) >= maxAge {
		children, err := t.grafana.Subfolders(ctx, parentUID)
		if err != nil {
			clear(t.levels) // the parent itself may be gone
			return "", missing(parentUID, err)
		}
		if slices.ContainsFunc(children, func(f *models.FolderSearchHit) bool { return f.UID == parentUID }) {
			return "", fault.New(api.ReasonRejected, "this Grafana has no nested folders; use 11 or later, or its nestedFolders feature toggle")
		}
		parent = &level{listed: time.Now(), children: t.withRecent(children, parentUID), chosen: map[string]string{}}
		t.levels[parentUID] = parent
	}
	if uid, known := parent.chosen[title]; known {
		return uid, nil
	}
	uid, err := t.choose(ctx, parent.children, title)
	if err == nil {
		parent.chosen[title] = uid
	}
	return uid, err
}

// choose prefers the exact title to one in another case. Among equals it takes a
// GrafanaFolder's, then our own, then the oldest, so a newcomer never draws dashboards away.
func (t *Tree) choose(ctx context.Context, children []*models.FolderSearchHit, title string) (string, error) {
	named := slices.DeleteFunc(slices.Clone(children), func(f *models.FolderSearchHit) bool { return !strings.EqualFold(f.Title, title) })
	if len(named) == 0 {
		return "", nil
	}
	merit := map[string]int{}
	for _, folder := range named {
		if folder.Title == title {
			merit[folder.UID] += 4
		}
		if t.Implicit(folder.UID) {
			merit[folder.UID]++
		}
		if len(named) > 1 {
			notes, err := t.Notes(ctx, folder.UID)
			if err != nil {
				return "", err
			}
			if len(notes.All) > 0 && !notes.All[0].retired() && notes.All[0].Mark.Owner == t.owner {
				merit[folder.UID] += 2
			}
		}
	}
	return slices.MinFunc(named, func(a, b *models.FolderSearchHit) int {
		return cmp.Or(cmp.Compare(merit[b.UID], merit[a.UID]), cmp.Compare(a.ID, b.ID), cmp.Compare(a.UID, b.UID))
	}).UID, nil
}
