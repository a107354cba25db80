package kube

import (
	"context"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/wait"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/source"
)

// ListRules starts to watch PrometheusRules the first time that it is called, since the CRD or the permission may be missing.
// It waits for the first list, and fails while that can't be had. The watches go on trying, but tell nobody when they succeed.
func (s *Sources) ListRules(ctx context.Context) error {
	rules := s.rules()
	err := wait.PollUntilContextCancel(ctx, 5*time.Millisecond, true, func(context.Context) (bool, error) { return rules.listed(), rules.failure() })
	switch {
	case err == nil, ctx.Err() != nil:
		return err
	case apierrors.IsNotFound(err):
		return fault.New(api.ReasonSourceNotFound, "this cluster has no CRD for PrometheusRules, so nothing is removed")
	default:
		return fault.New(api.ReasonKubernetesError, "listing PrometheusRules: %w", err)
	}
}

func (s *Sources) watchRules() sourceWatches {
	rules := s.newWatches(source.PrometheusRule)
	// The reflector's own log would repeat on every attempt that the CRD is missing.
	go rules.run(logr.NewContext(s.cluster.lifetime, logr.Discard()))
	return rules
}
