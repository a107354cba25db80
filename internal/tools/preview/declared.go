package preview

import (
	"context"
	"slices"

	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/folders"
	"hashboard.dev/hashboard/internal/tools/manifests"
)

// declared is a resource of the base or of the head, with all that a comparison needs.
type declared struct {
	*manifests.Resource
	// Description is empty if the content could not be read, and uid is too unless the spec gives it.
	adapter.Description
	uid          string
	folder       declaredFolder
	secretValues string
	position     manifests.Position
}

// declaredFolder is a folder as the manifests give it. Either field may be empty.
type declaredFolder struct{ uid, path string }

func (f declaredFolder) String() string {
	if f.path == "" {
		return "(uid " + f.uid + ")"
	}
	return f.path
}

// is reports whether two references lead to the same folder. A folder that is only renamed keeps its uid.
func (f declaredFolder) is(other declaredFolder) bool {
	if f.uid != "" && other.uid != "" {
		return f.uid == other.uid
	}
	return f.path == other.path
}

func declareAll(ctx context.Context, cluster *manifests.Cluster) (all []*declared) {
	byKey := map[string]*declared{}
	for _, r := range cluster.Resources {
		d := &declared{Resource: r, uid: r.UID, secretValues: hashSecretValues(ctx, cluster, r), position: positionOf(ctx, cluster, r)}
		if r.Model != nil {
			d.uid, d.Description = r.Model.UID(), adapter.Describe(r.Model)
		}
		if all = append(all, d); r.IsFolder() {
			byKey[adapter.FolderNamed(r.Object.GetNamespace(), r.Object.GetName())], byKey[adapter.FolderWithUID(d.uid)] = d, d
		}
	}
	for _, d := range all {
		d.folder = folderOf(d, byKey)
	}
	return all
}

// folderOf follows a resource's folder through the GrafanaFolders, which byKey has by name and by uid.
func folderOf(d *declared, byKey map[string]*declared) declaredFolder {
	if d.FolderRef == "" && d.Folder.UID == "" {
		return declaredFolder{path: folders.FormatPath(d.Folder.Path)}
	}
	found := declaredFolder{uid: d.Folder.UID, path: d.FolderRef}
	var titles []string
	for at, seen := d, []*declared{d}; at.FolderRef != "" || at.Folder.UID != ""; seen = append(seen, at) {
		if at = byKey[at.Needs(at.Object.GetNamespace())[0]]; at == nil || slices.Contains(seen, at) {
			break
		}
		if titles = slices.Insert(titles, 0, at.Title); len(titles) == 1 {
			found.uid = at.uid
		}
		found.path = folders.FormatPath(titles)
	}
	return found
}

func (d *declared) suspended() bool { return d.Object.GetSyncSpec().Suspend }

func (d *declared) sharesNamespaceWith(other *declared) bool {
	return d.Object.GetNamespace() == other.Object.GetNamespace()
}

// object returns the resource's Object. It has no title that may come from a Secret.
func (d *declared) object(action, message string) Object {
	object := newObject(d.Resource)
	if object.UID, object.Action, object.Message, object.Position = d.uid, action, message, d.position; !d.MadeFromSecret() {
		object.Title = d.Title
	}
	return object
}
