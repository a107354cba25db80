package mirror

import (
	"context"

	corev1 "k8s.io/api/core/v1"

	"hashboard.dev/hashboard/internal/conversion"
)

// freeTokenSecrets takes a service account off its Secrets as their owner, once. They then
// outlive the original and its CRD, even if Grafana is down and the mirror can't take them over yet.
func (r *Reconciler) freeTokenSecrets(ctx context.Context, s *scope) error {
	if s.kind != conversion.ServiceAccountKind || s.state.dataFreed == s.original.GetUID() {
		return nil
	}
	for _, name := range conversion.TokenSecrets(s.original.Object) {
		secret, err := r.ownedByOriginal(ctx, s, child{corev1.SchemeGroupVersion.WithKind("Secret"), name})
		if secret != nil {
			err = r.free(ctx, s, secret, nil)
		}
		if err != nil {
			return err
		}
	}
	s.state.dataFreed = s.original.GetUID()
	return nil
}
