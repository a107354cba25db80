package pull

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/grafana/grafana-openapi-client-go/models"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/folders"
	"hashboard.dev/hashboard/internal/grafana"
	"hashboard.dev/hashboard/internal/kinds/dashboard"
	"hashboard.dev/hashboard/internal/kinds/folder"
	"hashboard.dev/hashboard/internal/kinds/librarypanel"
	"hashboard.dev/hashboard/internal/kinds/shared"
	"hashboard.dev/hashboard/internal/render"
	"hashboard.dev/hashboard/internal/tools/export"
	"hashboard.dev/hashboard/internal/tools/manifests"
	"hashboard.dev/hashboard/internal/tools/scaffold"
)

// Additions say which of Grafana's dashboards to add to a kustomization.
type Additions struct {
	UIDs []string
	// Folders has paths or uids. Each stands for the dashboards in that folder and below it.
	Folders []string
	DryRun  bool
}

type adder struct {
	dir      string
	dryRun   bool
	session  *adapter.Session
	declared []*manifests.Resource
}

// A newDashboard is one that was read from Grafana. It is added unless it has a Result already.
type newDashboard struct {
	Object
	scaffold.Dashboard
}

// Add gives the kustomization in dir a file and a resource for each dashboard, which adopts it. declared
// are the kustomization's rendered resources. It writes nothing until it has read everything.
func Add(ctx context.Context, client *grafana.Client, dir string, declared []*manifests.Resource, wanted Additions) (Report, error) {
	a := adder{dir, wanted.DryRun, adapter.NewSession(client, "", folders.NewTree(client, "", 0)), declared}
	uids := slices.Clone(wanted.UIDs)
	for _, typed := range wanted.Folders {
		inside, err := a.dashboardsIn(ctx, typed)
		if err != nil {
			return Report{}, err
		}
		uids = append(uids, inside...)
	}
	slices.Sort(uids)
	var found []newDashboard
	for _, uid := range slices.Compact(uids) {
		d, err := a.read(ctx, uid)
		if err != nil {
			return Report{}, fmt.Errorf("dashboard %q: %w; nothing was written", uid, err)
		}
		found = append(found, d)
	}
	report := Report{Objects: []Object{}, DryRun: wanted.DryRun}
	for _, d := range found {
		report.Objects = append(report.Objects, a.write(ctx, d))
	}
	return report, nil
}

func (a adder) write(ctx context.Context, d newDashboard) Object {
	if d.Result != "" {
		return d.Object
	}
	d.Result, d.File = Added, filepath.Join(a.dir, d.FileName)
	if d.Name, _, _ = strings.Cut(d.FileName, "."); a.dryRun {
		return d.Object
	}
	if _, err := scaffold.Add(ctx, a.dir, d.Dashboard); err != nil {
		d.Result, d.File, d.Message = Failed, "", err.Error()
	}
	return d.Object
}

func (a adder) read(ctx context.Context, uid string) (d newDashboard, _ error) {
	d.Object = Object{Identity: manifests.Identity{Kind: dashboard.Kind.Name}, UID: uid, Result: Skipped}
	if r := a.declaring(dashboard.Kind, uid); r != nil {
		d.Name, d.Message = r.Object.GetName(), "the kustomization has it already; to pull its edits, name it without --uid or --folder"
		return d, nil
	}
	if !render.IsUID(uid) {
		return d, errors.New("that is no uid; it is the part after /d/ in the dashboard's address")
	}
	live, err := dashboard.Kind.Remote.Observe(ctx, a.session, api.InstanceStatus{UID: uid})
	if live == nil || err != nil {
		return d, cmp.Or(err, errors.New("it isn't in this Grafana, or these credentials may not see it"))
	}
	if d.Message = export.WhySkipped(live); d.Message != "" {
		return d, nil
	}
	file, err := export.DashboardFile(live)
	if err != nil {
		d.Result, d.Message = Failed, err.Error()
		return d, nil //nolint:nilerr // the report has the failure, and the other dashboards are still added
	}
	d.Result, d.Message, d.FileName, d.Content = "", file.Warning, file.Name, file.Content
	if missing := slices.DeleteFunc(file.PanelUIDs, func(uid string) bool { return a.declaring(librarypanel.Kind, uid) != nil }); len(missing) > 0 {
		d.Notes = []string{"it shows library panels that stay outside the kustomization: " + fault.List(missing)}
	}
	d.Spec.UID, d.Spec.Adopt = uid, true
	d.Spec.Folder, d.Spec.FolderUID, err = a.folderOf(ctx, live.FolderUID)
	return d, err
}

func (a adder) declaring(kind adapter.Kind, uid string) *manifests.Resource {
	for _, r := range a.declared {
		if r.Kind.Name == kind.Name && (r.UID == uid || r.Model != nil && r.Model.UID() == uid) {
			return r
		}
	}
	return nil
}

// folderOf prefers a path, which works on any Grafana. It returns the uid if a GrafanaFolder has the folder, or if its path leads to another.
func (a adder) folderOf(ctx context.Context, uid string) (path, byUID string, _ error) {
	if a.declaring(folder.Kind, uid) != nil {
		return "", uid, nil
	}
	var titles, seen []string
	for at := uid; at != "" && !slices.Contains(seen, at); {
		found, err := a.session.Grafana.Folder(ctx, at)
		if found == nil {
			return "", uid, err
		}
		titles, seen, at = slices.Insert(titles, 0, found.Title), append(seen, at), found.ParentUID
	}
	path = folders.FormatPath(titles)
	if found, exists, err := a.session.Folders.Find(ctx, folders.Ref{Path: folders.ParsePath(path)}, time.Hour); !exists || found != uid {
		return "", uid, err
	}
	return path, "", nil
}

// dashboardsIn returns the uids of the dashboards in a folder and below it. The top level stands only for its own.
func (a adder) dashboardsIn(ctx context.Context, typed string) (uids []string, _ error) {
	uid, exists, err := a.session.Folders.Find(ctx, folders.Ref{Path: folders.ParsePath(typed)}, time.Hour)
	if err != nil {
		return nil, err
	}
	all, err := a.session.Grafana.SearchFolders(ctx)
	if err != nil {
		return nil, err
	}
	if !exists {
		if uid = typed; !slices.ContainsFunc(all, func(hit *models.Hit) bool { return hit.UID == uid }) {
			return nil, fmt.Errorf("--folder: no folder has the path or uid %q; write a path as Team/Shop", typed)
		}
	}
	within := []string{uid}
	for i := 0; uid != "" && i < len(within); i++ {
		for _, hit := range all {
			if hit.FolderUID == within[i] && !slices.Contains(within, hit.UID) {
				within = append(within, hit.UID)
			}
		}
	}
	hits, err := a.session.Grafana.SearchDashboards(ctx)
	for _, hit := range hits {
		if slices.Contains(within, shared.FolderUID(hit.FolderUID)) {
			uids = append(uids, hit.UID)
		}
	}
	return uids, err
}
