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

// environment is a new control plane with a workload, and empty Grafanas, for measuring one contender.
type environment struct {
	opts     options
	load     workload
	who      contender
	cluster  *cluster.Cluster
	core     *corev1client.CoreV1Client
	custom   *dynamic.DynamicClient
	metadata metadata.Interface
	grafanas *grafanas
	// revisions holds the currently declared revision of each dashboard.
	revisions   []int
	operator    *operator
	otherShards []*operator
	figures     figures
}

// withEnvironment sets up an environment, calls run to add to the figures, and then verifies what Grafana holds.
func withEnvironment(ctx context.Context, opts options, load workload, who contender, into figures, run func(*environment, context.Context) error) (err error) {
	began := time.Now()
	env := &environment{opts: opts, load: load, who: who, figures: into, revisions: make([]int, load.dashboards)}
	env.grafanas = startGrafanas(load, opts.grafana)
	defer env.grafanas.close()
	if env.cluster, err = cluster.Start(cluster.Options{}); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, env.cluster.Stop()) }()

	config := rest.CopyConfig(env.cluster.Admin)
	config.QPS, config.WarningHandler, config.DisableCompression = -1, rest.NoWarnings{}, true
	if env.metadata, err = metadata.NewForConfig(config); err != nil {
		return err
	}
	if env.custom, err = dynamic.NewForConfig(config); err != nil {
		return err
	}
	config.ContentType = "application/vnd.kubernetes.protobuf"
	if env.core, err = corev1client.NewForConfig(config); err != nil {
		return err
	}
	if who.isPeer() {
		crds := envtest.CRDInstallOptions{Paths: []string{who.crds}, ErrorIfPathMissing: true, MaxTime: time.Minute}
		if _, err := envtest.InstallCRDs(env.cluster.Admin, crds); err != nil {
			return err
		}
	}
	if err := env.warmUp(ctx); err != nil {
		return fmt.Errorf("list the kinds of %s: %w", who.group, err)
	}
	if err := env.declare(ctx); err != nil {
		return fmt.Errorf("create the workload: %w", err)
	}
	// The stand-ins run in this process, so the garbage from the set-up is collected before they are timed.
	runtime.GC()
	log.Printf("  set up in %.0f s", time.Since(began).Seconds())

	if err = run(env, ctx); err == nil {
		if err = env.grafanas.verify(ctx, load, env.revisions); err != nil {
			clear(into)
		}
	}
	if err != nil && env.operator != nil {
		return fmt.Errorf("%w\nits log ends with:\n%s", err, env.operator.logTail())
	}
	return err
}

func (env *environment) configMaps() corev1client.ConfigMapInterface {
	return env.core.ConfigMaps(namespace)
}

func (env *environment) resources(plural string) dynamic.ResourceInterface {
	return env.custom.Resource(schema.GroupVersionResource{Group: env.who.group, Version: "v1beta1", Resource: plural}).Namespace(namespace)
}

// warmUp lists each of the contender's kinds. The API server prepares a kind on first use and refuses clients for a
// second meanwhile, which an operator in a long-running cluster would not see.
func (env *environment) warmUp(ctx context.Context) error {
	served, err := discovery.NewDiscoveryClient(env.core.RESTClient()).ServerResourcesForGroupVersion(env.who.group + "/v1beta1")
	if err != nil {
		return err
	}
	kinds := slices.DeleteFunc(served.APIResources, func(r metav1.APIResource) bool { return strings.Contains(r.Name, "/") })
	return inParallel(ctx, len(kinds), func(ctx context.Context, i int) error {
		_, err := env.resources(kinds[i].Name).List(ctx, metav1.ListOptions{ResourceVersion: "0"})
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
