package desired

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/ownership"
	"hashboard.dev/hashboard/internal/source"
)

// Revision describes one version of a resource's rendered content, without holding the content.
// Loader.Model gives the content when it has to be written or compared.
type Revision struct {
	UID, Digest, Seal string
	// Size is about how many bytes the model holds, if that is known.
	Size int
	// Source and Layers are for the status. SourceUID is the uid of the source's ConfigMap or Secret.
	Source    *api.SourceStatus
	Layers    []api.SourceStatus
	SourceUID string

	basis  basis
	inputs Inputs
	job    job
	// fingerprint and binder are those of the rendering, if the basis is rendered.
	fingerprint string
	binder      adapter.Binder
	// wasBound means that the status has bindings for the last good version.
	wasBound bool
	// settingsHash is hashSettings' result, for the current revision of a download.
	settingsHash string
}

// basis says how a revision's digest is known.
type basis int

const (
	// rendered: this process has rendered the inputs.
	rendered basis = iota
	// lastGood: the status names the inputs, which may have changed or gone since.
	lastGood
	// fileLost: the status shows that the current inputs gave this digest, but their download can't be had again.
	fileLost
)

// Origin names the source in Grafana's version history.
func (r *Revision) Origin() string {
	switch {
	case r.Source == nil:
		return ""
	case r.Source.Kind == source.ConfigMap, r.Source.Kind == source.Secret:
		return r.Source.Kind + " " + r.Source.Name
	}
	return r.Source.Name
}

// FromSecret reports whether a Secret supplies the content or one of its layers.
func (r *Revision) FromSecret() bool {
	isSecret := func(from api.SourceStatus) bool { return from.Kind == source.Secret }
	return r.Source != nil && isSecret(*r.Source) || slices.ContainsFunc(r.Layers, isSecret)
}

// rendering remembers what some inputs rendered to, so that an unchanged reconcile reads no ConfigMap.
type rendering struct {
	fingerprint       string
	uid, digest, seal string
	key               string
	size              int
	binder            adapter.Binder
	err               error
	// job and imports are those of the evaluation, if the content is a program or has scripts.
	job     job
	imports []Input
	// model is set while tasks are waiting for it and the modelCache has room.
	model atomic.Pointer[adapter.Model]
}

// fingerprint changes whenever the spec or one of the inputs does.
func (x *load) fingerprint(in Inputs) string {
	text := fmt.Sprint(x.Resource.GetGeneration(), " ", in.Main.Status.Revision, " ", x.state.refreshes)
	for _, input := range slices.Concat([]Input{in.Main}, in.Layers, in.Imports, in.PullSecrets) {
		if input.Object != nil {
			text += fmt.Sprint(" ", input.Status.Field, " ", input.Object.UID, " ", input.Object.Version)
		}
	}
	return text
}

// render returns the revision of some inputs. It renders them only if they differ from those of the last call.
func (x *load) render(ctx context.Context, in Inputs) (*Revision, error) {
	r, fingerprint := x.state.rendering.Load(), x.fingerprint(in)
	if r == nil || r.fingerprint != fingerprint {
		r = &rendering{fingerprint: fingerprint}
		model, key, err := x.renderInBackground(ctx, r, in)
		if errors.Is(err, errNotCached) {
			x.next.NoLaterThan(x.Now) // the file was evicted during this reconcile, and the next one downloads it again
		}
		if fault.Transient(fault.Reason(err)) {
			return nil, err
		}
		x.releaseModel(x.state)
		if r.key, r.err = key, err; err == nil {
			r.uid, r.digest, r.seal, r.size, r.binder = model.UID(), model.Digest(), sealOf(model), model.Size(), binderOf(model)
			x.models.add(r, model)
		}
		x.state.rendering.Store(r)
	}
	if r.err != nil {
		return nil, r.err
	}

	in.Imports = r.imports // content that is not a program is made without them
	revision := &Revision{
		UID: r.uid, Digest: r.digest, Seal: r.seal, Size: r.size, Layers: layerStatuses(in), SourceUID: uidOf(in.Main),
		inputs: in, job: r.job, fingerprint: r.fingerprint, binder: r.binder,
	}
	if from := in.Main.Status; from.Kind != "" {
		from.Key = r.key
		revision.Source = &from
	}
	return revision, nil
}

// lastGood returns the revision that the status names, or nil. Its inputs are read only if Grafana turns out to need them.
func (x *load) lastGood(picks []source.Pick) *Revision {
	status := x.Resource.GetSyncStatus()
	i := slices.IndexFunc(status.Instances, func(record api.InstanceStatus) bool { return record.Digest == status.Digest })
	if status.Source == nil || i < 0 {
		return nil
	}
	current, _ := InputsOf(x.Resource.GetNamespace(), x.Declaration, picks)
	in, record := Inputs{Main: x.recordedInput(*status.Source), PullSecrets: current.PullSecrets}, status.Instances[i]
	imports := x.Declaration.Jsonnet.Refs()
	for _, layer := range status.Layers {
		if hasField(imports, layer.Field) || layer.Revision != "" {
			in.Imports = append(in.Imports, x.recordedInput(layer))
		} else {
			in.Layers = append(in.Layers, x.recordedInput(layer))
		}
	}
	return &Revision{
		UID: ownership.TargetOf(record).UID, Digest: status.Digest, Seal: record.Seal, Source: new(*status.Source), SourceUID: uidOf(in.Main),
		Layers: status.Layers, basis: lastGood, inputs: in, job: x.jobFor(in), wasBound: record.Bindings != "",
	}
}

// recordedInput is the input that a status names. A ConfigMap or Secret may be gone or edited by now.
func (x *load) recordedInput(from api.SourceStatus) Input {
	in, namespace := Input{Status: from, Field: from.Field}, cmp.Or(from.Namespace, x.Resource.GetNamespace())
	if x.Readers.Check(x.Resource.GetNamespace(), namespace) == nil {
		in.Object = x.Sources.Catalog.Get(from.Kind, namespace, from.Name)
	}
	return in
}

func layerStatuses(in Inputs) (statuses []api.SourceStatus) {
	for _, layer := range slices.Concat(in.Layers, in.Imports) {
		statuses = append(statuses, layer.Status)
	}
	return statuses
}

func uidOf(in Input) string {
	if in.Object == nil {
		return ""
	}
	return in.Object.UID
}

func sealOf(model adapter.Model) string {
	if sealed, ok := model.(adapter.Sealed); ok {
		return sealed.Seal()
	}
	return ""
}

func binderOf(model adapter.Model) adapter.Binder {
	if bindable, ok := model.(adapter.Bindable); ok {
		return bindable.Binder()
	}
	return nil
}
