// Package controllers is everything that watches or writes Kubernetes: one
// reconciler for Grafana resources, and one loop shared by all other kinds.
// It is for the hashboard binary alone.
package controllers

import (
	"context"
	"fmt"
	"hash/crc32"

	"github.com/go-logr/logr"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/events"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/healthz"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/download"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/instance"
	"hashboard.dev/hashboard/internal/kinds"
	"hashboard.dev/hashboard/internal/source"
	"hashboard.dev/hashboard/internal/tuning"
)

// operator is what the reconcilers share.
type operator struct {
	tuning.Options
	// cache reads what is watched; live asks the API server.
	cache  cache.Cache
	live   client.Reader
	writer client.Client
	brief  rest.Interface
	events events.EventRecorder
	logger logr.Logger

	sources     *source.Resolver
	sourceIndex source.Index
	// sourcesSynced reports whether the catalog has had its first listing.
	sourcesSynced []func() bool
	pool          *instance.Pool
	models        modelBudget
	downloader    *download.Downloader
	// lifetime ends with the operator. Downloads outlive the pass that starts them.
	lifetime context.Context

	grafanas  *grafanaReconciler
	sets      *setReconciler
	removals  *removalReconciler
	resources []*resourceReconciler
}

// NewManager returns a manager that runs the operator. It sets the scheme, cache
// and client of base, and leaves addresses and leader election to the caller.
func NewManager(ctx context.Context, config *rest.Config, base ctrl.Options, options tuning.Options) (ctrl.Manager, error) {
	downloader, err := download.New(options.Downloads)
	if err != nil {
		return nil, err
	}
	base.Scheme = runtime.NewScheme()
	if err := (&runtime.SchemeBuilder{corev1.AddToScheme, appsv1.AddToScheme, networkingv1.AddToScheme, api.AddToScheme}).AddToScheme(base.Scheme); err != nil {
		return nil, err
	}
	base.Client.FieldOwner = source.FieldManager
	base.Cache = cacheOptions(options.Namespaces)
	// Inside a cluster, gzip costs both ends more than it saves.
	config = rest.CopyConfig(config)
	config.DisableCompression = true
	manager, err := ctrl.NewManager(config, base)
	if err != nil {
		return nil, err
	}

	o := &operator{
		Options: options, downloader: downloader, lifetime: ctx,
		cache: manager.GetCache(), live: manager.GetAPIReader(), writer: manager.GetClient(),
		events: manager.GetEventRecorder("hashboard"), logger: manager.GetLogger(),
	}
	if o.brief, err = newMetadataClient(manager); err != nil {
		return nil, err
	}
	o.sources = source.NewResolver(&source.Catalog{}, o.readBody)
	o.pool = instance.NewPool(instance.Options{Workers: o.Workers, ProbeInterval: o.ProbeInterval, IndexLag: o.IndexLag, Sharded: !o.Shard.Empty()}, o)
	o.grafanas, o.sets, o.removals = &grafanaReconciler{operator: o}, &setReconciler{operator: o}, &removalReconciler{operator: o}
	for _, kind := range kinds.All {
		o.resources = append(o.resources, &resourceReconciler{operator: o, kind: kind})
	}
	if base.Metrics.BindAddress != "0" {
		if err := manager.Add(readiness{o}); err != nil {
			return nil, err
		}
	}
	if err := o.register(ctx, manager); err != nil {
		return nil, fmt.Errorf("setting up (are the hashboard.dev CRDs installed?): %w", err)
	}
	return manager, nil
}

func (o *operator) register(ctx context.Context, manager ctrl.Manager) error {
	for _, kind := range []string{source.ConfigMap, source.Secret} {
		if err := o.watchSources(ctx, kind); err != nil {
			return err
		}
	}
	if len(o.Namespaces) == 0 {
		if _, err := o.cache.GetInformer(ctx, metadataOf("Namespace")); err != nil {
			return err
		}
	}
	if err := o.grafanas.register(ctx, manager); err != nil {
		return err
	}
	if err := o.sets.register(ctx, manager); err != nil {
		return err
	}
	if err := o.removals.register(manager); err != nil {
		return err
	}
	for _, r := range o.resources {
		if err := r.register(ctx, manager); err != nil {
			return err
		}
	}
	if err := manager.AddHealthzCheck("ping", healthz.Ping); err != nil {
		return err
	}
	if err := manager.AddReadyzCheck("caches", o.checkSourcesSynced); err != nil {
		return err
	}
	return manager.Add(o.pool)
}

func (o *operator) event(about runtime.Object, eventType, reason, note string) {
	const maxNote = 1024
	// The recorder folds Events that differ only in their note into one, and drops the later notes.
	action := fmt.Sprintf("Reconcile-%08x", crc32.ChecksumIEEE([]byte(note)))
	o.events.Eventf(about, nil, eventType, reason, action, "%s", fault.Clip(note, maxNote))
}
