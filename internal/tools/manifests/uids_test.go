package manifests

import (
	"os"
	"testing"

	. "github.com/onsi/gomega"
)

const withoutUIDs = `
{apiVersion: hashboard.dev/v1beta1, kind: GrafanaDashboard, metadata: {name: shop}, spec: {json: '{"title": "A"}'}}
---
{apiVersion: hashboard.dev/v1beta1, kind: GrafanaFolder, metadata: {name: shop}, spec: {}}
---
{apiVersion: hashboard.dev/v1beta1, kind: GrafanaLibraryPanel, metadata: {name: shop}, spec: {json: '{"title": "A", "type": "text"}'}}
---
{apiVersion: hashboard.dev/v1beta1, kind: GrafanaDatasource, metadata: {name: shop}, spec: {datasource: {name: A, type: loki}}}
---
{apiVersion: hashboard.dev/v1beta1, kind: GrafanaDashboardSet, metadata: {name: all}, spec: {configMapSelector: {matchLabels: {a: b}}}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: cart-mmmmmmmmmm, labels: {a: b}}, data: {main.json: '{"title": "B", "panels": []}'}}
`

// These uids are in people's URLs, and a member with another name would be created as a second resource.
func TestDerivedUIDsAndNamesNeverChange(t *testing.T) {
	g := NewWithT(t)
	c, err := Load(t.Context(), os.DirFS("../../../config/crd/bases"), []File{{Name: "all.yaml", Content: []byte(withoutUIDs)}}, Options{Namespace: "web"})
	g.Expect(err).NotTo(HaveOccurred())
	c.Render(t.Context(), nil)
	g.Expect(c.Findings).To(BeEmpty())

	uids := map[string]string{}
	for _, r := range c.Resources {
		uids[r.Kind.Name+" "+r.Object.GetName()] = r.Model.UID()
	}
	g.Expect(uids).To(Equal(map[string]string{
		"GrafanaDashboard shop":                   "7633388986c6ca3a038f863c",
		"GrafanaFolder shop":                      "a0830ea06aabfe2f9fed5544",
		"GrafanaLibraryPanel shop":                "a1925426048053409cbfeaba",
		"GrafanaDatasource shop":                  "799f25507758dc106dda24e2",
		"GrafanaDashboard all-cart-main-588e8976": "9423f8cd04142dda4759f852",
	}))
}
