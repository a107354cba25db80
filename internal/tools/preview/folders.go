package preview

import (
	"cmp"
	"context"
	"slices"
	"time"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/folders"
	"hashboard.dev/hashboard/internal/tools/manifests"
)

type knownFolder struct {
	uid, title, parent string
	// planned means that Grafana does not have the folder yet.
	planned bool
}

// folderLocation is the folder that an object would go into.
type folderLocation struct {
	uid, path string
	exists    bool
}

// recordFolder records the folder that a GrafanaFolder will have once it is applied.
func (p *preview) recordFolder(c comparison) {
	folder := &knownFolder{uid: c.Model.UID(), title: c.rendered.Title, parent: c.location.uid, planned: c.Live == nil}
	if c.Live != nil {
		folder.uid = c.Live.UID
	}
	if c.LeftAlone {
		folder.title, folder.parent = c.Live.Title, c.Live.FolderUID
	}
	p.folders[adapter.FolderNamed(c.Object.GetNamespace(), c.Object.GetName())], p.folders[adapter.FolderWithUID(folder.uid)] = folder, folder
}

// folder returns a folder as the manifests declare it, or else as Grafana has it, or nil.
func (p *preview) folder(ctx context.Context, uid string) (*knownFolder, error) {
	key := adapter.FolderWithUID(uid)
	if declared := p.folders[key]; declared != nil {
		return declared, nil
	}
	return adapter.Cached(ctx, p.session, key, time.Hour, func(ctx context.Context) (*knownFolder, error) {
		found, err := p.session.Grafana.Folder(ctx, uid)
		if found == nil {
			return nil, err
		}
		return &knownFolder{uid: uid, title: found.Title, parent: found.ParentUID}, err
	})
}

// locate fails with FolderNotFound for a uid that neither Grafana nor the manifests have.
func (p *preview) locate(ctx context.Context, uid string) (folderLocation, error) {
	found := folderLocation{uid: uid, exists: true}
	var titles, seen []string
	for at := uid; at != "" && at != "general" && !slices.Contains(seen, at); {
		folder, err := p.folder(ctx, at)
		switch {
		case err != nil:
			return found, err
		case folder == nil && at == uid:
			return found, fault.New(api.ReasonFolderNotFound, "Grafana has no folder with uid %s", uid)
		case folder == nil: // a parent that these credentials may not see
			folder = &knownFolder{title: at}
		case at == uid:
			found.exists = !folder.planned
		}
		titles, seen, at = slices.Insert(titles, 0, folder.title), append(seen, at), folder.parent
	}
	found.path = folders.FormatPath(titles)
	return found, nil
}

// pathOf returns the path of the folder that an object is in now, or the uid if that folder cannot be read.
func (p *preview) pathOf(ctx context.Context, uid string) (string, error) {
	found, err := p.locate(ctx, uid)
	if fault.Reason(err) == api.ReasonFolderNotFound {
		err = nil
	}
	return cmp.Or(found.path, uid), err
}

func (p *preview) locationOf(ctx context.Context, r *manifests.Resource) (folderLocation, error) {
	if len(r.Folder.Path) > 0 {
		uid, exists, err := p.session.Folders.Find(ctx, r.Folder, time.Hour)
		return folderLocation{uid, folders.FormatPath(r.Folder.Path), exists}, err
	}
	if r.FolderRef == "" {
		return p.locate(ctx, r.Folder.UID)
	}
	if folder := p.folders[adapter.FolderNamed(r.Object.GetNamespace(), r.FolderRef)]; folder != nil {
		return p.locate(ctx, folder.uid)
	}
	return folderLocation{}, fault.New(api.ReasonFolderNotFound, "GrafanaFolder %s would not be on this Grafana", r.FolderRef)
}
