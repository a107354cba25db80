package standin

import (
	"cmp"
	"slices"
	"sort"
	"strings"
	"time"
)

// entryKey includes the kind, because unified storage lets a folder and a dashboard share a uid.
type entryKey struct {
	uid      string
	isFolder bool
}

type indexEntry struct {
	entryKey
	id                        int64
	title, sortKey, parentUID string
	tags                      []string
}

type indexWrite struct {
	due time.Time
	key entryKey
	// entry is nil for a removal.
	entry *indexEntry
}

// searchIndex is a view of the dashboards and folders that trails writes by lag.
type searchIndex struct {
	lag     time.Duration
	pending []indexWrite
	entries map[entryKey]*indexEntry
	// sorted is kept in order as writes arrive, so that no request costs a sort.
	sorted []*indexEntry
}

func (x *searchIndex) record(key entryKey, entry *indexEntry) {
	if entry != nil {
		entry.sortKey = strings.ToLower(entry.title)
	}
	x.pending = append(x.pending, indexWrite{due: time.Now().Add(x.lag), key: key, entry: entry})
	x.catchUp()
}

func (x *searchIndex) catchUp() {
	now := time.Now()
	for len(x.pending) > 0 && !x.pending[0].due.After(now) {
		write := x.pending[0]
		x.pending = x.pending[1:]
		if old := x.entries[write.key]; old != nil {
			at, _ := slices.BinarySearchFunc(x.sorted, old, compareEntries)
			x.sorted = slices.Delete(x.sorted, at, at+1)
			delete(x.entries, write.key)
		}
		if write.entry != nil {
			at, _ := slices.BinarySearchFunc(x.sorted, write.entry, compareEntries)
			x.sorted = slices.Insert(x.sorted, at, write.entry)
			x.entries[write.key] = write.entry
		}
	}
}

func compareEntries(a, b *indexEntry) int {
	switch {
	case a.isFolder == b.isFolder:
		return cmp.Or(cmp.Compare(a.sortKey, b.sortKey), cmp.Compare(a.id, b.id), cmp.Compare(a.uid, b.uid))
	case a.isFolder:
		return -1
	}
	return 1
}

// visible returns folders and then dashboards, each by title. The next write changes the slice.
func (x *searchIndex) visible() []*indexEntry {
	x.catchUp()
	return x.sorted
}

// visibleFolders returns only the folders, without iterating over the dashboards.
func (x *searchIndex) visibleFolders() []*indexEntry {
	all := x.visible()
	return all[:sort.Search(len(all), func(i int) bool { return !all[i].isFolder })]
}
