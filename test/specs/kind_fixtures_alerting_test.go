package specs

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

const (
	provisioningAPI  = "/api/v1/provisioning/"
	notificationsAPI = "/apis/notifications.alerting.grafana.app/v1beta1/namespaces/default/"
)

// The uid, title and id are those of the group's one rule.
var ruleGroupFixture = kindFixture{
	traits: syncFields | crossesNamespaces | chosenUID | manyPerGrafana,
	spec:   func(uid, title string) string { return "editable: true\n" + rules(rule(uid, title)) },
	stored: func(org *standin.Org, uid string) (string, int64) { r, _ := org.AlertRule(uid); return r.Title, r.ID },
	create: func(org *standin.Org, title string) error {
		if err := org.CreateFolder("theirs", "Theirs", ""); err != nil {
			return err
		}
		return org.SaveAlertRule(standin.AlertRule{UID: "it", FolderUID: "theirs", Title: title})
	},
	edit: func(org *standin.Org, title string) error {
		return org.EditAlertRule("it", func(r *standin.AlertRule) { r.Title, r.Annotations = title, nil })
	},
	remove: func(org *standin.Org) error { return org.DeleteAlertRule("it") },
	// Both the list of rules and the group are read.
	readPath: provisioningAPI,
	apisPath: "/apis/rules.alerting.grafana.app/",
	creation: to("PUT", provisioningAPI+"folder/"), update: to("PUT", provisioningAPI+"folder/"),
}

var contactPointFixture = kindFixture{
	traits: syncFields | crossesNamespaces | chosenUID | manyPerGrafana | standby,
	spec: func(uid, title string) string {
		return fmt.Sprintf("name: %s\neditable: true\nreceivers: [{type: webhook, settings: {url: %q, title: %q, maxAlerts: 10}}]\n", uid, fixtureHook, title)
	},
	broken: "name: it\nreceivers: [{type: webhook, valuesFrom: [{targetPath: url, valueFrom: {secretKeyRef: {name: late, key: url}}}]}]",
	stored: func(org *standin.Org, uid string) (string, int64) {
		point, _ := org.ContactPoint(uid)
		var titles []string
		for _, integration := range point.Integrations {
			titles = append(titles, fmt.Sprint(integration.Settings["title"]))
		}
		return strings.Join(titles, " and "), 0
	},
	create:   func(org *standin.Org, title string) error { return saveHook(org, "it", title) },
	edit:     func(org *standin.Org, title string) error { return saveHook(org, "it", title) },
	remove:   func(org *standin.Org) error { return org.DeleteContactPoint("it") },
	readPath: provisioningAPI + "contact-points",
	apisPath: notificationsAPI + "receivers",
	creation: to("POST", provisioningAPI+"contact-points"), update: to("PUT", provisioningAPI+"contact-points/"),
}

const fixtureHook = "https://hooks.example.com/it"

// saveHook saves a contact point with one webhook, which keeps its uid if it exists.
func saveHook(org *standin.Org, name, title string) error {
	hook := standin.Integration{UID: "by-hand-" + name, Type: "webhook", Settings: map[string]any{"url": fixtureHook, "title": title}}
	if point, exists := org.ContactPoint(name); exists {
		hook.UID = point.Integrations[0].UID
	}
	return org.SaveContactPoint(standin.ContactPoint{Name: name, Integrations: []standin.Integration{hook}})
}

// A timing has no free text, so each letter of the title is an interval whose year is yearOfLetters plus the letter's code.
var muteTimingFixture = kindFixture{
	traits: syncFields | crossesNamespaces | chosenUID | manyPerGrafana | standby,
	spec: func(uid, title string) string {
		spec := "name: " + uid + "\ntime_intervals:\n"
		for _, letter := range title {
			spec += fmt.Sprintf("- years: ['%d']\n", yearOfLetters+letter)
		}
		return spec
	},
	broken: "name: it\n" + weekdays("someday"),
	stored: func(org *standin.Org, uid string) (title string, _ int64) {
		timing, _ := org.MuteTiming(uid)
		for _, interval := range timing.TimeIntervals {
			year, _ := strconv.Atoi(interval.Years[0]) // Grafana stores only valid years
			title += string(rune(year - yearOfLetters))
		}
		return title, 0
	},
	create: saveTitledTiming, edit: saveTitledTiming,
	remove:   func(org *standin.Org) error { return org.DeleteMuteTiming("it") },
	readPath: provisioningAPI + "mute-timings",
	apisPath: notificationsAPI + "timeintervals",
	creation: to("POST", provisioningAPI+"mute-timings"), update: to("PUT", provisioningAPI+"mute-timings/it"),
}

const yearOfLetters = 2000

func saveTitledTiming(org *standin.Org, title string) error {
	timing := standin.MuteTiming{Name: "it"}
	for _, letter := range title {
		timing.TimeIntervals = append(timing.TimeIntervals, standin.TimeInterval{Years: []string{fmt.Sprint(yearOfLetters + letter)}})
	}
	return org.SaveMuteTiming(timing)
}

var templateFixture = kindFixture{
	traits: syncFields | crossesNamespaces | chosenUID | manyPerGrafana | standby,
	spec: func(uid, title string) string {
		return fmt.Sprintf("name: %s\ntemplate: %q\n", uid, definitionOf(uid, title))
	},
	broken: "name: it\ntemplate: '{{ if'",
	stored: func(org *standin.Org, uid string) (string, int64) {
		found, _ := org.Template(uid)
		return templateActions.ReplaceAllString(found.Template, ""), 0
	},
	create:   func(org *standin.Org, title string) error { return org.SaveTemplate("it", definitionOf("it", title)) },
	edit:     func(org *standin.Org, title string) error { return org.SaveTemplate("it", definitionOf("it", title)) },
	remove:   func(org *standin.Org) error { return org.DeleteTemplate("it") },
	readPath: provisioningAPI + "templates",
	apisPath: notificationsAPI + "templategroups",
	creation: to("PUT", provisioningAPI+"templates/it"), update: to("PUT", provisioningAPI+"templates/it"),
}

var templateActions = regexp.MustCompile(`\{\{/\*.*\*/\}\}\n|\{\{.*?\}\}`)

func definitionOf(name, text string) string {
	return `{{ define "` + name + `" }}` + text + "{{ end }}"
}

// The title is what the routes below the root match.
var policyFixture = kindFixture{
	traits: syncFields | crossesNamespaces | standby,
	spec:   func(_, title string) string { return "route: {receiver: ops, routes: [" + titledRoute(title) + "]}\n" },
	broken: "route: {receiver: ops, group_wait: soon}",
	seed:   saveOps,
	stored: titleInTree,
	create: saveTitledTree, edit: saveTitledTree,
	remove:   (*standin.Org).ResetPolicyTree,
	readPath: provisioningAPI + "policies",
	apisPath: notificationsAPI + "routingtrees",
	creation: to("PUT", provisioningAPI+"policies"), update: to("PUT", provisioningAPI+"policies"),
}

// A route is written by its policy, which also answers for adoption and drift.
var routeFixture = kindFixture{
	traits:   manyPerGrafana,
	spec:     func(_, title string) string { return titledRoute(title) },
	seed:     saveOps,
	parent:   selectingEveryRoute,
	stored:   titleInTree,
	readPath: provisioningAPI + "policies",
	apisPath: notificationsAPI + "routingtrees",
	creation: to("PUT", provisioningAPI+"policies"), update: to("PUT", provisioningAPI+"policies"),
}

const selectingEveryRoute = "route: {receiver: ops, routeSelector: {}}\n"

func saveOps(org *standin.Org) error { return saveHook(org, "ops", "Ops") }

func titledRoute(title string) string {
	return fmt.Sprintf("{receiver: ops, object_matchers: [[title, '=', %q]]}", title)
}

func titleInTree(org *standin.Org, _ string) (string, int64) {
	var titles []string
	for _, route := range org.PolicyTree().Routes {
		titles = append(titles, route.ObjectMatchers[0][2])
	}
	return strings.Join(titles, " and "), 0
}

func saveTitledTree(org *standin.Org, title string) error {
	return org.SavePolicyTree(standin.Policy{Receiver: "ops", Routes: []standin.Policy{{Receiver: "ops", ObjectMatchers: [][3]string{{"title", "=", title}}}}})
}

// oneOfEveryAlertingKind has resources that refer to each other, and to nothing else.
var oneOfEveryAlertingKind = map[Ref]string{
	ruleGroup("disks"):   rules(rule("full", "Full", "notificationSettings: {receiver: ops}")),
	contactPoint("ops"):  webhook("ops"),
	muteTiming("sunday"): weekdays("sunday"),
	template("short"):    "template: Short",
	policy:               selectingEveryRoute,
	policyRoute("web"):   "{receiver: ops, object_matchers: [[team, '=', web]], mute_time_intervals: [sunday]}",
}

func alertingIn(org *standin.Org) []any {
	return []any{org.AlertRules(), org.ContactPoints(), org.MuteTimings(), org.Templates(), org.PolicyTree()}
}

// alertingWrites returns the writes to rules and notifications since the last ResetRequests, which leaves out annotations and folders.
func alertingWrites(env *Env) []string {
	return slices.DeleteFunc(grafanaWrites(env), func(write string) bool {
		return !strings.Contains(write, provisioningAPI) && !strings.Contains(write, ".alerting.grafana.app/")
	})
}
