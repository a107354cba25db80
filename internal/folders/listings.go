package folders

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/grafana/grafana-openapi-client-go/models"
	"golang.org/x/sync/semaphore"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/grafana"
)

// A listing is the cached list of the folders directly in one parent. Only the holder of the parent's lock may use it.
type listing struct {
	parentUID string
	listedAt  time.Time
	children  []*models.FolderSearchHit
	// chosen caches the result of choose for each title.
	chosen map[string]string
}

// A recentWrite is a folder that was just saved or, if it has no title, deleted.
// From Grafana 13 the list of folders comes from an index, which may not show the write yet.
type recentWrite struct {
	at     time.Time
	folder models.FolderSearchHit
}

// A parentLock exists only while it has users, who hold it or wait for it. Deleted folders therefore leave none behind.
type parentLock struct {
	*semaphore.Weighted
	users int
}

// lockListing waits for exclusive use of a parent's listing. Callers with the same parent take turns, so that a hundred
// dashboards with one path list and create their folder once. Other parents don't wait. Clearing the cache doesn't wait
// either: the holder goes on with a listing that is no longer in t.listings, and the next caller lists again.
func (t *Tree) lockListing(ctx context.Context, parentUID string) (_ *listing, unlock func(), err error) {
	t.mu.Lock()
	lock := cmp.Or(t.parentLocks[parentUID], &parentLock{Weighted: semaphore.NewWeighted(1)})
	t.parentLocks[parentUID] = lock
	lock.users++
	t.mu.Unlock()
	leave := func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		if lock.users--; lock.users == 0 {
			delete(t.parentLocks, parentUID)
		}
	}
	if err := grafana.Acquire(ctx, lock.Weighted, 1); err != nil {
		leave()
		return nil, nil, err
	}

	t.mu.Lock()
	defer t.mu.Unlock()
	if t.listings[parentUID] == nil {
		t.listings[parentUID] = &listing{parentUID: parentUID}
	}
	return t.listings[parentUID], func() { lock.Release(1); leave() }, nil
}

func (t *Tree) clearCache() {
	t.mu.Lock()
	defer t.mu.Unlock()
	clear(t.listings)
	clear(t.recent)
}

// RecordWrite records that a folder was just saved or, if title is empty, deleted.
func (t *Tree) RecordWrite(uid, title, parentUID string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	clear(t.listings)
	t.recent[uid] = recentWrite{time.Now(), models.FolderSearchHit{UID: uid, Title: title, ParentUID: parentUID}}
}

// addChild records a folder that was just created in a locked listing, which then need not be read again.
func (t *Tree) addChild(parent *listing, uid, title string) {
	child := models.FolderSearchHit{UID: uid, Title: title, ParentUID: parent.parentUID}
	parent.children = append(parent.children, &child)
	clear(parent.chosen)

	t.mu.Lock()
	defer t.mu.Unlock()
	t.recent[uid] = recentWrite{time.Now(), child}
}

// withRecent corrects a list from Grafana with the recent writes, and restores the titles that Grafana changed.
func (t *Tree) withRecent(children []*models.FolderSearchHit, parentUID string) []*models.FolderSearchHit {
	t.mu.Lock()
	defer t.mu.Unlock()
	maps.DeleteFunc(t.recent, func(_ string, w recentWrite) bool { return time.Since(w.at) > t.sweeper.indexLag })
	children = slices.DeleteFunc(children, func(f *models.FolderSearchHit) bool { return !t.recent[f.UID].at.IsZero() })
	for _, child := range children {
		child.Title = cmp.Or(t.requestedTitles[storedTitle{child.UID, child.Title}], child.Title)
	}
	for _, w := range t.recent {
		if w.folder.Title != "" && w.folder.ParentUID == parentUID {
			children = append(children, &w.folder)
		}
	}
	return children
}

// Child lists a parent, and returns the uid of the folder in it that a title stands for, or "".
func (t *Tree) Child(ctx context.Context, parentUID, title string) (string, error) {
	return t.findChild(ctx, parentUID, title, 0)
}

func (t *Tree) findChild(ctx context.Context, parentUID, title string, maxAge time.Duration) (string, error) {
	parent, unlock, err := t.lockListing(ctx, parentUID)
	if err != nil {
		return "", err
	}
	defer unlock()
	return t.lookUp(ctx, parent, title, maxAge)
}

// lookUp finds a title in a locked listing, which it first reads again if it is older than maxAge.
func (t *Tree) lookUp(ctx context.Context, parent *listing, title string, maxAge time.Duration) (string, error) {
	if time.Since(parent.listedAt) >= maxAge {
		children, err := t.grafana.Subfolders(ctx, parent.parentUID)
		if err != nil {
			t.mu.Lock()
			defer t.mu.Unlock()
			clear(t.listings) // the parent itself may be gone
			return "", nameMissingFolder(parent.parentUID, err)
		}
		if slices.ContainsFunc(children, func(f *models.FolderSearchHit) bool { return f.UID == parent.parentUID }) {
			return "", fault.New(api.ReasonRejected, "this Grafana has no nested folders; use 11 or later, or its nestedFolders feature toggle")
		}
		parent.listedAt, parent.children, parent.chosen = time.Now(), t.withRecent(children, parent.parentUID), map[string]string{}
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

// choose picks among the folders that have a title, preferring the exact title to one in another case. Among equals it
// takes this owner's GrafanaFolder, then its implicit folder, then the oldest, so that a new folder with the same title
// never makes dashboards move.
func (t *Tree) choose(ctx context.Context, children []*models.FolderSearchHit, title string) (string, error) {
	named := slices.DeleteFunc(slices.Clone(children), func(f *models.FolderSearchHit) bool { return !strings.EqualFold(f.Title, title) })
	if len(named) == 0 {
		return "", nil
	}
	score := map[string]int{}
	for _, folder := range named {
		if folder.Title == title {
			score[folder.UID] += 4
		}
		if t.IsImplicit(folder.UID) {
			score[folder.UID]++
		}
		if len(named) > 1 {
			annotations, err := t.MarkAnnotations(ctx, folder.UID)
			if err != nil {
				return "", err
			}
			if len(annotations.All) > 0 && !annotations.All[0].retired() && annotations.All[0].Mark.Owner == t.owner {
				score[folder.UID] += 2
			}
		}
	}
	return slices.MinFunc(named, func(a, b *models.FolderSearchHit) int {
		return cmp.Or(cmp.Compare(score[b.UID], score[a.UID]), cmp.Compare(a.ID, b.ID), cmp.Compare(a.UID, b.UID))
	}).UID, nil
}

// Subtree returns the uids of a folder and of all folders inside it.
func (t *Tree) Subtree(ctx context.Context, uid string) ([]string, error) {
	uids := []string{uid}
	for next := 0; next < len(uids); next++ {
		children, err := t.grafana.Subfolders(ctx, uids[next])
		if err != nil {
			return nil, err
		}
		children = t.withRecent(children, uids[next])
		// A Grafana without nested folders lists the top level for every parent.
		if slices.ContainsFunc(children, func(f *models.FolderSearchHit) bool { return slices.Contains(uids, f.UID) }) {
			break
		}
		for _, child := range children {
			uids = append(uids, child.UID)
		}
	}
	return uids, nil
}
