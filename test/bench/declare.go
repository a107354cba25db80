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

// usesSet is false for the floor, which needs a resource per dashboard to write a status to.
func (env *environment) usesSet() bool { return env.load.oneSet && !env.who.isFloor() }

func (env *environment) declare(ctx context.Context) error {
	if _, err := env.core.Namespaces().Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: namespace}}, metav1.CreateOptions{}); err != nil {
		return err
	}
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "grafana"}, StringData: map[string]string{"token": grafanaToken}}
	if _, err := env.core.Secrets(namespace).Create(ctx, secret, metav1.CreateOptions{}); err != nil {
		return err
	}
	if err := env.declareConfigMaps(ctx); err != nil {
		return err
	}
	for i, listener := range env.grafanas.listeners {
		spec := object{"external": object{"url": listener.URL, "apiKey": object{"name": secret.Name, "key": "token"}}}
		labels := env.load.labelsOf(0)
		labels["instance"] = "bench"
		if err := env.create(ctx, "Grafana", "grafanas", object{"name": fmt.Sprint("grafana-", i), "labels": labels}, spec); err != nil {
			return err
		}
	}

	instances := matching("instance", "bench")
	if env.usesSet() {
		spec := object{"instanceSelector": instances, "configMapSelector": matching("grafana_dashboard", "1")}
		return env.create(ctx, "GrafanaDashboardSet", "grafanadashboardsets", object{"name": setName}, spec)
	}
	return inParallel(ctx, env.load.dashboards, func(ctx context.Context, i int) error {
		if env.load.ruleGroups {
			spec := object{"instanceSelector": instances, "folder": ruleFolder(i), "configMapRef": object{"name": dashboardName(i), "key": ruleGroupKey}}
			return env.create(ctx, "GrafanaAlertRuleGroup", env.load.plural(), object{"name": dashboardName(i)}, spec)
		}
		spec := object{"instanceSelector": instances, "folder": folderTitle(i)}
		if env.load.oldGenerations > 0 {
			spec["configMapSelector"] = matching("dashboard", dashboardName(i))
		} else {
			spec["configMapRef"] = object{"name": dashboardName(i), "key": dashboardKey}
		}
		return env.create(ctx, "GrafanaDashboard", "grafanadashboards", object{"name": dashboardName(i), "labels": env.load.labelsOf(i)}, spec)
	})
}

const setName = "all"

func matching(label, value string) object { return object{"matchLabels": object{label: value}} }

func (env *environment) declareConfigMaps(ctx context.Context) error {
	err := inParallel(ctx, env.load.unrelated, func(ctx context.Context, i int) error {
		configMap, err := env.load.unrelatedConfigMap(i, 0)
		if err == nil {
			_, err = env.configMaps().Create(ctx, configMap, metav1.CreateOptions{})
		}
		return err
	})
	for revision := -env.load.oldGenerations; revision <= 0 && err == nil; revision++ {
		if revision == 0 && env.load.oldGenerations > 0 {
			// Creation timestamps are in whole seconds, and the current generation has to be the newest.
			time.Sleep(time.Second)
		}
		err = inParallel(ctx, env.load.dashboards, func(ctx context.Context, i int) error {
			_, err := env.configMaps().Create(ctx, env.load.configMap(env.who, dashboardRevision{i, revision}), metav1.CreateOptions{})
			return err
		})
	}
	return err
}

func (env *environment) create(ctx context.Context, kind, plural string, metadata, spec object) error {
	resource := object{"apiVersion": env.who.group + "/v1beta1", "kind": kind, "metadata": metadata, "spec": spec}
	_, err := env.resources(plural).Create(ctx, &unstructured.Unstructured{Object: resource}, metav1.CreateOptions{})
	return err
}
