package kinds

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/folders"
	"hashboard.dev/hashboard/internal/ownership"
	"hashboard.dev/hashboard/internal/render"
	"hashboard.dev/hashboard/internal/source"
)

// Dashboard is the GrafanaDashboard kind.
var Dashboard = adapter.Kind{
	Name:    "GrafanaDashboard",
	After:   []string{"GrafanaFolder", "GrafanaDatasource", "GrafanaLibraryPanel"},
	New:     func() api.Resource { return &api.GrafanaDashboard{} },
	NewList: func() client.ObjectList { return &api.GrafanaDashboardList{} },
	Declare: adapter.Typed(declareDashboard),
	Remote:  dashboards{},
}

func declareDashboard(d *api.GrafanaDashboard) adapter.Declaration {
	spec := &d.Spec
	declaration := adapter.Declaration{UID: spec.UID, FolderRef: spec.FolderRef, Folder: folderByUID(spec.FolderUID)}
	if spec.FolderRef == "" && spec.FolderUID == "" {
		declaration.Folder.Path = folders.ParsePath(cmp.Or(spec.Folder, d.Namespace))
	}

	declareSource(&declaration, d.Namespace, spec.ContentSource, renderSettings{spec.Adjustments, spec.UID, spec.DefaultUID, spec.PublicSharing != nil})
	declaration.Layers, declaration.Grace = declareLayers(d.Namespace, spec.ValuesFrom), spec.Grace()

	declaration.SetAccess = dashboardGuard(spec, string(d.UID))

	defaultUID := cmp.Or(spec.DefaultUID, render.DeriveUID("dashboard", d.Namespace, d.Name))
	declaration.Render = func(content source.Content, layers []source.Content) (adapter.Model, error) {
		if err := folders.CheckTitles(declaration.Folder.Path...); err != nil {
			field := "spec.folder"
			if d.Labels[api.SetLabel] != "" {
				field = fmt.Sprintf("the folder %q, from the ConfigMap's folder annotation or the set", spec.Folder)
			}
			return nil, fault.New(api.ReasonInvalidSpec, "%s: %w", field, err)
		}
		if _, err := parsePermissions(spec.Permissions); err != nil {
			return nil, fault.New(api.ReasonInvalidSpec, "spec.permissions: %w", err)
		}
		options, err := renderOptions(spec.Adjustments, layers)
		if err != nil {
			return nil, fault.New(api.ReasonInvalidSpec, "spec.patches: %w", err)
		}
		options.UID, options.DefaultUID = spec.UID, defaultUID
		rendered, err := render.Render(document(content), options)
		if err != nil {
			return nil, fault.New(api.ReasonInvalidContent, "%w", err)
		}
		return dashboard{rendered, spec.PublicSharing != nil}, nil
	}
	return declaration
}

type dashboard struct {
	rendered render.Dashboard
	shared   bool
}

func (d dashboard) UID() string { return d.rendered.UID }

// Digest counts sharing, so that the mark learns of it and a link is ended even if no status recorded it.
func (d dashboard) Digest() string {
	if d.shared {
		return render.Digest([]byte(d.rendered.Digest() + " shared"))
	}
	return d.rendered.Digest()
}

func (d dashboard) Binder() adapter.Binder { return binderOf(d.rendered.Inputs) }

func (d dashboard) Size() int {
	size := len(d.rendered.JSON)
	for _, panel := range d.rendered.Panels {
		size += len(panel.Model)
	}
	return size
}

func (d dashboard) Matches(ctx context.Context, s *adapter.Session, live *adapter.Live) (bool, error) {
	bound, err := bind(ctx, s, d.rendered, adapter.BindingIn(live.Mark))
	if err != nil {
		return false, err
	}
	// A save from the browser drops the mark from a classic dashboard.
	ownForm := bound.V2 && live.Form != "" || !bound.V2 && readHead(live.Body).markFor(live.UID) != nil
	same := live.Untouched || ownForm && render.SameDashboard(bound.JSON, live.Body)
	if !same && ownForm && live.Unrecorded {
		same, err = View{model: d}.Untouched(ctx, s, live)
	}
	if !same || err != nil {
		return false, err
	}
	stale, err := stalePanels(ctx, s, bound.Panels, *live.Mark)
	return len(stale) == 0, err
}

func (d dashboard) Put(ctx context.Context, s *adapter.Session, write adapter.Write) (*adapter.Live, error) {
	bound, err := bind(ctx, s, d.rendered, adapter.BindingIn(&write.Mark))
	if err != nil {
		return nil, err
	}
	form, err := formFor(ctx, s, bound)
	if err != nil {
		return nil, err
	}
	if write.Mark.Shared = d.shared; !d.shared && write.Live != nil && write.Live.Mark != nil && write.Live.Mark.Shared {
		if err := endSharing(ctx, s, write.Live.UID, write.StillWanted); err != nil {
			return nil, err
		}
	}
	var former []string
	if write.Live != nil && write.Live.Mark != nil {
		former = write.Live.Mark.Parts
	}
	var saved *adapter.Live
	var namesPending bool
	if write.Mark, namesPending, err = putPanels(ctx, s, bound.Panels, write.Mark, saveUnderAnotherName); err == nil {
		saved, err = d.save(ctx, s, bound.JSON, form, write)
	}
	if err != nil {
		if !fault.Transient(fault.Reason(err)) {
			// No dashboard will remember the panels that were made for this one.
			dropPanels(ctx, s, without(write.Mark.Parts, former), "Grafana refused dashboard "+d.UID()+", which brought it")
		}
		return nil, err
	}

	if len(former) > 0 {
		dropPanels(ctx, s, without(former, write.Mark.Parts, d.rendered.BorrowedPanels()), "dashboard "+d.UID()+" no longer brings it", d.UID())
	}
	if namesPending {
		_, _, err = putPanels(ctx, s, bound.Panels, write.Mark, takeName)
	}
	return saved, err
}

// without returns the uids that are in none of the other lists.
func without(uids []string, others ...[]string) []string {
	return sets.List(sets.New(uids...).Delete(slices.Concat(others...)...))
}

func (d dashboard) save(ctx context.Context, s *adapter.Session, content []byte, form string, write adapter.Write) (*adapter.Live, error) {
	why := "from " + write.Origin
	if form != "" {
		return saveResource(ctx, s, form, content, write.Live, write.Mark, write.Mark.Folder, why)
	}
	saved, err := saveDashboard(ctx, s, content, write.Live, write.Mark, write.Mark.Folder, why)
	if fault.Reason(err) == api.ReasonTitleConflict {
		return nil, fmt.Errorf("something else in that folder has the same title and is left alone; change a title or the folder (%w)", err)
	}
	return saved, err
}

func (d dashboard) Title() string { return d.rendered.Title }

func (d dashboard) Namesake(ctx context.Context, s *adapter.Session, folderUID string) (string, error) {
	hits, err := s.Grafana.SearchTitle(ctx, d.Title())
	for _, hit := range hits {
		if hit.Title == strings.TrimSpace(d.Title()) && folderByUID(hit.FolderUID).UID == folderUID {
			return hit.UID, err
		}
	}
	return "", err
}

func (d dashboard) Retitle(ctx context.Context, s *adapter.Session, live *adapter.Live, mark ownership.Mark, title string) error {
	return resave(ctx, s, live, mark, title, "replaced by uid "+d.rendered.UID)
}
