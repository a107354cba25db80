package adapter

import (
	"slices"
	"strings"

	api "hashboard.dev/hashboard/api/v1beta1"
)

// The index keys in this file link resources that depend on each other. When a resource
// changes, the resources that need one of the keys it provides are synced again.

// GrafanaFields is the key that a resource uses if it depends on the fields of its Grafana resources.
const GrafanaFields = "grafana"

// FolderNamed is the key of the GrafanaFolder with this name.
func FolderNamed(namespace, name string) string { return "folder/name/" + namespace + "/" + name }

// FolderWithUID is the key of the folder with this uid.
func FolderWithUID(uid string) string { return "folder/uid/" + uid }

// FolderTitled is the key of every folder with this title.
func FolderTitled(title string) string { return "folder/title/" + strings.ToLower(title) }

// ContactPointNamed is the key of the contact point with this name.
func ContactPointNamed(name string) string { return "contact point/" + name }

// MuteTimingNamed is the key of the mute timing with this name.
func MuteTimingNamed(name string) string { return "mute timing/" + name }

// TeamNamed is the key of the team with this name.
func TeamNamed(name string) string { return "team/" + name }

// AnyServiceAccount is the key that a resource uses if its permissions name a service account.
const AnyServiceAccount = "service account"

// Resolving is the key that a resource provides if its arrival may end other resources' failures with this reason.
func Resolving(reason string) string { return "reason/" + reason }

// ProvidesDatasource reports whether the resource declares a datasource that inputs can be bound to.
func (d Declaration) ProvidesDatasource() bool {
	return slices.Contains(d.Provides, Resolving(api.ReasonDatasourceNotFound))
}

// Needs lists the keys of the folders that must exist before the object is written.
func (d Declaration) Needs(namespace string) []string {
	switch {
	case d.FolderRef != "":
		return []string{FolderNamed(namespace, d.FolderRef)}
	case d.Folder.UID != "":
		return []string{FolderWithUID(d.Folder.UID)}
	}
	needs := make([]string, len(d.Folder.Path))
	for i, title := range d.Folder.Path {
		needs[i] = FolderTitled(title)
	}
	return needs
}

// NeedsInStatus lists the keys that a resource turned out to need when it was synced.
func NeedsInStatus(status *api.SyncStatus) (needs []string) {
	for _, record := range status.Instances {
		if record.Reason != api.ReasonSynced {
			needs = append(needs, Resolving(record.Reason))
		}
		// An object that is bound to datasources may be bound differently after any of them changes.
		if record.Bindings != "" {
			needs = append(needs, Resolving(api.ReasonDatasourceNotFound))
		}
	}
	return needs
}
