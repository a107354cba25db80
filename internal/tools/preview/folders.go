package preview

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/folders"
	"hashboard.dev/hashboard/internal/grafana"
	"hashboard.dev/hashboard/internal/tools/manifests"
)

// folderIndex knows the folders that Grafana has, and those that the manifests add or change.
type folderIndex struct {
	grafana *grafana.Client

	mu sync.Mutex
	// uids has the uid that each GrafanaFolder will have, by its adapter.FolderNamed key.
	uids  map[string]string
	known map[string]*knownFolder
}

type knownFolder struct {
	title, parent string
	// planned means that Grafana does not have the folder yet.
	planned bool
}

// folderLocation is the folder that an object would go into.
type folderLocation struct {
	uid, path string
	exists    bool
}

// add records the folder that a GrafanaFolder will have once it is applied.
func (p *folderIndex) add(r *manifests.Resource, uid string, folder knownFolder) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.uids[adapter.FolderNamed(r.Object.GetNamespace(), r.Object.GetName())], p.known[uid] = uid, &folder
}

// lookUp fails with FolderNotFound for a uid that neither Grafana nor the manifests have.
func (p *folderIndex) lookUp(ctx context.Context, uid string) (folderLocation, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	found := folderLocation{uid: uid, exists: true}
	var titles, seen []string
	for at := uid; at != "" && at != "general" && !slices.Contains(seen, at); at = p.known[at].parent {
		if p.known[at] == nil {
			folder, err := p.grafana.Folder(ctx, at)
			switch {
			case err != nil:
				return found, err
			case folder == nil && at == uid:
				return found, fault.New(api.ReasonFolderNotFound, "Grafana has no folder with uid %s", uid)
			case folder == nil: // a parent that these credentials may not see
				p.known[at] = &knownFolder{title: at}
			default:
				p.known[at] = &knownFolder{title: folder.Title, parent: folder.ParentUID}
			}
		}
		titles, seen = slices.Insert(titles, 0, p.known[at].title), append(seen, at)
		found.exists = found.exists && !p.known[uid].planned
	}
	found.path = folders.FormatPath(titles)
	return found, nil
}

// pathOf returns the path of the folder that an object is in now, or the uid if that folder cannot be read.
func (p *folderIndex) pathOf(ctx context.Context, uid string) (string, error) {
	found, err := p.lookUp(ctx, uid)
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
	uid := r.Folder.UID
	if r.FolderRef != "" {
		p.folders.mu.Lock()
		uid = p.folders.uids[adapter.FolderNamed(r.Object.GetNamespace(), r.FolderRef)]
		p.folders.mu.Unlock()
		if uid == "" {
			return folderLocation{}, fault.New(api.ReasonFolderNotFound, "GrafanaFolder %s would not be on this Grafana", r.FolderRef)
		}
	}
	return p.folders.lookUp(ctx, uid)
}
