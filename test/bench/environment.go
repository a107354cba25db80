package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"hashboard.dev/hashboard/test/cluster"
)

const workers = 8

// arena is a new control plane that holds a workload, and empty Grafanas, for one contender.
type arena struct {
	opts     options
	load     workload
	who      contender
	cluster  *cluster.Cluster
	core     *corev1client.CoreV1Client
	custom   *dynamic.DynamicClient
	metadata metadata.Interface
	grafanas *grafanas
	// revisions holds what is now declared for each dashboard.
	revisions []int
	operator  *operator
	figures   figures
}

// inArena sets an arena up, lets play add to the figures, and checks what Grafana is left with.
func inArena(ctx context.Context, opts options, load workload, who contender, into figures, play func(*arena, context.Context) error) (err error) {
	began := time.Now()
	a := &arena{opts: opts, load: load, who: who, figures: into, revisions: make([]int, load.dashboards)}
	a.grafanas = startGrafanas(load, opts.grafana)
	defer a.grafanas.close()
	if a.cluster, err = cluster.Start(cluster.Options{}); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, a.cluster.Stop()) }()

	config := rest.CopyConfig(a.cluster.Admin)
	config.QPS, config.WarningHandler, config.DisableCompression = -1, rest.NoWarnings{}, true
	if a.metadata, err = metadata.NewForConfig(config); err != nil {
		return err
	}
	if a.custom, err = dynamic.NewForConfig(config); err != nil {
		return err
	}
	config.ContentType = "application/vnd.kubernetes.protobuf"
	if a.core, err = corev1client.NewForConfig(config); err != nil {
		return err
	}
	if who.isPeer() {
		crds := envtest.CRDInstallOptions{Paths: []string{who.crds}, ErrorIfPathMissing: true, MaxTime: time.Minute}
		if _, err := envtest.InstallCRDs(a.cluster.Admin, crds); err != nil {
			return err
		}
	}
	if err := a.warmUp(ctx); err != nil {
		return fmt.Errorf("list the kinds of %s: %w", who.group, err)
	}
	if err := a.declare(ctx); err != nil {
		return fmt.Errorf("create the workload: %w", err)
	}
	// The stand-ins live in this process, and should not pay for the garbage of the set-up.
	runtime.GC()
	log.Printf("  set up in %.0f s", time.Since(began).Seconds())

	if err = play(a, ctx); err == nil {
		if err = a.grafanas.verify(ctx, load, a.revisions); err != nil {
			clear(into)
		}
	}
	if err != nil && a.operator != nil {
		return fmt.Errorf("%w\nits log ends with:\n%s", err, a.operator.logTail())
	}
	return err
}

func (a *arena) configMaps() corev1client.ConfigMapInterface { return a.core.ConfigMaps(namespace) }

func (a *arena) resources(plural string) dynamic.ResourceInterface {
	return a.custom.Resource(schema.GroupVersionResource{Group: a.who.group, Version: "v1beta1", Resource: plural}).Namespace(namespace)
}

// warmUp lists each of the contender's kinds. The API server prepares a kind on first use, and turns
// clients away for a second meanwhile, which an operator in a lived-in cluster wouldn't meet.
func (a *arena) warmUp(ctx context.Context) error {
	served, err := discovery.NewDiscoveryClient(a.core.RESTClient()).ServerResourcesForGroupVersion(a.who.group + "/v1beta1")
	if err != nil {
		return err
	}
	kinds := slices.DeleteFunc(served.APIResources, func(r metav1.APIResource) bool { return strings.Contains(r.Name, "/") })
	return inParallel(ctx, len(kinds), func(ctx context.Context, i int) error {
		_, err := a.resources(kinds[i].Name).List(ctx, metav1.ListOptions{ResourceVersion: "0"})
		return err
	})
}

func inParallel(ctx context.Context, count int, do func(context.Context, int) error) error {
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(workers)
	for i := 0; i < count && groupCtx.Err() == nil; i++ {
		group.Go(func() error { return do(groupCtx, i) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}
