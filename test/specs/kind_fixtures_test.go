package specs

import (
	"errors"
	"strings"

	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

// traits is a set of the properties that some shared specs need and some kinds lack.
type traits uint

const (
	// syncFields means that the spec has the fields of SyncSpec, such as adopt and driftPolicy.
	syncFields traits = 1 << iota
	// crossesNamespaces means that the spec can select a Grafana in another namespace.
	crossesNamespaces
	// chosenUID means that the spec gives the uid or name by which Grafana knows the object.
	chosenUID
	// standby means that two resources can declare one object, and the second then waits to take it over.
	standby
	// manyPerGrafana means that a Grafana can hold the objects of several resources.
	manyPerGrafana
	// numericID means that Grafana gives the object an id, which the status records.
	numericID
	// uniqueTitle means that the object has a title beside its uid, which Grafana 11.2 allows only once.
	uniqueTitle

	everyTrait        = 1<<iota - 1
	noTrait    traits = 0
)

// kindFixture is all that the specs for every kind need to know of a kind. Its functions that stand
// for a person act on the uid "it".
type kindFixture struct {
	traits traits
	// spec declares the object under a uid and a title. A kind with no title keeps that text elsewhere
	// in its content, and one without chosenUID ignores the uid.
	spec func(uid, title string) string
	// broken is a spec for the uid "it" that the API server takes, and that doesn't render.
	broken string
	// seed, if set, gives a Grafana what the spec refers to.
	seed func(org *standin.Org) error
	// parent, if set, is the spec of the GrafanaNotificationPolicy that the resource needs.
	parent string
	// stored returns the title and the id, or "" and 0.
	stored func(org *standin.Org, uid string) (string, int64)
	// create, edit and remove are what a person does.
	create, edit func(org *standin.Org, title string) error
	remove       func(org *standin.Org) error
	// readPath is where a resync reads the object.
	readPath string
	// apisPath replaces readPath on Grafana 14. It is empty for a kind that uses the same routes there.
	apisPath string
	// creation and update match the request that creates the object, and the one that changes it.
	creation, update standin.Fault
	// partRemoval is a route below readPath that deletes only a part of the object, if there is one.
	partRemoval string
}

func (f kindFixture) has(wanted traits) bool { return f.traits&wanted == wanted }

func to(method, path string) standin.Fault { return standin.Fault{Method: method, PathPrefix: path} }

var kindFixtures = map[string]kindFixture{
	"GrafanaDashboard": {
		traits: everyTrait,
		spec:   Inline,
		broken: "uid: it\nconfigMapRef: {name: late}",
		stored: func(org *standin.Org, uid string) (string, int64) { d, _ := org.Dashboard(uid); return d.Title, d.ID },
		create: func(org *standin.Org, title string) error {
			return org.SaveDashboard(map[string]any{"uid": "it", "title": title}, "")
		},
		edit: func(org *standin.Org, title string) error {
			return org.EditInBrowser("it", func(json map[string]any) { json["title"] = title })
		},
		remove:   func(org *standin.Org) error { return org.DeleteDashboard("it") },
		readPath: "/api/dashboards/uid/it",
		creation: to("POST", savePath), update: to("POST", savePath),
	},
	"GrafanaFolder": {
		traits:   everyTrait,
		spec:     func(uid, title string) string { return "uid: " + uid + "\ntitle: " + title + "\n" },
		broken:   "uid: it\npermissions: '{'",
		stored:   func(org *standin.Org, uid string) (string, int64) { f, _ := org.Folder(uid); return f.Title, f.ID },
		create:   func(org *standin.Org, title string) error { return org.CreateFolder("it", title, "") },
		edit:     func(org *standin.Org, title string) error { return org.RenameFolder("it", title) },
		remove:   func(org *standin.Org) error { return org.DeleteFolder("it") },
		readPath: "/api/folders/it",
		creation: to("POST", "/api/folders"), update: to("PUT", "/api/folders/it"),
	},
	"GrafanaDatasource": {
		traits: everyTrait,
		spec: func(uid, title string) string {
			return "uid: " + uid + "\ndatasource: {type: loki, name: " + title + "}\n"
		},
		broken: "uid: it\ndatasource: {type: loki}\nvaluesFrom: [{targetPath: url, valueFrom: {secretKeyRef: {name: late, key: url}}}]",
		stored: func(org *standin.Org, uid string) (string, int64) { d, _ := org.Datasource(uid); return d.Name, d.ID },
		create: func(org *standin.Org, title string) error {
			return org.AddDatasource(standin.Datasource{UID: "it", Name: title, Type: "loki"})
		},
		edit: func(org *standin.Org, title string) error {
			return org.EditDatasource("it", func(d *standin.Datasource) { d.Name, d.JSONData = title, nil })
		},
		remove:   func(org *standin.Org) error { return org.DeleteDatasource("it") },
		readPath: "/api/datasources/uid/it",
		creation: to("POST", "/api/datasources"), update: to("PUT", "/api/datasources/uid/it"),
	},
	"GrafanaLibraryPanel": {
		traits: everyTrait,
		spec: func(uid, title string) string {
			return inline(`{"uid": "` + uid + `", "type": "text", "title": "` + title + `"}`)
		},
		broken: "uid: it\nconfigMapRef: {name: late}",
		stored: func(org *standin.Org, uid string) (string, int64) {
			p, _ := org.LibraryPanel(uid)
			title, _ := p.Model["title"].(string)
			if strings.Contains(p.Name, "(replaced") {
				title = p.Name
			}
			return title, p.ID
		},
		create: func(org *standin.Org, title string) error {
			return errors.Join(org.AddLibraryPanel("it", ""), org.EditLibraryPanel("it", func(model map[string]any) { model["title"] = title }))
		},
		edit: func(org *standin.Org, title string) error {
			return org.EditLibraryPanel("it", func(model map[string]any) { model["title"] = title; delete(model, "__hashboard") })
		},
		remove:   func(org *standin.Org) error { return org.DeleteLibraryPanel("it") },
		readPath: "/api/library-elements/it",
		creation: to("POST", "/api/library-elements"), update: to("PATCH", "/api/library-elements/it"),
	},
	"GrafanaServiceAccount":          serviceAccountFixture,
	"GrafanaAlertRuleGroup":          ruleGroupFixture,
	"GrafanaContactPoint":            contactPointFixture,
	"GrafanaMuteTiming":              muteTimingFixture,
	"GrafanaTeam":                    teamFixture,
	"GrafanaNotificationTemplate":    templateFixture,
	"GrafanaNotificationPolicy":      policyFixture,
	"GrafanaNotificationPolicyRoute": routeFixture,
	"GrafanaManifest":                manifestFixture,
}
