package controllers

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/source"
)

const inlineSource = "Inline"

// input is one thing to read.
type input struct {
	// status is zero for a kind that has no content but its spec.
	status api.SourceStatus
	// uid and version tell whether a ConfigMap or Secret has changed.
	uid     string
	version uint64
	read    func(context.Context) (source.Content, error)
}

// inputs are all that a rendering is made from, but for the spec.
type inputs struct {
	main   input
	layers []input
	// adjustments is set if main is a download; see adjustmentsOf.
	adjustments string
	// accepted is set if main is a download that can't be read, and the status says what these inputs render to.
	accepted *edition
}

func (in inputs) layerStatuses() (statuses []api.SourceStatus) {
	for _, layer := range in.layers {
		statuses = append(statuses, layer.status)
	}
	return statuses
}

// fingerprintOf changes whenever the rendering may.
func (p *pass) fingerprintOf(in inputs) string {
	text := fmt.Sprint(p.resource.GetGeneration(), " ", in.main.uid, in.main.version, in.main.status.Revision)
	for _, layer := range in.layers {
		text += fmt.Sprint(" ", layer.status.Field, " ", layer.uid, layer.version)
	}
	return text
}

func (p *pass) inputsOf(ctx context.Context, picks []source.Pick) (in inputs, _ error) {
	d := p.declaration
	var secrets []source.Pick
	in.main = p.inlineInput()
	for _, pick := range picks {
		switch {
		case p.isSource(pick.Ref):
			in.main = p.objectInput(pick)
		case slices.ContainsFunc(d.Layers, func(layer source.Ref) bool { return layer.Field == pick.Ref.Field }):
			layer := p.objectInput(pick)
			layer.status.Field = pick.Ref.Field
			in.layers = append(in.layers, layer)
		default:
			secrets = append(secrets, pick)
		}
	}
	if d.Download != nil {
		return p.addDownload(ctx, in, secrets)
	}
	p.memory.fetch, p.memory.wantsFreshDownload = nil, false
	return in, nil
}

func (p *pass) isSource(ref source.Ref) bool {
	return p.declaration.Source != nil && p.declaration.Source.Field == ref.Field
}

func (p *pass) inlineInput() input {
	inline := p.declaration.Inline
	if inline == nil {
		return input{read: func(context.Context) (source.Content, error) { return source.Content{}, nil }}
	}
	return input{
		status: api.SourceStatus{Kind: inlineSource, Name: inline.Field},
		read: func(context.Context) (source.Content, error) {
			content, err := inline.Bytes()
			if err != nil {
				return source.Content{}, fault.New(api.ReasonInvalidContent, "%s: %w", inline.Field, err)
			}
			return source.Content{Origin: inline.Field, Bytes: content}, nil
		},
	}
}

func (p *pass) objectInput(pick source.Pick) input {
	object := pick.Winner
	in := input{
		status: api.SourceStatus{Kind: object.Kind, Name: object.Name, Key: pick.Ref.Key},
		uid:    object.UID, version: object.Version,
		read: func(ctx context.Context) (source.Content, error) { return p.sources.Read(ctx, pick) },
	}
	if object.Namespace != p.name.Namespace {
		in.status.Namespace = object.Namespace
	}
	return in
}

// pastInput reads again what the status names. That may be gone or edited by now.
func (p *pass) pastInput(from api.SourceStatus) input {
	namespace := cmp.Or(from.Namespace, p.name.Namespace)
	if object := p.sources.Catalog.Get(from.Kind, namespace, from.Name); object != nil && p.mayRead(p.name.Namespace, namespace) {
		return p.objectInput(source.Pick{Ref: source.Ref{Field: from.Field, Key: from.Key}, Winner: *object})
	}
	if from.Kind == inlineSource {
		return p.inlineInput()
	}
	if from.Revision != "" {
		return p.cachedInput(from)
	}
	return input{status: from, read: func(context.Context) (source.Content, error) { return source.Content{}, errLastGoodGone }}
}

// origin names a source in Grafana's version history.
func origin(from api.SourceStatus) string {
	if from.Kind == source.ConfigMap || from.Kind == source.Secret {
		return from.Kind + " " + from.Name
	}
	return from.Name
}
