package index

import (
	"cmp"
	"slices"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/ownership"
)

// indexers returns, for each index, the function that gives a resource's keys.
func (k Kind) indexers() map[string]func(api.Resource) []string {
	return map[string]func(api.Resource) []string{
		bySource: k.sourceKeys,
		byUID:    UIDs,
		byNeed: func(resource api.Resource) []string {
			return append(k.Declare(resource).Needs(resource.GetNamespace()), adapter.NeedsInStatus(resource.GetSyncStatus())...)
		},
		byUse:      func(resource api.Resource) []string { return k.Declare(resource).Uses },
		byParent:   func(resource api.Resource) []string { return k.Declare(resource).PartOf },
		byProvided: func(resource api.Resource) []string { return k.Declare(resource).Provides },
		byFolder: func(resource api.Resource) (keys []string) {
			for _, folder := range Folders(resource) {
				keys = append(keys, folderKey(folder.Grafana, folder.UID))
			}
			return keys
		},
		byGrafana: func(resource api.Resource) []string { return claimedGrafanas(resource, false) },
		byRemoval: func(resource api.Resource) []string { return claimedGrafanas(resource, true) },
		byDeletion: func(resource api.Resource) []string {
			if resource.GetDeletionTimestamp() == nil {
				return nil
			}
			return claimedGrafanas(resource, false)
		},
	}
}

func (k Kind) sourceKeys(resource api.Resource) (keys []string) {
	for _, ref := range k.Declare(resource).Refs() {
		keys = append(keys, k.sources.KeysForRef(ref)...)
	}
	for _, from := range AcceptedSources(resource) {
		keys = append(keys, k.sources.KeyForName(from.Kind, from.Namespace, from.Name))
	}
	return keys
}

func claimedGrafanas(resource api.Resource, onlyRemovals bool) (grafanas []string) {
	for _, claim := range ownership.ClaimsOf(resource) {
		if !onlyRemovals || claim.RemovingSince != nil {
			grafanas = append(grafanas, claim.Grafana)
		}
	}
	return grafanas
}

func folderKey(grafana, uid string) string { return grafana + "/" + uid }

// AcceptedSources lists the source and the layers of the content that Grafana last accepted, each with its namespace.
func AcceptedSources(resource api.Resource) []api.SourceStatus {
	status := resource.GetSyncStatus()
	if status.Source == nil {
		return nil
	}
	all := append([]api.SourceStatus{*status.Source}, status.Layers...)
	for i := range all {
		all[i].Namespace = cmp.Or(all[i].Namespace, resource.GetNamespace())
	}
	return all
}

// UIDs lists the uids that a resource claims, the uids of objects that it uses in their place,
// and the uids of objects whose titles it is waiting for.
func UIDs(resource api.Resource) (uids []string) {
	for _, claim := range ownership.ClaimsOf(resource) {
		record := ownership.RecordOf(resource, claim.Target)
		if uids = append(uids, claim.UID, record.UID); record.TitleHeldBy != "" {
			uids = append(uids, record.TitleHeldBy)
		}
	}
	return slices.Compact(uids)
}

// Folders lists the folders that a resource is in or is about to be written to. For a
// GrafanaFolder it includes an existing folder that is used in place of the declared uid.
func Folders(resource api.Resource) (folders []ownership.Target) {
	for _, record := range resource.GetSyncStatus().Instances {
		for _, uid := range []string{record.FolderUID, record.PendingFolderUID} {
			if uid != "" {
				folders = append(folders, ownership.Target{Grafana: record.Name, UID: uid})
			}
		}
		if record.DeclaredUID != "" {
			folders = append(folders, ownership.Target{Grafana: record.Name, UID: record.UID})
		}
	}
	return folders
}
