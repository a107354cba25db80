package adapter

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "hashboard.dev/hashboard/api/v1beta1"
)

// Copier is a Rendered model that can be in a Grafana twice with no effect on the original, as an alert rule cannot.
type Copier interface {
	// Copy returns a resource that has the rendered content in its spec, under another uid.
	Copy(Copy) (api.Resource, error)
}

// Copy says where a copy goes, and what it is called.
type Copy struct {
	Meta metav1.ObjectMeta
	Sync api.SyncSpec
	// Folder is a path.
	Folder string
	// Name is added to a dashboard's title and tags.
	Name string
	// UID returns the uid of an object's copy.
	UID func(original string) string
	// DashboardUIDs and LibraryPanelUIDs have the uids of all that is copied, so that references to them can lead to the copies.
	DashboardUIDs, LibraryPanelUIDs []string
}
