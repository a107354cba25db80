package index

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/members"
	"hashboard.dev/hashboard/internal/ownership"
)

// All lookups share one index, so that a change reads a resource's spec and claims only once.
const indexName = "keys"

// The prefixes of the keys in that index.
const (
	bySource   = "source "
	byUID      = "uid "
	byNeed     = "need "
	byUse      = "use "
	byParent   = "parent "
	byProvided = "provided "
	byFolder   = "folder "
	byGrafana  = "grafana "
	byRemoval  = "removal "
	byDeletion = "deletion "
	bySet      = "set "
)

func (k Kind) keysOf(resource api.Resource) (keys []string) {
	add := func(prefix string, values ...string) {
		for _, value := range values {
			keys = append(keys, prefix+value)
		}
	}
	declaration, claims := k.Declare(resource), ownership.ClaimsOf(resource)
	for _, ref := range declaration.Refs() {
		add(bySource, k.sources.KeysForRef(ref)...)
	}
	for _, from := range AcceptedSources(resource) {
		add(bySource, k.sources.KeyForName(from.Kind, from.Namespace, from.Name))
	}
	add(byUID, uidsOf(resource, claims)...)
	add(byNeed, declaration.Needs(resource.GetNamespace())...)
	add(byNeed, adapter.NeedsInStatus(resource.GetSyncStatus())...)
	add(byUse, declaration.Uses...)
	add(byParent, declaration.PartOf...)
	add(byProvided, declaration.Provides...)
	for _, folder := range Folders(resource) {
		add(byFolder, folderKey(folder.Grafana, folder.UID))
	}
	for _, claim := range claims {
		add(byGrafana, claim.Grafana)
		if claim.RemovingSince != nil {
			add(byRemoval, claim.Grafana)
		}
		if resource.GetDeletionTimestamp() != nil {
			add(byDeletion, claim.Grafana)
		}
	}
	if _, _, isMember := members.SetOf(resource); isMember {
		set := metav1.GetControllerOfNoCopy(resource).UID
		add(bySet, setKey(resource.GetNamespace(), set))
		for _, family := range members.FamiliesOf(resource) {
			add(bySet, familyKey(resource.GetNamespace(), set, family))
		}
	}
	return keys
}

// setKey has the namespace, because a resource in another one can name any uid as its owner's.
func setKey(namespace string, set types.UID) string { return namespace + "/" + string(set) }

func familyKey(namespace string, set types.UID, family members.FamilyName) string {
	return setKey(namespace, set) + "/" + family.String()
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
func UIDs(resource api.Resource) []string { return uidsOf(resource, ownership.ClaimsOf(resource)) }

func uidsOf(resource api.Resource, claims []ownership.Claim) (uids []string) {
	for _, claim := range claims {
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
