package provisioning

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/alerting"
	"hashboard.dev/hashboard/internal/render"
)

const password = "hunter2"

var options = Options{
	SecretName: "values", DefaultFolder: []string{"ns", "rules"}, DatasourceUID: "metrics",
	Lookup: func(name string) (Variable, error) {
		if variable, found := map[string]Variable{"HOST": {Value: "db"}, "ON": {Value: "true"}, "PASSWORD": {password, true}, "PRICE": {Value: "$HOST"}}[name]; found {
			return variable, nil
		}
		return Variable{}, errors.New("is not set")
	},
}

func readOne(t *testing.T, text string, secret bool) Item {
	t.Helper()
	file, err := Read(render.Document{Origin: "file", Bytes: []byte(text), Secret: secret}, options)
	NewWithT(t).Expect(file.Items, err).To(HaveLen(1))
	return file.Items[0]
}

func datasourceWith(fields string) string {
	return "apiVersion: 1\ndatasources: [{name: Loki, type: loki, " + fields + "}]"
}

func specYAML(item Item) string {
	text, _ := yaml.Marshal(alerting.AsObject(item.Resource)["spec"])
	return string(text)
}

// The uid is the one that Grafana's own documentation shows for this name.
func TestADatasourceGetsTheUIDThatGrafanaDerives(t *testing.T) {
	item := readOne(t, "datasources: [{name: Prometheus, type: prometheus}]", false)
	NewWithT(t).Expect(item.Resource).To(HaveField("Spec.Datasource.UID", "PBFA97CFB590B2093"))
}

func TestVariables(t *testing.T) {
	for written, want := range map[string]string{
		"$HOST:5432":                 "db:5432",
		"${HOST}x $__env{HOST}":      "dbx db",
		"$$HOST $${HOST} $$$HOST":    "$HOST ${HOST} $db",
		"$PRICE":                     "$HOST",
		"^a$ $1 ${} $":               "^a$ $1 ${} $",
		"$__interval ${__value.raw}": "$__interval ${__value.raw}",
		"{{ $labels.job }} {{ $x }}": "{{ $labels.job }} {{ $x }}",
		"{{ .x }} $HOST":             "{{ .x }} db",
	} {
		item := readOne(t, datasourceWith(fmt.Sprintf("url: %q", written)), false)
		NewWithT(t).Expect(item.Resource, item.Err).To(HaveField("Spec.Datasource.URL", want))
	}
}

func TestTheEnvironmentIsNeverRead(t *testing.T) {
	t.Setenv("IN_THE_OPERATOR", password)
	for _, written := range []string{"$IN_THE_OPERATOR", "${IN_THE_OPERATOR}", "$__env{IN_THE_OPERATOR}"} {
		NewWithT(t).Expect(readOne(t, datasourceWith(fmt.Sprintf("url: %q", written)), false).Err).To(MatchError(`file: datasource "Loki": url has $IN_THE_OPERATOR, which is not set`))
	}
}

func TestAFileAsPeopleWriteIt(t *testing.T) {
	const clean = "apiVersion: 1\ndatasources:\n- {name: DB, type: mysql, database: '7', isDefault: true, jsonData: {port: 1}, secureJsonData: {password: '1234'}}\n"
	want := specYAML(readOne(t, clean, false))
	for name, text := range map[string]string{
		"with a byte order mark and CRLF": "\uFEFF" + strings.ReplaceAll(clean, "\n", "\r\n"),
		"with unquoted numbers":           strings.ReplaceAll(clean, "'", ""),
		"with a quoted boolean":           strings.ReplaceAll(clean, "true", "'true'"),
		"with a boolean in a variable":    strings.ReplaceAll(clean, "true", "$ON"),
		"with empty and needless fields":  strings.ReplaceAll(clean, "name: DB,", "name: DB, user: null, orgId: '1', editable: false, version: 2, access: Server,"),
		"as JSON":                         `{"apiVersion": 1, "datasources": [{"name": "DB", "type": "mysql", "database": "7", "isDefault": true, "jsonData": {"port": 1}, "secureJsonData": {"password": "1234"}}]}`,
		"in the oldest form":              "datasources:\n- {name: DB, org_id: 1, type: mysql, database: '7', is_default: true, json_data: {port: 1}, secure_json_data: {password: '1234'}}",
	} {
		NewWithT(t).Expect(specYAML(readOne(t, text, false))).To(Equal(want), name)
	}
	NewWithT(t).Expect(readOne(t, "datasources: [{name: A, type: b, url: a$$b$HOST}]", false).Resource).To(HaveField("Spec.Datasource.URL", "a$$b$HOST"))
}

func TestBadItemsNameTheirField(t *testing.T) {
	for text, want := range map[string]string{
		"datasources: [{type: loki}]":                                     "datasources[0]: name is missing",
		"datasources: [loki]":                                             "datasources[0]: it must be an object",
		"datasources: [{name: A}]":                                        `datasource "A": type is missing`,
		datasourceWith("isDefault: sure"):                                 "isDefault must be true or false",
		datasourceWith("jsonData: [a]"):                                   "jsonData must be an object",
		datasourceWith("url: {a: b}"):                                     "url must be text, not an object",
		datasourceWith("uid: $PASSWORD"):                                  "uid has $PASSWORD, and only the settings",
		datasourceWith("url: '$__file{/etc/passwd}'"):                     "url has $__file{…}, which only Grafana's own pod can read",
		"contactPoints: [{name: A, receivers: []}]":                       "receivers must be a list of at least one",
		"contactPoints: [{name: A, receivers: [{type: email}]}]":          "receivers[0]: settings must be an object",
		"muteTimes: [{name: A, time_intervals: [{weekday: [monday]}]}]":   `time_intervals: unknown field "weekday"`,
		"templates: [{name: A}]":                                          "template is missing",
		"policies: [{group_wait: 1m}]":                                    "receiver is missing",
		"policies: [{receiver: a, routes: [{receiver: $PASSWORD}]}]":      "routes[0].receiver has $PASSWORD, and only the settings",
		"policies: [{receiver: a, continue: true}]":                       "the root of a policy takes no",
		"groups: [{name: A, rules: [{alert: B, expr: up, for: soon}]}]":   `rule group "A": rule "B": for is "soon"`,
		"groups: [{name: A, interval: 7s, rules: [{alert: B, expr: a}]}]": "multiples of 10s",
	} {
		item := readOne(t, text, false)
		NewWithT(t).Expect(item.Err).To(MatchError(And(ContainSubstring(want), Not(ContainSubstring(password)), Not(ContainSubstring("spec.")))))
		NewWithT(t).Expect(item.Resource).To(BeNil())
	}
}

func TestWhatIsNotAWholeFile(t *testing.T) {
	for text, want := range map[string]any{
		"":                                   ErrOtherContent,
		"title: A dashboard\npanels: []":     ErrOtherContent,
		"apiVersion: 1\nproviders: [{}]":     ErrOtherContent,
		"apiVersion: 1\ndatasorces: [{}]":    ContainSubstring("datasorces is not a section"),
		"apiVersion: 1\ndatasources: {a: b}": ContainSubstring("datasources must be a list"),
		"datasources: [":                     ContainSubstring("file: line 2"),
	} {
		_, err := Read(render.Document{Origin: "file", Bytes: []byte(text)}, options)
		NewWithT(t).Expect(err).To(MatchError(want), text)
	}
}

func TestWhatHasNoEffectIsNamed(t *testing.T) {
	file, err := Read(render.Document{Bytes: []byte(`
apiVersion: 1
deleteDatasources: [{name: A}]
deleteRules: [{uid: old}]
datasources: [{name: A, type: a, correlations: []}, {name: B, type: b, orgId: 2}]
groups: [{name: Empty, rules: []}]`)}, options)
	g := NewWithT(t)
	g.Expect(file.Items, err).To(ConsistOf(HaveField("Name", "A")))
	g.Expect(file.Ignored).To(ConsistOf(`correlations of datasource "A"`, "datasources[1], which has another orgId", "deleteRules"))
}

// fill returns the settings that the operator would send, given the item's Secret.
func fill(g *WithT, item Item) map[string]any {
	var settings any
	var values []api.SettingValue
	if d, ok := item.Resource.(*api.GrafanaDatasource); ok {
		settings = d.Spec.Datasource
		for _, value := range d.Spec.ValuesFrom {
			values = append(values, api.SettingValue(value))
		}
	} else {
		integration := item.Resource.(*api.GrafanaContactPoint).Spec.Receivers[0]
		settings, values = integration.Settings, integration.ValuesFrom
	}
	tree, err := render.ParseJSON(alerting.Encode(settings))
	g.Expect(err).NotTo(HaveOccurred())
	var insertions []render.Insertion
	for _, value := range values {
		key := value.ValueFrom.SecretKeyRef.Key
		insertions = append(insertions, render.Insertion{Path: value.TargetPath, Key: key, Value: item.Secrets[key]})
	}
	g.Expect(render.Insert(tree, insertions)).To(Succeed())
	return tree
}

func TestSecretsStayOutOfTheSpecAndStillArrive(t *testing.T) {
	const nested = `"a.b": "X", "it's.": "X", list: [{token: "Bearer X"}, 7], port: 5432, tls: true`
	for _, text := range []string{
		datasourceWith(`url: "http://me:X@db", jsonData: {` + nested + `}, secureJsonData: {password: "X"}`),
		`contactPoints: [{name: A, receivers: [{type: webhook, settings: {url: "X", ` + nested + `}}]}]`,
	} {
		g := NewWithT(t)
		literal := strings.ReplaceAll(text, "X", password)
		want := fill(g, readOne(t, literal, false))
		for _, item := range []Item{readOne(t, literal, true), readOne(t, strings.ReplaceAll(text, "X", "${PASSWORD}"), false), readOne(t, strings.ReplaceAll(text, "X", "${PASSWORD}"), true)} {
			g.Expect(specYAML(item), item.Err).NotTo(ContainSubstring(password))
			g.Expect(fill(g, item)).To(Equal(want))
			g.Expect(item.Secrets).To(HaveLen(len(SecretKeys(item.Resource))))
		}
	}
}

func TestAnErrorAboutASecretQuotesNoneOfIt(t *testing.T) {
	NewWithT(t).Expect(readOne(t, datasourceWith("secureJsonData: {password: pa$"+password+"}"), true).Err).To(
		MatchError(`file: datasource "Loki": secureJsonData.password has a variable that is not set`))
}

func TestASecretGetsANewKeyOnlyWithANewAddress(t *testing.T) {
	keys := func(url, secret string) []string {
		return SecretKeys(readOne(t, datasourceWith("url: "+url+", secureJsonData: {password: '"+secret+"$PASSWORD'}"), false).Resource)
	}
	NewWithT(t).Expect(keys("a", "one")).To(And(HaveLen(1), Equal(keys("a", "two")), Not(Equal(keys("b", "one")))))
}

const fileGroup = `
apiVersion: 1
groups:
- {orgId: 1, name: Shop $HOST, folder: Team/Shop, interval: 2m, rules: [{
    uid: a, title: Costs $$5, condition: A, keepFiringFor: 1m, labels: {host: $HOST, job: '{{ $$labels.job }}'}, annotations: {summary: '$$5 on $HOST'},
    notification_settings: {receiver: ops}, data: [{refId: A, datasourceUid: loki, relativeTimeRange: {from: 600}, model: {expr: '$A $$'}}]}]}`

func TestARuleGroupHasVariablesOnlyWhereGrafanaFillsThem(t *testing.T) {
	g := NewWithT(t)
	item := readOne(t, fileGroup, false)
	g.Expect(item.Resource, item.Err).To(And(
		HaveField("Spec.Name", "Shop db"), HaveField("Spec.Folder", "Team/Shop"), HaveField("Spec.Interval", "2m"), HaveField("Spec.DatasourceUID", "")))
	rule := item.Resource.(*api.GrafanaAlertRuleGroup).Spec.Rules[0]
	g.Expect([]any{rule.Title, rule.Labels, rule.Annotations}).To(Equal([]any{
		"Costs $5", map[string]string{"host": "db", "job": "{{ $labels.job }}"}, map[string]string{"summary": "$$5 on $HOST"}}))
	g.Expect(string(rule.Data[0].Model.Raw)).To(ContainSubstring(`"$A $$"`))
}

func TestAGroupInASpecIsTheGroupInItsFile(t *testing.T) {
	const prometheus = `groups: [{name: node, labels: {team: a}, rules: [
  {alert: Down, expr: 'up{job=~"a$"} == 0', for: 5m, keep_firing_for: 1m, annotations: {summary: '{{ $value }} of $HOST'}}, {record: "job:up", expr: sum(up)}]}]`
	for _, text := range []string{prometheus, strings.ReplaceAll(fileGroup, "$HOST", "db")} {
		g := NewWithT(t)
		spec := readOne(t, text, false).Resource.(*api.GrafanaAlertRuleGroup).Spec
		want, err := alerting.ReadGroup(render.Document{Bytes: []byte(text)}, alerting.GroupOptions{})
		g.Expect(err).NotTo(HaveOccurred())
		got, err := alerting.ReadGroup(render.Document{Bytes: alerting.Encode(map[string]any{"rules": spec.Rules})}, alerting.GroupOptions{Name: spec.Name, Interval: spec.Interval})
		g.Expect(alerting.Encode(got), err).To(MatchJSON(alerting.Encode(want)))
	}
	NewWithT(t).Expect(readOne(t, prometheus, false).Resource).To(And(HaveField("Spec.Folder", "ns/rules"), HaveField("Spec.DatasourceUID", "metrics")))
}

func TestMerge(t *testing.T) {
	group := func(rules string) Item { return readOne(t, "groups: [{name: A, rules: ["+rules+"]}]", false) }
	point := func(scope, receivers string) Item {
		scoped := options
		scoped.SecretScope = scope
		file, _ := Read(render.Document{Secret: true, Bytes: []byte("contactPoints: [{name: A, receivers: [" + receivers + "]}]")}, scoped)
		return file.Items[0]
	}
	const a, b, hookA, hookB = "{alert: A, expr: a}", "{alert: B, expr: b}", "{type: webhook, settings: {url: a}}", "{type: webhook, settings: {url: b}}"
	for _, c := range []struct {
		earlier, later Item
		field          string
		parts          int
		replaced       bool
	}{
		{group(a), group(b), "Spec.Rules", 2, false},
		{group(a + "," + b), group(b), "Spec.Rules", 2, false},
		{group(a), group("{alert: A, expr: other}"), "Spec.Rules", 1, true},
		{point("x", hookA), point("y", hookB), "Spec.Receivers", 2, false},
		{point("x", hookA), point("y", hookA), "Spec.Receivers", 1, false},
	} {
		merged, replaced := Merge(c.earlier, c.later, true)
		NewWithT(t).Expect(merged.Resource).To(HaveField(c.field, HaveLen(c.parts)))
		NewWithT(t).Expect(replaced).To(Equal(c.replaced))
	}
}

func TestAGroupWhoseRulesAreMisplacedIsNotAnEmptyGroup(t *testing.T) {
	for text, want := range map[string]string{
		"groups: [{name: G, rule: [{alert: A, expr: up}]}]":    `file: rule group "G": rule is not a field of a group; its rules belong under rules`,
		"groups:\n- name: G\n  rules:\n- {alert: A, expr: up}": "file: groups[1]: name is missing",
	} {
		NewWithT(t).Expect(readOne(t, text, false).Err).To(MatchError(want))
	}
}

func TestAContactPointThatOneSecretDeclaresTwiceKeepsBothAddresses(t *testing.T) {
	const entry = "\n- {name: ops, receivers: [{type: webhook, settings: {url: %s}}]}"
	file, err := Read(render.Document{Secret: true, Bytes: fmt.Appendf(nil, "contactPoints:"+entry+entry, "one", "two")}, options)
	g := NewWithT(t)
	g.Expect(file.Items, err).To(HaveLen(2))
	merged, _ := Merge(file.Items[0], file.Items[1], true)
	g.Expect(merged).To(And(HaveField("Secrets", ConsistOf("one", "two")), HaveField("Resource.Spec.Receivers", HaveLen(2))))
}
