package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	api "hashboard.dev/hashboard/api/v1beta1"
)

const (
	floorFinalizer = `{"metadata":{"finalizers":["hashboard.dev/floor"]}}`
	floorStatus    = `{"status":{"observedGeneration":1,"conditions":[{"type":"Ready","status":"True","reason":"Synced",` +
		`"message":"","observedGeneration":1,"lastTransitionTime":%q}]}}`
)

// runFloor does the least work that an operator could. For each dashboard, a worker reads the ConfigMap from the API
// server's cache, adds a finalizer, saves to Grafana and writes a status. Nothing is watched, parsed or checked.
func (env *environment) runFloor(ctx context.Context) error {
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: workers}}
	defer client.CloseIdleConnections()
	dashboards := env.metadata.Resource(api.GroupVersion.WithResource("grafanadashboards")).Namespace(namespace)

	before, err := env.readUsage(ctx)
	if err != nil {
		return err
	}
	recordOtherCPU, err := env.measureOtherCPU()
	if err != nil {
		return err
	}
	began := time.Now()
	err = inParallel(ctx, min(folderCount, env.load.dashboards), func(ctx context.Context, i int) error {
		return env.post(ctx, client, "/api/folders", fmt.Appendf(nil, `{"uid":"team-%d","title":%q}`, i, folderTitle(i)))
	})
	if err != nil {
		return err
	}
	err = inParallel(ctx, env.load.dashboards, func(ctx context.Context, i int) error {
		configMap, err := env.configMaps().Get(ctx, env.load.configMapName(i, 0), metav1.GetOptions{ResourceVersion: "0"})
		if err != nil {
			return err
		}
		if _, err := dashboards.Patch(ctx, dashboardName(i), types.MergePatchType, []byte(floorFinalizer), metav1.PatchOptions{}); err != nil {
			return err
		}
		save := fmt.Appendf(nil, `{"dashboard":%s,"folderUid":"team-%d","overwrite":true}`, configMap.Data[dashboardKey], i%folderCount)
		if err := env.post(ctx, client, "/api/dashboards/db", save); err != nil {
			return err
		}
		status := fmt.Appendf(nil, floorStatus, time.Now().UTC().Format(time.RFC3339))
		_, err = dashboards.Patch(ctx, dashboardName(i), types.MergePatchType, status, metav1.PatchOptions{}, "status")
		return err
	})
	if err != nil {
		return err
	}
	finished := time.Now()
	lastSave, err := env.await(ctx, env.grafanas.filled)
	if err = cmp.Or(err, recordOtherCPU()); err != nil {
		return err
	}
	used, err := env.usedSince(ctx, before)
	if err != nil {
		return err
	}
	env.recordCold(lastSave.Sub(began), finished.Sub(began), used)
	return nil
}

// post sends the body to all Grafanas at once.
func (env *environment) post(ctx context.Context, client *http.Client, path string, body []byte) error {
	var posts errgroup.Group
	for _, listener := range env.grafanas.listeners {
		posts.Go(func() error { return post(ctx, client, listener.URL+path, body) })
	}
	return posts.Wait()
}

func post(ctx context.Context, client *http.Client, address string, body []byte) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Authorization", "Bearer "+grafanaToken)
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	reply, err := io.ReadAll(response.Body)
	response.Body.Close()
	if err != nil {
		return err
	}
	if response.StatusCode == http.StatusTooManyRequests {
		time.Sleep(retryAfter)
		return post(ctx, client, address, body)
	}
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("POST %s: %s: %s", address, response.Status, reply)
	}
	return nil
}
