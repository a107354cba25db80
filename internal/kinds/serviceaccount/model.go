package serviceaccount

import (
	"cmp"
	"context"
	"net/http"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/alerting"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/grafana"
	"hashboard.dev/hashboard/internal/kinds/shared"
	"hashboard.dev/hashboard/internal/render"
)

// account is the model.
type account struct {
	grafana.AccountSettings
	Tokens []api.ServiceAccountToken `json:"tokens,omitempty"`
}

func (a account) UID() string    { return shared.ServiceAccountUID(a.Name) }
func (a account) Digest() string { return render.Digest(alerting.Encode(a)) }
func (a account) Size() int      { return len(alerting.Encode(a)) }

func (a account) Matches(_ context.Context, _ *adapter.Session, live *adapter.Live) (bool, error) {
	return foundIn(live).Account.AccountSettings == a.AccountSettings, nil
}

func (a account) Put(ctx context.Context, s *adapter.Session, write adapter.Write) (*adapter.Live, error) {
	if err := write.StillWanted(); err != nil {
		return nil, err
	}
	save := a.update
	if write.Live == nil {
		save = a.create
	}
	saved, err := save(ctx, s, write)
	if err != nil {
		return nil, err
	}
	saved.Details.Tokens = a.Tokens
	if err := saved.writeMark(ctx, s, write.Mark); err != nil {
		return nil, err
	}
	live, err := remote{}.Observe(ctx, s, api.InstanceStatus{UID: a.UID()})
	if live == nil || live.ID != saved.Account.ID {
		return nil, cmp.Or(err, adapter.ErrStale)
	}
	return live, err
}

// create marks the account first, so that it is still the resource's after a crash, or a create that fails and yet takes effect.
func (a account) create(ctx context.Context, s *adapter.Session, write adapter.Write) (created found, err error) {
	unfinished := write.Mark
	unfinished.Digest = ""
	if err := marks.Write(ctx, s, shared.AnnotatedMark{Mark: unfinished}); err != nil {
		return created, err
	}
	created.Account, err = s.Grafana.CreateServiceAccount(ctx, a.AccountSettings)
	if shared.LookUpAgain(s, adapter.AnyServiceAccount); !grafana.IsRefused(err) {
		return created, err
	}
	// Someone else may have just made an account of this name, and the mark would give it to this resource.
	if err := marks.Delete(ctx, s, a.UID()); err != nil {
		return created, err
	}
	if grafana.StatusCode(err) == http.StatusBadRequest {
		if theirs, _ := find(ctx, s, a.UID(), 0); theirs != nil {
			return created, adapter.ErrStale
		}
	}
	return created, err
}

func (a account) update(ctx context.Context, s *adapter.Session, write adapter.Write) (found, error) {
	was := foundIn(write.Live)
	if was.Mark != nil && was.Mark.Released {
		was.Details.TakenOver = nil // those tokens are in the Secrets of whoever orphaned the account
	}
	if was.Account.AccountSettings == a.AccountSettings {
		return was, nil
	}
	if err := a.checkOwnAccess(ctx, s, was.Account); err != nil {
		return was, err
	}
	err := s.Grafana.UpdateServiceAccount(ctx, was.Account.ID, a.AccountSettings)
	if grafana.IsNotFound(err) {
		return was, adapter.ErrStale
	}
	return was, err
}

// checkOwnAccess refuses a change that would lock the operator out, since it could then not carry out the revert.
func (a account) checkOwnAccess(ctx context.Context, s *adapter.Session, stored grafana.ServiceAccount) error {
	field := "role"
	if a.IsDisabled {
		field = "isDisabled"
	} else if a.Role == stored.Role || a.Role == "Admin" {
		return nil
	}
	if own, err := signsInAs(ctx, s, stored); !own {
		return err
	}
	return fault.New(api.ReasonInvalidSpec, "spec.%s is not applied: Hashboard signs in to this Grafana as service account %q, "+
		"and would lock itself out; give the Grafana resource other credentials first", field, stored.Name)
}

func signsInAs(ctx context.Context, s *adapter.Session, stored grafana.ServiceAccount) (bool, error) {
	login, err := s.Grafana.OwnLogin(ctx)
	return err == nil && login == stored.Login, err
}

// Preview compares the tokens with those that were last declared, since Grafana doesn't know their Secrets.
func (a account) Preview([]render.Datasource, adapter.Binding) (adapter.Preview, error) {
	return adapter.Preview{Title: a.Name, JSON: alerting.Encode(a), Diff: func(_ context.Context, _ *adapter.Session, plan adapter.Plan) (adapter.Diff, error) {
		was := foundIn(plan.Live)
		return adapter.Diff{Before: alerting.AsObject(account{was.Account.AccountSettings, was.Details.Tokens}), After: alerting.AsObject(a)}, nil
	}}, nil
}

var _ adapter.Describer = account{}

func (a account) Describe() adapter.Description {
	return adapter.Description{Title: a.Name, Content: alerting.AsObject(a), RemovalNote: "its tokens stop working, and their Secrets are deleted"}
}
