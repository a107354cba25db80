package standin

import (
	"crypto/rand"
	"maps"
	"net/http"
	"slices"
	"strings"
)

// rewrite changes a write before it is handled, for Options.Rewrites. No real Grafana makes exactly these changes.
// They represent whatever a later release or a plugin may do to what it is sent.
func rewrite(c *call) {
	var body model
	if c.Method == http.MethodGet || c.bind(&body) != nil {
		return
	}
	switch {
	case c.path == "/api/dashboards/db":
		rewriteObject(body["dashboard"])
	case strings.HasPrefix(c.path, "/apis/"):
		rewriteObject(body["spec"])
	case strings.HasPrefix(c.path, "/api/library-elements"):
		rewriteObject(body["model"])
	case strings.HasPrefix(c.path, "/api/datasources"):
		rewriteObject(body["jsonData"])
		body["url"], body["database"] = strings.TrimSuffix(body.text("url"), "/")+"/", "default"
	case strings.HasSuffix(c.path, "/permissions"):
		items, _ := body["items"].([]any)
		body["items"] = append(items, Permission{UserID: RewrittenUser, Permission: mayView})
	case strings.HasPrefix(c.path, "/api/folders") && body["title"] != nil:
		body["title"] = strings.Join(strings.Fields(body.text("title")), " ")
	}
	c.body = mustEncode(body)
}

// RewrittenUser is the user whom Options.Rewrites adds to every list of permissions.
const RewrittenUser = 4242

// rewriteObject drops the empty values of a JSON object, sorts its tags and adds a key that no write can predict.
func rewriteObject(value any) {
	object, ok := value.(map[string]any)
	if !ok {
		return
	}
	maps.DeleteFunc(object, func(_ string, value any) bool { return value == nil || value == "" || value == false })
	if tags, ok := object["tags"].([]any); ok {
		slices.SortFunc(tags, func(a, b any) int { return slices.Compare(mustEncode(a), mustEncode(b)) })
	}
	object["added"+rand.Text()[:4]] = rand.Text()
}
