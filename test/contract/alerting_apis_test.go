package contract

import (
	"net/http"
	"testing"

	. "github.com/onsi/gomega"

	"hashboard.dev/hashboard/test/standin"
)

const (
	rulesAPI         = "/apis/rules.alerting.grafana.app/v1beta1"
	notificationsAPI = "/apis/notifications.alerting.grafana.app/v1beta1"
	provenanceKey    = "grafana.com/provenance"
)

// onEachWithAlertingAPIs passes a function that returns the path of a collection.
func onEachWithAlertingAPIs(t *testing.T, test func(g *grafana, collection func(api, plural string) string)) {
	onEachAnd(t, []standin.Profile{standin.Grafana14}, func(g *grafana) {
		if g.get(rulesAPI).Code == http.StatusNotFound {
			g.t.Skip("alerting is not served under /apis at this version")
		}
		namespace := g.ok(g.get("/api/frontend/settings")).text("namespace")
		test(g, func(api, plural string) string { return api + "/namespaces/" + namespace + "/" + plural })
	})
}

// create returns the path of the new object, which is removed later.
func (g *grafana) create(collection string, sent object) (string, response) {
	g.t.Helper()
	created := g.post(collection, sent)
	g.Expect(created).To(answer(http.StatusCreated))
	path := collection + "/" + created.text("metadata", "name")
	g.deleteLater(path)
	return path, created
}

// edited returns an object that was read, with changes to its spec.
func edited(read response, changes object) object {
	return object{"metadata": read.at("metadata"), "spec": with(read.at("spec").(object), changes)}
}

func ruleObject(folder string, metadata, spec object) object {
	expression := object{"source": true, "datasourceUID": "none", "relativeTimeRange": object{"from": "10m", "to": "0s"}, "model": object{}}
	return object{
		"metadata": with(object{"name": random(), "annotations": object{"grafana.app/folder": folder, provenanceKey: "api", "own": "lost"}}, metadata),
		"spec":     with(object{"title": random(), "paused": true, "trigger": object{"interval": "120s"}, "expressions": object{"A": expression}}, spec),
	}
}

func TestAlertingIsDiscoveredUnderAPIs(t *testing.T) {
	onEachWithAlertingAPIs(t, func(g *grafana, _ func(api, plural string) string) {
		g.Expect(g.ok(g.get(rulesAPI)).column("name", "resources")).To(ContainElements("alertrules", "recordingrules"))
		g.Expect(g.ok(g.get(notificationsAPI)).column("name", "resources")).To(ContainElements("receivers", "routingtrees", "timeintervals", "templategroups"))
		if g.atLeast(14, 0) {
			g.Expect(g.get(rulesPath)).To(answer(http.StatusNotFound))
		}
	})
}

func TestARuleObjectHasItsOwnIntervalAndNoGroup(t *testing.T) {
	onEachWithAlertingAPIs(t, func(g *grafana, collection func(api, plural string) string) {
		rules, folder := collection(rulesAPI, "alertrules"), g.folder("")
		spec := object{"for": "5m", "noDataState": "Ok", "execErrState": "Ok", "annotations": object{"__mark__": "kept"}}
		grouped := object{"labels": object{"grafana.com/group": "group", "grafana.com/group-index": "0"}}
		g.Expect(g.post(rules, ruleObject(folder, grouped, spec))).To(answer(http.StatusForbidden, "group"))
		g.Expect(g.post(rules, ruleObject(random(), nil, spec))).To(answer(http.StatusForbidden, "folder"))

		sent := ruleObject(folder, nil, spec)
		path, _ := g.create(rules, sent)
		g.Expect(g.post(rules, sent)).To(answer(http.StatusConflict))
		read := g.ok(g.get(path))
		g.Expect(read.at("metadata", "annotations")).To(And(HaveKeyWithValue(provenanceKey, "api"), Not(HaveKey("own"))))
		g.Expect(read.at("spec")).To(And(
			HaveKeyWithValue("for", "5m0s"), HaveKeyWithValue("noDataState", "Ok"), HaveKeyWithValue("annotations", spec["annotations"])))
		g.Expect(read.text("spec", "trigger", "interval")).To(Equal("2m"))
		g.Expect(read.number("spec", "expressions", "A", "model", "intervalMs")).To(BeEquivalentTo(1000))

		updated := g.ok(g.put(path, edited(read, object{"trigger": object{"interval": "30s"}})))
		g.Expect(updated.text("spec", "trigger", "interval")).To(Equal("30s"))
		unlocked := edited(updated, nil)
		delete(unlocked["metadata"].(object)["annotations"].(object), provenanceKey)
		g.Expect(g.put(path, unlocked)).To(answer(http.StatusConflict))
	})
}

func TestARecordingRuleObjectHasNoAnnotationsButKeepsItsManager(t *testing.T) {
	onEachWithAlertingAPIs(t, func(g *grafana, collection func(api, plural string) string) {
		folder := g.folder("")
		managed := object{"annotations": object{"grafana.app/folder": folder, "grafana.app/managedBy": "kubectl", "grafana.app/managerId": "contract"}}
		spec := object{"metric": "job:up", "targetDatasourceUID": "none", "annotations": object{"__mark__": "lost"}}
		_, created := g.create(collection(rulesAPI, "recordingrules"), ruleObject(folder, managed, spec))
		g.Expect(created.at("spec")).NotTo(HaveKey("annotations"))
		g.Expect(created.at("metadata", "annotations")).To(And(HaveKeyWithValue("grafana.app/managerId", "contract"), HaveKeyWithValue(provenanceKey, "api")))
		g.Expect(g.get(collection(rulesAPI, "alertrules") + "/" + created.text("metadata", "name"))).To(answer(http.StatusNotFound))
	})
}

func TestAReceiverKeepsTheSecretsThatAnUpdateNames(t *testing.T) {
	onEachWithAlertingAPIs(t, func(g *grafana, collection func(api, plural string) string) {
		receivers := collection(notificationsAPI, "receivers")
		hook := object{"uid": random(), "type": "webhook", "version": "v1", "settings": object{"url": nowhere, "password": "secret"}}
		sent := object{"spec": object{"title": random(), "integrations": []object{hook}}}
		path, created := g.create(receivers, sent)
		g.Expect(g.post(receivers, sent)).To(answer(http.StatusConflict))
		g.Expect(created.text("metadata", "annotations", provenanceKey)).To(Equal("none"))
		g.Expect(created.at("spec", "integrations", 0)).To(And(HaveKeyWithValue("uid", hook["uid"]),
			HaveKeyWithValue("settings", object{"url": nowhere}), HaveKeyWithValue("secureFields", object{"password": true})))

		kept := g.ok(g.put(path, edited(created, nil)))
		g.Expect(kept.at("spec")).To(Equal(created.at("spec")))
		erasing := edited(kept, object{"integrations": []object{with(hook, object{"settings": object{"url": nowhere}})}})
		g.Expect(g.ok(g.put(path, erasing)).at("spec", "integrations", 0, "secureFields")).To(BeNil())
		g.Expect(g.put(path, erasing)).To(answer(http.StatusConflict), "the version is stale")
		g.Expect(g.put(path, with(sent, object{"metadata": object{"name": created.text("metadata", "name")}}))).To(answer(http.StatusConflict), "there is no version")
	})
}

func TestARoutingTreeIsUpdatedOnlyAtItsVersion(t *testing.T) {
	onEachWithAlertingAPIs(t, func(g *grafana, collection func(api, plural string) string) {
		title, path := random(), collection(notificationsAPI, "routingtrees")+"/user-defined"
		receiver, _ := g.create(collection(notificationsAPI, "receivers"), object{"spec": object{"title": title, "integrations": []any{}}})
		g.borrowTree(path)
		route := object{"receiver": title, "continue": false, "matchers": []any{object{"label": "team", "type": "=", "value": "a"}}}
		change := edited(g.ok(g.get(path)), object{"routes": []object{route}})
		g.Expect(g.ok(g.put(path, change)).at("spec", "routes")).To(ConsistOf(route))
		g.Expect(g.put(path, change)).To(answer(http.StatusConflict))
		g.Expect(g.delete(receiver)).To(answer(http.StatusConflict))
		g.ok(g.delete(path))
		g.Expect(g.ok(g.get(path)).at("spec", "routes")).To(BeEmpty())
	})
}

func TestTimeIntervalsAndTemplateGroupsAreNamedByGrafana(t *testing.T) {
	onEachWithAlertingAPIs(t, func(g *grafana, collection func(api, plural string) string) {
		for plural, c := range map[string]struct{ spec, change object }{
			"timeintervals":  {timing(random(), object{"years": []string{"2030"}}), object{"time_intervals": []any{}}},
			"templategroups": {object{"title": random(), "content": "one", "kind": "grafana"}, object{"content": "two"}},
		} {
			objects := collection(notificationsAPI, plural)
			g.Expect(g.post(objects, object{"metadata": object{"name": random()}, "spec": c.spec})).To(answer(http.StatusBadRequest))
			sent := object{"metadata": object{"annotations": object{provenanceKey: "api"}}, "spec": c.spec}
			path, created := g.create(objects, sent)
			g.Expect(g.post(objects, sent)).To(answer(http.StatusBadRequest))
			g.Expect(g.ok(g.get(objects)).column("spec", "items")).To(ContainElement(created.at("spec")))
			g.Expect(g.ok(g.put(path, edited(created, c.change))).text("metadata", "annotations", provenanceKey)).To(Equal("api"))
			g.Expect(g.put(path, edited(created, c.change))).To(answer(http.StatusConflict))
			g.ok(g.delete(path))
			g.Expect(g.delete(path)).To(answer(http.StatusNotFound))
		}
	})
}
