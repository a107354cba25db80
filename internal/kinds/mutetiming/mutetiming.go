// Package mutetiming is the adapter for GrafanaMuteTiming.
package mutetiming

import (
	"cmp"
	"context"
	"encoding/json"

	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/alerting"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/grafana"
	"hashboard.dev/hashboard/internal/kinds/shared"
	"hashboard.dev/hashboard/internal/ownership"
	"hashboard.dev/hashboard/internal/render"
	"hashboard.dev/hashboard/internal/source"
)

var Kind = adapter.Kind{
	Name:    "GrafanaMuteTiming",
	New:     func() api.Resource { return &api.GrafanaMuteTiming{} },
	NewList: func() client.ObjectList { return &api.GrafanaMuteTimingList{} },
	Declare: adapter.Typed(declare),
	Lock:    shared.NotificationLock,
	Remote:  remote{},
}

const marks = shared.AnnotatedMarks("hashboard-timing")

func declare(t *api.GrafanaMuteTiming) adapter.Declaration {
	name := cmp.Or(t.Spec.Name, t.Name)
	return adapter.Declaration{
		UID:      name,
		Provides: []string{adapter.MuteTimingNamed(name), adapter.Resolving(api.ReasonMuteTimingNotFound)},
		Render: func(source.Content, []source.Content) (adapter.Rendered, error) {
			intervals, err := alerting.NormalizeIntervals(t.Spec.TimeIntervals)
			if err != nil {
				return nil, fault.New(api.ReasonInvalidSpec, "spec.%w", err)
			}
			return timing{name, intervals, ptr.Deref(t.Spec.Editable, true)}, nil
		},
	}
}

// timing is both the model and a Live's Body.
type timing struct {
	Name      string             `json:"name"`
	Intervals []api.TimeInterval `json:"time_intervals"`
	Editable  bool               `json:"editable"`
}

func timingIn(live *adapter.Live) (found timing) {
	_ = json.Unmarshal(live.Body, &found) // Observe encoded it from the same type
	return found
}

func (t timing) UID() string    { return t.Name }
func (t timing) Digest() string { return render.Digest(alerting.Encode(t)) }
func (t timing) Size() int      { return len(alerting.Encode(t)) }

// Matches leaves out Editable, which older versions don't show.
func (t timing) Matches(_ context.Context, _ *adapter.Session, live *adapter.Live) (bool, error) {
	return alerting.Hash(t.Intervals) == live.Fingerprint, nil
}

func (t timing) Put(ctx context.Context, s *adapter.Session, write adapter.Write) (*adapter.Live, error) {
	found, err := timings.FindUnchanged(ctx, s, t.Name, write.Live)
	if err != nil {
		return nil, err
	}
	was := ptr.Deref(found.Stored, alerting.Timing{Name: t.Name})
	wanted := was
	wanted.Intervals, wanted.Provenance = t.Intervals, alerting.ProvenanceFor(t.Editable)
	err = marks.Around(ctx, s, write, func() error {
		if alerting.Hash(was) == alerting.Hash(wanted) {
			return nil
		}
		return shared.SaveAs(wanted.Provenance, was.Provenance, func(provenance alerting.Provenance) error {
			wanted.Provenance = provenance
			return found.SaveTiming(ctx, wanted, found.Stored == nil)
		})
	})
	if err != nil {
		return nil, err
	}
	return timings.ReadBack(ctx, s, t.Name)
}

func (t timing) Preview([]render.Datasource, adapter.Binding) (adapter.Preview, error) {
	return adapter.Preview{Title: t.Name, JSON: alerting.Encode(t), Diff: func(_ context.Context, _ *adapter.Session, plan adapter.Plan) (adapter.Diff, error) {
		before := timingIn(plan.Live)
		if plan.Current {
			before.Editable = t.Editable
		}
		return adapter.Diff{Before: alerting.AsObject(before), After: alerting.AsObject(t)}, nil
	}}, nil
}

type remote struct{}

func (remote) Noun() string { return "mute timing" }

func (remote) List(ctx context.Context, s *adapter.Session) ([]string, error) {
	return timings.Names(ctx, s)
}

var timings = shared.ByName[alerting.Timing]{List: grafana.Alerting.Timings, NameOf: func(t alerting.Timing) string { return t.Name }, LiveOf: liveOf}

func liveOf(s *adapter.Session, stored alerting.Timing) *adapter.Live {
	body := timing{stored.Name, stored.Intervals, !stored.Provenance.Locked()}
	live := shared.Named(s, remote{}.Noun(), stored.Name, stored.Provenance, body, "routes", "mute-timing")
	live.Fingerprint = alerting.Hash(stored.Intervals)
	return live
}

func (remote) Observe(ctx context.Context, s *adapter.Session, record api.InstanceStatus) (*adapter.Live, error) {
	found, err := timings.Find(ctx, s, record.UID)
	if found.Live == nil {
		return nil, err
	}
	return found.Live, marks.AddTo(ctx, s, found.Live, record)
}

func (remote) Exists(ctx context.Context, s *adapter.Session, name string) (bool, error) {
	return timings.Exists(ctx, s, name)
}

func (remote) SetMark(ctx context.Context, s *adapter.Session, _ *adapter.Live, mark ownership.Mark) error {
	return marks.Write(ctx, s, shared.AnnotatedMark{Mark: mark})
}

func (remote) Delete(ctx context.Context, s *adapter.Session, name string, live *adapter.Live) error {
	found, err := timings.FindUnchanged(ctx, s, name, live)
	if err == nil && live != nil {
		if err = shared.CheckUnused(ctx, found.Alerting, adapter.MuteTimingNamed(name), live.Label); err == nil {
			err = shared.WriteError(found.DeleteTiming(ctx, *found.Stored))
		}
	}
	if err != nil {
		return err
	}
	return marks.Delete(ctx, s, name)
}
