package main

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// Grafana adds the first two to a dashboard, and the operator the third.
var addedKeys = []string{"id", "version", "__hashboard"}

// heldDashboard is what Grafana holds.
type heldDashboard struct {
	title, folder string
	id, version   int64
	content       map[string]any
}

func parseHeld(dashboard []byte, folder string) (heldDashboard, error) {
	var fields struct {
		Title   string `json:"title"`
		ID      int64  `json:"id"`
		Version int64  `json:"version"`
	}
	if err := json.Unmarshal(dashboard, &fields); err != nil {
		return heldDashboard{}, fmt.Errorf("read Grafana's dashboard: %w", err)
	}
	held := heldDashboard{title: fields.Title, folder: folder, id: fields.ID, version: fields.Version}
	err := json.Unmarshal(dashboard, &held.content)
	return held, err
}

// compare returns an error that names the top-level keys in which Grafana differs from the file.
func (h heldDashboard) compare(file []byte) error {
	var want map[string]any
	if err := json.Unmarshal(file, &want); err != nil {
		return fmt.Errorf("read shop.json: %w", err)
	}
	either := map[string]any{}
	maps.Copy(either, want)
	maps.Copy(either, h.content)

	var differing []string
	for _, key := range slices.Sorted(maps.Keys(either)) {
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
