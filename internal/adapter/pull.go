package adapter

import (
	"context"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/render"
)

// Puller lets `hashboard pull` write what was edited in Grafana back to a source. It works on
// trees, which are an object's content as decoded JSON, without its mark and what else Grafana keeps about it.
type Puller interface {
	// Tree returns the tree of a rendered source. live is the object in Grafana.
	Tree(rendered Preview, live *Live) (map[string]any, error)
	// ReadEdit only reads Grafana.
	ReadEdit(ctx context.Context, s *Session, query EditQuery) (Edit, error)
	// Adjustments describes what a spec does to its source.
	Adjustments(api.Resource) Adjustments
	// Revise changes a source that renders to the tree from, so that it renders to the tree to. It leaves
	// out what the source's form can't express.
	Revise(resource api.Resource, source Source, from, to map[string]any) map[string]any
}

// Source is a resource's content as its author wrote it.
type Source struct {
	Document map[string]any
	// Datasources are those that its inputs were bound to, and the others of that Grafana.
	Datasources []render.Datasource
}

// EditQuery says which edit is wanted.
type EditQuery struct {
	Live *Live
	// Rendered is what the source renders to now, and Digest is its model's. Both are zero if the
	// source can't be read, which only a kind with Patchable has to handle.
	Rendered Preview
	Digest   string
	// Reverted asks for the latest edit that Hashboard has saved over, or for Version if that is set.
	Reverted bool
	Version  int64
	// Verbatim keeps what the browser changes by itself.
	Verbatim bool
}

// Edit is a change that someone has made in Grafana.
type Edit struct {
	// Base is the tree that Hashboard saved, and Edited is what people made of it. Both are nil if there is no edit.
	Base, Edited map[string]any
	// Unsure says why Base is only what the source renders to now. The edit may then undo later changes to the source.
	Unsure string
	// Refusal says why an edit can't be pulled.
	Refusal string
	// Version is the edit's number in Grafana's history, or 0.
	Version int64
	Notes   []string
}

// Adjustments are the parts of a spec that change its content.
type Adjustments struct {
	// Bare is the resource without them. Its layers are applied next, and then the Stages.
	Bare   api.Resource
	Stages []Stage
	// Fixed names the field of the spec that sets a top-level key of the tree even in Bare.
	Fixed map[string]string
	// Patchable turns a tree into what spec.patches work on. It is nil for a kind without that field.
	Patchable func(source Source, bare, tree map[string]any) map[string]any
}

// Stage is a resource with the adjustments up to and including one field.
type Stage struct {
	Field    string
	Resource api.Resource
}

// Historian is a Remote whose objects have a history in Grafana.
type Historian interface {
	// KeepsEdit reports whether live is a version that someone has saved since the record, and that stays in the history.
	KeepsEdit(live *Live, record api.InstanceStatus) bool
}
