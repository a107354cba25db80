package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"k8s.io/client-go/discovery"

	"hashboard.dev/hashboard/test/cluster"
	"hashboard.dev/hashboard/test/standin"
)

// demo starts Grafana, a cluster and the operator, runs the steps, and stops them again.
type demo struct {
	out    printer
	getenv func(string) string
	keep   bool

	grafana     grafana
	cluster     *cluster.Cluster
	operator    *cluster.Process
	operatorLog string
	example     *example

	cleanups []func() error // run last to first
}

func (d *demo) run(ctx context.Context) (err error) {
	defer func() {
		for _, cleanup := range slices.Backward(d.cleanups) {
			err = errors.Join(err, cleanup())
		}
	}()

	d.out.heading("Starting")
	for _, stage := range []func(context.Context) error{d.startGrafana, d.startCluster, d.startOperator, d.copyExample, d.runSteps} {
		if err := ctx.Err(); err != nil {
			return context.Cause(ctx)
		}
		if err := stage(ctx); err != nil {
			return err
		}
	}
	if d.keep {
		d.printInstructions()
		<-ctx.Done()
	} else {
		d.out.text("To try things yourself: make demo KEEP=1")
	}
	return nil
}

func (d *demo) startGrafana(ctx context.Context) error {
	var err error
	if d.grafana, err = grafanaFromEnv(d.getenv); err != nil {
		return err
	}
	if d.grafana.url == "" {
		server := standin.Start(standin.Options{})
		d.cleanups = append(d.cleanups, func() error { server.Close(); return nil })
		d.grafana = grafana{url: server.URL(), token: standin.Token, standIn: true}
		d.out.field("Grafana", "a stand-in for its API, at %s (set GRAFANA_URL for a real one)", d.grafana.url)
		return nil
	}

	d.out.field("Grafana", "the server in GRAFANA_URL, %s", d.grafana.url)
	switch _, err := d.grafana.dashboard(ctx); {
	case err == nil:
		return fmt.Errorf("this Grafana already has a dashboard with uid %q, and the demo won't touch it", dashboardUID)
	case errors.Is(err, errNotFound):
		return nil
	default:
		return err
	}
}

func (d *demo) startCluster(context.Context) error {
	var err error
	if d.cluster, err = cluster.Start(cluster.Options{ControllerManager: d.keep}); err != nil {
		return err
	}
	d.cleanups = append(d.cleanups, d.cluster.Stop)

	client, err := discovery.NewDiscoveryClientForConfig(d.cluster.Admin)
	if err != nil {
		return err
	}
	version, err := client.ServerVersion()
	if err != nil {
		return err
	}
	d.out.field("Kubernetes", "a real API server, %s, with config/default applied", version.GitVersion)
	return nil
}

func (d *demo) startOperator(context.Context) error {
	binary, err := cluster.BuildOperator()
	if err != nil {
		return err
	}
	dir, err := d.cluster.TempDir("operator")
	if err != nil {
		return err
	}
	d.operatorLog = filepath.Join(dir, "operator.log")
	log, err := os.Create(d.operatorLog)
	if err != nil {
		return err
	}
	defer log.Close()

	if d.operator, err = d.cluster.StartOperator(binary, d.cluster.OperatorKubeconfig, log); err != nil {
		return err
	}
	d.cleanups = append(d.cleanups, d.operator.Stop)
	d.out.field("Operator", "hashboard run, with only the permissions that it ships with")
	return nil
}

func (d *demo) copyExample(context.Context) error {
	var err error
	if d.example, err = newExample(d.cluster, d.grafana); err != nil {
		return err
	}
	if !d.grafana.standIn {
		d.cleanups = append(d.cleanups, d.deleteDashboard)
	}
	d.out.field("Example", "a copy of examples/kustomize, pointed at that Grafana")
	return nil
}

// deleteDashboard deletes the resource, so that the operator removes only what it created in Grafana.
func (d *demo) deleteDashboard() error {
	d.out.heading("Cleaning up")
	_, err := d.cluster.Kubectl("", "delete", dashboardResource, "--ignore-not-found", "--timeout="+stepTimeout.String())
	if err == nil {
		_, err = d.grafana.dashboard(context.Background())
		if errors.Is(err, errNotFound) {
			d.out.success("The dashboard is gone from Grafana")
			return nil
		}
	}
	return errors.Join(fmt.Errorf("dashboard %q may be left in Grafana", dashboardUID), err)
}

func (d *demo) printInstructions() {
	d.out.heading("Still running. In another terminal:")
	d.out.line("export KUBECONFIG=%q", d.cluster.AdminKubeconfig)
	d.out.line(`export PATH=%q:"$PATH"`, filepath.Dir(cluster.Tool("kubectl")))
	d.out.line("export GRAFANA_URL=%q", d.grafana.url)
	// Real credentials are not printed. The user who set them already has them.
	if d.grafana.standIn {
		d.out.line("export GRAFANA_TOKEN=%q", d.grafana.token)
	}
	d.out.line("cd %q", d.example.dir)

	auth := `-H "Authorization: Bearer $GRAFANA_TOKEN"`
	if d.grafana.token == "" {
		auth = `-u "$GRAFANA_USER:$GRAFANA_PASSWORD"`
	}
	d.out.heading("Then edit shop.json, and:")
	d.out.line("kubectl apply -k .")
	d.out.line("kubectl get grafanadashboards,configmaps --show-labels")
	d.out.line(`curl %s "$GRAFANA_URL/api/dashboards/uid/%s"`, auth, dashboardUID)
	d.out.line("tail %q", d.operatorLog)
	d.out.text("Ctrl-C stops everything and removes these files.")
}
