package kinds

import (
	"cmp"
	"context"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/converge"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/folders"
	"hashboard.dev/hashboard/internal/render"
	"hashboard.dev/hashboard/internal/source"
)

// Dashboard is the GrafanaDashboard kind.
var Dashboard = Kind{
	Name:    "GrafanaDashboard",
	New:     func() api.Resource { return &api.GrafanaDashboard{} },
	NewList: func() client.ObjectList { return &api.GrafanaDashboardList{} },
	Declare: declare(declareDashboard),
	Remote:  dashboards{},
}

func declareDashboard(d *api.GrafanaDashboard) Declaration {
	spec := d.Spec
	declaration := Declaration{FolderRef: spec.FolderRef, Folder: folderByUID(spec.FolderUID)}
	if spec.FolderRef == "" && spec.FolderUID == "" {
		declaration.Folder.Path = folders.ParsePath(cmp.Or(spec.Folder, d.Namespace))
	}

	switch {
	case spec.ConfigMapSelector != nil:
		declaration.Refs = []source.Ref{source.Selecting("configMapSelector", d.Namespace, spec.ConfigMapSelector)}
	case spec.ConfigMapRef != nil:
		declaration.Refs = []source.Ref{source.Naming("configMapRef", source.ConfigMap, d.Namespace, spec.ConfigMapRef.Name, spec.ConfigMapRef.Key)}
	default:
		declaration.Inline = "spec.json"
	}

	declaration.Render = func(contents []source.Content) (converge.Model, error) {
		content := source.Content{Origin: declaration.Inline, Bytes: []byte(spec.JSON)}
		if len(contents) > 0 {
			content = contents[0]
		}
		rendered, err := render.NewDashboard(content.Bytes, render.Options{
			UID: spec.UID, DefaultUID: render.DeriveUID("dashboard", d.Namespace, d.Name),
		})
		if err != nil {
			return nil, fault.New(api.ReasonInvalidContent, "%s: %w", content.Origin, err)
		}
		return dashboard{rendered}, nil
	}
	return declaration
}

type dashboard struct{ rendered render.Dashboard }

func (d dashboard) UID() string    { return d.rendered.UID }
func (d dashboard) Digest() string { return render.Digest(d.rendered.JSON) }
func (d dashboard) Size() int      { return len(d.rendered.JSON) }

func (d dashboard) Matches(_ context.Context, _ *converge.Session, live *converge.Live) (bool, error) {
	return readHead(live.Body).markFor(live.UID) != nil && render.SameDashboard(d.rendered.JSON, live.Body), nil
}

func (d dashboard) Put(ctx context.Context, s *converge.Session, write converge.Write) (*converge.Live, error) {
	origin := "spec.json"
	if write.Mark.Source != "" {
		origin = "ConfigMap " + write.Mark.Source
	}
	save := func() (*converge.Live, error) {
		return saveDashboard(ctx, s, d.rendered.JSON, write.Live, write.Mark, write.Mark.Folder, "from "+origin)
	}

	live, err := save()
	if fault.Reason(err) != api.ReasonTitleConflict {
		return live, err
	}
	if moved, asideErr := d.moveOwnAside(ctx, s, write); asideErr != nil {
		return nil, asideErr
	} else if moved {
		return save()
	}
	return nil, fmt.Errorf("something else in that folder is called %q and is left alone; change a title or the folder (%w)", d.rendered.Title, err)
}

// moveOwnAside retitles the dashboard that this one replaces. Before 11.6 the new
// uid could otherwise be created only after deleting the old.
func (d dashboard) moveOwnAside(ctx context.Context, s *converge.Session, write converge.Write) (moved bool, err error) {
	for _, uid := range write.Replaces {
		old, err := dashboards{}.Observe(ctx, s, api.InstanceStatus{UID: uid})
		if err != nil {
			return false, err
		}
		if old == nil || old.Title != d.rendered.Title || old.Mark == nil || old.Mark.Released ||
			old.Mark.Owner != write.Mark.Owner || old.Mark.Resource != write.Mark.Resource {
			continue
		}
		return true, resave(ctx, s, old, *old.Mark, asideTitle(old.Title, uid), "replaced by uid "+d.rendered.UID)
	}
	return false, nil
}
