package specs

import (
	"net/http"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "hashboard.dev/hashboard/test/harness"
)

var _ = Describe("The commands and the operator, given the same manifests,", Label("cli"), func() {
	It("agree on typed values of a datasource", func() {
		env := Start(latest)
		manifests := configMapManifest("name: port", "value", "9000\n") + secretManifest("tls", "true") + secretManifest("auth", `{"user": "hunter2"}`) +
			resourceManifest("GrafanaDatasource", "db", "uid: db, datasource: {type: x, jsonData: {port: 1, tls: false, auth: {}}}, valuesFrom: ["+
				"{targetPath: jsonData.port, valueFrom: {configMapKeyRef: {name: port, key: value}}},"+
				"{targetPath: jsonData.tls, valueFrom: {secretKeyRef: {name: tls, key: value}}},"+
				"{targetPath: withCredentials, valueFrom: {secretKeyRef: {name: tls, key: value}}},"+
				"{targetPath: jsonData.auth, valueFrom: {secretKeyRef: {name: auth, key: value}}}]")
		applyAndWait(env, manifests)
		Expect(env.Org.Datasources()).To(ConsistOf(And(HaveField("WithCredentials", true), HaveField("JSONData", And(
			HaveKeyWithValue("port", BeNumerically("==", 9000)), HaveKeyWithValue("tls", true), HaveKeyWithValue("auth", HaveKeyWithValue("user", "hunter2")),
		)))))
		expectExit(runDiff(env, manifests), 0, noChanges)

		env.Kubectl(secretManifest("tls", "hunter2"), "apply", "-f", "-")
		db := Ref{Kind: "GrafanaDatasource", Name: "db"}
		env.ExpectFailure(db, "InvalidSpec", `"jsonData.tls" must be true or false`)
		Expect(env.Kubectl("", "get", "hbsrc,events", "-o", "yaml")).NotTo(ContainSubstring("hunter2"))
	})

	It("agree on ConfigMaps that were written for the sidecar and for Grizzly", func() {
		env, server := allowingLoopback(), newFileServer(func(*http.Request) bool { return true })
		env.StartOperator()
		runDiff := func(env *Env, manifests string) commandResult {
			return runDiff(env, manifests, "--allow-download-from=127.0.0.1")
		}
		in := func(name, directory, key, content string) string {
			return configMapManifest("name: "+name+", labels: {set: all}, annotations: {k8s-sidecar-target-directory: "+directory+"}", key, content)
		}
		configMaps := in("usual", "/var/lib/grafana/dashboards/shop", "a.json", `{"uid": 4711, "title": "Numbered"}`) +
			in("own", "/srv/boards/team/ops", "b.yaml", "apiVersion: grizzly.grafana.com/v1alpha1\nkind: Dashboard\nmetadata: {name: b}\nspec: {title: B}") +
			in("link", "./shop", "c.json.url", server.URL) + in("code", "./shop", "d.jsonnet", "{}")
		set, all := func(spec string) string {
			return resourceManifest("GrafanaDashboardSet", "all", "configMapSelector: {matchLabels: {set: all}}"+spec)
		}, Ref{Kind: "GrafanaDashboardSet", Name: "all"}

		applyAndWait(env, configMaps+set(""))
		env.ExpectReady(all, "all 3 dashboards are ready", "code/d.jsonnet", "set spec.folderRoot")
		expectExit(execute(nil, configMaps+set(""), Binary, "wait", "--kubeconfig", Cluster.AdminKubeconfig, "-n", env.Namespace, "-"), 0)
		Expect([]string{env.FolderOf("4711"), env.FolderOf("b")}).To(Equal([]string{"shop", "srv > boards > team > ops"}))
		expectExit(runDiff(env, configMaps+set("")), 0, noChanges)

		rooted := configMaps + set(", folderRoot: /srv/boards/")
		expectExit(runDiff(env, rooted), 1, `"srv/boards/team/ops" → "team/ops"`, "update: 1,")
		applyAndWait(env, rooted)
		Expect([]string{env.FolderOf("4711"), env.FolderOf("b")}).To(Equal([]string{"shop", "team > ops"}))
		Expect(env.Kubectl("", "get", "hbds", "all")).NotTo(ContainSubstring("folderRoot"))
		expectExit(runDiff(env, rooted), 0, noChanges)
	})

	It("agree that folders on different Grafanas form no cycle", func() {
		env := Start(latest)
		env.NewGrafana("second", latest)
		onBoth := resourceManifest("GrafanaFolder", "a", "uid: a, parentFolderUID: b") + resourceManifest("GrafanaFolder", "b", "uid: b, parentFolderUID: a")
		expectExit(runOffline(onBoth, "lint", "-"), 1, "the parents form a cycle: a → b → a")
		env.Kubectl(onBoth, "apply", "-f", "-")
		env.ExpectFailure(Folder("a"), "Cycle", "the parents form a cycle: a → b → a")

		on := func(grafanaManifest string) string {
			return ", instanceSelector: {matchLabels: {instance: " + grafanaManifest + "}}"
		}
		apart := resourceManifest("GrafanaFolder", "a", "uid: a, parentFolderUID: b"+on("main")) + resourceManifest("GrafanaFolder", "b", "uid: b, parentFolderUID: a"+on("second")) +
			resourceManifest("GrafanaFolder", "top-a", "uid: a"+on("second")) + resourceManifest("GrafanaFolder", "top-b", "uid: b"+on("main"))
		expectExit(runOffline(apart, "lint", "-"), 0, "warnings: 0")
		applyAndWait(env, apart)
		Expect(env.FolderPaths()).To(ConsistOf("top-b", "top-b > a"))
	})
})
