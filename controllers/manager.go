// Package controllers puts the operator together: it creates the manager, and gives each
// reconciler its dependencies. It is for the hashboard binary alone.
package controllers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/healthz"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/controllers/internal/appliers"
	"hashboard.dev/hashboard/controllers/internal/claims"
	"hashboard.dev/hashboard/controllers/internal/grafana"
	"hashboard.dev/hashboard/controllers/internal/index"
	"hashboard.dev/hashboard/controllers/internal/kube"
	"hashboard.dev/hashboard/controllers/internal/massremoval"
	"hashboard.dev/hashboard/controllers/internal/mirror"
	"hashboard.dev/hashboard/controllers/internal/resource"
	"hashboard.dev/hashboard/controllers/internal/set"
	"hashboard.dev/hashboard/controllers/internal/superseded"
	"hashboard.dev/hashboard/internal/desired"
	"hashboard.dev/hashboard/internal/download"
	"hashboard.dev/hashboard/internal/instance"
	"hashboard.dev/hashboard/internal/kinds"
	"hashboard.dev/hashboard/internal/members"
	"hashboard.dev/hashboard/internal/source"
	"hashboard.dev/hashboard/internal/tuning"
)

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
	informers := &index.Informers{}
	base.Cache, base.NewCache = cacheOptions(options.Namespaces, options.Shard, informers), kube.NewStoppableCache(ctx)
	// Inside a cluster, gzip costs both ends more than it saves.
	config = rest.CopyConfig(config)
	config.DisableCompression = true
	manager, err := ctrl.NewManager(config, base)
	if err != nil {
		return nil, err
	}
	if err := setup(ctx, manager, informers, options, downloader, base.Metrics.BindAddress != "0"); err != nil {
		return nil, fmt.Errorf("setting up (are the hashboard.dev CRDs installed?): %w", err)
	}
	return manager, nil
}

// watchAppliers returns a watcher that tracks the resources which can compete for a uid.
func watchAppliers(ctx context.Context, manager ctrl.Manager, options tuning.Appliers) (*appliers.Watcher, error) {
	watcher, err := appliers.New(ctx, manager, options)
	if err != nil {
		return nil, err
	}
	for _, kind := range members.Kinds {
		err = cmp.Or(err, watcher.TrackResources(ctx, manager, kind.Name, kind.New()))
	}
	for _, kind := range kinds.All {
		err = cmp.Or(err, watcher.TrackResources(ctx, manager, kind.Name, kind.New()))
	}
	return watcher, err
}

type reconciler interface {
	SetupWithManager(context.Context, ctrl.Manager) error
}

func setup(ctx context.Context, manager ctrl.Manager, informers *index.Informers, options tuning.Options, downloader *download.Downloader, servesMetrics bool) error {
	cluster, err := kube.NewCluster(ctx, manager, options)
	if err != nil {
		return err
	}
	watcher, err := watchAppliers(ctx, manager, options.Appliers)
	if err != nil {
		return err
	}
	sources := kube.NewSources(cluster, options.CrossNamespaceReaders, watcher)
	indexed, err := index.New(ctx, cluster.Cache, informers, kinds.All)
	if err != nil {
		return err
	}

	router := &instanceRouter{cluster: cluster, kinds: indexed, resources: map[string]*resource.Reconciler{}}
	pool := instance.NewPool(instance.Options{
		Workers: options.Workers, ProbeInterval: options.ProbeInterval, IndexLag: options.IndexLag, Sharded: !options.Shard.Empty(),
		Secrets: kube.NewTokenSecrets(cluster, sources.Catalog),
	}, router)
	loader := &desired.Loader{
		Reader:  desired.Reader{Sources: sources.Resolver, Downloader: downloader},
		Readers: sources.Readers, ContestAfter: options.ContestAfter, Lifetime: ctx,
	}
	cleaner := superseded.Cleaner{Cluster: cluster, Sources: sources, Kinds: indexed}

	grafanas := &grafana.Reconciler{Cluster: cluster, Sources: sources, Kinds: indexed, Cleaner: cleaner, Pool: pool, Options: options}
	sets := set.Reconcilers{}
	removals := &claims.Removals{Cluster: cluster, Pool: pool, Kinds: indexed, Sets: sets, ApplyGap: max(options.SuccessorWait, time.Second)}
	massRemovals := &massremoval.Reconciler{Cluster: cluster, Sources: sources, Pool: pool, Kinds: indexed, Removals: removals, Options: options}
	reconcilers := []reconciler{grafanas, massRemovals, &mirror.Reconciler{Cluster: cluster, Options: options}}
	for _, kind := range members.Kinds {
		sets[kind.Name] = &set.Reconciler{Kind: kind, Kinds: indexed, Cluster: cluster, Sources: sources, Cleaner: cleaner, Options: options}
		reconcilers = append(reconcilers, sets[kind.Name])
	}
	for _, kind := range indexed {
		r := &resource.Reconciler{
			Kind: kind, Kinds: indexed, Cluster: cluster, Sources: sources, Loader: loader, Cleaner: cleaner, Pool: pool, Others: router,
			Removals: removals, Unreconciled: &claims.Unreconciled{}, RecheckAnyKind: router.Recheck, EnqueueAnyKind: router.Enqueue, Options: options,
			OtherHolders: kind.OtherHolders(kinds.All),
		}
		router.resources[kind.Name], reconcilers = r, append(reconcilers, r)
		massRemovals.Unreconciled = append(massRemovals.Unreconciled, r.Unreconciled)
	}
	router.pool, router.grafanas = pool, grafanas

	for _, r := range reconcilers {
		if err := r.SetupWithManager(ctx, manager); err != nil {
			return err
		}
	}
	if servesMetrics {
		if err := manager.Add(&readyCollector{ctx, cluster, indexed}); err != nil {
			return err
		}
	}
	return errors.Join(
		manager.Add(sources),
		manager.Add(pool),
		manager.AddHealthzCheck("ping", healthz.Ping),
		manager.AddReadyzCheck("caches", func(*http.Request) error {
			if !sources.Synced() {
				return errors.New("still listing ConfigMaps, Secrets and their appliers")
			}
			return nil
		}),
	)
}
