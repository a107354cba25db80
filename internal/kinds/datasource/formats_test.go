package datasource

import (
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/source"
)

// The literals in this file are stored in Grafana or in a status. Never change them.

func TestTheDigestOfSecretsKeepsItsValue(t *testing.T) {
	g := NewWithT(t)
	var d api.GrafanaDatasource
	g.Expect(yaml.UnmarshalStrict([]byte(`{metadata: {namespace: ns, name: logs, uid: u1},
spec: {datasource: {type: loki, secureJsonData: {password: p}}}}`), &d)).To(Succeed())
	declaration := Kind.Declare(&d)
	settings, err := declaration.Inline.Bytes()
	g.Expect(err).NotTo(HaveOccurred())
	model, err := declaration.Render(source.Content{Bytes: settings}, nil)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(model.(adapter.Sealed).Seal()).To(Equal("1732b60389a92b6c36b995e96b30dd7c"))
}
