package team

import (
	"cmp"
	"context"
	"fmt"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/alerting"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/grafana"
	"hashboard.dev/hashboard/internal/kinds/shared"
	"hashboard.dev/hashboard/internal/render"
)

type team struct {
	Name  string `json:"name"`
	Email string `json:"email,omitempty"`
	roster
	// resource is the GrafanaTeam's namespace/name.
	resource string
}

var _ interface {
	adapter.Bindable
	adapter.Substitutable
} = team{}

func (t team) UID() string            { return t.Name }
func (t team) Digest() string         { return render.Digest(alerting.Encode(t)) }
func (t team) Size() int              { return len(alerting.Encode(t)) }
func (t team) Binder() adapter.Binder { return t.names().Binder() }

func (t team) Matches(ctx context.Context, s *adapter.Session, live *adapter.Live) (bool, error) {
	changes, err := t.pendingChanges(ctx, s, live)
	found := storedIn(live)
	return found.Name == t.Name && found.Email == t.Email && len(changes) == 0, err
}

// pendingChanges returns what a write would change about the members.
func (t team) pendingChanges(ctx context.Context, s *adapter.Session, live *adapter.Live) ([]change, error) {
	ids, err := t.names().Recent(ctx, s)
	if err != nil {
		return nil, err
	}
	return t.changesIn(ctx, s, live.ID, ids, storedIn(live).IsNew)
}

// Substitute returns the team that the resource holds under its former name, which Put then renames.
// A new team would lack the permissions, preferences and synced members that the old one was given in Grafana.
func (t team) Substitute(ctx context.Context, s *adapter.Session, _ string, beingRemoved func(name string) bool) (*adapter.Live, error) {
	all, _, err := marks.All(ctx, s)
	for _, found := range all {
		if mark := found.Mark; mark.Resource == t.resource && mark.Owner == s.Owner && !mark.Released && beingRemoved(mark.UID) {
			live, err := remote{}.Observe(ctx, s, api.InstanceStatus{UID: mark.UID})
			if err != nil || live != nil && live.Mark != nil && live.Mark.Resource == t.resource {
				return live, err
			}
		}
	}
	return nil, err
}

// Put takes several requests. The mark is written before them without its digest, so that the
// resource holds a team that is half written, and so that the next sync finishes it.
func (t team) Put(ctx context.Context, s *adapter.Session, write adapter.Write) (*adapter.Live, error) {
	ids, err := t.names().ForWrite(ctx, s, write)
	if err = cmp.Or(err, ids.Refusal, write.StillWanted()); err != nil {
		return nil, err
	}
	save := t.update
	if write.Live == nil {
		save = t.create
	}
	write.Mark.Digest = ""
	saved, err := save(ctx, s, write)
	if err != nil {
		return nil, err
	}
	changes, err := t.changesIn(ctx, s, saved.ID, ids, saved.IsNew)
	if err != nil {
		return nil, err
	}
	for _, c := range changes {
		if err := write.StillWanted(); err != nil {
			return nil, err
		}
		if err := c.apply(ctx, s.Grafana, saved.ID); err != nil {
			return nil, fmt.Errorf("member %q: %w", c.user, err)
		}
	}
	write.Mark.Digest = t.Digest()
	mark := shared.AnnotatedMark{Mark: write.Mark, ID: saved.ID}
	return liveOf(s, saved.Team, &mark), marks.Write(ctx, s, mark)
}

func (t team) create(ctx context.Context, s *adapter.Session, write adapter.Write) (stored, error) {
	if err := marks.Write(ctx, s, shared.AnnotatedMark{Mark: write.Mark}); err != nil {
		return stored{}, err
	}
	created, err := s.Grafana.CreateTeam(ctx, t.Name, t.Email)
	if shared.LookUpAgain(s, adapter.TeamNamed(t.Name)); !grafana.IsRefused(err) {
		return stored{created, true}, err
	}

	// The mark has no id yet, so it would fit a team of this name that someone else has made.
	if err := marks.Delete(ctx, s, t.Name); err != nil {
		return stored{}, err
	}
	if !grafana.IsConflict(err) {
		return stored{}, err
	}
	if taken, err := s.Grafana.TeamNamed(ctx, t.Name); taken != nil || err != nil {
		return stored{}, cmp.Or(err, adapter.ErrStale)
	}
	return stored{}, grafana.MarkRefused(fault.New(api.ReasonNotOwned,
		"the name %q is taken by a team that differs in case, or that these credentials may not read; spell spec.name exactly as Grafana does, or use another name", t.Name))
}

func (t team) update(ctx context.Context, s *adapter.Session, write adapter.Write) (stored, error) {
	found := storedIn(write.Live)
	if err := marks.Write(ctx, s, found.markedWith(write.Mark)); err != nil {
		return found, err
	}
	if former := write.Live.Mark; former != nil && former.UID != t.Name {
		if err := marks.Delete(ctx, s, former.UID); err != nil {
			return found, err
		}
	}
	if found.Name == t.Name && found.Email == t.Email {
		return found, nil
	}
	err := s.Grafana.UpdateTeam(ctx, found.ID, t.Name, t.Email)
	if found.Name != t.Name {
		shared.LookUpAgain(s, adapter.TeamNamed(found.Name))
		shared.LookUpAgain(s, adapter.TeamNamed(t.Name))
	}
	found.Name, found.Email = t.Name, t.Email
	return found, err
}
