package preview

import (
	"context"
	"slices"
	"time"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/converge"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/kinds"
	"hashboard.dev/hashboard/internal/render"
	"hashboard.dev/hashboard/internal/tools/manifests"
)

// comparison is one resource, and what Grafana holds at its target.
type comparison struct {
	*manifests.Resource
	converge.DryRunResult
	rendered adapter.Preview
	location folderLocation
}

// refusals are the reasons, other than unfit content, for which a Checker fails one resource and not the whole comparison.
var refusals = []string{api.ReasonFolderNotFound, api.ReasonTitleConflict, api.ReasonUIDConflict, api.ReasonNotOwned, api.ReasonOtherOwner, api.ReasonProvisioned}

// compare describes what applying a resource would do. The Object has no Action if nothing would change.
func (p *preview) compare(ctx context.Context, r *manifests.Resource) (Object, error) {
	object := newObject(r)
	object.Position = positionOf(ctx, p.cluster, r)
	if r.Model == nil {
		object.Action, object.Message = Skipped, whyUnread(r)
		return object, nil
	}
	c, err := p.dryRun(ctx, r, peers{})
	if err == nil && p.holderKeeps(c) {
		c, err = p.dryRun(ctx, r, peers{keeping: c.formerHolder()})
	}
	if object.UID = r.Model.UID(); !r.MadeFromSecret() {
		object.Title = c.rendered.Title
	}
	if err == nil {
		err = c.Refusal
	}
	if err == nil && r.IsFolder() {
		p.recordFolder(c)
	}
	switch refused := c.Refusal != nil || fault.Unfit(err) || slices.Contains(refusals, fault.Reason(err)); {
	case err != nil && !refused:
		return object, err
	case r.Object.GetSyncSpec().Suspend:
		object.Action, object.Message = Skipped, "it is suspended"
		return object, nil
	case refused:
		object.Action, object.Reason, object.Message = Refused, fault.Reason(err), err.Error()
		return object, nil
	}

	err = p.addChanges(ctx, c, &object)
	switch {
	case c.Live == nil:
		object.Action = Create
	case c.Adopts:
		object.Action = Adopt
	case c.formerHolder() != "" && !p.holderKeeps(c):
		object.Action, object.Message = Update, "it is held by "+c.formerHolder()+", and passes to this resource only once that one lets go"
	case len(object.Changes) > 0:
		object.Action = Update
	}
	return object, err
}

func (c comparison) formerHolder() string {
	if c.Live == nil {
		return ""
	}
	if mark := c.Live.Mark; c.Manifest != nil && !c.Live.Borrowed && mark != nil && !mark.Released && mark.Resource != c.Key() {
		return mark.Resource
	}
	return ""
}

func (p *preview) dryRun(ctx context.Context, r *manifests.Resource, others peers) (c comparison, err error) {
	c.Resource = r
	var available []render.Datasource
	var past adapter.Binding
	record := api.InstanceStatus{UID: r.Model.UID()}
	if adapter.HasInputs(r.Model) {
		if available, err = p.applied.Datasources(); err != nil {
			return c, err
		}
		// An input stays on the datasource that the live object has.
		if live, err := r.Kind.Remote.Observe(ctx, p.session, record); err != nil {
			return c, err
		} else if live != nil {
			past = adapter.BindingIn(live.Mark)
		}
	}
	if c.rendered, err = r.Model.Preview(available, past); err != nil {
		return c, err
	}
	if r.Manifest == nil { // a bare file declares no folder and has no resource to hold the object
		c.Live, err = r.Kind.Remote.Observe(ctx, p.session, record)
		c.Mark.UID = record.UID
		return c, err
	}

	if c.location, err = p.locationOf(ctx, r); err != nil {
		return c, err
	}
	request := converge.Request{Remote: r.Kind.Remote, Peers: others, OtherHolders: r.Kind.OtherHolders(kinds.All), Resource: r.Key(), Record: record}
	if c.DryRunResult, err = converge.DryRun(ctx, p.session, request, c.want(), c.location.uid); err != nil || c.Refusal != nil || c.LeftAlone {
		return c, err
	}
	if checker, ok := r.Model.(adapter.Checker); ok {
		err = checker.Check(ctx, p.session, c.Plan, p.applied)
	}
	return c, err
}

func (c comparison) want() converge.Want {
	spec, model := c.Object.GetSyncSpec(), adapter.Model(c.Model)
	want := converge.Want{Digest: model.Digest(), Folder: c.Folder, Adopt: spec.Adopt, DriftPolicy: spec.DriftPolicy, ListAge: time.Hour}
	if adapter.HasInputs(model) {
		// The model's own Binder would not know the datasources that the manifests add.
		want.Binder = fixedBinder(c.rendered.Binding)
	} else if bindable, ok := model.(adapter.Bindable); ok {
		want.Binder = bindable.Binder()
	}
	if !c.location.exists {
		// Hiding the model's optional interfaces stops the search for a substitute, as Grafana cannot list a folder that does not exist yet.
		model = struct{ adapter.Model }{model}
	}
	want.Model = func(context.Context) (adapter.Model, error) { return model, nil }
	return want
}

type fixedBinder adapter.Binding

func (b fixedBinder) Bind(context.Context, *adapter.Session, time.Duration, adapter.Binding) (adapter.Binding, error) {
	return adapter.Binding(b), nil
}
