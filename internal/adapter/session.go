package adapter

import (
	"sync"

	"hashboard.dev/hashboard/internal/folders"
	"hashboard.dev/hashboard/internal/grafana"
)

// Session is one owner's connection to one Grafana.
type Session struct {
	Grafana *grafana.Client
	Owner   string
	Folders *folders.Tree
	// Removed reports a deletion that is not that of a resource's own object, such as that of a dashboard's library panel.
	Removed func(note string)
	// FolderUsers returns the namespaces whose resources are directly in a folder.
	FolderUsers func(uid string) []string

	// cache holds a *cacheEntry for each name that Cached was called with.
	cache sync.Map
	// limitations has the names that were given to Remember.
	limitations sync.Map
}

// NewSession returns a session that knows nothing about Grafana yet.
func NewSession(client *grafana.Client, owner string, tree *folders.Tree) *Session {
	return &Session{
		Grafana: client, Owner: owner, Folders: tree,
		Removed: func(string) {}, FolderUsers: func(string) []string { return nil },
	}
}

// Reset drops everything that is cached. It is called when Grafana may have been replaced, restored or emptied.
func (s *Session) Reset() {
	s.Folders.Reset()
	s.Grafana.ResetWriteLimit()
	s.cache.Clear()
	s.limitations.Clear()
}

// Remember records that this Grafana turned out to have a limitation, until the next Forget.
func (s *Session) Remember(limitation string) { s.limitations.Store(limitation, true) }

// Remembers reports whether Remember was called with this limitation.
func (s *Session) Remembers(limitation string) bool {
	_, found := s.limitations.Load(limitation)
	return found
}
