package converge

import (
	"context"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/applier"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/ownership"
)

// observation is what is known about a target before a write. It is the only input of decide.
type observation struct {
	noun string
	// want is the mark that the resource would write.
	want   ownership.Mark
	record api.InstanceStatus
	adopt  bool
	// note and missing are the Binding's.
	note    string
	missing error

	live   *adapter.Live
	rivals []Rival
	// localOwner and holder describe the owner and the resource that live's mark names.
	localOwner bool
	holder     HolderState
	// verdicts are on the resource itself, and holderVerdicts on the one that the mark names.
	verdicts, holderVerdicts applier.Verdicts
}

// newObservation starts with the mark that the resource would write, still without bindings.
func (s syncer) newObservation(folderUID string) observation {
	return observation{noun: s.Remote.Noun(), record: s.Record, adopt: s.Adopt, want: ownership.Mark{
		Owner: s.session.Owner, Resource: s.Resource, UID: s.uid(), Writer: s.Writer,
		Digest: s.Digest, Seal: s.Seal, Folder: folderUID, Path: s.Folder.PathHash(), Source: s.Source, SourceUID: s.SourceUID,
	}}
}

// bind adds the bindings to the wanted mark. The past ones come from the status, which survives a wipe
// of Grafana, or else from the object's mark, which survives the loss of the status.
func (s syncer) bind(ctx context.Context, o observation) (observation, error) {
	if s.Binder == nil {
		return o, nil
	}
	past := adapter.Binding{Description: s.Record.Bindings, Inputs: s.Record.Inputs}
	if past == (adapter.Binding{}) && o.live != nil {
		past = adapter.BindingIn(o.live.Mark)
	}
	binding, err := s.Binder.Bind(ctx, s.session, s.ListAge, past)
	o.want.Bindings, o.want.Inputs, o.note, o.missing = binding.Description, binding.Inputs, binding.Note, binding.Missing
	return o, err
}

// observe adds the object that Grafana holds, the bindings, and the other resources that want the object.
func (s syncer) observe(ctx context.Context, o observation, assumeFree bool) (_ observation, err error) {
	if !assumeFree {
		if o.live, err = s.findLive(ctx, o.want.Folder); err != nil {
			return o, err
		}
	}
	if o, err = s.bind(ctx, o); err != nil {
		return o, err
	}
	if o.live != nil && o.live.Mark != nil {
		o.want.PartIDs = o.live.Mark.PartIDs
	}
	if o.live == nil || o.live.Mark == nil || o.live.Mark.Released {
		if err := s.addOtherHolder(ctx, o.live); err != nil {
			return o, err
		}
		if o.rivals, err = s.Peers.Rivals(ctx, s.session, s.uid()); len(o.rivals) > 0 {
			o.verdicts = s.Peers.Verdicts(ctx, s.Resource)
		}
		return o, err
	}
	return s.observeHolder(ctx, o)
}

// addOtherHolder sets HeldBy on an object that no resource of this kind holds. live may be nil.
func (s syncer) addOtherHolder(ctx context.Context, live *adapter.Live) (err error) {
	if live != nil && s.OtherHolders != nil {
		live.HeldBy, err = s.OtherHolders(ctx, s.session, live.UID)
	}
	return err
}

// observeHolder adds what is known of the owner and the resource that the object's mark names.
func (s syncer) observeHolder(ctx context.Context, o observation) (_ observation, err error) {
	mark := o.live.Mark
	o.localOwner = mark.Owner != s.session.Owner && s.Peers.IsLocal(s.session, mark.Owner)
	if mark.Resource != "" && mark.Resource != s.Resource {
		o.holder, err = s.Peers.Holder(ctx, s.session, mark.Resource, mark.UID)
		o.verdicts, o.holderVerdicts = s.Peers.Verdicts(ctx, s.Resource), s.Peers.Verdicts(ctx, mark.Resource)
	}
	return o, err
}

// mayTake implements adapter.MayTake for a write that follows this observation.
func (s syncer) mayTake(own observation) adapter.MayTake {
	return func(ctx context.Context, other *adapter.Live) (err error) {
		o := observation{noun: own.noun, want: own.want, adopt: own.adopt, live: other, record: api.InstanceStatus{OwnerID: own.record.OwnerID}}
		if other.Mark != nil && !other.Mark.Released {
			o, err = s.observeHolder(ctx, o)
		} else {
			err = s.addOtherHolder(ctx, other)
		}
		if err != nil {
			return err
		}
		decided, why := decide(o)
		if decided == standBy {
			return fault.New(api.ReasonUIDConflict, "%s is held by %s; %s", o.label(), other.Mark.Resource, o.remedy())
		}
		return why
	}
}

func (s syncer) findLive(ctx context.Context, folderUID string) (*adapter.Live, error) {
	live, err := s.Remote.Observe(ctx, s.session, s.Record)
	if live != nil || err != nil {
		restoreMark(live, s.Record, s.Resource)
		return live, err
	}
	model, err := s.Model(ctx)
	if substitutable, ok := model.(adapter.Substitutable); ok {
		return substitutable.Substitute(ctx, s.session, folderUID, s.replaces)
	}
	return nil, err
}

// restoreMark rebuilds from the status a mark that Grafana no longer has, if the record describes this very object.
func restoreMark(live *adapter.Live, record api.InstanceStatus, resource string) {
	if live != nil && live.Mark == nil && live.MarkMayBeLost && record.Held() && live.IsRecordedIn(record) {
		live.Mark = &ownership.Mark{
			Owner: record.OwnerID, Resource: resource, UID: ownership.TargetOf(record).UID,
			Digest: record.Digest, Seal: record.Seal, Shared: record.PublicURL != "",
			Bindings: record.Bindings, Inputs: record.Inputs, Writer: record.Writer,
			Folder: record.FolderUID, Path: record.PathHash, Adopted: record.Adopted,
		}
	}
}
