package desired

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/download"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/jsonnet"
	"hashboard.dev/hashboard/internal/source"
)

// maxProgramBytes limits a program's libraries and variables together, before any archive is unpacked.
const maxProgramBytes = 32 << 20

// artifactInput is the input for a library whose manifest is not known yet.
func artifactInput(library adapter.Library) Input {
	request := library.Artifact.Request(nil)
	return Input{Status: api.SourceStatus{Kind: request.Kind(), Name: request.String(), Field: library.Field}, Field: library.Field}
}

func inputOf(field string, inputs []Input) (_ Input, found bool) {
	if i := slices.IndexFunc(inputs, func(in Input) bool { return in.Field == field }); i >= 0 {
		return inputs[i], true
	}
	return Input{}, false
}

// FetchLibraries downloads a program's artifacts into the cache, and returns the inputs with their manifests' digests.
// An artifact whose input has a digest already is fetched by that digest, wherever its tag points now.
func (r Reader) FetchLibraries(ctx context.Context, d adapter.Declaration, in Inputs) (Inputs, error) {
	in.Imports = slices.Clone(in.Imports)
	for _, library := range d.Jsonnet.Artifacts() {
		i := slices.IndexFunc(in.Imports, artifactInput(library).sameArtifact)
		if i < 0 {
			return in, errLastGoodGone
		}
		if r.Downloader.Has(in.Imports[i].file) {
			continue
		}
		file, _, err := r.fetchLibrary(ctx, d, library, in.Imports[i].Status.Revision, in.PullSecrets)
		if err != nil {
			return in, err
		}
		in.Imports[i].Status.Revision, in.Imports[i].file = file.Version, file.Revision
	}
	return in, nil
}

// fetchLibrary downloads an artifact by its manifest's digest, or by its tag if digest is "".
func (r Reader) fetchLibrary(ctx context.Context, d adapter.Declaration, library adapter.Library, digest string, pullSecrets []Input) (none download.Result, _ []byte, _ error) {
	var secrets []string
	for _, ref := range library.Artifact.Secrets {
		secret, found := inputOf(ref.Field, pullSecrets)
		if !found {
			return none, nil, errLastGoodGone
		}
		content, err := r.Read(ctx, d, secret)
		if err != nil {
			return none, nil, err
		}
		secrets = append(secrets, content.Credential())
	}
	// The cache may have what a tag meant long ago, so the registry has to confirm it.
	file, archive, err := r.Downloader.Fetch(ctx, library.Artifact.Request(secrets).AtVersion(digest), time.Nanosecond)
	if err != nil {
		return none, nil, fmt.Errorf("spec.%s: %w", library.Field, err)
	}
	return file, archive, nil
}

// sameArtifact reports whether two inputs are for the same library and address, at any manifest.
func (in Input) sameArtifact(other Input) bool {
	return in.Field == other.Field && in.Status.Kind == other.Status.Kind && in.Status.Name == other.Status.Name
}

// Evaluate returns the output of the program in the main input. It waits for the sandbox, and for any artifact that is not fetched yet.
func (r Reader) Evaluate(ctx context.Context, d adapter.Declaration, in Inputs) (source.Content, error) {
	in, err := r.FetchLibraries(ctx, d, in)
	if err != nil {
		return source.Content{}, err
	}
	main, err := r.Read(ctx, d, in.Main)
	if err != nil {
		return source.Content{}, err
	}
	p := &programReader{Reader: r, inputs: in, program: programOf(d.Jsonnet, in.Main, main)}
	for _, variable := range d.Jsonnet.Variables {
		if err := p.addVariable(ctx, variable); err != nil {
			return source.Content{}, err
		}
	}
	for _, library := range d.Jsonnet.Libraries {
		if err := p.addLibrary(ctx, d, library); err != nil {
			return source.Content{}, err
		}
	}
	output, err := jsonnet.Evaluate(ctx, p.program)
	return source.Content{Origin: output.Origin, Key: main.Key, Bytes: output.Bytes, Secret: output.Secret}, err
}

// programOf returns a program that has its own files, and no library or variable yet.
func programOf(j *adapter.Jsonnet, in Input, main source.Content) (p jsonnet.Program) {
	switch {
	case in.Object != nil:
		p = jsonnet.Program{Own: jsonnet.Files{Origin: main.Object(), Keys: main.AllKeys}, Main: main.Key, SecretText: main.Secret}
	case j.Main != "":
		p = jsonnet.Program{Own: jsonnet.Files{Origin: main.Origin, Archive: main.Bytes}, Main: strings.TrimPrefix(j.Main, "/"), JPath: j.JPath}
	default:
		p = jsonnet.Inline(main.Origin, main.Bytes)
	}
	p.Variables = map[string]string{}
	return p
}

// programReader reads a program's variables and libraries.
type programReader struct {
	Reader
	inputs  Inputs
	program jsonnet.Program
	size    int
}

// read returns nil for an optional reference that is absent.
func (p *programReader) read(ctx context.Context, ref source.Ref) (*source.Content, error) {
	in, found := inputOf(ref.Field, p.inputs.Imports)
	if !found && ref.Optional {
		return nil, nil
	} else if in.Object == nil {
		return nil, errLastGoodGone
	}
	content, err := p.Sources.Read(ctx, source.Pick{Ref: ref, Winner: *in.Object})
	if err != nil {
		return nil, err
	}
	size := len(content.Bytes)
	for _, value := range content.AllKeys {
		size += len(value)
	}
	return &content, p.count(ref.Field, size)
}

func (p *programReader) count(field string, size int) error {
	if p.size += size; p.size > maxProgramBytes {
		return fault.New(api.ReasonInvalidContent, "spec.%s: the libraries and variables are larger than %d MiB together", field, maxProgramBytes>>20)
	}
	return nil
}

func (p *programReader) addVariable(ctx context.Context, variable adapter.Variable) error {
	if variable.From == nil {
		p.program.Variables[variable.Name] = variable.Value
		return nil
	}
	content, err := p.read(ctx, *variable.From)
	if content == nil || err != nil {
		return err
	}
	values := content.AllKeys
	if !variable.From.AllKeys {
		values = source.Data{variable.Name: content.Bytes}
	}
	for name, value := range values {
		p.program.Variables[name] = source.TrimValue(value)
	}
	p.program.SecretVariables = p.program.SecretVariables || content.Secret
	return nil
}

func (p *programReader) addLibrary(ctx context.Context, d adapter.Declaration, library adapter.Library) error {
	if library.ConfigMap != nil {
		content, err := p.read(ctx, *library.ConfigMap)
		if err == nil {
			p.program.Libraries = append(p.program.Libraries, jsonnet.Files{Origin: content.Origin, Keys: content.AllKeys, Prefix: library.Prefix})
		}
		return err
	}
	in, _ := inputOf(library.Field, p.inputs.Imports)
	archive, cached := p.Downloader.Body(in.file)
	if !cached {
		// A program's libraries may be larger than the cache together, so that one evicts another.
		var err error
		if _, archive, err = p.fetchLibrary(ctx, d, library, in.Status.Revision, p.inputs.PullSecrets); err != nil {
			return err
		}
	}
	p.program.Libraries = append(p.program.Libraries, jsonnet.Files{Origin: in.Status.Name, Archive: archive, Prefix: library.Prefix})
	return p.count(library.Field, len(archive))
}
