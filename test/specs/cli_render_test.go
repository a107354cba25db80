package specs

import (
	"crypto/sha256"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

var _ = Describe("hashboard render", Label("cli"), func() {
	It("prints what the operator saves", func() {
		env := Prepare(latest)
		env.Options.Downloads.Allow = []string{"127.0.0.1"}
		env.StartOperator()
		Expect(env.Org.AddDatasource(standin.Datasource{UID: "theirs", Name: "Theirs", Type: "prometheus"})).To(Succeed())
		manifests := configMapManifest("name: shop-mmmmmmmmmm, labels: {app: shop}", "shop.yaml",
			"{id: 7, title: Shop, tags: [a], editable: true, panels: [{title: A}], templating: {list: [{name: env, type: custom, query: 'a,b'}]}}") +
			configMapManifest("name: layer-tttttttttt", "values", "{editable: null, time: {from: now-1h}, tags: [b]}") +
			resourceManifest("GrafanaDashboard", "shop", `configMapSelector: {matchLabels: {app: shop}}, valuesFrom: [{configMapRef: {name: layer}}],
			values: {time: {to: now}}, variables: [{name: env, value: b}], patches: [{op: replace, path: /panels/0/title, value: B}]`) +
			configMapManifest("name: member-bbbbbbbbbb, labels: {set: all}", "one.json", `{"title": "No uid"}`) +
			resourceManifest("GrafanaDashboardSet", "all", "configMapSelector: {matchLabels: {set: all}}, values: {editable: false}") +
			dashboardManifest("inputs", withInput, "") + dashboardManifest("second", v2WithPanel("A", ""), "") +
			resourceManifest("GrafanaDashboard", "downloaded", "url: '"+serve(JSON("downloaded", "Downloaded"))+"'")
		manifests = strings.ReplaceAll(manifests, "\t", " ")

		ran := runAgainstGrafana(env, manifests, "render", "-", "-n", env.Namespace, "--allow-download-from", "127.0.0.1")
		expectExit(ran, 0, "<&>")
		var printed []any
		for decoder := json.NewDecoder(strings.NewReader(ran.Out)); decoder.More(); {
			printed = append(printed, nil)
			Expect(decoder.Decode(&printed[len(printed)-1])).To(Succeed())
		}

		applyAndWait(env, manifests)
		var saved []any
		for _, held := range env.Org.Dashboards() {
			for _, key := range []string{"id", "version", "__hashboard"} {
				delete(held.JSON, key)
			}
			if held.UID == "second" {
				delete(held.JSON, "uid")
			}
			saved = append(saved, held.JSON)
		}
		Expect(printed).To(And(HaveLen(5), ConsistOf(saved...)))
		expectExit(runDiff(env, manifests, "--allow-download-from", "127.0.0.1"), 0, noChanges+"unchanged: 5")

		Expect(decoded(runOffline(manifests, "render", "-", "--only", "all").Out)).To(HaveKeyWithValue("title", "No uid"))
		expectExit(runOffline(manifests, "render", "-", "--only", "downloaded"), 2, "--allow-download-from")
		expectExit(runOffline(manifests, "render", "-", "--only", "shopp"), 2, "no shopp", "GrafanaDashboard/shop")
	})

	It("fills inputs from the manifests, or says that it can't", func() {
		expectExit(runOffline(withInput, "render", "-"), 0, `"uid": "${DS}"`, "warning: stdin: its inputs stay")
		filled := runOffline(dashboardManifest("inputs", withInput, "")+prometheus, "render", "-")
		Expect(filled).To(And(HaveField("Out", ContainSubstring(`"uid": "prom"`)), HaveField("Err", "")))
		for _, kind := range []string{"GrafanaDatasource", "datasources", "hbsrc"} {
			expectExit(runOffline(prometheus, "render", "-", "--only", kind+"/prometheus"), 0, `"uid": "prom"`)
		}
		expectExit(runOffline(prometheus, "render", "-", "--only", "pod/prometheus"), 2, "not one of Hashboard's kinds")
		expectExit(runOffline("{\n]", "render", "-"), 2, "stdin:2:1: error")
	})

	It("prints the other dashboards when an input can't be filled", func() {
		env := Prepare(latest)
		ran := runAgainstGrafana(env, dashboardManifest("inputs", withInput, "")+dashboardManifest("shop", JSON("shop", "Shop"), ""), "render", "-")
		expectExit(ran, 2, `GrafanaDashboard default/inputs: input "DS" needs a datasource of type "prometheus"`)
		Expect(decoded(ran.Out)).To(HaveKeyWithValue("title", "Shop"))
	})

	It("downloads with a private certificate authority, a token and a checksum", func() {
		content := JSON("shop", "Private")
		server := httptest.NewUnstartedServer(http.HandlerFunc(func(reply http.ResponseWriter, request *http.Request) {
			if request.Header.Get("Authorization") != "Bearer hunter2" {
				_, _ = io.WriteString(reply, "<!doctype html><title>Sign in</title>")
				return
			}
			_, _ = io.WriteString(reply, content)
		}))
		server.Config.ErrorLog = log.New(io.Discard, "", 0)
		server.StartTLS()
		defer server.Close()
		authority := filepath.Join(GinkgoT().TempDir(), "ca.crt")
		Expect(os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o600)).To(Succeed())

		render := func(spec string, args ...string) commandResult {
			manifests := secretManifest("git", "hunter2") + resourceManifest("GrafanaDashboard", "shop", "url: '"+server.URL+"'"+spec)
			return runOffline(manifests, append([]string{"render", "-", "--allow-download-from", "127.0.0.1"}, args...)...)
		}
		const token = ", urlAuthorization: {bearerToken: {name: git, key: value}}"
		right, wrong := fmt.Sprintf("%x", sha256.Sum256([]byte(content))), strings.Repeat("a", 64)
		expectExit(render(token), 2, "unknown authority", "--download-ca-file")
		expectExit(render("", "--download-ca-file", authority), 2, "HTML page", "spec.urlAuthorization")
		expectExit(render(token+", sha256: '"+wrong+"'", "--download-ca-file", authority), 2, right, wrong, "set spec.sha256")
		expectExit(render(token+", sha256: '"+right+"'", "--download-ca-file", authority), 0, `"title": "Private"`)
		expectExit(render(token, "--download-ca-file", authority+".missing"), 2, "--download-ca-file", "ca.crt.missing")
	})

	It("prints no secret, and neither does diff", func() {
		env := Start(latest)
		secrets := secretManifest("whole", `{"uid": "whole", "title": "hunter2", "panels": [{"title": "hunter2"}]}`) + secretManifest("layer", "description: hunter2") + secretManifest("word", "hunter2")
		manifests := secrets + resourceManifest("GrafanaDashboard", "whole", "secretRef: {name: whole}") +
			dashboardManifest("layered", JSON("layered", "Layered"), "valuesFrom: [{secretRef: {name: layer}, optional: true}]") +
			resourceManifest("GrafanaDatasource", "db", "datasource: {type: mysql, url: 'db:1', secureJsonData: {token: hunter2}}, valuesFrom: ["+
				"{targetPath: user, valueFrom: {secretKeyRef: {name: word, key: value}}}]")
		check := func(ran commandResult, code int, parts ...string) {
			GinkgoHelper()
			expectExit(ran, code, parts...)
			Expect(ran.Out + ran.Err).NotTo(ContainSubstring("hunter"))
		}
		check(runOffline(manifests, "render", "-"), 2, "whole is left out", "layered is left out")
		check(runOffline(manifests, "render", "-", "--only", "grafanadatasource/db"), 0, `"user": "(secret)"`, `"token": "(secret)"`)
		check(runDiff(env, manifests), 1, "create: 3")

		applyAndWait(env, manifests)
		check(runDiff(env, manifests), 0, noChanges)
		for _, format := range []string{"text", "json"} {
			check(runDiff(env, strings.ReplaceAll(manifests, "hunter2", "hunter3"), "-o", format), 1, "(secret)")
			check(runDiff(env, edited(manifests, "targetPath: user", "targetPath: database", "db:1", "db:2"), "-o", format), 1, "db:2")
			check(runDiff(env, strings.TrimPrefix(manifests, secrets), "-o", format), 1, "skipped", "isn't among the manifests")
		}
		check(runDiff(env, edited(manifests, "{name: whole}\nstringData", "{name: whole}\nsops: {version: 3.9.0}\nstringData")), 0, "skipped: 1")
	})
})

const withInput = `{"uid": "inputs", "title": "Inputs", "__inputs": [{"name": "DS", "type": "datasource", "pluginId": "prometheus"}],
	"panels": [{"id": 1, "datasource": {"uid": "${DS}"}, "title": "${job} <&>"}]}`

var prometheus = resourceManifest("GrafanaDatasource", "prometheus", "uid: prom, datasource: {type: prometheus, url: 'http://prometheus.example.com'}")

func serve(content string) string {
	server := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(reply, content) }))
	DeferCleanup(server.Close)
	return server.URL
}
