package librarypanel

import (
	"cmp"
	"context"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/browser"
	"hashboard.dev/hashboard/internal/jsontree"
	"hashboard.dev/hashboard/internal/kinds/shared"
	"hashboard.dev/hashboard/internal/ownership"
	"hashboard.dev/hashboard/internal/render"
)

// puller's tree is the panel's model, with the library panel's name in it.
type puller struct{}

func (puller) Tree(rendered adapter.Preview, _ *adapter.Live) (map[string]any, error) {
	return shared.PanelTree(rendered.JSON, rendered.Title), nil
}

func (puller) Adjustments(resource api.Resource) adapter.Adjustments {
	return adapter.Adjustments{Bare: resource}
}

func (puller) ReadEdit(_ context.Context, _ *adapter.Session, query adapter.EditQuery) (edit adapter.Edit, _ error) {
	live := query.Live
	if query.Reverted {
		return adapter.Edit{Refusal: shared.NoHistory}, nil
	} else if !live.Edited {
		return edit, nil
	}
	edit.Base, edit.Edited = shared.PanelTree(query.Rendered.JSON, query.Rendered.Title), shared.PanelTree(live.Body, live.Title)
	edit.Unsure = shared.UnsureOfBase(cmp.Or(live.Mark, &ownership.Mark{}).Digest, query.Digest)
	if !query.Verbatim {
		// The id and position are those in the dashboard from which the panel was edited.
		for _, key := range []string{"id", "gridPos"} {
			edit.Edited = jsontree.With(edit.Edited, jsontree.Get(edit.Base, key), key)
		}
		edit.Edited = browser.Panel(edit.Base, edit.Edited)
	}
	return edit, nil
}

func (puller) Revise(_ api.Resource, source adapter.Source, from, to map[string]any) map[string]any {
	element, model := render.PanelPaths(source.Document)
	withoutName := func(tree map[string]any) map[string]any { return jsontree.With(tree, jsontree.Absent, "name") }
	revised := jsontree.With(source.Document, shared.Revise(jsontree.Object(source.Document, model...), withoutName(from), withoutName(to), source.Datasources), model...)
	// A source without a name is named by its title, so a new title alone must not rename it.
	if from["name"] != to["name"] || jsontree.Text(from, "title") != jsontree.Text(to, "title") {
		revised = jsontree.With(revised, to["name"], append(element, "name")...)
	}
	return revised
}
