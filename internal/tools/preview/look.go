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

// A sighting is one resource, and what its place in Grafana holds.
type sighting struct {
	*manifests.Resource
	converge.DryRunResult
	view  adapter.Preview
	place place
}

// look returns an Object with no Action if nothing would change.
func (p *preview) look(ctx context.Context, r *manifests.Resource) (Object, error) {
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
	s, err := p.sight(ctx, r)
	if object.UID = r.Model.UID(); !r.Confidential() {
		object.Title = s.view.Title
	}
	if err == nil {
		err = s.Refusal
	}
	if err == nil && r.IsFolder() {
		p.settle(s)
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

func (s sighting) formerHolder() string {
	if mark := s.Live.Mark; s.Manifest != nil && !s.Live.Borrowed && mark != nil && !mark.Released && mark.Resource != s.Key() {
		return mark.Resource
	}
	return ""
}

func (p *preview) settle(s sighting) {
	folder, uid := knownFolder{title: s.view.Title, parent: s.place.uid, coming: s.Live == nil}, s.Model.UID()
	if s.Live != nil {
		uid = s.Live.UID
	}
	if s.LeftAlone {
		folder.title, folder.parent = s.Live.Title, s.Live.FolderUID
	}
	p.places.settle(s.Resource, uid, folder)
}

func (p *preview) sight(ctx context.Context, r *manifests.Resource) (s sighting, err error) {
	s.Resource = r
	var available []render.Datasource
	var past adapter.Binding
	record := api.InstanceStatus{UID: r.Model.UID()}
	if adapter.HasInputs(r.Model) {
		if available, err = p.applied.Datasources(); err != nil {
			return s, err
		}
		// An input stays on the datasource that it has.
		if live, err := r.Kind.Remote.Observe(ctx, p.session, record); err != nil {
			return s, err
		} else if live != nil {
			past = adapter.BindingIn(live.Mark)
		}
	}
	if s.view, err = r.Model.Preview(available, past); err != nil {
		return s, err
	}
	if r.Manifest == nil { // a file says nothing of folders or of who may write
		s.Live, err = r.Kind.Remote.Observe(ctx, p.session, record)
		s.Mark.UID = record.UID
		return s, err
	}

	if s.place, err = p.placeOf(ctx, r); err != nil {
		return s, err
	}
	claimant := converge.Request{Remote: r.Kind.Remote, Peers: strangers{}, Resource: r.Key(), Record: record}
	if s.DryRunResult, err = converge.DryRun(ctx, p.session, claimant, s.want(), s.place.uid); err != nil || s.Refusal != nil || s.LeftAlone {
		return s, err
	}
	if checker, ok := r.Model.(adapter.Checker); ok {
		err = checker.Check(ctx, p.session, s.Plan, p.applied)
	}
	return s, err
}

func (s sighting) want() converge.Want {
	spec, model := s.Object.GetSyncSpec(), adapter.Model(s.Model)
	want := converge.Want{Digest: model.Digest(), Folder: s.Folder, Adopt: spec.Adopt, DriftPolicy: spec.DriftPolicy, ListAge: time.Hour}
	if adapter.HasInputs(model) {
		// Its own Binder wouldn't know the datasources that come with it.
		want.Binder = fixedBinder(s.view.Binding)
	} else if bindable, ok := model.(adapter.Bindable); ok {
		want.Binder = bindable.Binder()
	}
	if !s.place.exists {
		// Nothing can stand in for it in a folder that is yet to be made, and Grafana can't be asked.
		model = struct{ adapter.Model }{model}
	}
	want.Model = func(context.Context) (adapter.Model, error) { return model, nil }
	return want
}

// strangers stands for the cluster's other resources, of which nothing is known.
type strangers struct{}

func (strangers) Rivals(context.Context, *adapter.Session, string) ([]converge.Rival, error) {
	return nil, nil
}

// Holder takes another holder for the same resource under an earlier name. Two among the manifests are an error already.
func (strangers) Holder(context.Context, *adapter.Session, string, string) (converge.HolderState, error) {
	return converge.HolderShutOut, nil
}

func (strangers) IsLocal(s *adapter.Session, _ string) bool { return s.Owner == "" }

type fixedBinder adapter.Binding

func (b fixedBinder) Bind(context.Context, *adapter.Session, time.Duration, adapter.Binding) (adapter.Binding, error) {
	return adapter.Binding(b), nil
}
