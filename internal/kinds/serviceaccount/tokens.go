package serviceaccount

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"math"
	"net/http"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/grafana"
	"hashboard.dev/hashboard/internal/kinds/shared"
	"hashboard.dev/hashboard/internal/render"
)

// tokenSync is one run of syncTokens.
type tokenSync struct {
	session  *adapter.Session
	resource *api.GrafanaServiceAccount
	uid      string
	found
	changes []string
}

// syncTokens implements adapter.TokenSyncer. Grafana shows a key only once, so a token is created before its Secret
// is written. Its name shows whose it is, so if the write fails or the operator stops, a later plan revokes it.
func syncTokens(ctx context.Context, s *adapter.Session, resource api.Resource, record api.InstanceStatus, stillWanted func() error) (adapter.TokenResult, error) {
	f, err := find(ctx, s, record.UID, record.ID)
	if err != nil {
		return adapter.TokenResult{}, err
	} else if f == nil || f.Account.ID != record.ID || f.Account.Created != record.Created {
		return adapter.TokenResult{}, fault.New(api.ReasonGrafanaError, "service account %s was deleted while it was being synced", record.UID)
	}
	t := &tokenSync{session: s, resource: resource.(*api.GrafanaServiceAccount), uid: record.UID, found: *f}

	// The cache may show that there is nothing to do. Anything that is written follows from a fresh read.
	p, err := t.plan(ctx, true)
	if err == nil && !p.isEmpty() {
		p, err = t.apply(ctx, stillWanted)
	}
	return adapter.TokenResult{Changes: t.changes, Note: fault.List(p.notes), Due: p.due}, cmp.Or(err, p.problem)
}

// apply writes the Secrets, plans again from what is then stored, and revokes what no Secret holds. One token's failure holds up no other.
func (t *tokenSync) apply(ctx context.Context, stillWanted func() error) (plan, error) {
	p, err := t.plan(ctx, false)
	if err = cmp.Or(err, stillWanted()); err != nil {
		return p, err
	}
	if len(p.takeOver) > 0 {
		t.Details.TakenOver = append(t.Details.TakenOver, p.takeOver...)
		if err := t.writeMark(ctx, t.session, *t.Mark); err != nil {
			return p, err
		}
	}
	var failure error
	for _, write := range p.writes {
		failure = cmp.Or(failure, t.write(ctx, write))
	}
	if len(p.writes) > 0 {
		p, err = t.plan(ctx, false)
		if err = cmp.Or(err, stillWanted()); err != nil {
			return p, cmp.Or(failure, err)
		}
	}
	return p, cmp.Or(failure, t.remove(ctx, p))
}

func (t *tokenSync) plan(ctx context.Context, cached bool) (_ plan, err error) {
	f := facts{resource: t.resource, uid: t.uid, tag: tagOf(t.session.Owner), takenOver: t.Details.TakenOver, signsInWith: t.session.Grafana.SignsInWith}
	if f.tokens, err = t.session.Grafana.Tokens(ctx, t.Account.ID); err != nil {
		return plan{}, err
	}
	query := adapter.SecretQuery{Namespace: t.resource.Namespace, Names: secretNames(t.resource), Cached: cached}
	query.Labels = []labels.Set{{adapter.TokensOfLabel: labelValue(t.uid)}}
	// A name that is too long for a label can't have had Secrets from grafana-operator.
	if _, invalid := labels.ValidatedSelectorFromSet(oldLabels(t.resource)); t.resource.Spec.Adopt && invalid == nil {
		query.Labels = append(query.Labels, oldLabels(t.resource))
	}
	if f.secrets, err = t.session.Secrets.Find(ctx, query); err != nil {
		return plan{}, err
	}
	f.now = time.Now()
	p := f.plan()
	if t.Mark == nil {
		p.takeOver = nil // there is no annotation to list them in
	}
	return p, nil
}

// tagOf returns the text that is in the name of every token that an owner makes.
func tagOf(owner string) string { return "-hashboard-" + render.DeriveUID(owner)[:8] + "-" }

func (t *tokenSync) write(ctx context.Context, w secretWrite) (err error) {
	secret := cmp.Or(w.secret, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: t.resource.Namespace, Name: w.name}})
	key, change := secret.Data[tokenKey], fmt.Sprintf("took over Secret %s, which keeps its token", w.name)
	if w.whyNew != "" {
		if w.record.Current.TokenRef, key, err = t.create(ctx, w); err != nil {
			return err
		}
		w.record.KeyDigest = render.Digest(key)
		change = fmt.Sprintf("Secret %s has the new token %q, because %s", w.name, w.record.Current.Name, w.whyNew)
	}
	if err = t.session.Secrets.Save(ctx, w.secret, withToken(secret, t.uid, w.record, key)); err == nil {
		t.changes = append(t.changes, change)
		return nil
	}
	if err = fmt.Errorf("writing Secret %s: %w", w.name, err); apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) {
		return grafana.MarkRefused(err) // each try costs a token, so it backs off further
	}
	return err
}

// create gives each token a new name, because a name must be unique in the organisation, and is still taken during the overlap.
func (t *tokenSync) create(ctx context.Context, w secretWrite) (_ shared.TokenRef, key []byte, _ error) {
	const room = 150 // a token's name has at most 190 characters
	name := fault.Clip(w.record.Token, room) + tagOf(t.session.Owner) + strings.ToLower(rand.Text()[:8])
	var seconds int64
	if until := w.record.Current.Until; !until.IsZero() {
		seconds = max(1, int64(math.Ceil(time.Until(until).Seconds())))
	}
	id, created, err := t.session.Grafana.CreateToken(ctx, t.Account.ID, name, seconds)
	if grafana.StatusCode(err) == http.StatusBadRequest {
		err = fmt.Errorf("%w; if api_key_max_seconds_to_live or token_expiration_day_limit is set in Grafana, set spec.tokens[%d].lifetime within it", err, w.index)
	}
	if err != nil {
		err = fmt.Errorf("creating token %q: %w", w.record.Token, err)
	}
	return shared.TokenRef{ID: id, Name: name}, []byte(created), err
}

// remove deletes the Secrets only once their tokens are revoked.
func (t *tokenSync) remove(ctx context.Context, p plan) error {
	for _, token := range p.revoke {
		if err := t.session.Grafana.DeleteToken(ctx, t.Account.ID, token.ID); err != nil {
			return fmt.Errorf("revoking a token that is no longer needed: %w", err)
		}
		t.changes = append(t.changes, fmt.Sprintf("revoked token %q, which is no longer needed", token.Name))
	}
	for _, secret := range p.discard {
		if err := t.session.Secrets.Delete(ctx, secret); err != nil {
			return fmt.Errorf("deleting Secret %s: %w", secret.Name, err)
		}
		t.changes = append(t.changes, fmt.Sprintf("deleted Secret %s, which spec.tokens no longer names", secret.Name))
	}
	return nil
}
