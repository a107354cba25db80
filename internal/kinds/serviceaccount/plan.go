package serviceaccount

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/grafana"
	"hashboard.dev/hashboard/internal/kinds/shared"
	"hashboard.dev/hashboard/internal/render"
)

// facts is all that a plan is made from. Its methods are pure.
type facts struct {
	resource *api.GrafanaServiceAccount
	uid      string
	// tag is in the name of every token that this owner makes, and takenOver lists its other tokens.
	tag       string
	takenOver []shared.TokenRef
	// signsInWith reports whether a key is the operator's own.
	signsInWith func(key string) bool

	tokens  []grafana.Token
	secrets []*corev1.Secret
	now     time.Time
}

// plan is what has to be done for an account's tokens.
type plan struct {
	// takeOver has the tokens that are in our Secrets, and that the mark has yet to list.
	takeOver []shared.TokenRef
	writes   []secretWrite
	revoke   []grafana.Token
	discard  []*corev1.Secret

	// problem is the first thing that a user has to fix. The rest of the plan holds despite it.
	problem error
	notes   []string
	due     time.Time
}

func (p plan) isEmpty() bool { return len(p.takeOver)+len(p.writes)+len(p.revoke)+len(p.discard) == 0 }

// secretWrite gives a Secret a new token, or only a new record.
type secretWrite struct {
	// index is the token's in spec.tokens.
	index int
	name  string
	// secret is nil if it has to be created.
	secret *corev1.Secret
	// record lacks the id, name and digest of a new token.
	record secretRecord
	// whyNew says why a new token is needed, or is "".
	whyNew string
}

func (f facts) plan() (p plan) {
	var kept []shared.TokenRef
	names := f.chooseSecrets()
	for i, name := range names {
		kept = append(kept, f.planToken(&p, i, name)...)
	}
	known := slices.Clone(f.takenOver)
	for _, secret := range f.secrets {
		record, ours := f.recordOf(secret)
		declared := slices.Contains(names, secret.Name)
		if !ours || !declared && recordOn(secret).Resource == "" {
			continue // a Secret of grafana-operator's is taken over only for a declared token
		}
		for _, held := range append(record.Predecessors, record.Current) {
			if _, exists := f.stored(held.TokenRef); exists && !f.isTagged(held.Name) && !slices.Contains(known, held.TokenRef) {
				p.takeOver, known = append(p.takeOver, held.TokenRef), append(known, held.TokenRef)
			}
		}
		switch {
		case declared, len(secret.Data) == 0:
		case f.awaitsSecret(record.Token, names):
			kept = append(kept, record.Current.TokenRef)
		case f.signsInWith(string(secret.Data[tokenKey])):
			kept = append(kept, record.Current.TokenRef)
			p.problem = cmp.Or(p.problem, refuseOwnToken(secret.Name))
		default:
			p.discard = append(p.discard, secret)
		}
	}
	for _, token := range f.tokens {
		if ref := (shared.TokenRef{ID: token.ID, Name: token.Name}); (f.isTagged(token.Name) || slices.Contains(known, ref)) && !slices.Contains(kept, ref) {
			p.revoke = append(p.revoke, token)
		}
	}
	return p
}

// awaitsSecret reports that a declared token is not yet in the Secret that names gives it.
// Its former Secret stays until then, so that a mistaken secretName revokes nothing.
func (f facts) awaitsSecret(tokenName string, names []string) bool {
	i := slices.IndexFunc(f.resource.Spec.Tokens, func(token api.ServiceAccountToken) bool { return token.Name == tokenName })
	if i < 0 || hasCome(scheduleOf(f.resource.Spec.Tokens[i]).expires, f.now) {
		return false
	}
	record, ours := f.recordOf(f.secret(names[i]))
	return !ours || record.Token != tokenName
}

// planToken adds one declared token to the plan. It returns the tokens in Grafana that stay for it.
func (f facts) planToken(p *plan, index int, secretName string) (kept []shared.TokenRef) {
	declared, secret := f.resource.Spec.Tokens[index], f.secret(secretName)
	was, ours := f.recordOf(secret)
	if secret != nil && !ours {
		p.problem = cmp.Or(p.problem, f.refuseSecret(index, secret))
		return nil
	}
	s := scheduleOf(declared)
	stored, exists := f.stored(was.Current.TokenRef)
	if exists && was.Resource == "" {
		was.Current.Until = s.untilOfOld(stored.Expiration)
	}
	isOwn := secret != nil && f.signsInWith(string(secret.Data[tokenKey]))
	if spec := f.resource.Spec; isOwn && !exists && (spec.Role != "Admin" || spec.IsDisabled) {
		p.problem = cmp.Or(p.problem, refuseLesserAccount(secretName))
		return nil
	}
	// A token that has left this Secret is revoked at once. The operator's own gets an overlap, in which it reads the next.
	hasLeft := was.Token != declared.Name && !isOwn
	if hasLeft {
		was.Predecessors = nil
	}
	works := exists && !hasLeft && !stored.HasExpired && !stored.IsRevoked && was.KeyDigest == render.Digest(secret.Data[tokenKey])

	if hasCome(s.expires, f.now) {
		if works && isOwn && !hasCome(was.Current.Until, f.now) {
			p.problem = cmp.Or(p.problem, refuseOwnToken(secretName))
			return []shared.TokenRef{was.Current.TokenRef}
		}
		p.notes = append(p.notes, fmt.Sprintf("token %q expired at %s (spec.tokens[%d].expires)", declared.Name, s.expires.Format(time.RFC3339), index))
		return nil
	}

	write := secretWrite{index: index, name: secretName, secret: secret, record: was}
	write.record.Resource, write.record.Grafana, write.record.Token = f.resource.Name, f.resource.Spec.InstanceName, declared.Name
	write.record.Predecessors = nil
	for _, earlier := range was.Predecessors {
		if _, exists := f.stored(earlier.TokenRef); exists && !hasCome(earlier.Until, f.now) {
			write.record.Predecessors, kept = append(write.record.Predecessors, earlier), append(kept, earlier.TokenRef)
			p.due = earliest(p.due, earlier.Until)
		}
	}
	switch rotation := s.rotation(was.Current.Until); {
	case secret == nil || len(secret.Data) == 0:
		write.whyNew = "it had none"
	case was.Token != declared.Name:
		write.whyNew = fmt.Sprintf("it had the token %q", was.Token)
	case !exists || stored.HasExpired || stored.IsRevoked:
		write.whyNew = "Grafana no longer accepts the one that it had"
	case !works:
		write.whyNew = "someone changed the Secret"
	case !s.allows(was.Current.Until, f.now):
		write.whyNew = "its lifetime or expiry has changed"
	case hasCome(rotation, f.now):
		write.whyNew = "the one that it had is about to expire"
	default:
		p.due = earliest(p.due, rotation)
	}
	if works {
		kept = append(kept, was.Current.TokenRef)
		p.due = earliest(p.due, s.expires)
	}

	if write.whyNew != "" {
		if works {
			overlapEnds := earliest(f.now.UTC().Add(s.overlap), was.Current.Until, s.expires)
			write.record.Predecessors = append(write.record.Predecessors, expiringToken{was.Current.TokenRef, overlapEnds})
		}
		write.record.Current = expiringToken{Until: s.end(f.now)}
	}
	if write.whyNew != "" || was.Resource != write.record.Resource || was.Grafana != write.record.Grafana ||
		secret.Labels[adapter.TokensOfLabel] != labelValue(f.uid) {
		p.writes = append(p.writes, write)
	}
	note := fmt.Sprintf("token %q is in Secret %s", declared.Name, secretName)
	if until := write.record.Current.Until; !until.IsZero() {
		note += " and expires at " + until.Format(time.RFC3339)
	}
	p.notes = append(p.notes, note)
	return kept
}

// chooseSecrets returns the name of each token's Secret. A token without a secretName stays in the one that it
// has, so that its consumers keep it when the resource is renamed, or takes over from grafana-operator.
func (f facts) chooseSecrets() []string {
	names := secretNames(f.resource)
	for i, token := range f.resource.Spec.Tokens {
		holds := func(secret *corev1.Secret) bool {
			record, ours := f.recordOf(secret)
			return ours && record.Token == token.Name && len(secret.Data) > 0
		}
		if token.SecretName != "" || holds(f.secret(names[i])) {
			continue
		}
		found := slices.DeleteFunc(slices.Clone(f.secrets), func(secret *corev1.Secret) bool { return !holds(secret) || slices.Contains(names, secret.Name) })
		if len(found) > 0 {
			// grafana-operator may have left several for one token. The one that has been taken over comes first.
			names[i] = found[max(0, slices.IndexFunc(found, func(secret *corev1.Secret) bool { return !f.isOld(secret) }))].Name
		}
	}
	return names
}

// recordOf returns what is known of a Secret, which may be nil, and whether the resource may write it. It
// may write the Secrets that were made for it or for its account and, with adopt, grafana-operator's.
func (f facts) recordOf(secret *corev1.Secret) (_ secretRecord, ours bool) {
	if secret == nil {
		return secretRecord{}, false
	}
	record := recordOn(secret)
	if record.Resource == "" {
		return oldRecordOn(secret), f.resource.Spec.Adopt && f.isOld(secret)
	}
	ofAccount := record.Grafana == f.resource.Spec.InstanceName && secret.Labels[adapter.TokensOfLabel] == labelValue(f.uid)
	return record, ofAccount || record.Resource == f.resource.Name || len(secret.Data) == 0
}

// isOld reports whether a Secret is grafana-operator's, and has not been taken over.
func (f facts) isOld(secret *corev1.Secret) bool {
	return secret.Annotations[recordAnnotation] == "" && labels.SelectorFromValidatedSet(oldLabels(f.resource)).Matches(labels.Set(secret.Labels))
}

func (f facts) secret(name string) *corev1.Secret {
	if i := slices.IndexFunc(f.secrets, func(secret *corev1.Secret) bool { return secret.Name == name }); i >= 0 {
		return f.secrets[i]
	}
	return nil
}

func (f facts) stored(ref shared.TokenRef) (_ grafana.Token, exists bool) {
	if i := slices.IndexFunc(f.tokens, func(token grafana.Token) bool { return token.ID == ref.ID && token.Name == ref.Name }); i >= 0 {
		return f.tokens[i], true
	}
	return grafana.Token{}, false
}

func (f facts) isTagged(tokenName string) bool { return strings.Contains(tokenName, f.tag) }

func (f facts) refuseSecret(index int, secret *corev1.Secret) error {
	whose, remedy := "Hashboard didn't make it", "delete it"
	if resource := recordOn(secret).Resource; resource != "" {
		whose = "it holds a token for " + kindName + " " + resource
	} else if f.isOld(secret) {
		whose, remedy = "grafana-operator made it", "set spec.adopt: true to take it over"
	}
	return fault.New(api.ReasonNotOwned, "Secret %s is left as it is, because %s; %s, or set another spec.tokens[%d].secretName", secret.Name, whose, remedy, index)
}

func refuseOwnToken(secretName string) error {
	return fault.New(api.ReasonInvalidSpec, "spec.tokens no longer allows the token in Secret %s, but it stays, because Hashboard signs in "+
		"to this Grafana with it; give the Grafana resource other credentials first", secretName)
}

func refuseLesserAccount(secretName string) error {
	return fault.New(api.ReasonInvalidSpec, "Secret %s gets no token of the account in spec.name, because Hashboard signs in to this Grafana "+
		"with that Secret, and needs an Admin that is not disabled; give the Grafana resource other credentials first", secretName)
}
