package serviceaccount

import (
	"context"

	"k8s.io/apimachinery/pkg/labels"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/ownership"
)

type remote struct{}

func (remote) Noun() string { return "service account" }

// List goes by the marks, since an account's name may have been changed.
func (remote) List(ctx context.Context, s *adapter.Session) (uids []string, _ error) {
	all, _, err := marks.All(ctx, s)
	for _, mark := range all {
		uids = append(uids, mark.Mark.UID)
	}
	return uids, err
}

func (remote) Observe(ctx context.Context, s *adapter.Session, record api.InstanceStatus) (*adapter.Live, error) {
	uid := ownership.TargetOf(record).UID
	f, err := find(ctx, s, uid, record.ID)
	if f == nil || err != nil {
		return nil, err
	}
	return f.live(s, uid), nil
}

func (remote) Exists(ctx context.Context, s *adapter.Session, uid string) (bool, error) {
	f, err := find(ctx, s, uid, 0)
	return f != nil, err
}

func (remote) SetMark(ctx context.Context, s *adapter.Session, live *adapter.Live, mark ownership.Mark) error {
	return foundIn(live).writeMark(ctx, s, mark)
}

// Delete deletes the account before its Secrets, so that no token outlives the Secret that holds it.
func (remote) Delete(ctx context.Context, s *adapter.Session, uid string, live *adapter.Live) error {
	if live != nil {
		if own, err := signsInAs(ctx, s, foundIn(live).Account); err != nil {
			return err
		} else if own {
			return fault.New(api.ReasonLeftBehind, "%s stays, with its tokens and Secrets, because Hashboard signs in to this Grafana as that account", live.Label)
		}
		if err := s.Grafana.DeleteServiceAccount(ctx, live.ID); err != nil {
			return err
		}
		uid = live.UID
	}
	secrets, err := s.Secrets.Find(ctx, adapter.SecretQuery{Namespace: s.Name.Namespace, Labels: []labels.Set{{adapter.TokensOfLabel: labelValue(uid)}}})
	if err != nil {
		return err
	}
	for _, secret := range secrets {
		if recordOn(secret).Grafana != s.Name.Name || len(secret.Data) == 0 {
			continue
		}
		if err := s.Secrets.Delete(ctx, secret); err != nil {
			return err
		}
	}
	return marks.Delete(ctx, s, uid)
}
