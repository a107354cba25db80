package contract

import (
	"net/http"
	"net/url"
	"testing"

	. "github.com/onsi/gomega"

	"hashboard.dev/hashboard/test/standin"
)

// onEachWithV2 runs a test with a dashboard that was saved twice as v2, with the messages "one" and "two".
func onEachWithV2(t *testing.T, test func(g *grafana, uid, collection string)) {
	onEachAnd(t, []standin.Profile{standin.Grafana120}, func(g *grafana) {
		version := "v2alpha1"
		if g.atLeast(12, 2) {
			version = "v2beta1"
		}
		collection := g.collection(version)
		uid, dashboard := g.newDashboard()
		withMessage := func(word string) object {
			metadata := object{"name": uid, "annotations": object{"grafana.app/message": word, "grafana.app/grant-permissions": "default"}}
			return resource(version, metadata, with(v2Spec(dashboard["title"]), object{"description": word}))
		}
		g.Expect(g.post(collection+"?fieldValidation=Ignore", withMessage("one"))).To(answer(http.StatusCreated))
		g.ok(g.put(collection+"/"+uid+"?fieldValidation=Ignore", withMessage("two")))
		test(g, uid, collection)
	})
}

func TestTheClassicRouteRefusesAV2DashboardBeforeGrafana124(t *testing.T) {
	onEachWithV2(t, func(g *grafana, uid, collection string) {
		g.skipBetween(12, 4, 13, 0)
		if g.unifiedStorage() {
			g.ok(g.get(dashboardPath(uid)))
		} else {
			g.Expect(g.get(dashboardPath(uid))).To(answer(http.StatusNotAcceptable, "dashboard api version not supported"))
		}
		g.Expect(g.ok(g.get(collection + "/" + uid)).at("metadata")).To(And(
			HaveKeyWithValue("generation", 2.0), HaveKeyWithValue("labels", HaveKey("grafana.app/deprecatedInternalID"))))
	})
}

func TestTheOtherClassicRoutesTakeAV2Dashboard(t *testing.T) {
	onEachWithV2(t, func(g *grafana, uid, _ string) {
		g.ok(g.post(dashboardPath(uid)+"/permissions", object{"items": []object{{"role": "Editor", "permission": 2}}}))
		g.Expect(g.ok(g.get(dashboardPath(uid) + "/permissions")).column("role")).To(ContainElement("Editor"))
		g.ok(g.delete(dashboardPath(uid)))
		g.Expect(g.get(dashboardPath(uid))).To(answer(http.StatusNotFound))
	})
}

func TestAClassicSaveReplacesAV2Dashboard(t *testing.T) {
	onEachWithV2(t, func(g *grafana, uid, _ string) {
		g.ok(g.save(object{"uid": uid, "title": random(), "version": 2, "word": "classic"}, nil))
		g.Expect(g.read(uid).text("dashboard", "word")).To(Equal("classic"))
	})
}

func TestAPIsListTheHistoryOfAV2DashboardWhereTheClassicRouteFindsNone(t *testing.T) {
	onEachWithV2(t, func(g *grafana, uid, collection string) {
		if classic := g.get(dashboardPath(uid) + "/versions"); !g.atLeast(12, 1) {
			g.Expect(classic).To(answer(http.StatusNotFound, "No versions found"))
		}

		// Early releases name the dashboard in the label, and refuse the field.
		selectors := url.Values{"labelSelector": {"grafana.app/get-history=true"}, "fieldSelector": {"metadata.name=" + uid}}
		list := g.get(collection + "?" + selectors.Encode())
		if list.Code == http.StatusBadRequest && !g.atLeast(12, 2) {
			list = g.get(collection + "?labelSelector=" + url.QueryEscape("grafana.app/get-history="+uid))
		}
		version := func(number float64, message string) OmegaMatcher {
			return And(HaveKeyWithValue("generation", number), HaveKeyWithValue("annotations", HaveKeyWithValue("grafana.app/message", message)))
		}
		g.Expect(g.ok(list).column("metadata", "items")).To(HaveExactElements(version(2, "two"), version(1, "one")))
		g.Expect(list.column("spec", "items")).To(HaveExactElements(HaveKey("layout"), HaveKey("layout")))
	})
}

func TestAPIsRefuseARefreshBelowTheMinimumOnEveryRelease(t *testing.T) {
	onEachAnd(t, []standin.Profile{standin.GrafanaCloud}, func(g *grafana) {
		g.skipBetween(12, 0, 12, 2)
		collection := g.collection("v2beta1")
		uid, dashboard := g.newDashboard()
		refreshing := func(interval string) response {
			spec := with(v2Spec(dashboard["title"]), object{"timeSettings": object{"autoRefresh": interval}})
			return g.post(collection+"?fieldValidation=Ignore", resource("v2beta1", object{"name": uid}, spec))
		}
		g.Expect(refreshing("1s")).To(answer(http.StatusBadRequest, "refresh interval is too low"))
		g.Expect(refreshing("10s")).To(answer(http.StatusCreated))
	})
}
