// Package desired works out what a resource wants Grafana to hold: it resolves the resource's
// references, reads the ConfigMaps, Secrets and downloads that they lead to, and renders them.
//
// kustomize gives a ConfigMap a new name for each change. These ConfigMaps are generations of one
// family, which has nothing to do with metadata.generation. Package source chooses among them.
//
// Reader has no state, and serves the CLI and the operator alike. Loader adds what the operator
// remembers between reconciles: the order of generations, the last rendering and the download in use.
package desired

import (
	"context"
	"slices"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/download"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/source"
)

// inlineKind is the status's kind of source for content in the spec.
const inlineKind = "Inline"

// Input says where one document can be read. It holds none of the document's bytes.
type Input struct {
	// Status describes the input in a resource's status. It is zero for a kind that has no content but its spec.
	Status api.SourceStatus
	// Object is the ConfigMap or Secret, if the input is one, and Field is the reference that led to it.
	Object *source.Object
	Field  string
	// file is the revision under which the downloader's cache has a library, once it is fetched.
	file string
}

// Inputs are all that a model is rendered from, apart from the spec.
type Inputs struct {
	Main   Input
	Layers []Input
	// Imports are the variables and libraries of a Jsonnet program, and PullSecrets the credentials for those that are downloaded.
	Imports, PullSecrets []Input
}

// InputsOf sorts the picks of a declaration's references into inputs, and a download's address and credentials.
// For a download, the caller sets Main to Downloaded once it has the file.
func InputsOf(namespace string, d adapter.Declaration, picks []source.Pick) (in Inputs, credentials []source.Pick) {
	if d.Inline != nil {
		in.Main.Status = api.SourceStatus{Kind: inlineKind, Name: d.Inline.Field}
	}
	imports, pullSecrets := d.Jsonnet.Refs(), d.Jsonnet.PullSecrets()
	for _, pick := range picks {
		switch input := objectInput(namespace, pick.Ref, pick.Winner); {
		case d.IsSource(pick.Ref):
			in.Main = input
		case hasField(d.Layers, pick.Ref.Field):
			input.Status.Field = pick.Ref.Field
			in.Layers = append(in.Layers, input)
		case hasField(imports, pick.Ref.Field):
			input.Status.Field = pick.Ref.Field
			in.Imports = append(in.Imports, input)
		case hasField(pullSecrets, pick.Ref.Field):
			in.PullSecrets = append(in.PullSecrets, input)
		default:
			credentials = append(credentials, pick)
		}
	}
	for _, library := range d.Jsonnet.Artifacts() {
		in.Imports = append(in.Imports, artifactInput(library))
	}
	return in, credentials
}

func hasField(refs []source.Ref, field string) bool {
	return slices.ContainsFunc(refs, func(ref source.Ref) bool { return ref.Field == field })
}

func objectInput(namespace string, ref source.Ref, object source.Object) Input {
	in := Input{Status: api.SourceStatus{Kind: object.Kind, Name: object.Name, Key: ref.Key}, Object: &object, Field: ref.Field}
	if object.Namespace != namespace {
		in.Status.Namespace = object.Namespace
	}
	return in
}

// Downloaded is the input for a file that is in the downloader's cache.
func Downloaded(request download.Request, revision string) Input {
	return Input{Status: api.SourceStatus{Kind: request.Kind(), Name: request.String(), Revision: revision}}
}

// Reader reads inputs.
type Reader struct {
	Sources *source.Resolver
	// Downloader may be nil if no input is a download.
	Downloader *download.Downloader
}

var (
	errNotCached    = fault.New(api.ReasonProgressing, "the download has left the cache, and is fetched again")
	errLastGoodGone = fault.New(api.ReasonInvalidContent, "the last good version cannot be restored, as its source has changed or gone")
)

// Read returns an input's bytes. It reads a download from the cache only, and never asks the server.
func (r Reader) Read(ctx context.Context, d adapter.Declaration, in Input) (source.Content, error) {
	switch {
	case in.Object != nil:
		return r.Sources.Read(ctx, source.Pick{Ref: source.Ref{Field: in.Field, Key: in.Status.Key}, Winner: *in.Object})
	case in.Status.Revision != "":
		if body, cached := r.Downloader.Body(in.Status.Revision); cached {
			return source.Content{Origin: in.Status.Name, Bytes: body}, nil
		}
		return source.Content{}, errNotCached
	case in.Status.Kind != "" && in.Status.Kind != inlineKind:
		// The input comes from a status, and its ConfigMap or Secret no longer exists.
		return source.Content{}, errLastGoodGone
	case d.Inline == nil:
		return source.Content{}, nil
	}
	content, err := d.Inline.Bytes()
	if err != nil {
		return source.Content{}, fault.New(api.ReasonInvalidContent, "%s: %w", d.Inline.Field, err)
	}
	return source.Content{Origin: d.Inline.Field, Bytes: content}, nil
}

// Render reads the inputs and renders them. It also returns the key of the main input's ConfigMap or Secret.
func (r Reader) Render(ctx context.Context, d adapter.Declaration, in Inputs) (model adapter.Model, key string, err error) {
	model, key, err = r.renderWith(ctx, d, in, func() (source.Content, error) { return r.Evaluate(ctx, d, in) })
	if scripted, ok := model.(adapter.Scripted); ok && err == nil {
		if err := scripted.CheckScripts(ctx, adapter.EvaluateNow); err != nil {
			return nil, key, err
		}
	}
	return model, key, err
}

// renderWith is Render with another way to get the output of a main input that is a program. It checks no scripts.
func (r Reader) renderWith(ctx context.Context, d adapter.Declaration, in Inputs, evaluate func() (source.Content, error)) (model adapter.Model, key string, err error) {
	main, err := r.Read(ctx, d, in.Main)
	if err == nil && d.IsProgram(main) {
		main, err = evaluate()
	}
	if err != nil {
		return nil, "", err
	}
	layers := make([]source.Content, len(in.Layers))
	for i, layer := range in.Layers {
		if layers[i], err = r.Read(ctx, d, layer); err != nil {
			return nil, "", err
		}
	}
	model, err = d.Render(main, layers)
	return model, main.Key, err
}

// DownloadRequest reads a download's address and credentials, and returns the request for its file. Credentials that are left out are empty.
func (r Reader) DownloadRequest(ctx context.Context, d adapter.Declaration, credentials []source.Pick) (download.Request, error) {
	values := make([]string, len(d.Download.Refs()))
	for i, pick := range credentials {
		content, err := r.Sources.Read(ctx, pick)
		if err != nil {
			return download.Request{}, err
		}
		values[i] = content.Credential()
	}
	return d.Download.Request(values), nil
}
