package adapter

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	api "hashboard.dev/hashboard/api/v1beta1"
)

// TokenSyncer keeps the tokens of an object that a resource holds, and the Secrets that have them. It runs after every
// sync, whatever the drift policy, and calls stillWanted before it writes. Its result is valid beside an error too.
type TokenSyncer func(ctx context.Context, s *Session, resource api.Resource, record api.InstanceStatus, stillWanted func() error) (TokenResult, error)

// TokenResult is what a TokenSyncer did. No text in it has a token's key.
type TokenResult struct {
	// Changes has a sentence for each Event.
	Changes []string
	// Note is for the Ready message.
	Note string
	// Due is when the sync has to run again even if nothing changes. It is zero if the next resync will do.
	Due time.Time
}

// Secrets reads and writes the Secrets that hold tokens.
type Secrets interface {
	// Find returns the Secrets that the query names or selects, sorted by name. They must not be changed.
	Find(ctx context.Context, query SecretQuery) ([]*corev1.Secret, error)
	// Save creates after, if before is nil. Otherwise it changes before to after, and fails if someone else has written first.
	Save(ctx context.Context, before, after *corev1.Secret) error
	// Delete empties a Secret and has it deleted. It fails as Save does.
	Delete(ctx context.Context, secret *corev1.Secret) error
}

// SecretQuery asks for the Secrets of one namespace that have one of the names, or one of the sets of labels.
type SecretQuery struct {
	Namespace string
	Names     []string
	Labels    []labels.Set
	// Cached allows an answer that may be slightly out of date, and that takes no request while nothing changes.
	Cached bool
}

// TokensOfLabel is the label of a Secret that holds a token. Its value stands for the object that the token belongs to.
const TokensOfLabel = "hashboard.dev/tokens-of"

// SecretNamed is the key, for Declaration.Uses, of the Secret with this name.
func SecretNamed(namespace, name string) string { return "secret/name/" + namespace + "/" + name }

// SecretsWithTokensOf is the key, for Declaration.Uses, of the Secrets whose TokensOfLabel has this value.
func SecretsWithTokensOf(namespace, value string) string {
	return "secret/tokens/" + namespace + "/" + value
}
