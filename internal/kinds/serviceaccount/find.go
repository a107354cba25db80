package serviceaccount

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/alerting"
	"hashboard.dev/hashboard/internal/grafana"
	"hashboard.dev/hashboard/internal/kinds/shared"
	"hashboard.dev/hashboard/internal/ownership"
)

const marks = shared.AnnotatedMarks("hashboard-account")

// found is an account with what its annotation says. It is a Live's Body.
type found struct {
	Account grafana.ServiceAccount
	// Mark is nil, and Details empty, if no annotation is about this account.
	Mark    *ownership.Mark
	Details shared.AccountMark
}

func foundIn(live *adapter.Live) (f found) {
	_ = json.Unmarshal(live.Body, &f) // it was encoded from the same type
	return f
}

// find returns the account that a uid stands for, or nil. That is the one in its mark, else
// one that has the name, else one that was created under the name and renamed since.
//
// An Editor can write annotations, and could have any account given the declared role. So a mark
// counts only for an account that fits the uid, or that has knownID, the id in the status.
func find(ctx context.Context, s *adapter.Session, uid string, knownID int64) (*found, error) {
	mark, _, err := marks.Find(ctx, s, uid)
	if err != nil {
		return nil, err
	}
	if mark != nil && mark.Account != nil {
		stored, err := s.Grafana.ServiceAccount(ctx, mark.ID)
		if err != nil {
			return nil, err
		} else if stored != nil && isAbout(*mark, stored) && (stored.ID == knownID || shared.ServiceAccountUID(stored.Name) == uid || uidInLogin(stored) == uid) {
			return &found{*stored, &mark.Mark, *mark.Account}, nil
		}
	}

	all, err := s.Grafana.ServiceAccounts(ctx)
	i := slices.IndexFunc(all, func(a *grafana.ServiceAccount) bool { return shared.ServiceAccountUID(a.Name) == uid })
	if i < 0 {
		i = slices.IndexFunc(all, func(a *grafana.ServiceAccount) bool { return uidInLogin(a) == uid })
	}
	if i < 0 {
		return nil, err
	}
	stored, err := s.Grafana.ServiceAccount(ctx, all[i].ID)
	if stored == nil {
		return nil, err
	}
	// An account that was renamed may be held under another uid.
	others, _, err := marks.All(ctx, s)
	f := &found{Account: *stored}
	if i := slices.IndexFunc(others, func(other shared.AnnotatedMark) bool { return isAbout(other, stored) }); i >= 0 {
		if f.Mark = &others[i].Mark; others[i].Account != nil {
			f.Details = *others[i].Account
		}
	}
	return f, err
}

// isAbout goes by the login alone for a mark that was written before its account was created.
func isAbout(mark shared.AnnotatedMark, a *grafana.ServiceAccount) bool {
	if mark.Account == nil {
		return mark.Mark.UID == uidInLogin(a)
	}
	return mark.ID == a.ID && mark.Account.Login == a.Login
}

// uidInLogin also reads the logins from older releases, which lack the organisation.
func uidInLogin(a *grafana.ServiceAccount) string {
	return strings.TrimPrefix(strings.TrimPrefix(a.Login, "sa-"), fmt.Sprint(a.OrgID, "-"))
}

func (f found) live(s *adapter.Session, uid string) *adapter.Live {
	if f.Mark != nil {
		uid = f.Mark.UID
	}
	return &adapter.Live{
		UID: uid, Title: f.Account.Name, ID: f.Account.ID, Created: f.Account.Created,
		URL:  s.Grafana.Link("org", "serviceaccounts", strconv.FormatInt(f.Account.ID, 10)),
		Body: alerting.Encode(f), Fingerprint: alerting.Hash(f.Account.AccountSettings),
		Label: fmt.Sprintf("service account %q (login %s)", f.Account.Name, f.Account.Login), Remedy: "give this one another spec.name",
		// Grafana may expire annotations. The status then shows whose the account is, by its id and its time of creation.
		Mark: f.Mark, MarkMayBeLost: true,
	}
}

// writeMark gives the account a mark, and deletes the one that it had under another uid.
func (f found) writeMark(ctx context.Context, s *adapter.Session, mark ownership.Mark) error {
	f.Details.Login = f.Account.Login
	if err := marks.Write(ctx, s, shared.AnnotatedMark{Mark: mark, ID: f.Account.ID, Account: &f.Details}); err != nil || f.Mark == nil || f.Mark.UID == mark.UID {
		return err
	}
	return marks.Delete(ctx, s, f.Mark.UID)
}
