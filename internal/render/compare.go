package render

import (
	"bytes"
	"encoding/json"
	"reflect"
	"strings"
)

// SameDashboard reports whether live is what Grafana stores when want is saved. Numbers are compared as float64, because
// Grafana converts them to that type.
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

// asStored decodes a dashboard without what Grafana changes on a save, or returns nil for invalid JSON.
func asStored(dashboard []byte) map[string]any {
	var tree map[string]any
	if json.Unmarshal(bytes.ReplaceAll(dashboard, []byte("\uFEFF"), nil), &tree) != nil {
		return nil
	}
	dropMetadata(tree)
	if title, ok := tree["title"].(string); ok {
		tree["title"] = strings.TrimSpace(title)
	}
	return tree
}

// NormalizeForDiff decodes the dashboard that Grafana holds and the one that it would get, for a diff. It removes the differences
// that come from Grafana's rewriting and from the keys that an export adds. live may be nil.
func NormalizeForDiff(live, want []byte) (was, will map[string]any) {
	was, will = asStored(live), asStored(want)
	for _, key := range exportKeys {
		delete(was, key)
	}
	refreshOf := func(tree map[string]any) []byte {
		encoded, _ := Canonical(map[string]any{"refresh": tree["refresh"]}) // a decoded value always encodes
		return encoded
	}
	if was["refresh"] != nil && SameDashboard(refreshOf(will), refreshOf(was)) {
		will["refresh"] = was["refresh"]
	}
	return was, will
}

// SameObject compares two JSON objects by value, apart from the ownership mark. A missing object counts as empty.
func SameObject(want, live []byte) bool {
	var wanted, found map[string]any
	_, _ = json.Unmarshal(want, &wanted), json.Unmarshal(live, &found) // invalid JSON counts as empty too
	delete(wanted, MarkKey)
	delete(found, MarkKey)
	return len(wanted)+len(found) == 0 || reflect.DeepEqual(wanted, found)
}
