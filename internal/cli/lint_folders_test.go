package cli

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestLintRefusesAReservedFolderName(t *testing.T) {
	const annotated = `---
{apiVersion: v1, kind: ConfigMap, metadata: {name: shop, labels: {app: shop}, annotations: {grafana_folder: team/general}},
  data: {shop.json: '{"title": "Shop"}'}}
`
	for manifests, field := range map[string]string{
		ours("GrafanaFolder", "a", "title: general"):                                                    "GrafanaFolder",
		dashboard("a", `json: '{"title": "Shop"}', folder: team/general`):                               "spec.folder",
		ours("GrafanaDashboardSet", "all", "configMapSelector: {matchLabels: {app: shop}}") + annotated: "folder annotation",
	} {
		out, err := lintText(manifests, "-")
		NewWithT(t).Expect(err).To(HaveOccurred())
		NewWithT(t).Expect(out).To(MatchRegexp(field + `.*the name "general" is reserved`))
	}
}
