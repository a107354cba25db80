package preview

import (
	"context"
	"slices"
	"time"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/converge"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/render"
	"hashboard.dev/hashboard/internal/tools/changes"
	"hashboard.dev/hashboard/internal/tools/manifests"
)

// comparison is one resource, and what Grafana holds at its target.
type comparison struct {
	*manifests.Resource
	converge.DryRunResult
	rendered adapter.Preview
	location folderLocation
}

// compare describes what applying a resource would do. The Object has no Action if nothing would change.
func (p *preview) compare(ctx context.Context, r *manifests.Resource) (Object, error) {
	object := Object{Identity: manifests.Identity{Kind: r.Kind.Name}, Changes: []changes.Change{}}
	if r.Manifest == nil {
		object.File = r.Label
	} else {
		object.Namespace, object.Name = r.Object.GetNamespace(), r.Object.GetName()
	}
	if r.Model == nil {
		object.Action, object.Message = Skipped, "it needs a Secret that isn't among the manifests"
		return object, nil
	}
	s, err := p.dryRun(ctx, r)
	if object.UID = r.Model.UID(); !r.MadeFromSecret() {
		object.Title = s.rendered.Title
	}
	if err == nil {
		err = s.Refusal
	}
	if err == nil && r.IsFolder() {
		p.recordFolder(s)
	}
	switch refused := s.Refusal != nil || fault.Unfit(err) || slices.Contains([]string{api.ReasonFolderNotFound, api.ReasonTitleConflict}, fault.Reason(err)); {
	case err != nil && !refused:
		return object, err
	case r.Object.GetSyncSpec().Suspend:
		object.Action, object.Message = Skipped, "it is suspended"
		return object, nil
	case refused:
		object.Action, object.Reason, object.Message = Refused, fault.Reason(err), err.Error()
		return object, nil
	}

	found, err := p.changesOf(ctx, s)
	object.Changes = append(object.Changes, found...)
	switch {
	case s.Live == nil:
		object.Action = Create
	case s.Adopts:
		object.Action = Adopt
	case s.formerHolder() != "":
		object.Action, object.Message = Update, "it is held by "+s.formerHolder()+", and passes to this resource only once that one lets go"
	case len(found) > 0:
		object.Action = Update
	}
	return object, err
}

func (s comparison) formerHolder() string {
	if mark := s.Live.Mark; s.Manifest != nil && !s.Live.Borrowed && mark != nil && !mark.Released && mark.Resource != s.Key() {
		return mark.Resource
	}
	return ""
}

func (p *preview) recordFolder(s comparison) {
	folder, uid := knownFolder{title: s.rendered.Title, parent: s.location.uid, planned: s.Live == nil}, s.Model.UID()
	if s.Live != nil {
		uid = s.Live.UID
	}
	if s.LeftAlone {
		folder.title, folder.parent = s.Live.Title, s.Live.FolderUID
	}
	p.folders.add(s.Resource, uid, folder)
}

func (p *preview) dryRun(ctx context.Context, r *manifests.Resource) (s comparison, err error) {
	s.Resource = r
	var available []render.Datasource
	var past adapter.Binding
	record := api.InstanceStatus{UID: r.Model.UID()}
	if adapter.HasInputs(r.Model) {
		if available, err = p.applied.Datasources(); err != nil {
			return s, err
		}
		// An input stays on the datasource that the live object has.
		if live, err := r.Kind.Remote.Observe(ctx, p.session, record); err != nil {
			return s, err
		} else if live != nil {
			past = adapter.BindingIn(live.Mark)
		}
	}
	if s.rendered, err = r.Model.Preview(available, past); err != nil {
		return s, err
	}
	if r.Manifest == nil { // a bare file declares no folder and has no resource to hold the object
		s.Live, err = r.Kind.Remote.Observe(ctx, p.session, record)
		s.Mark.UID = record.UID
		return s, err
	}

	if s.location, err = p.locationOf(ctx, r); err != nil {
		return s, err
	}
	request := converge.Request{Remote: r.Kind.Remote, Peers: noPeers{}, Resource: r.Key(), Record: record}
	if s.DryRunResult, err = converge.DryRun(ctx, p.session, request, s.want(), s.location.uid); err != nil || s.Refusal != nil || s.LeftAlone {
		return s, err
	}
	if checker, ok := r.Model.(adapter.Checker); ok {
		err = checker.Check(ctx, p.session, s.Plan, p.applied)
	}
	return s, err
}

func (s comparison) want() converge.Want {
	spec, model := s.Object.GetSyncSpec(), adapter.Model(s.Model)
	want := converge.Want{Digest: model.Digest(), Folder: s.Folder, Adopt: spec.Adopt, DriftPolicy: spec.DriftPolicy, ListAge: time.Hour}
	if adapter.HasInputs(model) {
		// The model's own Binder would not know the datasources that the manifests add.
		want.Binder = fixedBinder(s.rendered.Binding)
	} else if bindable, ok := model.(adapter.Bindable); ok {
		want.Binder = bindable.Binder()
	}
	if !s.location.exists {
		// Hiding the model's optional interfaces stops the search for a substitute, as Grafana cannot list a folder that does not exist yet.
		model = struct{ adapter.Model }{model}
	}
	want.Model = func(context.Context) (adapter.Model, error) { return model, nil }
	return want
}

// noPeers stands for the cluster's other resources, of which the CLI knows nothing.
type noPeers struct{}

func (noPeers) Rivals(context.Context, *adapter.Session, string) ([]converge.Rival, error) {
	return nil, nil
}

// Holder assumes that another holder is the same resource under an earlier name. Two resources
// among the manifests with one uid have already been reported as an error.
func (noPeers) Holder(context.Context, *adapter.Session, string, string) (converge.HolderState, error) {
	return converge.HolderShutOut, nil
}

func (noPeers) IsLocal(s *adapter.Session, _ string) bool { return s.Owner == "" }

type fixedBinder adapter.Binding

func (b fixedBinder) Bind(context.Context, *adapter.Session, time.Duration, adapter.Binding) (adapter.Binding, error) {
	return adapter.Binding(b), nil
}
