package cluster

import (
	"fmt"
	"os"
	"path/filepath"
)

// NoPublishedDashboards is why a test that needs PublishedDashboards skips.
const NoPublishedDashboards = "HASHBOARD_DASHBOARDS names no folder of published dashboards"

// PublishedDashboards lists the JSON files in the folder HASHBOARD_DASHBOARDS, if that is set.
// They have their own licences, so they are not in the checkout.
func PublishedDashboards() ([]string, error) {
	dir := os.Getenv("HASHBOARD_DASHBOARDS")
	if dir == "" {
		return nil, nil
	}
	files, err := filepath.Glob(filepath.Join(dir, "*.json"))
	if err == nil && len(files) == 0 {
		err = fmt.Errorf("HASHBOARD_DASHBOARDS: no JSON file in %s; give an absolute path", dir)
	}
	return files, err
}
