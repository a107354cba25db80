package manifest_test

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/test/standin"
)

const (
	notifications = "notifications.alerting.grafana.app/v1beta1"
	query         = "model: {expr: up}, relativeTimeRange: "
)

var folderTemplate = template("folder.grafana.app/v1beta1", "Folder", "name: it", "title: Manifest")

// overlaps has, for other kinds, a spec and a manifest that name one object.
var overlaps = map[string][2]string{
	"GrafanaDashboard": {`json: '{"uid": "it", "title": "Typed"}'`, template("dashboard.grafana.app/v1beta1", "Dashboard", "name: it", "title: Manifest")},
	"GrafanaFolder":    {"uid: it, title: Typed", folderTemplate},
	"GrafanaContactPoint": {
		"name: it, type: webhook, settings: {url: 'https://a.example.com'}",
		template(notifications, "Receiver", "name: ignored", "title: it, integrations: [{type: webhook, settings: {url: 'https://b.example.com'}}]"),
	},
	"GrafanaMuteTiming": {
		"name: it, time_intervals: [{weekdays: [sunday]}]", template(notifications, "TimeInterval", "name: ignored", "name: it, time_intervals: [{weekdays: [monday]}]"),
	},
	"GrafanaNotificationTemplate": {"name: it, template: Typed", template(notifications, "TemplateGroup", "name: ignored", "title: it, content: Manifest")},
	"GrafanaNotificationPolicy": {
		"route: {receiver: RECEIVER, group_wait: 1m}", template(notifications, "RoutingTree", "name: user-defined", "defaults: {receiver: RECEIVER, group_wait: 2m}"),
	},
	"GrafanaAlertRuleGroup": {
		"folderUID: rules, editable: true, rules: [{uid: it, title: Typed, condition: A, data: [{refId: A, datasourceUid: metrics, " + query + "{from: 600}}]}]",
		template("rules.alerting.grafana.app/v1beta1", "AlertRule", "name: it, annotations: {grafana.app/folder: rules}",
			"title: Manifest, trigger: {interval: 1m}, noDataState: Ok, execErrState: Ok, expressions: {A: {source: true, datasourceUID: metrics, "+query+"{from: 10m, to: 0s}}}"),
	},
}

func TestAManifestAndAnotherKindNeverTakeEachOthersObject(t *testing.T) {
	for kind, specs := range overlaps {
		for _, first := range []int{0, 1} {
			t.Run(kind+map[int]string{0: " first", 1: " second"}[first], func(t *testing.T) {
				w := newWorld(t, standin.Options{Profile: standin.Grafana14})
				w.Expect(w.org.CreateFolder("rules", "Rules", "")).To(Succeed())
				w.Expect(w.org.AddDatasource(standin.Datasource{UID: "metrics", Name: "Metrics", Type: "prometheus"})).To(Succeed())
				declare := func(i int) api.Resource {
					spec := strings.ReplaceAll(specs[i], "RECEIVER", w.org.DefaultPolicyTree().Receiver)
					return w.declare([]string{kind, "GrafanaManifest"}[i], []string{"typed", "manifest"}[i], "adopt: true, "+spec)
				}
				holder := declare(first)
				w.Expect(w.sync(holder)).To(Equal(synced))

				w.server.ResetRequests()
				holder.GetSyncStatus().Instances = nil
				rival := declare(1 - first)
				w.Expect(w.sync(rival)).To(And(HavePrefix("UIDConflict"), ContainSubstring(" team/"+holder.GetName())))
				w.remove(rival, api.DeletionDelete)
				w.Expect(w.server.Requests()).To(HaveEach(HaveField("Method", "GET")))
				w.Expect(w.sync(holder)).To(Equal(synced))

				w.remove(holder, api.DeletionOrphan)
				rival = declare(1 - first)
				w.Expect(w.sync(rival)).To(Equal(synced))
				w.expectIdle(rival)
				w.Expect(w.sync(declare(first))).To(HavePrefix("UIDConflict"))
			})
		}
	}
}

func TestAFolderWithContentIsKeptAndCanBeDeclaredAgain(t *testing.T) {
	w := newWorld(t, standin.Options{})
	m := w.manifest("m", folderTemplate)
	w.Expect(w.sync(m)).To(Equal(synced))
	w.Expect(w.org.SaveDashboard(map[string]any{"uid": "theirs", "title": "Theirs"}, "it")).To(Succeed())
	w.Expect(w.remove(m, api.DeletionDelete)).To(MatchRegexp("^FolderKept .* holds 1 dashboard"))
	w.Expect(w.org.Dashboards()).To(titled("Theirs"))

	m = w.manifest("m", folderTemplate)
	w.Expect(w.sync(m)).To(Equal(synced))
	w.expectIdle(m)
	w.Expect(w.org.Annotations()).To(HaveLen(1), "the folder should no longer be marked for removal")
	w.Expect(w.org.DeleteDashboard("theirs")).To(Succeed())
	w.Expect(w.remove(m, api.DeletionDelete)).To(HavePrefix("Removed"))
	w.Expect([]any{w.org.Folders(), w.org.Annotations()}).To(HaveEach(BeEmpty()))
}

func TestAFolderThatWasMadeForAPathIsNotTaken(t *testing.T) {
	w := newWorld(t, standin.Options{})
	w.Expect(w.sync(w.declare("GrafanaDashboard", "d", `folder: Shop, json: '{"title": "A"}'`))).To(Equal(synced))
	m := w.manifest("m", "adopt: true, "+template("folder.grafana.app/v1", "Folder", "name: "+w.org.Folders()[0].UID, "title: Mine"))
	w.Expect(w.sync(m)).To(HavePrefix("UIDConflict"))
	w.Expect(w.org.Folders()).To(titled("Shop"))
}

func TestADashboardWaitsForItsFolderAndIsMovedBack(t *testing.T) {
	for _, profile := range []standin.Profile{standin.Grafana12, standin.Grafana131} {
		w := newWorld(t, standin.Options{Profile: profile})
		m := w.manifest("m", template("dashboard.grafana.app/v2beta1", "Dashboard", "name: it, annotations: {grafana.app/folder: shop}", "title: A, layout: {}, elements: {}"))
		w.Expect(w.sync(m)).To(MatchRegexp(`^FolderNotFound .*"shop"`))
		w.Expect(w.org.Annotations()).To(BeEmpty())
		w.Expect(w.org.CreateFolder("shop", "Shop", "")).To(Succeed())
		w.Expect(w.sync(m)).To(Equal(synced))
		w.expectIdle(m)
		w.Expect(w.org.MoveDashboard("it", "")).To(Succeed())
		w.Expect(w.sync(m)).To(Equal(synced))
		w.Expect(w.org.Dashboards()).To(ConsistOf(HaveField("FolderUID", "shop")))
	}
}
