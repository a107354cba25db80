package manifests

import (
	"fmt"
	"os"
	"testing"

	. "github.com/onsi/gomega"

	api "hashboard.dev/hashboard/api/v1beta1"
)

const twoConfigMaps = `
{apiVersion: hashboard.dev/v1beta1, kind: GrafanaDashboardSet, metadata: {name: all}, spec: {configMapSelector: {matchLabels: {a: b}}}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: %s, labels: {a: b}}, data: {main.json: '{"uid": "one", "title": "One"}'}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: %s, labels: {a: b}}, data: {main.json: '{"uid": "two", "title": "Two"}'}}
`

func TestASetHasBothConfigMapsWhoseEndingsOnlyLookLikeHashes(t *testing.T) {
	for _, test := range []struct {
		one, two string
		findings OmegaMatcher
	}{
		{"billing-111122223333", "billing-444455556666", BeEmpty()},
		{"billing-a1b2c3d4", "billing-e5f6a7b8", ConsistOf(And(HaveField("Severity", Warning), HaveField("Message", ContainSubstring(api.FamilyAnnotation))))},
	} {
		g := NewWithT(t)
		file := File{Name: "all.yaml", Content: fmt.Appendf(nil, twoConfigMaps, test.one, test.two)}
		c, err := Load(t.Context(), os.DirFS("../../../config/crd/bases"), []File{file}, Options{Namespace: "web"})
		g.Expect(err).NotTo(HaveOccurred())
		c.Render(t.Context(), nil)
		g.Expect(c.Findings).To(test.findings)

		families := map[string]string{}
		for _, r := range c.Resources {
			families[r.Model.UID()] = r.Source.Family
		}
		g.Expect(families).To(Equal(map[string]string{"one": "billing", "two": test.two}))
	}
}
