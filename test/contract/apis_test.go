package contract

import (
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"testing"

	. "github.com/onsi/gomega"

	"hashboard.dev/hashboard/test/standin"
)

const group = "dashboard.grafana.app"

func collectionIn(version, namespace string) string {
	return fmt.Sprintf("/apis/%s/%s/namespaces/%s/dashboards", group, version, namespace)
}

// collection returns the path of the caller's dashboards, or skips a release that has none.
func (g *grafana) collection(version string) string {
	g.t.Helper()
	if !g.servesAPIs() {
		g.t.Skip("/apis is not served")
	}
	return collectionIn(version, g.ok(g.get("/api/frontend/settings")).text("namespace"))
}

func resource(version string, metadata, spec object) object {
	return object{"apiVersion": group + "/" + version, "kind": "Dashboard", "metadata": metadata, "spec": spec}
}

// v2Spec is an empty dashboard in schema v2.
func v2Spec(title any) object {
	return object{
		"title": title, "elements": object{}, "layout": object{"kind": "GridLayout", "spec": object{"items": []any{}}},
		"annotations": []any{}, "links": []any{}, "tags": []any{}, "variables": []any{}, "cursorSync": "Off", "preload": false,
		"timeSettings": object{
			"from": "now-6h", "to": "now", "autoRefresh": "", "autoRefreshIntervals": []string{"1m"},
			"hideTimepicker": false, "fiscalYearStartMonth": 0,
		},
	}
}

func TestDiscoveryListsTheServedVersions(t *testing.T) {
	onEachAnd(t, []standin.Profile{standin.Grafana115, standin.Grafana120}, func(g *grafana) {
		g.skipBetween(11, 3, 11, 5)
		discovery := g.get("/apis/" + group)
		if g.atLeast(11, 5) && !g.servesAPIs() {
			g.Expect(g.ok(discovery).column("version", "versions")).To(HaveEach(ContainSubstring("alpha")))
			return
		}
		if !g.servesAPIs() {
			g.Expect(discovery).To(answer(http.StatusNotFound))
			return
		}
		versions := g.ok(discovery).column("version", "versions")
		g.Expect(versions).To(ContainElements("v0alpha1", "v1beta1", "v2alpha1"))
		if g.unifiedStorage() {
			g.Expect(versions).To(ContainElements("v1", "v2beta1", "v2"))
		}
		g.Expect(g.get(collectionIn("v0alpha1", "org-2000000000"))).To(answer(http.StatusForbidden))
	})
}

// listedMetadata pages through a collection, and returns what the list shows of one object.
func (g *grafana) listedMetadata(collection, name string) object {
	first := g.ok(g.get(collection + "?limit=1"))
	g.Expect(first.at("items")).To(HaveLen(1))
	listed := first.column("metadata", "items")
	for token := first.text("metadata", "continue"); token != ""; {
		page := g.ok(g.get(collection + "?limit=500&continue=" + url.QueryEscape(token)))
		listed, token = append(listed, page.column("metadata", "items")...), page.text("metadata", "continue")
	}
	var named []any
	g.Expect(listed).To(ContainElement(HaveKeyWithValue("name", name), &named))
	g.Expect(named).To(HaveLen(1))
	return named[0].(object)
}

func TestListShowsTheVersionAndIDThatASaveReturned(t *testing.T) {
	onEach(t, func(g *grafana) {
		collection := g.collection("v0alpha1")
		g.dashboardIn("")
		uid := g.saveThreeVersions()
		id := strconv.FormatInt(g.read(uid).number("dashboard", "id"), 10)

		g.Expect(g.listedMetadata(collection, uid)).To(And(
			HaveKeyWithValue("generation", 3.0),
			HaveKeyWithValue("labels", HaveKeyWithValue("grafana.app/deprecatedInternalID", id))))
	})
}

func TestResourceIsCreatedReplacedAndDeleted(t *testing.T) {
	onEach(t, func(g *grafana) {
		collection, folder := g.collection("v0alpha1"), g.folder("")
		uid, dashboard := g.newDashboard()
		path := collection + "/" + uid
		inFolder := func(folder string) object {
			return object{"name": uid, "annotations": object{"grafana.app/folder": folder}}
		}
		g.Expect(g.post(collection, resource("v0alpha1", inFolder(random()), dashboard))).To(answer(http.StatusNotFound))

		created := g.post(collection, resource("v0alpha1", inFolder(folder), dashboard))
		g.Expect(created).To(answer(http.StatusCreated))
		g.Expect(created.at("spec")).To(And(HaveKeyWithValue("schemaVersion", 36.0), Not(HaveKey("uid"))))
		g.Expect(g.read(uid).text("meta", "folderUid")).To(Equal(folder))
		g.Expect(g.post(collection, resource("v0alpha1", inFolder(folder), dashboard))).To(answer(http.StatusConflict))

		asCreated := with(inFolder(folder), object{"resourceVersion": created.at("metadata", "resourceVersion")})
		replaced := g.ok(g.put(path, resource("v0alpha1", asCreated, with(dashboard, object{"description": "winner"}))))
		g.Expect(replaced.number("metadata", "generation")).To(BeEquivalentTo(2))
		g.Expect(g.put(path, resource("v0alpha1", asCreated, dashboard))).To(answer(http.StatusConflict))

		g.ok(g.delete(path))
		g.Expect(g.get(path)).To(answer(http.StatusNotFound, `"Status"`, "NotFound"))
	})
}

func TestAListedResourceVersionNamesOneDashboardInUnifiedStorage(t *testing.T) {
	onEach(t, func(g *grafana) {
		collection := g.collection("v0alpha1")
		if !g.unifiedStorage() {
			g.t.Skip("in SQL storage, the resourceVersion is the version")
		}
		uid, dashboard := g.newDashboard()
		path := collection + "/" + uid
		listed := func() object {
			metadata := g.listedMetadata(collection, uid)
			g.Expect(metadata["annotations"]).To(HaveKeyWithValue("grafana.app/message", "by the classic route"))
			return object{"name": uid, "resourceVersion": metadata["resourceVersion"]}
		}
		g.ok(g.save(dashboard, object{"message": "by the classic route"}))
		first := listed()
		g.ok(g.delete("/api/dashboards/uid/" + uid))
		g.ok(g.save(dashboard, object{"message": "by the classic route"}))

		edited := with(dashboard, object{"unknownKey": "kept"})
		g.Expect(g.put(path, resource("v0alpha1", first, edited))).To(answer(http.StatusConflict))
		g.ok(g.put(path, resource("v0alpha1", listed(), edited)))
		g.Expect(g.read(uid).at("dashboard")).To(And(HaveKeyWithValue("unknownKey", "kept"), HaveKeyWithValue("version", 2.0)))
	})
}

func TestOwnAnnotationsNeedUnifiedStorageAndDoNotSurviveASave(t *testing.T) {
	onEach(t, func(g *grafana) {
		g.skipBetween(12, 4, 13, 0)
		collection := g.collection("v0alpha1")
		uid, dashboard := g.newDashboard()
		metadata := object{"name": uid, "annotations": object{"example.com/owner": "contract"}}
		g.Expect(g.post(collection, resource("v0alpha1", metadata, dashboard))).To(answer(http.StatusCreated))
		owner := func() any { return g.ok(g.get(collection+"/"+uid)).at("metadata", "annotations", "example.com/owner") }

		if g.unifiedStorage() {
			g.Expect(owner()).To(Equal("contract"))
			g.ok(g.save(with(dashboard, object{"description": "saved"}), overwrite))
		}
		g.Expect(owner()).To(BeNil())
	})
}

func TestOnlyV0ReturnsClassicJSONUnmigrated(t *testing.T) {
	onEach(t, func(g *grafana) {
		v0, v1 := g.collection("v0alpha1"), g.collection("v1beta1")
		uid := g.dashboardIn("")
		g.Expect(g.ok(g.get(v0+"/"+uid)).number("spec", "schemaVersion")).To(BeEquivalentTo(36))
		migrated := g.ok(g.get(v1 + "/" + uid))
		g.Expect(migrated.number("spec", "schemaVersion")).To(BeNumerically(">", 36))
		g.Expect(migrated.text("status", "conversion", "storedVersion")).To(Equal("v0alpha1"))
	})
}

func TestV2DashboardIsStoredAsV2(t *testing.T) {
	onEach(t, func(g *grafana) {
		g.skipBetween(12, 0, 12, 2)
		collection := g.collection("v2beta1")
		uid, dashboard := g.newDashboard()
		unknown := resource("v2beta1", object{"name": uid}, with(v2Spec(dashboard["title"]), object{"unknownKey": true}))
		g.Expect(g.post(collection+"?fieldValidation=Ignore", unknown)).To(answer(http.StatusCreated))

		g.Expect(g.ok(g.get(collection + "/" + uid)).at("spec")).To(And(HaveKey("layout"), Not(HaveKey("unknownKey"))))
		if g.unifiedStorage() {
			g.Expect(g.read(uid).at("dashboard")).To(And(HaveKeyWithValue("title", dashboard["title"]), Not(HaveKey("layout"))))
		}
	})
}

func TestChangingOnlyAnnotationsMakesAVersionOnlyInSQLStorage(t *testing.T) {
	onEach(t, func(g *grafana) {
		g.skipBetween(12, 4, 13, 0)
		collection := g.collection("v0alpha1")
		uid, dashboard := g.newDashboard()
		path := collection + "/" + uid
		withMessage := func(word string) object {
			annotations := object{"grafana.app/message": word, "example.com/owner": word}
			return resource("v0alpha1", object{"name": uid, "annotations": annotations}, dashboard)
		}
		g.Expect(g.post(collection, withMessage("one"))).To(answer(http.StatusCreated))
		before := g.ok(g.put(path, with(withMessage("two"), object{"spec": with(dashboard, object{"description": "second"})})))
		g.ok(g.put(path, with(withMessage("three"), object{"spec": before.at("spec")})))

		after := g.ok(g.get(path))
		g.Expect(after.text("metadata", "resourceVersion")).NotTo(Equal(before.text("metadata", "resourceVersion")))
		g.Expect(g.history(uid, "", "message")).To(Equal([]any{"three", "two", "Initial save"}))
		if g.unifiedStorage() {
			g.Expect(after.number("metadata", "generation")).To(BeEquivalentTo(2))
			g.Expect(after.text("metadata", "annotations", "example.com/owner")).To(Equal("three"))
			g.Expect(g.history(uid, "", "version")).To(Equal([]any{2.0, 2.0, 1.0}))
		} else {
			g.Expect(after.number("metadata", "generation")).To(BeEquivalentTo(3))
		}
	})
}

// Unified storage can keep reporting a dashboard's first stored version. Hashboard trusts the reported version only
// if a read in that version shows no conversion.
func TestAStoredVersionIsRightIfItsOwnReadShowsNoConversion(t *testing.T) {
	onEach(t, func(g *grafana) {
		g.skipBetween(12, 0, 12, 2)
		v2 := g.collection("v2beta1")
		uid := g.saveThreeVersions()
		conversionIn := func(version string) any {
			return g.ok(g.get(g.collection(version)+"/"+uid)).at("status", "conversion")
		}
		g.Expect(conversionIn("v2beta1")).To(HaveKeyWithValue("storedVersion", "v0alpha1"))
		g.Expect(conversionIn("v0alpha1")).To(BeNil())

		g.ok(g.put(v2+"/"+uid+"?fieldValidation=Ignore", resource("v2beta1", object{"name": uid}, v2Spec(random()))))
		g.Expect(conversionIn("v0alpha1")).NotTo(BeNil())
		if !g.atLeast(12, 4) {
			g.Expect(conversionIn("v2beta1")).To(BeNil())
		}
	})
}

func TestOnlyAPIsShowADashboardsManager(t *testing.T) {
	onEach(t, func(g *grafana) {
		if !g.unifiedStorage() {
			g.t.Skip("SQL storage keeps no manager")
		}
		collection := g.collection("v0alpha1")
		uid, dashboard := g.newDashboard()
		manager := object{"grafana.app/managedBy": "terraform", "grafana.app/managerId": "contract"}
		g.Expect(g.post(collection, resource("v0alpha1", object{"name": uid, "annotations": manager}, dashboard))).To(answer(http.StatusCreated))

		g.Expect(g.read(uid).at("meta", "provisioned")).To(BeFalse())
		g.Expect(g.ok(g.get(collection+"/"+uid)).at("metadata", "annotations")).To(HaveKeyWithValue("grafana.app/managerId", "contract"))
		if g.forwardsSaves() {
			g.Expect(g.save(dashboard, overwrite)).To(answer(http.StatusBadRequest, "Cannot save provisioned dashboard"))
		}

		// Removing the annotations releases the dashboard.
		released := g.ok(g.put(collection+"/"+uid, resource("v0alpha1", object{"name": uid}, dashboard)))
		g.Expect(released.number("metadata", "generation")).To(BeEquivalentTo(1))
		g.ok(g.save(dashboard, overwrite))
	})
}
