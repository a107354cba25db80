package dashboard

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/jsontree"
	"hashboard.dev/hashboard/internal/kinds/shared"
	"hashboard.dev/hashboard/internal/render"
)

type puller struct{}

func (puller) Tree(rendered adapter.Preview, _ *adapter.Live) (map[string]any, error) {
	return treeOf(rendered.JSON)
}

func treeOf(dashboard []byte) (map[string]any, error) {
	tree, err := render.ParseJSON(dashboard)
	for _, key := range []string{"id", "uid", "version", render.MarkKey, "__inputs", "__requires", "__elements"} {
		delete(tree, key)
	}
	removeMarks(tree)
	return tree, err
}

// removeMarks removes the marks from panels. A library panel's model has one, which may stay in a panel that is unlinked from it.
func removeMarks(parent map[string]any) {
	for _, panel := range jsontree.List(parent, "panels") {
		delete(jsontree.Object(panel), render.MarkKey)
		removeMarks(jsontree.Object(panel))
	}
}

func (puller) Adjustments(resource api.Resource) adapter.Adjustments {
	all := resource.(*api.GrafanaDashboard).Spec.Adjustments
	with := func(adjustments api.Adjustments) api.Resource {
		d := resource.(*api.GrafanaDashboard).DeepCopy()
		d.Spec.Adjustments, d.Spec.Datasources = adjustments, all.Datasources
		return d
	}
	return adapter.Adjustments{
		Bare: with(api.Adjustments{}),
		Stages: []adapter.Stage{
			{Field: "spec.values", Resource: with(api.Adjustments{Values: all.Values})},
			{Field: "spec.variables", Resource: with(api.Adjustments{Values: all.Values, Variables: all.Variables})},
			{Field: "spec.patches", Resource: resource},
		},
		// Inputs are filled after the patches, so a patch can refer to them.
		Patchable: func(source adapter.Source, bare, tree map[string]any) map[string]any {
			return render.FindPlaceholders(jsontree.Object(source.Document, render.DashboardPath(source.Document)...), bare, source.Datasources).Restore(tree)
		},
	}
}

func (puller) Revise(_ api.Resource, source adapter.Source, from, to map[string]any) map[string]any {
	path := render.DashboardPath(source.Document)
	return jsontree.With(source.Document, shared.Revise(jsontree.Object(source.Document, path...), from, to, source.Datasources), path...)
}

func (puller) ReadEdit(ctx context.Context, s *adapter.Session, query adapter.EditQuery) (edit adapter.Edit, err error) {
	if !query.Reverted && render.SameDashboard(query.Rendered.JSON, query.Live.Body) {
		return edit, nil
	}
	h, err := readHistory(ctx, s, query.Live.UID)
	if err != nil {
		return edit, err
	}
	if edit = chooseVersion(h, query); edit.Version == 0 || edit.Refusal != "" {
		return edit, nil
	}
	reader := editReader{query, edit, s, h.savedBefore(edit.Version)}
	err = reader.read(ctx)
	return reader.Edit, err
}

// chooseVersion sets the Version of the edit to pull, unless there is none.
func chooseVersion(h history, query adapter.EditQuery) (edit adapter.Edit) {
	live, reverted := query.Live, h.reverted()
	isEdited := h.savedBefore(live.Version) != live.Version
	switch {
	case !query.Reverted && isEdited:
		edit.Version = live.Version
	case !query.Reverted:
	case len(h) == 0:
		edit.Refusal = "Grafana shows these credentials no history of it; use some that may edit the dashboard"
	case query.Version != 0 && !slices.Contains(reverted, query.Version):
		edit.Refusal = fmt.Sprintf("version %d is no reverted edit; its history has %s", query.Version, listVersions(reverted))
	case query.Version != 0:
		edit.Version = query.Version
	case len(reverted) > 0:
		if edit.Version = reverted[0]; len(reverted) > 1 {
			edit.Notes = []string{"earlier edits were reverted too, and --at pulls one: " + listVersions(reverted[1:])}
		}
	}
	if query.Reverted && isEdited {
		edit.Notes = append(edit.Notes, "it also has an edit that has not been reverted; pull that without --reverted")
	}
	return edit
}

func listVersions(versions []int64) string {
	if len(versions) == 0 {
		return "none"
	}
	var names []string
	for _, version := range versions {
		names = append(names, "version "+strconv.FormatInt(version, 10))
	}
	return fault.List(names)
}
