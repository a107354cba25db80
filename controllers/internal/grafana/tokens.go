package grafana

import (
	"context"
	"fmt"
	"sync"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/workload"
)

const (
	tokenLifetime       = time.Hour
	tokenRequestTimeout = 10 * time.Second
)

// tokenSource has the token that one Grafana gets for client.useKubeAuth. Tokens are kept only in memory.
type tokenSource struct {
	request func(context.Context) (authenticationv1.TokenRequestStatus, error)
	now     func() time.Time

	mu      sync.Mutex
	current authenticationv1.TokenRequestStatus
	renewAt time.Time
}

func (r *Reconciler) newTokenSource(g *api.Grafana) *tokenSource {
	account, audience := r.Options.KubeAuthAccount, workload.Audience(g)
	return &tokenSource{now: time.Now, request: func(ctx context.Context) (authenticationv1.TokenRequestStatus, error) {
		request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{
			Audiences: []string{audience}, ExpirationSeconds: new(int64(tokenLifetime.Seconds())),
		}}
		err := r.Cluster.Client.SubResource("token").
			Create(ctx, &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: account.Namespace, Name: account.Name}}, request)
		if apierrors.IsForbidden(err) || apierrors.IsNotFound(err) {
			err = fmt.Errorf("%w; install this release's ServiceAccount and Role for it, or correct --kube-auth-service-account", err)
		}
		if err != nil {
			err = fault.New(api.ReasonKubernetesError, "spec.client.useKubeAuth needs a token of the ServiceAccount %s: %w", account, fault.Stable(err))
		}
		return request.Status, err
	}}
}

// Token asks for a new token halfway through the current one's life. If that fails, the current one stays in use, and the
// next try comes halfway through the rest.
func (t *tokenSource) Token(ctx context.Context) (string, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.now().Before(t.renewAt) {
		return t.current.Token, nil
	}
	ctx, cancel := context.WithTimeout(ctx, tokenRequestTimeout)
	defer cancel()
	if next, err := t.request(ctx); err == nil {
		t.current = next
	} else if !t.now().Before(t.current.ExpirationTimestamp.Time) {
		return "", err
	}
	t.renewAt = t.now().Add(t.current.ExpirationTimestamp.Sub(t.now()) / 2)
	return t.current.Token, nil
}
