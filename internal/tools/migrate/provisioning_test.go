package migrate

import (
	"os"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	kubeyaml "sigs.k8s.io/yaml"

	"hashboard.dev/hashboard/internal/tools/lint"
	"hashboard.dev/hashboard/internal/tools/manifests"
)

const everySection = `apiVersion: 1
datasources:
  - name: Prometheus
    type: prometheus
    url: http://$HOST:9090
    jsonData: {timeout: 60, link: '$${__value.raw}'}
    secureJsonData: {httpHeaderValue1: 'Bearer ${TOKEN}', basicAuthPassword: hunter1}
templates: [{name: short, template: '{{ define "short" }}{{ end }}'}]
muteTimes: [{name: sunday, time_intervals: [{weekdays: [sunday]}]}]
contactPoints:
  - name: ops
    receivers:
      - uid: ops
        type: slack
        settings: {url: 'https://hooks.example.com/hunter2', text: '{{ range $i, $alert := .Alerts }}{{ $alert.Status }}{{ end }}'}
policies: [{receiver: ops}]
groups:
  - name: disks
    folder: Team
    interval: 1m
    rules:
      - {uid: disk, title: Disk, condition: A, data: [{refId: A, datasourceUid: prom, relativeTimeRange: {from: 600, to: 0}, model: {expr: up}}]}
`

// expectNoLintFinding lints the output together with the Secret that the notes ask for.
func (o outcome) expectNoLintFinding(t *testing.T) {
	t.Helper()
	secret := "apiVersion: v1\nkind: Secret\nmetadata: {name: grafana-provisioning}\nstringData:\n"
	for _, match := range regexp.MustCompile(`with the key (\S+),`).FindAllStringSubmatch(strings.Join(o.notes, "\n"), -1) {
		secret += "  " + match[1] + ": value\n"
	}
	report, err := lint.Check(t.Context(), os.DirFS("../../../config/crd/bases"), files(o.Manifests, secret), "")
	o.Expect(err).NotTo(HaveOccurred())
	o.Expect(report.Findings).To(BeEmpty())
}

func TestAProvisioningFileBecomesResources(t *testing.T) {
	o := convert(t, everySection)
	o.expectNoLintFinding(t)
	o.Expect(o.Converted).To(Equal(6))
	var kinds []string
	for _, object := range o.objects {
		kinds = append(kinds, text(object, "kind"))
		o.Expect(get(object, "spec.adopt")).To(BeTrue())
	}
	o.Expect(kinds).To(HaveExactElements("GrafanaDatasource", "GrafanaNotificationTemplate", "GrafanaMuteTiming",
		"GrafanaContactPoint", "GrafanaNotificationPolicy", "GrafanaAlertRuleGroup"))

	password := text(o.objects[0], "metadata.name") + ".secureJsonData.basicAuthPassword"
	address := text(o.objects[3], "metadata.name") + ".receivers.0.settings.url"
	from := func(path, key string) string {
		return "{targetPath: " + path + ", valueFrom: {secretKeyRef: {name: grafana-provisioning, key: " + key + "}}},"
	}
	o.Expect(o.objects[0]["spec"]).To(Equal(parsed(o.WithT, `{adopt: true, datasource: {
		name: Prometheus, uid: PBFA97CFB590B2093, type: prometheus, access: proxy, url: 'http://${HOST}:9090',
		jsonData: {timeout: 60, link: '${__value.raw}'}, secureJsonData: {httpHeaderValue1: 'Bearer ${TOKEN}', basicAuthPassword: ''}},
		valuesFrom: [`+from("secureJsonData.basicAuthPassword", password)+from("secureJsonData.httpHeaderValue1", "TOKEN")+from("url", "HOST")+`]}`)))
	o.Expect(get(o.objects[0], "metadata.annotations")).To(Equal(tree{"kustomize.toolkit.fluxcd.io/substitute": "disabled"}))
	o.Expect(get(o.objects[3], "spec.receivers")).To(Equal(parsed(o.WithT, `[{uid: ops, type: slack,
		settings: {url: '', text: '{{ range $i, $alert := .Alerts }}{{ $alert.Status }}{{ end }}'}, valuesFrom: [`+from("url", address)+`]}]`)))

	const create = "create the Secret grafana-provisioning with the key "
	o.Expect(o.notes).To(HaveExactElements(
		HavePrefix(create+password+`, for the value of secureJsonData.basicAuthPassword of datasource "Prometheus"`),
		HavePrefix(create+"TOKEN, for the value of $TOKEN"), HavePrefix(create+"HOST, "), HavePrefix(create+address+", "), ContainSubstring("read-only")))
	o.Expect(o.Manifests + strings.Join(o.notes, "")).NotTo(ContainSubstring("hunter"))
}

func TestAProvisioningFileMayBeSavedInAnyWay(t *testing.T) {
	want := convert(t, everySection)
	asJSON, err := kubeyaml.YAMLToJSON([]byte(everySection))
	want.Expect(err).NotTo(HaveOccurred())
	utf16 := "\xff\xfe" + strings.Join(strings.Split(everySection, ""), "\x00") + "\x00"
	for _, saved := range []string{
		"\uFEFF" + everySection, strings.ReplaceAll(everySection, "\n", "\r\n"), "---\n" + everySection + "...\n", utf16,
		string(asJSON), "\uFEFF" + strings.ReplaceAll(string(asJSON), `":[`, "\":\r\n\t["),
	} {
		want.Expect(convert(t, saved).Result).To(Equal(want.Result), saved)
	}
}

func TestSpreadItemsAreMerged(t *testing.T) {
	file := func(uid string) string {
		return "---\napiVersion: 1\ndatasources: [{name: Loki, type: loki, url: 'http://" + uid + "'}]\n" +
			"contactPoints: [{name: ops, receivers: [{uid: " + uid + ", type: webhook, settings: {url: 'http://" + uid + "'}}]}]\n"
	}
	o := convert(t, file("one")+file("two"))
	o.expectNoLintFinding(t)
	o.Expect(o.objects).To(HaveLen(2))
	o.Expect(text(o.objects[0], "spec.datasource.url")).To(Equal("http://two"))
	o.Expect(get(o.objects[1], "spec.receivers")).To(HaveExactElements(HaveKeyWithValue("uid", "one"), HaveKeyWithValue("uid", "two")))
	o.Expect(o.notes).To(HaveExactElements(HavePrefix(`datasource "Loki" is also in 1.yaml`),
		ContainSubstring(".receivers.0.settings.url, "), ContainSubstring(".receivers.1.settings.url, "), ContainSubstring("read-only")))
}

func TestWhatAProvisioningFileLosesIsNamed(t *testing.T) {
	o := convert(t, `apiVersion: 1
deleteDatasources: [{name: Old}]
datasources:
  - {name: A/B, type: loki, password: hunter1}
  - {name: a b, type: loki, url: 'http://me:hunter2@logs'}
  - {name: Theirs, type: loki, orgId: 2}
  - {name: $NAME, type: loki}
  - {name: Disk, type: loki, secureJsonData: {token: '$__file{/token}'}}
  - {name: Shell, type: loki, url: '${URL:-hunter3}'}
groups: [{name: node, rules: [{alert: Down, expr: up == 0}]}]
`)
	o.expectNoLintFinding(t)
	o.Expect(o.objects).To(HaveLen(2))
	o.Expect(o.notes).To(ConsistOf(
		`not carried over: password of datasource "A/B"`, "not carried over: datasources[2], which has another orgId", "not carried over: deleteDatasources",
		HavePrefix("left out: datasources[3]: name has $NAME"), HavePrefix(`left out: datasource "Disk": secureJsonData.token has $__file`),
		HavePrefix(`left out: datasource "Shell": url has a variable that can't be the key`), HavePrefix(`left out: rule group "node" needs a folder`),
		ContainSubstring(`for the value of url of datasource "a b"`), ContainSubstring("read-only")))
	o.Expect(o.Manifests + strings.Join(o.notes, "")).NotTo(ContainSubstring("hunter"))
}

func TestOtherFilesWithoutAKindStay(t *testing.T) {
	for input, notes := range map[string][]string{
		"prune: true\n": nil,
		"apiVersion: 1\nproviders: [{name: default}]\n": nil,
		"datasources: {a.yaml: {apiVersion: 1}}\n":      {"not converted: datasources must be a list"},
	} {
		o := convert(t, input)
		o.Expect(o.Manifests).To(Equal(input))
		o.Expect(o.notes).To(Equal(notes))
	}
}

func TestProvisioningFilesThatAreNotNamedGetANote(t *testing.T) {
	g := NewWithT(t)
	const configMap = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a, labels: {grafana_datasource: '1'}}\n"
	const mixed = "---\napiVersion: v1\nkind: Secret\nmetadata: {name: b, labels: {grafana_alert: ''}}\n---\npolicies: [{receiver: ops}]\n"
	result, err := Convert([]manifests.File{
		{Name: "all.yaml", Content: []byte(everySection)}, {Name: "a.yaml", Content: []byte(configMap)}, {Name: "b.yaml", Content: []byte(mixed)},
	}, nil, "")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(result.Manifests).To(Equal(configMap + mixed))
	g.Expect(result.Notes).To(HaveExactElements(
		HaveField("Message", HavePrefix("left out: it is a Grafana provisioning file")), HaveField("Position.String()", "b.yaml:5"),
		HaveField("Identity.Name", "a"), HaveField("Identity.Name", "b")))
	g.Expect(result.Notes).To(HaveEach(HaveField("Message", And(ContainSubstring("GrafanaProvisioningSet"), ContainSubstring("on the command line")))))

	_, err = Convert([]manifests.File{{Name: "all.yaml", Content: []byte(everySection)}}, nil, "")
	g.Expect(err).To(MatchError(HavePrefix("the input has no manifest; all.yaml: it is a Grafana provisioning file")))
}
