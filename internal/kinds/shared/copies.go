package shared

import (
	"encoding/base64"
	"regexp"
	"slices"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/render"
)

// dashboardLink matches the start of a dashboard's path in an address, with the uid in its second group.
var dashboardLink = regexp.MustCompile(`((?:^|[/"'(])d(?:-solo)?/)([\w-]+)`)

// PointAtCopies changes a dashboard or panel in place, so that its links and library panels lead to the copies that are made with it.
func PointAtCopies(value any, to adapter.Copy) any {
	switch value := value.(type) {
	case string:
		return dashboardLink.ReplaceAllStringFunc(value, func(link string) string {
			if match := dashboardLink.FindStringSubmatch(link); slices.Contains(to.DashboardUIDs, match[2]) {
				return match[1] + to.UID(match[2])
			}
			return link
		})
	case []any:
		for i, item := range value {
			value[i] = PointAtCopies(item, to)
		}
	case map[string]any:
		for key, item := range value {
			value[key] = PointAtCopies(item, to)
		}
		if reference, ok := value["libraryPanel"].(map[string]any); ok {
			if uid, _ := reference["uid"].(string); slices.Contains(to.LibraryPanelUIDs, uid) {
				reference["uid"] = to.UID(uid)
			}
		}
		// A link of this type and a dashboard list find dashboards by their tags.
		if value["type"] == "dashboards" {
			TagAsCopy(value, to)
		} else if options, ok := value["options"].(map[string]any); ok && value["type"] == "dashlist" {
			TagAsCopy(options, to)
		}
	}
	return value
}

// TagAsCopy changes an object's tags, so that the originals' links by tag list no copies, and the copies' links list only copies.
func TagAsCopy(object map[string]any, to adapter.Copy) {
	const longestTag = 50 // Grafana's limit
	tags, _ := object["tags"].([]any)
	for i, tag := range tags {
		if text, ok := tag.(string); ok {
			if tags[i] = to.Name + "/" + text; len(to.Name+"/"+text) > longestTag {
				tags[i] = to.UID(text)
			}
		}
	}
}

// InlineCopy returns the fields of a spec that render to content again, with the same inputs. The content
// is gzipped, which keeps it small enough for client-side apply, and hides its variables from Flux.
func InlineCopy(content map[string]any, inputs []render.Input) (_ api.ContentSource, mappings []api.DatasourceMapping, _ error) {
	var declared []any
	for _, input := range inputs {
		declared = append(declared, map[string]any{"name": input.Name, "type": "datasource", "pluginId": input.PluginID})
		if input.MappedTo != "" {
			mappings = append(mappings, api.DatasourceMapping{InputName: input.Name, DatasourceName: input.MappedTo})
		}
	}
	if len(declared) > 0 {
		content["__inputs"] = declared
	}
	encoded, err := render.Canonical(content)
	return api.ContentSource{GzipJSON: base64.StdEncoding.EncodeToString(render.Gzip(encoded))}, mappings, err
}
