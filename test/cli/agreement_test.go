package cli

import (
	"testing"

	. "github.com/onsi/gomega"

	. "hashboard.dev/hashboard/test/harness"
)

// In these tests the operator and diff are given the same manifests, and must come to the same result.

func TestTypedValuesReachGrafanaAndDiffSeesNoChange(t *testing.T) {
	w := New(t, latest)
	manifests := configMap("name: port", "value", "9000\n") + secret("tls", "true") + secret("auth", `{"user": "hunter2"}`) +
		ours("GrafanaDatasource", "db", "uid: db, datasource: {type: x, jsonData: {port: 1, tls: false, auth: {}}}, valuesFrom: ["+
			"{targetPath: jsonData.port, valueFrom: {configMapKeyRef: {name: port, key: value}}},"+
			"{targetPath: jsonData.tls, valueFrom: {secretKeyRef: {name: tls, key: value}}},"+
			"{targetPath: withCredentials, valueFrom: {secretKeyRef: {name: tls, key: value}}},"+
			"{targetPath: jsonData.auth, valueFrom: {secretKeyRef: {name: auth, key: value}}}]")
	apply(w, manifests)
	w.Expect(w.Org.Datasources()).To(ConsistOf(And(HaveField("WithCredentials", true), HaveField("JSONData", And(
		HaveKeyWithValue("port", BeNumerically("==", 9000)), HaveKeyWithValue("tls", true), HaveKeyWithValue("auth", HaveKeyWithValue("user", "hunter2")),
	)))))
	expect(w, diff(w, manifests), 0, nothing)

	w.Kubectl(secret("tls", "hunter2"), "apply", "-f", "-")
	db := Ref{Kind: "GrafanaDatasource", Name: "db"}
	w.ExpectFailure(db, "InvalidSpec", `"jsonData.tls" must be true or false`)
	w.Expect(w.Kubectl("", "get", "hbsrc,events", "-o", "yaml")).NotTo(ContainSubstring("hunter2"))
}

func TestASetReadsWhatTheSidecarAndGrizzlyWereGiven(t *testing.T) {
	w := New(t, latest)
	in := func(name, directory, key, content string) string {
		return configMap("name: "+name+", labels: {set: all}, annotations: {k8s-sidecar-target-directory: "+directory+"}", key, content)
	}
	configMaps := in("usual", "/var/lib/grafana/dashboards/shop", "a.json", `{"uid": 4711, "title": "Numbered"}`) +
		in("own", "/srv/boards/team/ops", "b.yaml", "apiVersion: grizzly.grafana.com/v1alpha1\nkind: Dashboard\nmetadata: {name: b}\nspec: {title: B}") +
		in("link", "./shop", "c.json.url", "https://example.com/c.json")
	set, all := func(spec string) string {
		return ours("GrafanaDashboardSet", "all", "configMapSelector: {matchLabels: {set: all}}"+spec)
	}, Ref{Kind: "GrafanaDashboardSet", Name: "all"}

	apply(w, configMaps+set(""))
	w.ExpectReady(all, "all 2 dashboards are ready", "link/c.json.url", "set spec.folderRoot")
	w.Expect([]string{w.PathOf("4711"), w.PathOf("b")}).To(Equal([]string{"shop", "srv > boards > team > ops"}))
	expect(w, diff(w, configMaps+set("")), 0, nothing)

	rooted := configMaps + set(", folderRoot: /srv/boards/")
	expect(w, diff(w, rooted), 1, `"srv/boards/team/ops" → "team/ops"`, "update: 1,")
	apply(w, rooted)
	w.Expect([]string{w.PathOf("4711"), w.PathOf("b")}).To(Equal([]string{"shop", "team > ops"}))
	w.Expect(w.Kubectl("", "get", "hbds", "all")).NotTo(ContainSubstring("folderRoot"))
	expect(w, diff(w, rooted), 0, nothing)
}

func TestFoldersOnDifferentGrafanasFormNoCycle(t *testing.T) {
	w := New(t, latest)
	w.NewGrafana("second", latest)
	onBoth := ours("GrafanaFolder", "a", "uid: a, parentFolderUID: b") + ours("GrafanaFolder", "b", "uid: b, parentFolderUID: a")
	expect(w, offline(w, onBoth, "lint", "-"), 1, "the parents form a cycle: a → b → a")
	w.Kubectl(onBoth, "apply", "-f", "-")
	w.ExpectFailure(Folder("a"), "Cycle", "the parents form a cycle: a → b → a")

	on := func(grafana string) string { return ", instanceSelector: {matchLabels: {instance: " + grafana + "}}" }
	apart := ours("GrafanaFolder", "a", "uid: a, parentFolderUID: b"+on("main")) + ours("GrafanaFolder", "b", "uid: b, parentFolderUID: a"+on("second")) +
		ours("GrafanaFolder", "top-a", "uid: a"+on("second")) + ours("GrafanaFolder", "top-b", "uid: b"+on("main"))
	expect(w, offline(w, apart, "lint", "-"), 0, "warnings: 0")
	apply(w, apart)
	w.Expect(w.Paths()).To(ConsistOf("top-b", "top-b > a"))
}
