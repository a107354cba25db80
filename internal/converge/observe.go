package converge

import (
	"context"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/ownership"
)

// observation is all that judge needs.
type observation struct {
	noun string
	// want is the mark that the resource would write.
	want   ownership.Mark
	record api.InstanceStatus
	adopt  bool
	// note is what the Binder had to say.
	note string

	live   *adapter.Live
	rivals []Rival
	// localOwner and holder are about those named in live's mark.
	localOwner bool
	holder     HolderState
}

// newObservation works out the mark that the resource would write, but for its bindings.
func (s syncer) newObservation(folderUID string) observation {
	return observation{noun: s.Remote.Noun(), record: s.Record, adopt: s.Adopt, want: ownership.Mark{
		Owner: s.session.Owner, Resource: s.Resource, UID: s.uid(), Writer: s.Writer,
		Digest: s.Digest, Seal: s.Seal, Folder: folderUID, Path: s.Folder.PathHash(), Source: s.Source, SourceUID: s.SourceUID,
	}}
}

// bind adds the bindings. The record remembers the last ones through a wipe, and the mark through a lost status.
func (s syncer) bind(ctx context.Context, o observation) (observation, error) {
	if s.Binder == nil {
		return o, nil
	}
	past := adapter.Binding{Description: s.Record.Bindings, Inputs: s.Record.Inputs}
	if past == (adapter.Binding{}) && o.live != nil {
		past = adapter.BindingIn(o.live.Mark)
	}
	binding, err := s.Binder.Bind(ctx, s.session, s.ListAge, past)
	o.want.Bindings, o.want.Inputs, o.note = binding.Description, binding.Inputs, binding.Note
	return o, err
}

// observe adds what Grafana holds, what the inputs resolve to, and who else wants the object.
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
		o.rivals, err = s.Peers.Rivals(ctx, s.session, s.uid())
		return o, err
	}
	mark := o.live.Mark
	o.localOwner = mark.Owner != s.session.Owner && s.Peers.IsLocal(s.session, mark.Owner)
	if mark.Resource != "" && mark.Resource != s.Resource {
		o.holder, err = s.Peers.Holder(ctx, s.session, mark.Resource, mark.UID)
	}
	return o, err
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

// describes reports whether a record is of this very object. Ids start at 1 in every Grafana, so the address counts too.
func describes(record api.InstanceStatus, live *adapter.Live) bool {
	return record.ID == live.ID && record.Created == live.Created && record.URL == live.URL
}

// restoreMark vouches for an object whose mark has aged out, if it is the very one that the record describes.
func restoreMark(live *adapter.Live, record api.InstanceStatus, resource string) {
	if live != nil && live.Mark == nil && live.MarkMayBeLost && record.Held() && describes(record, live) {
		live.Mark = &ownership.Mark{
			Owner: record.OwnerID, Resource: resource, UID: ownership.TargetOf(record).UID,
			Digest: record.Digest, Seal: record.Seal, Shared: record.PublicURL != "",
			Bindings: record.Bindings, Inputs: record.Inputs, Writer: record.Writer,
			Folder: record.FolderUID, Path: record.PathHash, Adopted: record.Adopted,
		}
	}
}
