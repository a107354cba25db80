package migrate

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"golang.org/x/text/encoding/unicode"

	"hashboard.dev/hashboard/internal/tools/manifests"
)

const (
	written = `# About the file.
---
kind:    ConfigMap   # odd, and none of our business
apiVersion: "v1"
---
---  # The shop.
kind: GrafanaDashboard
apiVersion: grafana.integreatly.org/v1beta1 # the old group
metadata:
    name: shop

spec:
    # Where it goes.
    instanceSelector: {}
    folder: CI/CD # one title
    plugins:
    - name: clock   # for the header
      version: 1.0.0

    envs: [] # has gone
    json: >
        {"uid": "shop",
        	"title": "Shop 🛒"}

# The end.
`
	rewritten = `# About the file.
---
kind:    ConfigMap   # odd, and none of our business
apiVersion: "v1"
---
---  # The shop.
kind: GrafanaDashboard
apiVersion: hashboard.dev/v1beta1 # the old group
metadata:
    name: shop

spec:
    adopt: true
    # Where it goes.
    instanceSelector: {}
    folder: CI\/CD # one title
    plugins:
    - name: clock   # for the header
      version: 1.0.0

    json: >
        {"uid": "shop",
        	"title": "Shop 🛒"}

# The end.
# has gone
`
)

func TestUnchangedLinesAreKept(t *testing.T) {
	crlf := func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(written)
	for input, want := range map[string]string{
		written: rewritten, "\uFEFF" + written: rewritten, utf16: rewritten, strings.TrimSpace(written): rewritten, crlf(written): crlf(rewritten),
	} {
		o := convert(t, input)
		o.Expect(o.Manifests).To(Equal(want))
		o.Expect(o.Notes).To(ConsistOf(HaveField("Position", manifests.Position{File: "1.yaml", Line: 7})))
	}
}

func TestCommentsOfRemovedFieldsMoveToTheEnd(t *testing.T) {
	head := "kind: GrafanaFolder\nmetadata: {name: a} # remove later\nspec:\n"
	o := convert(t, "apiVersion: "+v5+"\n"+head+"  uid: a # ask Ops\n  b: 1 # remove\n  c: 1 # ask Ops\n")
	o.Expect(o.Manifests).To(HaveSuffix(head + "  adopt: true\n  uid: a # ask Ops\n# remove\n# ask Ops\n"))
}

func TestAChangeDoesNotAffectAliases(t *testing.T) {
	o := convert(t, `apiVersion: grafana.integreatly.org/v1beta1
kind: GrafanaDashboard
metadata:
  name: shop # stays
  annotations: &shared
    folder: &title CI/CD
spec:
  <<: *shared
  uid: shop
  variables: [{name: a, value: *title}]
  json: "{}"
`)
	o.Expect(get(o.objects[0], "metadata.annotations")).To(Equal(tree{"folder": "CI/CD"}))
	o.Expect(o.objects[0]["spec"]).To(Equal(parsed(o.WithT, `{adopt: true, folder: CI\/CD, uid: shop, variables: [{name: a, value: CI/CD}], json: "{}"}`)))
	o.Expect(o.Manifests).To(ContainSubstring("name: shop # stays"))
}

const liveList = `{"apiVersion": "v1", "kind": "List", "items": [
	{"kind": "GrafanaDashboard", "apiVersion": "grafana.integreatly.org/v1beta1",
	 "metadata": {"name": "shop", "namespace": "team", "uid": "` + liveUID + `", "resourceVersion": "7", "generation": 2,
		"creationTimestamp": "2026-01-01T00:00:00Z", "managedFields": [{}], "finalizers": ["operator.grafana.com/finalizer"],
		"ownerReferences": [{"kind": "App", "name": "store"}], "labels": {"on": "yes"},
		"annotations": {"kubectl.kubernetes.io/last-applied-configuration": "{}"}},
	 "spec": {"instanceSelector": {}, "json": "{\"title\": \"Shop\"}"}, "status": {"uid": "` + liveUID + `"}},
	{"kind": "GrafanaFutureKind", "apiVersion": "grafana.integreatly.org/v1beta1", "metadata": {"name": "robot", "uid": "b"}}
]}`

func TestALiveListIsUnwrappedAndCleaned(t *testing.T) {
	o := convert(t, liveList)
	o.Expect(o.Manifests).To(Equal(`kind: GrafanaDashboard
apiVersion: hashboard.dev/v1beta1
metadata:
  name: shop
  namespace: team
  labels:
    "on": "yes"
spec:
  instanceSelector: {}
  json: '{"title": "Shop"}'
  adopt: true
  uid: ` + liveUID + "\n"))
	o.Expect(o.notes).To(ConsistOf(ContainSubstring("owner reference to App store"), HavePrefix("left out: ")))
}

func TestAManifestAndItsLiveObjectGiveOneResource(t *testing.T) {
	g, inGit := NewWithT(t), dashboard(noUID)+"# From Git.\n"
	for _, input := range [][]string{{inGit, liveList}, {liveList, inGit}} {
		result, err := Convert(files(input...), nil, "")
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(result.Converted).To(Equal(1))
		g.Expect(result.Manifests).To(And(ContainSubstring("# From Git."), ContainSubstring(isLive)))
	}
}

func TestAResourceThatOnlyTheClusterHasIsReported(t *testing.T) {
	o := convert(t, dashboard(noUID)+manifest(v5, "GrafanaDashboard", isLive, "")+manifest(v5, "GrafanaFolder", isLive, all))
	o.Expect(o.Notes).To(ConsistOf(And(HaveField("Identity.String()", "GrafanaFolder team/shop"), HaveField("Message", HavePrefix("only the cluster has it")))))
}

func TestAFolderGivesOnlyManifests(t *testing.T) {
	g := NewWithT(t)
	result, err := Convert([]manifests.File{
		{Name: "a.json", Content: []byte(`{"apiVersion": "v1", "kind": "Namespace"}`)},
		{Name: "b.yaml", Content: []byte("apiVersion: v1\nkind: Secret")},
		{Name: "shop.json", Content: []byte(`{"title": "Shop"}`)},
		{Name: "shop.json.gz", Content: []byte("\x1f\x8b")},
		{Name: "kustomization.yaml", Content: []byte("patches: [{target: {group: grafana.integreatly.org}}]")},
	}, nil, "")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(result.Manifests).To(Equal("---\n{\"apiVersion\": \"v1\", \"kind\": \"Namespace\"}\n---\napiVersion: v1\nkind: Secret\n"))
	g.Expect(result.Notes).To(HaveExactElements(
		HaveField("File", "shop.json"), HaveField("File", "shop.json.gz"), HaveField("Message", ContainSubstring("names the old API group"))))
}

func TestBadInputNamesItsCause(t *testing.T) {
	for input, want := range map[string]string{
		"a: 1\n---\nb: 2\n\tc: 3\n":                `^1.yaml:4:\d+: .*tab`,
		"a: 1\nname: {{ .Release.Name }}\n":        `^1.yaml:2: this is a template`,
		"{{- if .Values.on }}\na: 1\n{{- end }}\n": `^1.yaml:1: this is a template`,
		`{"a": 1}` + "\n" + `{"a": 2}`:             `^1.yaml:2:1: text after the end of the JSON`,
		"a: \xe9\n":                                `not UTF-8`,
		"a:\n\tb: 1\n":                             `^1.yaml:2:1: .*tab`,
		"a: &a [*a]\n":                             `contains itself`,
	} {
		_, err := Convert(files(input), nil, "")
		NewWithT(t).Expect(err).To(MatchError(MatchRegexp(want)), input)
	}
}

func TestSchemaCommentsAreRepointed(t *testing.T) {
	comment := func(path string) string {
		return "# yaml-language-server: $schema=https://schemas.example.com/" + path + "\n"
	}
	old, ours := comment("grafana.integreatly.org/grafanafolder_v1beta1.json"), comment("hashboard.dev/grafanafolder_v1beta1.json")
	folder := func(name string) string {
		return manifest(v5, "GrafanaFolder", "name: "+name, all+"uid: a")[len("---\n"):]
	}
	account := "---\n" + comment("grafana.integreatly.org/grafanafuturekind_v1beta1.json") + manifest(v5, "GrafanaFutureKind", "", "")[len("---\n"):]

	o := convert(t, old+"---\n"+folder("a")+"---\n"+old+folder("b")+"---\n"+comment("folder.json")+folder("c")+account)
	o.Expect(strings.Count(o.Manifests, ours)).To(Equal(2))
	o.Expect(o.Manifests).To(And(ContainSubstring(comment("folder.json")), HaveSuffix(account), Not(ContainSubstring(old))))
	o.Expect(o.notes).To(ConsistOf(ContainSubstring("now name Hashboard's kinds"), ContainSubstring("unknown layout"), ContainSubstring("no such kind")))
}
