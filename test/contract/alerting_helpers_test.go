package contract

import (
	"net/http"
	"net/url"
	"os"
	"testing"

	. "github.com/onsi/gomega"

	"hashboard.dev/hashboard/test/standin"
)

const (
	provisioning      = "/api/v1/provisioning"
	rulesPath         = provisioning + "/alert-rules"
	contactPointsPath = provisioning + "/contact-points"
	policiesPath      = provisioning + "/policies"
	timingsPath       = provisioning + "/mute-timings"
	templatesPath     = provisioning + "/templates"

	// nowhere is a URL that no notification can reach.
	nowhere = "http://contract.invalid/"
)

var withoutProvenance = http.Header{"X-Disable-Provenance": {"true"}}

// onEachProvisioning is onEach for the releases that have the provisioning routes.
func onEachProvisioning(t *testing.T, test func(g *grafana)) {
	onEachAnd(t, []standin.Profile{standin.Grafana120}, func(g *grafana) {
		if g.atLeast(14, 0) {
			g.t.Skip("the provisioning routes are expected to be gone")
		}
		test(g)
	})
}

// deleteLater is removeLater for alerting, where a delete has other statuses and some objects can't be read alone.
func (g *grafana) deleteLater(path string) {
	g.t.Cleanup(func() { g.Expect(g.delete(path).Code).To(Or(BeNumerically("<", 300), Equal(http.StatusNotFound))) })
}

// borrowTree resets the tree when the test ends. Call it after making what the tree will use.
func (g *grafana) borrowTree(path string) {
	if os.Getenv("GRAFANA_URL") != "" && os.Getenv("GRAFANA_RESET_TREE") == "" {
		g.t.Skip("the test would reset the notification tree; set GRAFANA_RESET_TREE to allow it")
	}
	g.deleteLater(path)
}

func rulePath(uid any) string { return rulesPath + "/" + uid.(string) }

func groupPath(folder, name string) string {
	return provisioning + "/folder/" + folder + "/rule-groups/" + url.PathEscape(name)
}

func query(model object) object {
	return object{"refId": "A", "datasourceUid": "none", "relativeTimeRange": object{"from": 600, "to": 0}, "model": model}
}

// newRule returns an unsaved rule, to be removed if it is saved. It is paused, so it never notifies.
func (g *grafana) newRule(folder, group string) object {
	uid := random()
	g.deleteLater(rulePath(uid))
	return object{
		"uid": uid, "title": uid, "folderUID": folder, "ruleGroup": group, "condition": "A", "data": []object{query(object{"expr": "up"})},
		"noDataState": "OK", "execErrState": "OK", "isPaused": true,
	}
}

// rule is newRule, saved.
func (g *grafana) rule(folder, group string) object {
	g.t.Helper()
	rule := g.newRule(folder, group)
	g.Expect(g.post(rulesPath, rule)).To(answer(http.StatusCreated))
	return rule
}

func groupOf(rules ...object) object { return object{"interval": 60, "rules": rules} }

func (g *grafana) readRule(rule object) response {
	g.t.Helper()
	return g.ok(g.get(rulePath(rule["uid"])))
}

// newWebhook returns the path and the JSON of an unsaved integration, to be removed if it is saved.
func (g *grafana) newWebhook(name string) (string, object) {
	uid := random()
	g.deleteLater(contactPointsPath + "/" + uid)
	return contactPointsPath + "/" + uid, object{"uid": uid, "name": name, "type": "webhook", "settings": object{"url": nowhere}}
}

// webhook is newWebhook, saved.
func (g *grafana) webhook(name string) (string, object) {
	g.t.Helper()
	path, hook := g.newWebhook(name)
	g.Expect(g.post(contactPointsPath, hook)).To(answer(http.StatusAccepted))
	return path, hook
}

func (g *grafana) newTiming() (name, path string) {
	name = random()
	g.deleteLater(timingsPath + "/" + name)
	return name, timingsPath + "/" + name
}

func timing(name string, interval object) object {
	return object{"name": name, "time_intervals": []object{interval}}
}
