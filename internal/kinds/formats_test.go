package kinds

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/grafana"
	"hashboard.dev/hashboard/internal/ownership"
	"hashboard.dev/hashboard/internal/render"
	"hashboard.dev/hashboard/internal/source"
)

// The literals in this file are stored in Grafana. Never change them.

func TestTheSealKeepsItsValue(t *testing.T) {
	g := NewWithT(t)
	var d api.GrafanaDatasource
	g.Expect(yaml.UnmarshalStrict([]byte(`{metadata: {namespace: ns, name: logs, uid: u1},
spec: {datasource: {type: loki, secureJsonData: {password: p}}}}`), &d)).To(Succeed())
	declaration := Datasource.Declare(&d)
	settings, err := declaration.Inline.Bytes()
	g.Expect(err).NotTo(HaveOccurred())
	model, err := declaration.Render(source.Content{Bytes: settings}, nil)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(model.(adapter.Sealed).Seal()).To(Equal("1732b60389a92b6c36b995e96b30dd7c"))
}

func TestLongBindingsAreBoundedAndStillDiffer(t *testing.T) {
	g := NewWithT(t)
	const stored = "DS=Metrics Metrics Metrics Metrics Metrics Metri… 6b1b0df1909e"
	name := strings.Repeat("Metrics ", 20)
	g.Expect(describe(render.Bindings{"DS": {Name: name, UID: "a"}})).To(Equal(stored))
	g.Expect(describe(render.Bindings{"DS": {Name: name, UID: "b"}})).To(And(HaveLen(maxDescription), Not(Equal(stored))))
}

func TestAMarkInAMessageIsWholeOrAbsent(t *testing.T) {
	g := NewWithT(t)
	for length := 1; length < grafana.MaxMessage; length++ {
		mark := ownership.Mark{Owner: strings.Repeat("o", length), Resource: "web/shop", UID: "shop", Source: "shop-5f7h2kmt9b"}
		message, excess := markedMessage("from "+strings.Repeat("店", 100), mark)
		g.Expect(len(message)).To(BeNumerically("<=", grafana.MaxMessage))
		if excess == 0 {
			g.Expect(markInMessage(message, "shop")).To(HaveField("Owner", mark.Owner))
			continue
		}
		g.Expect(message).NotTo(ContainSubstring("{"))
		mark.Owner = mark.Owner[excess:]
		_, excess = markedMessage("", mark)
		g.Expect(excess).To(BeZero())
	}
}
