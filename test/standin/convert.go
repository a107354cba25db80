package standin

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"
)

// Grafana's conversions between dashboard schemas run to thousands of lines. These imitate only what matters to a
// client: a converted dashboard has the other schema, and differs from what was sent.

const newestSchemaVersion = 42

var v2Keys = sets.New(
	"annotations", "cursorSync", "description", "editable", "elements", "layout", "links", "liveNow",
	"preferences", "preload", "revision", "tags", "timeSettings", "title", "variables",
)

func isV1(apiVersion string) bool { return strings.HasPrefix(apiVersion, "v1") }
func isV2(apiVersion string) bool { return strings.HasPrefix(apiVersion, "v2") }

// migrate imitates the schema migrations that the v1 API versions run on reads and writes.
func migrate(m model, apiVersion string) {
	if isV1(apiVersion) {
		m["schemaVersion"] = newestSchemaVersion
	}
}

// as returns the spec converted to an API version.
func (r *revision) as(apiVersion string) json.RawMessage {
	if isV2(r.apiVersion) == isV2(apiVersion) && (!isV1(apiVersion) || isV1(r.apiVersion)) {
		return r.spec
	}
	m := mustDecode(r.spec)
	switch {
	case isV2(apiVersion):
		m = classicToV2(m)
	case isV2(r.apiVersion):
		m = v2ToClassic(m)
	}
	migrate(m, apiVersion)
	return mustEncode(m)
}

func v2ToClassic(v2 model) model {
	elements := asModel(v2["elements"])
	panels := []model{}
	for _, name := range slices.Sorted(maps.Keys(elements)) {
		panel := asModel(asModel(elements[name])["spec"])
		panels = append(panels, model{
			"id": panel.number("id"), "title": panel.text("title"), "type": asModel(panel["vizConfig"]).text("group"),
		})
	}
	return model{
		"title": v2.text("title"), "tags": v2.tags(), "panels": panels, "schemaVersion": newestSchemaVersion,
		"refresh": asModel(v2["timeSettings"]).text("autoRefresh"),
	}
}

func classicToV2(classic model) model {
	elements := model{}
	for _, item := range classic.list("panels") {
		panel := asModel(item)
		elements["panel-"+strconv.FormatInt(panel.number("id"), 10)] = model{"kind": "Panel", "spec": model{
			"id": panel.number("id"), "title": panel.text("title"),
			"vizConfig": model{"kind": "VizConfig", "group": panel.text("type")},
		}}
	}
	return model{
		"title": classic.text("title"), "tags": classic.tags(), "elements": elements,
		"layout":       model{"kind": "GridLayout", "spec": model{"items": []any{}}},
		"timeSettings": model{"autoRefresh": classic.text("refresh")},
	}
}
