package render

import (
	"bytes"
	"encoding/json"
	"reflect"
	"strings"
)

// SameDashboard reports whether live is what Grafana makes of want when it is
// saved. Numbers are compared as float64, because Grafana passes them through one.
func SameDashboard(want, live []byte) bool {
	wanted, found := asStored(want), asStored(live)
	if wanted == nil || found == nil {
		return false
	}
	if refresh, _ := wanted["refresh"].(string); refresh != "" && refresh != "auto" && found["refresh"] == MinimumRefresh.String() {
		// Grafana raises a refresh that is shorter than its minimum, or unreadable.
		if interval, _ := ParseInterval(refresh); interval < MinimumRefresh {
			wanted["refresh"] = found["refresh"]
		}
	}
	return reflect.DeepEqual(wanted, found)
}

func asStored(dashboard []byte) map[string]any {
	var tree map[string]any
	if json.Unmarshal(bytes.ReplaceAll(dashboard, []byte("\uFEFF"), nil), &tree) != nil {
		return nil
	}
	dropBookkeeping(tree)
	if title, ok := tree["title"].(string); ok {
		tree["title"] = strings.TrimSpace(title)
	}
	return tree
}
