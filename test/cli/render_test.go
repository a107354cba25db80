package cli

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

const withInput = `{"uid": "inputs", "title": "Inputs", "__inputs": [{"name": "DS", "type": "datasource", "pluginId": "prometheus"}],
	"panels": [{"id": 1, "datasource": {"uid": "${DS}"}, "title": "${job} <&>"}]}`

var prometheus = ours("GrafanaDatasource", "prometheus", "uid: prom, datasource: {type: prometheus, url: 'http://prometheus.example.com'}")

func serve(w *World, content string) string {
	server := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(reply, content) }))
	w.T.Cleanup(server.Close)
	return server.URL
}

func TestRenderPrintsWhatTheOperatorSaves(t *testing.T) {
	t.Parallel()
	w := Prepare(t, latest)
	w.Options.Downloads.Allow = []string{"127.0.0.1"}
	w.StartOperator()
	w.Expect(w.Org.AddDatasource(standin.Datasource{UID: "theirs", Name: "Theirs", Type: "prometheus"})).To(Succeed())
	manifests := configMap("name: shop-mmmmmmmmmm, labels: {app: shop}", "shop.yaml",
		"{id: 7, title: Shop, tags: [a], editable: true, panels: [{title: A}], templating: {list: [{name: env, type: custom, query: 'a,b'}]}}") +
		configMap("name: layer-tttttttttt", "values", "{editable: null, time: {from: now-1h}, tags: [b]}") +
		ours("GrafanaDashboard", "shop", `configMapSelector: {matchLabels: {app: shop}}, valuesFrom: [{configMapRef: {name: layer}}],
			values: {time: {to: now}}, variables: [{name: env, value: b}], patches: [{op: replace, path: /panels/0/title, value: B}]`) +
		configMap("name: member-bbbbbbbbbb, labels: {set: all}", "one.json", `{"title": "No uid"}`) +
		ours("GrafanaDashboardSet", "all", "configMapSelector: {matchLabels: {set: all}}, values: {editable: false}") +
		dashboard("inputs", withInput, "") + dashboard("second", v2("A", ""), "") +
		ours("GrafanaDashboard", "downloaded", "url: '"+serve(w, JSON("downloaded", "Downloaded"))+"'")
	manifests = strings.ReplaceAll(manifests, "\t", " ")

	ran := live(w, manifests, "render", "-", "-n", w.Namespace, "--allow-download-from", "127.0.0.1")
	expect(w, ran, 0, "<&>")
	var printed []any
	for decoder := json.NewDecoder(strings.NewReader(ran.Out)); decoder.More(); {
		printed = append(printed, nil)
		w.Expect(decoder.Decode(&printed[len(printed)-1])).To(Succeed())
	}

	apply(w, manifests)
	var saved []any
	for _, held := range w.Org.Dashboards() {
		for _, key := range []string{"id", "version", "__hashboard"} {
			delete(held.JSON, key)
		}
		if held.UID == "second" {
			delete(held.JSON, "uid")
		}
		saved = append(saved, held.JSON)
	}
	w.Expect(printed).To(And(HaveLen(5), ConsistOf(saved...)))
	expect(w, diff(w, manifests, "--allow-download-from", "127.0.0.1"), 0, nothing+"unchanged: 5")

	w.Expect(decoded(w, offline(w, manifests, "render", "-", "--only", "all").Out)).To(HaveKeyWithValue("title", "No uid"))
	expect(w, offline(w, manifests, "render", "-", "--only", "downloaded"), 2, "--allow-download-from")
	expect(w, offline(w, manifests, "render", "-", "--only", "shopp"), 2, "no shopp", "GrafanaDashboard/shop")
}

func TestRenderFillsInputsFromTheManifestsOrSaysThatItCannot(t *testing.T) {
	g := NewWithT(t)
	expect(g, offline(g, withInput, "render", "-"), 0, `"uid": "${DS}"`, "warning: stdin: its inputs stay")
	filled := offline(g, dashboard("inputs", withInput, "")+prometheus, "render", "-")
	g.Expect(filled).To(And(HaveField("Out", ContainSubstring(`"uid": "prom"`)), HaveField("Err", "")))
	for _, kind := range []string{"GrafanaDatasource", "datasources", "hbsrc"} {
		expect(g, offline(g, prometheus, "render", "-", "--only", kind+"/prometheus"), 0, `"uid": "prom"`)
	}
	expect(g, offline(g, prometheus, "render", "-", "--only", "pod/prometheus"), 2, "not one of Hashboard's kinds")
	expect(g, offline(g, "{\n]", "render", "-"), 2, "stdin:2:1: error")
}

func TestNoSecretIsPrinted(t *testing.T) {
	w := New(t, latest)
	secrets := secret("whole", `{"uid": "whole", "title": "hunter2", "panels": [{"title": "hunter2"}]}`) + secret("layer", "description: hunter2") + secret("word", "hunter2")
	manifests := secrets + ours("GrafanaDashboard", "whole", "secretRef: {name: whole}") +
		dashboard("layered", JSON("layered", "Layered"), "valuesFrom: [{secretRef: {name: layer}, optional: true}]") +
		ours("GrafanaDatasource", "db", "datasource: {type: mysql, url: 'db:1', secureJsonData: {token: hunter2}}, valuesFrom: ["+
			"{targetPath: user, valueFrom: {secretKeyRef: {name: word, key: value}}}]")
	check := func(ran result, code int, parts ...string) {
		t.Helper()
		expect(w, ran, code, parts...)
		w.Expect(ran.Out + ran.Err).NotTo(ContainSubstring("hunter"))
	}
	check(offline(w, manifests, "render", "-"), 2, "whole is left out", "layered is left out")
	check(offline(w, manifests, "render", "-", "--only", "grafanadatasource/db"), 0, `"user": "(secret)"`, `"token": "(secret)"`)
	check(diff(w, manifests), 1, "create: 3")

	apply(w, manifests)
	check(diff(w, manifests), 0, nothing)
	for _, format := range []string{"text", "json"} {
		check(diff(w, strings.ReplaceAll(manifests, "hunter2", "hunter3"), "-o", format), 1, "(secret)")
		check(diff(w, edited(w, manifests, "targetPath: user", "targetPath: database", "db:1", "db:2"), "-o", format), 1, "db:2")
		check(diff(w, strings.TrimPrefix(manifests, secrets), "-o", format), 1, "skipped", "isn't among the manifests")
	}
	check(diff(w, edited(w, manifests, "{name: whole}\nstringData", "{name: whole}\nsops: {version: 3.9.0}\nstringData")), 0, "skipped: 1")
}
