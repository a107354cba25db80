package export

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"strings"

	"github.com/grafana/grafana-openapi-client-go/models"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/kinds/dashboard"
	"hashboard.dev/hashboard/internal/kinds/folder"
	"hashboard.dev/hashboard/internal/kinds/librarypanel"
	"hashboard.dev/hashboard/internal/render"
)

// holderOf names the resource that already declares an object, or returns "".
func holderOf(live *adapter.Live) string {
	if live.Mark == nil || live.Mark.Released {
		return ""
	}
	return live.Mark.Resource
}

// WhySkipped says where else a dashboard is declared, or returns "".
func WhySkipped(live *adapter.Live) string {
	switch {
	case live.Provisioned:
		return "it is provisioned from a file, or managed by Git Sync, Terraform or kubectl"
	case holderOf(live) != "":
		return "it is held by Hashboard, for " + holderOf(live)
	}
	return ""
}

// File is a dashboard as an export writes it.
type File struct {
	Name    string
	Content []byte
	Warning string
	// PanelUIDs has the library panels that the dashboard shows.
	PanelUIDs []string
}

// DashboardFile fails for a dashboard that the operator couldn't sync.
func DashboardFile(live *adapter.Live) (File, error) {
	file, panelUIDs, err := dashboardFile(live)
	return File{nameFor(Object{Kind: dashboard.Kind.Name, UID: live.UID, Title: live.Title}) + file.extension, file.bytes, file.warning, panelUIDs}, err
}

// addDashboard returns an error only if Grafana fails.
func (e *exporter) addDashboard(ctx context.Context, hit *models.Hit, live *adapter.Live) error {
	object := Object{Kind: dashboard.Kind.Name, UID: hit.UID, Title: hit.Title}
	switch {
	case live == nil:
		e.note(object, Failed, "Grafana lists it and doesn't return it")
		return nil
	case WhySkipped(live) != "":
		e.note(object, Skipped, WhySkipped(live))
		return nil
	}

	content, panelUIDs, problem := dashboardFile(live)
	for _, uid := range panelUIDs {
		if err := e.addPanel(ctx, uid); err != nil {
			return err
		}
		problem = cmp.Or(problem, e.panels[uid])
	}
	if problem != nil {
		e.note(object, Failed, problem.Error())
		return nil
	}
	in, err := e.addFolder(ctx, live.FolderUID)
	if err != nil {
		return err
	}
	name := nameFor(object)
	spec := api.GrafanaDashboardSpec{UID: live.UID, ContentSource: sourceFor(object)}
	spec.SyncSpec, spec.FolderRef, spec.FolderUID = e.syncSpec, in.ref, in.uid
	if live.FolderUID == "" {
		spec.Folder = "General"
	}
	if spec.Permissions, err = e.permissionsOf(ctx, &object, e.session.Grafana.DashboardPermissions); err != nil {
		return err
	}
	return e.add(object, path.Join(in.dir, name), spec, &content)
}

// dashboardFile returns a dashboard's file, and the uids of the library panels that the dashboard shows.
func dashboardFile(live *adapter.Live) (_ content, panelUIDs []string, err error) {
	tree, err := dashboard.Export(live)
	if err != nil {
		return content{}, nil, err
	}
	file, err := pack(tree)
	if err != nil {
		return content{}, nil, err
	}
	rendered, err := render.Render(render.Document{Origin: "the operator would refuse it", Bytes: file.bytes}, render.Options{UID: live.UID})
	return file, rendered.ExternalPanelUIDs(), err
}

func (e *exporter) addPanel(ctx context.Context, uid string) error {
	if _, known := e.panels[uid]; known {
		return nil
	}
	live, err := librarypanel.Kind.Remote.Observe(ctx, e.session, api.InstanceStatus{UID: uid})
	if err != nil {
		return err
	}
	if live == nil {
		e.panels[uid] = fmt.Errorf("it shows library panel %q, which Grafana lacks", uid)
		return nil
	}
	e.panels[uid] = nil
	object := Object{Kind: librarypanel.Kind.Name, UID: uid, Title: live.Title}
	// holderOf would miss a panel that came with a dashboard, because its mark names no resource.
	if live.Mark != nil && !live.Mark.Released {
		e.note(object, Skipped, "it is held by Hashboard")
		return nil
	}
	file, problem := panelFile(live)
	if problem != nil {
		e.note(object, Failed, problem.Error())
		return nil
	}
	in, err := e.addFolder(ctx, live.FolderUID)
	if err != nil {
		return err
	}
	name := nameFor(object)
	spec := api.GrafanaLibraryPanelSpec{SyncSpec: e.syncSpec, UID: uid, ContentSource: sourceFor(object), FolderRef: in.ref, FolderUID: in.uid}
	return e.add(object, path.Join(in.dir, name), spec, &file)
}

func panelFile(live *adapter.Live) (content, error) {
	tree, err := librarypanel.Export(live)
	if err != nil {
		return content{}, err
	}
	file, err := pack(tree)
	if err == nil {
		_, err = render.RenderPanel(render.Document{Origin: "the operator would refuse it", Bytes: file.bytes}, live.Title, render.Options{UID: live.UID})
	}
	return file, err
}

// exportedFolder says where a folder's files go, and how a resource refers to the folder. The zero value is the top level.
type exportedFolder struct {
	dir string
	// ref names the folder's GrafanaFolder, and uid is set if the export has none for it.
	ref, uid string
}

// maxFolderTitle is the longest title that a GrafanaFolder accepts.
const maxFolderTitle = 189

// addFolder exports a folder and its ancestors. It declares them by uid, because a path cannot tell two folders of one title apart.
func (e *exporter) addFolder(ctx context.Context, uid string) (exportedFolder, error) {
	if known, ok := e.folders[uid]; ok || uid == "" {
		return known, nil
	}
	e.folders[uid] = exportedFolder{uid: uid} // this entry stays if the credentials may not see the folder
	live, err := folder.Kind.Remote.Observe(ctx, e.session, api.InstanceStatus{UID: uid})
	if live == nil || live.UID != uid {
		return e.folders[uid], err
	}
	parent, err := e.addFolder(ctx, live.FolderUID)
	if err != nil {
		return exportedFolder{}, err
	}
	object := Object{Kind: folder.Kind.Name, UID: uid, Title: live.Title}
	name := nameFor(object)
	here := exportedFolder{dir: path.Join(parent.dir, name), uid: uid}
	switch {
	case holderOf(live) != "":
		e.note(object, Skipped, "it is held by Hashboard, for "+holderOf(live))
	case len([]rune(live.Title)) > maxFolderTitle, live.Title != strings.TrimSpace(live.Title), notInYAML.MatchString(live.Title):
		e.note(object, Skipped, "a GrafanaFolder can't have that title, so it is referred to by uid")
	default:
		here.ref, here.uid = name, ""
		spec := api.GrafanaFolderSpec{SyncSpec: e.syncSpec, UID: uid, Title: live.Title, ParentFolderRef: parent.ref, ParentFolderUID: parent.uid}
		if spec.Permissions, err = e.permissionsOf(ctx, &object, e.session.Grafana.FolderPermissions); err == nil {
			err = e.add(object, path.Join(here.dir, name), spec, nil)
		}
	}
	e.folders[uid] = here
	return here, err
}
