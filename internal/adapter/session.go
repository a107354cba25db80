package adapter

import (
	"sync"

	"k8s.io/apimachinery/pkg/types"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/folders"
	"hashboard.dev/hashboard/internal/grafana"
)

// Session is one owner's connection to one Grafana.
type Session struct {
	Grafana *grafana.Client
	Owner   string
	Folders *folders.Tree
	// Name is the Grafana resource's. Only the operator sets it and Secrets.
	Name    types.NamespacedName
	Secrets Secrets
	// GrafanaResource returns the resource that the connection is made from. It must not be changed. If the CLI
	// doesn't know that resource, it is an empty one that allows every API group.
	GrafanaResource func() (*api.Grafana, error)
	// Removed reports a deletion that is not that of a resource's own object, such as that of a dashboard's library panel.
	Removed func(note string)
	// FolderUsers returns the namespaces whose resources are directly in a folder.
	FolderUsers func(uid string) []string
	// Cluster has the other resources, and IsSelectedBy reports whether one of them selects this Grafana and may write to it.
	Cluster      Cluster
	IsSelectedBy func(api.Resource) bool
	// Recheck has the resources synced again that use a key.
	Recheck func(key string)
	// WillExist reports that an object with this key will be written first. Only `hashboard diff` knows of any.
	WillExist func(key string) bool
	// Limitations has a key for each thing that this Grafana has turned out not to support, until the next Reset.
	Limitations sync.Map

	// cache holds a *cacheEntry for each name that Cached was called with.
	cache sync.Map
}

// NewSession returns a session that knows nothing about Grafana yet.
func NewSession(client *grafana.Client, owner string, tree *folders.Tree) *Session {
	return &Session{
		Grafana: client, Owner: owner, Folders: tree,
		GrafanaResource: func() (*api.Grafana, error) {
			return &api.Grafana{Spec: api.GrafanaSpec{AllowedAPIGroups: []string{"*"}}}, nil
		},
		Removed: func(string) {}, FolderUsers: func(string) []string { return nil },
		IsSelectedBy: func(api.Resource) bool { return true }, Recheck: func(string) {}, WillExist: func(string) bool { return false },
	}
}

// Reset drops everything that is cached. It is called when Grafana may have been replaced, restored or emptied.
func (s *Session) Reset() {
	s.Folders.Reset()
	s.Grafana.ResetWriteLimit()
	s.cache.Clear()
	s.Limitations.Clear()
}
