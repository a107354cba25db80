package main

import (
	"context"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

type object = map[string]any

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
