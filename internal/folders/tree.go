package folders

import (
	"cmp"
	"context"
	"math"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/grafana"
)

// Tree is one owner's view of the folders of one Grafana. It is safe for concurrent use.
type Tree struct {
	grafana *grafana.Client
	owner   string
	sweeper sweeper

	// removals is a read-write lock whose wait ends with the context. Each write into a folder takes 1, and a removal
	// takes allWriters. They must take turns, because Grafana has no conditional delete, and deleting a folder also deletes
	// a dashboard that was saved after the folder was found empty.
	removals *semaphore.Weighted

	// mu guards the fields below, and is never held during a request.
	mu sync.Mutex
	// parentLocks and listings are keyed by the parent's uid. See lockListing.
	parentLocks map[string]*parentLock
	listings    map[string]*listing
	recent      map[string]recentWrite
	// requestedTitles has the title that was asked for, for each folder whose title Grafana changed as it saved.
	requestedTitles map[storedTitle]string
	// titleConflictAt is when Grafana last refused a title that the parent already had.
	titleConflictAt time.Time
}

const allWriters = math.MaxInt64

// NewTree returns a Tree with an empty cache. indexLag is how long Grafana's search index may take to show a write.
func NewTree(client *grafana.Client, owner string, indexLag time.Duration) *Tree {
	return &Tree{
		grafana: client, owner: owner, sweeper: newSweeper(indexLag), removals: semaphore.NewWeighted(allWriters),
		parentLocks: map[string]*parentLock{}, listings: map[string]*listing{},
		recent: map[string]recentWrite{}, requestedTitles: map[storedTitle]string{},
	}
}

// Reset clears the cached listings, and requests a sweep for folders that nothing needs.
func (t *Tree) Reset() {
	t.clearCache()
	t.sweeper.enqueue()
}

// IsImplicit reports whether this owner created a folder for a path, as opposed to for a GrafanaFolder.
func (t *Tree) IsImplicit(uid string) bool { return strings.HasPrefix(uid, implicitPrefix(t.owner)) }

// Find returns the uid that ref stands for, from listings no older than maxAge.
// For a path that doesn't exist, it returns the uid that the folder would get.
func (t *Tree) Find(ctx context.Context, ref Ref, maxAge time.Duration) (uid string, exists bool, err error) {
	uid, exists = ref.UID, true
	for _, title := range ref.Path {
		found := ""
		if exists {
			if found, err = t.findChild(ctx, uid, title, maxAge); err != nil {
				return "", false, err
			}
		}
		uid, exists = cmp.Or(found, implicitUID(t.owner, uid, title, 0)), found != ""
	}
	return uid, exists, nil
}

// WithFolder creates the missing folders of ref's path, and keeps the last one from being removed while write runs.
// It returns the deepest folder of the path that exists, also after an error.
//
// Someone may have renamed or moved a folder that was created for the path. That change is reverted only if the object
// being written was already at this path. Otherwise the folder is left to whoever changed it, and a new one is created.
func (t *Tree) WithFolder(ctx context.Context, ref Ref, alreadyAtPath bool, write func(uid string) error) (deepest string, err error) {
	if err := grafana.Acquire(ctx, t.removals, 1); err != nil {
		return ref.UID, err
	}
	defer t.removals.Release(1)

	deepest, err = t.ensurePath(ctx, ref, alreadyAtPath)
	if err == nil {
		t.sweeper.forgetCheck(deepest)
		err = nameMissingFolder(deepest, write(deepest))
	}
	if fault.Reason(err) == api.ReasonFolderNotFound {
		t.clearCache()
	}
	return deepest, err
}

func (t *Tree) ensurePath(ctx context.Context, ref Ref, alreadyAtPath bool) (string, error) {
	uid := ref.UID
	for _, title := range ref.Path {
		child, err := t.ensureChild(ctx, uid, title, alreadyAtPath)
		if err != nil {
			return uid, err
		}
		uid = child
	}
	return uid, nil
}

func (t *Tree) ensureChild(ctx context.Context, parentUID, title string, alreadyAtPath bool) (string, error) {
	parent, unlock, err := t.lockListing(ctx, parentUID)
	if err != nil {
		return "", err
	}
	defer unlock()

	// Someone may have created the folder since the cached listing, so a miss is checked against a new one.
	for _, maxAge := range []time.Duration{time.Hour, 0} {
		if uid, err := t.lookUp(ctx, parent, title, maxAge); uid != "" || err != nil {
			return uid, err
		}
	}
	uid, err := t.createImplicit(ctx, parentUID, title, alreadyAtPath)
	if err == nil {
		t.addChild(parent, uid, title)
	}
	return uid, err
}

// createImplicit creates a folder for a path. If another folder has the derived uid and must stay, it derives the next uid.
func (t *Tree) createImplicit(ctx context.Context, parentUID, title string, alreadyAtPath bool) (string, error) {
	// If the save that follows fails, the sweep removes the empty folder.
	defer t.sweeper.enqueue()

	for attempt := 0; ; attempt++ {
		uid := implicitUID(t.owner, parentUID, title, attempt)
		_, createErr := t.Create(ctx, uid, title, parentUID)
		if grafana.IsConflict(createErr) {
			folder, annotation, err := t.FolderWithMark(ctx, uid)
			switch {
			case err != nil:
				return "", err
			case folder == nil:
				return "", AsTitleConflict(title, createErr)
			case folder.Title == title && folder.ParentUID == parentUID:
			case !alreadyAtPath, annotation != nil && !annotation.retired():
				continue
			}
			createErr = t.MoveAndRename(ctx, folder, title, parentUID)
		}
		return uid, createErr
	}
}

// nameMissingFolder adds the folder's uid to a FolderNotFound error, because Grafana's message lacks it.
// The top level is never missing, so there the error is about a folder that the object itself names.
func nameMissingFolder(uid string, err error) error {
	if uid == "" || fault.Reason(err) != api.ReasonFolderNotFound {
		return err
	}
	return fault.New(api.ReasonFolderNotFound, "Grafana has no folder with uid %s", uid)
}
