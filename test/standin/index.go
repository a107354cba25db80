package standin

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"
)

// entryKey needs the kind because unified storage lets a folder and a dashboard share a uid.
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

// searchIndex shows dashboards and folders as they were lag ago.
type searchIndex struct {
	lag     time.Duration
	pending []indexWrite
	entries map[entryKey]*indexEntry
	// sorted is nil when stale, so that a write costs no sort.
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
		x.pending, x.sorted = x.pending[1:], nil
		if write.entry == nil {
			delete(x.entries, write.key)
		} else {
			x.entries[write.key] = write.entry
		}
	}
}

// visible returns folders and then dashboards, each by title.
func (x *searchIndex) visible() []*indexEntry {
	x.catchUp()
	if x.sorted == nil {
		x.sorted = slices.SortedFunc(maps.Values(x.entries), func(a, b *indexEntry) int {
			switch {
			case a.isFolder == b.isFolder:
				return cmp.Or(cmp.Compare(a.sortKey, b.sortKey), cmp.Compare(a.id, b.id))
			case a.isFolder:
				return -1
			}
			return 1
		})
	}
	return x.sorted
}
