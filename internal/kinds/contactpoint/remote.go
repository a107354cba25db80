package contactpoint

import (
	"context"
	"encoding/json"
	"slices"
	"strings"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/alerting"
	"hashboard.dev/hashboard/internal/grafana"
	"hashboard.dev/hashboard/internal/kinds/shared"
	"hashboard.dev/hashboard/internal/ownership"
	"hashboard.dev/hashboard/internal/render"
)

type remote struct{}

func (remote) Noun() string { return "contact point" }

func (remote) List(ctx context.Context, s *adapter.Session) ([]string, error) {
	_, all, err := list(ctx, s)
	return shared.UIDs(all, func(point alerting.ContactPoint) string { return point.Name }), err
}

// markOf returns the mark in an integration's settings, or nil. Its Digest and Seal are those of that integration alone.
func markOf(i alerting.Integration) (mark *shared.PartMark) {
	if json.Unmarshal(alerting.Encode(i.Settings[render.MarkKey]), &mark) != nil || !mark.ValidFor(i.UID) || mark.UID != i.Name {
		return nil
	}
	return mark
}

func withMark(i alerting.Integration, holder ownership.Mark, digest, seal string) alerting.Integration {
	mark := shared.PartMark{Mark: shared.Holder(holder), Part: i.UID}
	mark.Digest, mark.Seal = digest, seal
	i.Settings = render.Merge(i.Settings, nil)
	i.Settings[render.MarkKey] = mark
	return i
}

// combine makes a contact point's digest or seal from those of its integrations. It is empty if all of them are.
func combine(hashes []string) string {
	if strings.Join(hashes, "") == "" {
		return ""
	}
	return render.Digest(alerting.Encode(slices.Sorted(slices.Values(hashes))))
}

// stored is a Live's Body.
type stored struct {
	alerting.ContactPoint
	// Own has the uids of the integrations that the contact point's holder has written.
	Own []string
}

func storedIn(live *adapter.Live) (found stored) {
	if live != nil {
		_ = json.Unmarshal(live.Body, &found) // liveOf encoded it from the same type
	}
	return found
}

func list(ctx context.Context, s *adapter.Session) (grafana.Alerting, []alerting.ContactPoint, error) {
	a, err := shared.Alerting(ctx, s)
	if err != nil {
		return a, nil, err
	}
	all, err := a.ContactPoints(ctx)
	return a, all, err
}

func (remote) Observe(ctx context.Context, s *adapter.Session, record api.InstanceStatus) (*adapter.Live, error) {
	_, all, err := list(ctx, s)
	if i := slices.IndexFunc(all, func(point alerting.ContactPoint) bool { return point.Name == record.UID }); i >= 0 {
		return liveOf(s, all[i], record), err
	}
	return nil, err
}

func liveOf(s *adapter.Session, point alerting.ContactPoint, record api.InstanceStatus) *adapter.Live {
	slices.SortFunc(point.Integrations, func(a, b alerting.Integration) int { return strings.Compare(a.UID, b.UID) })
	body, provenance := stored{ContactPoint: point}, alerting.Provenance("")
	var holder *ownership.Mark
	var digests, seals []string
	for _, i := range point.Integrations {
		mark := markOf(i)
		if mark != nil && holder == nil {
			holder = &mark.Mark
		}
		switch {
		case i.Provenance.Provisioned():
			provenance = i.Provenance
		case mark != nil && shared.SameHolder(mark.Mark, *holder):
			body.Own, digests, seals = append(body.Own, i.UID), append(digests, mark.Digest), append(seals, mark.Seal)
		case mark == nil && shared.WasWritten(s, record, i.UID):
			body.Own = append(body.Own, i.UID)
		}
	}
	if len(body.Own) > 0 {
		provenance = "" // a file has added an integration, which is then refused by itself
	}
	live := shared.Named(s, remote{}.Noun(), point.Name, provenance, body, "notifications")
	if live.Mark, live.MarkMayBeLost, live.Parts = holder, len(body.Own) > 0, shared.ListParts(body.Own); holder != nil && !shared.CompleteMark(holder, record) {
		holder.Digest, holder.Seal = combine(digests), combine(seals)
	}
	return live
}

func (r remote) Exists(ctx context.Context, s *adapter.Session, name string) (bool, error) {
	live, err := r.Observe(ctx, s, api.InstanceStatus{UID: name})
	return live != nil, err
}

// SetMark sends the redacted settings back, which keeps the secrets.
func (remote) SetMark(ctx context.Context, s *adapter.Session, live *adapter.Live, holder ownership.Mark) error {
	a, err := shared.Alerting(ctx, s)
	if err != nil {
		return err
	}
	found := storedIn(live)
	change := grafana.ContactPointChange{Stored: found.ContactPoint}
	for _, i := range found.Integrations {
		var old shared.PartMark
		if mark := markOf(i); mark != nil {
			old = *mark
		}
		if slices.Contains(found.Own, i.UID) {
			change.Update = append(change.Update, withMark(i, holder, old.Digest, old.Seal))
		}
	}
	return withoutMessage(shared.WriteError(a.ChangeContactPoint(ctx, change)))
}

// Delete checks for users first. Grafana refuses only to delete the last integration, so it would let the others go.
func (remote) Delete(ctx context.Context, s *adapter.Session, name string, live *adapter.Live) error {
	if live == nil {
		return nil
	}
	a, err := shared.Alerting(ctx, s)
	if err == nil {
		err = shared.CheckUnused(ctx, a, adapter.ContactPointNamed(name), live.Label)
	}
	if err != nil {
		return err
	}
	found := storedIn(live)
	return shared.WriteError(a.ChangeContactPoint(ctx, grafana.ContactPointChange{Stored: found.ContactPoint, Remove: found.Own}))
}
