package manifests

import (
	"fmt"
	"os"
	"testing"

	. "github.com/onsi/gomega"
)

const setAndTwoGenerations = `
{apiVersion: hashboard.dev/v1beta1, kind: GrafanaDashboardSet, metadata: {name: all}, spec: {configMapSelector: {matchLabels: {a: b}}}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: shop-mmmmmmmmmm, labels: {a: b}}, data: %s}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: shop-tttttttttt, labels: {a: b}}, data: %s}
`

func TestTwoGenerationsInOneApplyAreAnErrorForASet(t *testing.T) {
	const dashboard, readme = `{main.json: '{"title": "Shop"}'}`, `{README.md: About}`
	for _, data := range [][2]string{{dashboard, dashboard}, {dashboard, readme}, {readme, dashboard}} {
		g := NewWithT(t)
		file := File{Name: "all.yaml", Content: fmt.Appendf(nil, setAndTwoGenerations, data[0], data[1])}
		c, err := Load(t.Context(), os.DirFS("../../../config/crd/bases"), []File{file}, Options{Namespace: "web"})
		g.Expect(err).NotTo(HaveOccurred())
		c.Render(t.Context(), nil)
		g.Expect(c.Findings).To(ConsistOf(And(HaveField("Severity", Error),
			HaveField("Message", "spec.configMapSelector matches shop-mmmmmmmmmm, shop-tttttttttt; applied together, none of them is the newest"))), "%v", data)
	}
}
