package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"runtime"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"hashboard.dev/hashboard/test/cluster"
)

const workers = 8

type object = map[string]any

// arena is a new control plane that holds a workload, and empty Grafanas, for one contender.
type arena struct {
	opts     options
	load     workload
	who      contender
	cluster  *cluster.Cluster
	core     *corev1client.CoreV1Client
	custom   *dynamic.DynamicClient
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
	config.QPS, config.WarningHandler = -1, rest.NoWarnings{}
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
	if err := a.declare(ctx); err != nil {
		return fmt.Errorf("create the workload: %w", err)
	}
	// The stand-ins live in this process, and should not pay for the garbage of the set-up.
	runtime.GC()
	log.Printf("  set up in %.0f s", time.Since(began).Seconds())

	if err = play(a, ctx); err == nil {
		if err = a.grafanas.verify(load, a.revisions); err != nil {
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

// usesSet is false for the floor, which needs a resource for each dashboard to write to.
func (a *arena) usesSet() bool { return a.load.oneSet && !a.who.isFloor() }

func (a *arena) declare(ctx context.Context) error {
	if _, err := a.core.Namespaces().Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}}, metav1.CreateOptions{}); err != nil {
		return err
	}
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "grafana"}, StringData: map[string]string{"token": grafanaToken}}
	if _, err := a.core.Secrets(namespace).Create(ctx, secret, metav1.CreateOptions{}); err != nil {
		return err
	}
	if err := a.declareConfigMaps(ctx); err != nil {
		return err
	}
	for i, listener := range a.grafanas.listeners {
		spec := object{"external": object{"url": listener.URL, "apiKey": object{"name": secret.Name, "key": "token"}}}
		if err := a.create(ctx, "Grafana", "grafanas", object{"name": fmt.Sprint("grafana-", i), "labels": object{"instance": "bench"}}, spec); err != nil {
			return err
		}
	}

	instances := matching("instance", "bench")
	if a.usesSet() {
		spec := object{"instanceSelector": instances, "configMapSelector": matching("grafana_dashboard", "1")}
		return a.create(ctx, "GrafanaDashboardSet", "grafanadashboardsets", object{"name": setName}, spec)
	}
	return inParallel(ctx, a.load.dashboards, func(ctx context.Context, i int) error {
		spec := object{"instanceSelector": instances, "folder": folderTitle(i)}
		if a.load.oldGenerations > 0 {
			spec["configMapSelector"] = matching("dashboard", dashboardName(i))
		} else {
			spec["configMapRef"] = object{"name": dashboardName(i), "key": dashboardKey}
		}
		return a.create(ctx, "GrafanaDashboard", "grafanadashboards", object{"name": dashboardName(i)}, spec)
	})
}

const setName = "all"

func matching(label, value string) object { return object{"matchLabels": object{label: value}} }

func (a *arena) declareConfigMaps(ctx context.Context) error {
	err := inParallel(ctx, a.load.unrelated, func(ctx context.Context, i int) error {
		configMap, err := a.load.unrelatedConfigMap(i, 0)
		if err == nil {
			_, err = a.configMaps().Create(ctx, configMap, metav1.CreateOptions{})
		}
		return err
	})
	for revision := -a.load.oldGenerations; revision <= 0 && err == nil; revision++ {
		if revision == 0 && a.load.oldGenerations > 0 {
			// Creation times count whole seconds, and the current generation has to be the newest.
			time.Sleep(time.Second)
		}
		err = inParallel(ctx, a.load.dashboards, func(ctx context.Context, i int) error {
			_, err := a.configMaps().Create(ctx, a.load.configMap(a.who, edition{i, revision}), metav1.CreateOptions{})
			return err
		})
	}
	return err
}

func (a *arena) create(ctx context.Context, kind, plural string, metadata, spec object) error {
	resource := object{"apiVersion": a.who.group + "/v1beta1", "kind": kind, "metadata": metadata, "spec": spec}
	_, err := a.resources(plural).Create(ctx, &unstructured.Unstructured{Object: resource}, metav1.CreateOptions{})
	return err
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
