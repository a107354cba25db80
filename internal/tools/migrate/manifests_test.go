package migrate

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestManifests(t *testing.T) {
	template := func(metadata string) string {
		return "template: {apiVersion: playlist.grafana.app/v1, kind: Playlist, metadata: {name: a" + metadata + "}, spec: {title: '', any: [1]}}, "
	}
	old := func(spec string) string { return manifest(v5, "GrafanaManifest", "", all+spec) }
	patch := func(from string) string {
		return "patch: {scripts: ['.'], env: [{name: A, valueFrom: {" + from + "}}]}"
	}
	const managed = ", annotations: {grafana.app/managerId: a}"
	check(t, map[string]example{
		"a template":           {old(template(", namespace: stacks-1")), "", adopted + template(", namespace: stacks-1"), nil},
		"another organisation": {old(template(", namespace: org-2")), "", adopted + template(", namespace: org-2"), []string{"spec.client.orgID"}},
		"a manager":            {old(template(managed)), "", adopted + template(managed), []string{"grafana.app/managerId is not sent"}},
		"a Grafana's field": {
			old(template("") + patch("grafanaRef: {apiVersion: v1, fieldPath: status.version}")), "", adopted + template("") + patch("grafanaRef: {fieldPath: status.version}"), nil,
		},
		"two sources of a value": {
			old(template("") + patch("secretKeyRef: {name: s, key: k}, grafanaRef: {fieldPath: a}")), "", adopted + template("") + patch("secretKeyRef: {name: s, key: k}"), nil,
		},
	})
}

func TestAGrafanaKeepsItsStackAndNamesTheGroupsInUse(t *testing.T) {
	o := convert(t, manifest(v5, "Grafana", "", "external: {url: 'https://a.example.com', apiKey: {name: a, key: b}, tenantNamespace: stacks-1}")+
		manifest(v5, "GrafanaManifest", "", all+"template: {apiVersion: iam.grafana.app/v0alpha1, kind: Team, metadata: {name: a}}"))
	o.Expect(o.objects[0]["spec"]).To(HaveKeyWithValue("external", HaveKeyWithValue("tenantNamespace", "stacks-1")))
	o.Expect(o.notes).To(ConsistOf(ContainSubstring("API groups in the input: iam.grafana.app;")))
}
