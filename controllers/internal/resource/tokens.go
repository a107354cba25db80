package resource

import (
	"context"

	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/converge"
	"hashboard.dev/hashboard/internal/source"
)

// syncTokens follows the sync of a kind that has tokens. A former uid gets none, or it would take the Secrets back from the new one.
func (r *Reconciler) syncTokens(ctx context.Context, session *adapter.Session, name types.NamespacedName, s *state, t *task, request converge.Request, synced converge.Result) converge.Result {
	if r.Kind.SyncTokens == nil || t.sync.formerUID {
		return synced
	}
	resource := r.resourceFor(ctx, name, s, t)
	if resource == nil {
		return converge.Failed(synced.Record, adapter.ErrCancelled)
	}
	return converge.SyncTokens(ctx, session, request, resource, r.Kind.SyncTokens, synced)
}

// recheckSecretWriters has the resources synced again that write a Secret, or that are waiting for its name.
func (r *Reconciler) recheckSecretWriters(ctx context.Context, object source.Object) {
	if r.Kind.SyncTokens == nil || object.Kind != source.Secret {
		return
	}
	keys := []string{adapter.SecretNamed(object.Namespace, object.Name), adapter.SecretsWithTokensOf(object.Namespace, object.Labels[adapter.TokensOfLabel])}
	for _, resource := range r.Kind.Using(ctx, keys) {
		r.Recheck(client.ObjectKeyFromObject(resource))
	}
}
