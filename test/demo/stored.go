package main

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
)

// Grafana adds the first two to a dashboard, and the operator the third.
var addedKeys = []string{"id", "version", "__hashboard"}

// storedDashboard is a dashboard as Grafana stores it.
type storedDashboard struct {
	title, folder string
	id, version   int64
	content       map[string]any
}

func parseStored(dashboard []byte, folder string) (storedDashboard, error) {
	var fields struct {
		Title   string `json:"title"`
		ID      int64  `json:"id"`
		Version int64  `json:"version"`
	}
	if err := json.Unmarshal(dashboard, &fields); err != nil {
		return storedDashboard{}, fmt.Errorf("read Grafana's dashboard: %w", err)
	}
	stored := storedDashboard{title: fields.Title, folder: folder, id: fields.ID, version: fields.Version}
	err := json.Unmarshal(dashboard, &stored.content)
	return stored, err
}

// compare returns an error that names the top-level keys in which Grafana differs from the file.
func (h storedDashboard) compare(file []byte) error {
	var want map[string]any
	if err := json.Unmarshal(file, &want); err != nil {
		return fmt.Errorf("read shop.json: %w", err)
	}
	var differing []string
	for _, key := range sets.List(sets.KeySet(want).Union(sets.KeySet(h.content))) {
		if !slices.Contains(addedKeys, key) && !reflect.DeepEqual(want[key], h.content[key]) {
			differing = append(differing, key)
		}
	}
	if len(differing) > 0 {
		return fmt.Errorf("version %d in Grafana differs from shop.json in: %s", h.version, strings.Join(differing, ", "))
	}
	if h.folder != dashboardFolder {
		return fmt.Errorf("the dashboard is in folder %q, not %q", h.folder, dashboardFolder)
	}
	return nil
}
