package migrate

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestJsonnet(t *testing.T) {
	const program, project = `uid: a, jsonnet: "{title: 'A' + std.extVar('a')}"`, "jsonnetLib: {fileName: a.jsonnet, jPath: [vendor], gzipJsonnetProject: H4sI}"
	check(t, map[string]example{
		"variables": {
			dashboard(program + ", envs: [{name: a, value: b, valueFrom: {}}, {name: c, value: d, valueFrom: {secretKeyRef: {name: e, key: f}}}]"), "",
			adopted + program + ", envs: [{name: a, value: b}, {name: c, value: d}]", []string{"spec.envs[1].valueFrom is not needed"},
		},
		"variables without a program": {dashboard(withUID + ", envs: [{name: a, value: b}]"), "", adopted + withUID, []string{"spec.envs is not needed"}},
	})

	o := convert(t, dashboard(project), manifest(v5, "GrafanaDashboard", isLive, "", "status: {uid: old}"))
	o.Expect(o.objects[0]["spec"]).To(Equal(parsed(o.WithT, "{"+adopted+"uid: old, "+project+"}")))

	o = convert(t, dashboard(program+", allowCrossNamespaceImport: true, envFrom: [{}, {secretKeyRef: {name: a, key: b}}]"))
	o.Expect(o.notes).To(ContainElement(ContainSubstring("it carries secrets")))

	o = convert(t, manifest(v4, "GrafanaDashboard", "", `jsonnet: "(import 'grafonnet/grafana.libsonnet') + (import 'panels/a.libsonnet')"`)+
		`---
{apiVersion: v1, kind: ConfigMap, metadata: {name: panels}, data: {a.libsonnet: "import 'colours/b.libsonnet'"}}`)
	o.Expect(o.objects[0]["spec"]).To(HaveKeyWithValue("jsonnetLibraries",
		parsed(o.WithT, "[{configMapRef: {name: panels}, prefix: panels}, {configMapRef: {name: colours}, prefix: colours}]")))
}
