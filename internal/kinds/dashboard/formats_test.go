package dashboard

import (
	"encoding/json"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/grafana"
	"hashboard.dev/hashboard/internal/kinds/shared"
	"hashboard.dev/hashboard/internal/ownership"
)

// If the same spec gave other JSON, an upgrade would be taken for a change by the user.
func TestRenderSettingsAreStableAndHoldOnlyWhatIsRendered(t *testing.T) {
	g := NewWithT(t)
	var resource api.GrafanaDashboard
	g.Expect(yaml.UnmarshalStrict([]byte(`{url: "https://good.test", suspend: true, folder: f, valuesFrom: [{configMapRef: {name: layer}}],
		uid: u, defaultUID: d, publicSharing: {enabled: false}, values: {a: 1}, variables: [{name: v, value: x}],
		patches: [{op: remove, path: /a}], datasources: [{inputName: DS, datasourceName: Prom}]}`), &resource.Spec)).To(Succeed())
	settings, err := json.Marshal(Kind.Declare(&resource).Download.Settings)
	g.Expect(string(settings), err).To(Equal(`{"values":{"a":1},"variables":[{"name":"v","value":"x"}],"patches":[{"op":"remove","path":"/a","value":null}],` +
		`"datasources":[{"inputName":"DS","datasourceName":"Prom"}],"uid":"u","defaultUID":"d","shared":true}`))
}

func TestAMarkInAMessageIsWholeOrAbsent(t *testing.T) {
	g := NewWithT(t)
	for length := 1; length < grafana.MaxMessage; length++ {
		mark := ownership.Mark{Owner: strings.Repeat("o", length), Resource: "web/shop", UID: "shop", Source: "shop-5f7h2kmt9b"}
		message, excess := markedMessage("from "+strings.Repeat("店", 100), mark)
		g.Expect(len(message)).To(BeNumerically("<=", grafana.MaxMessage))
		if excess == 0 {
			g.Expect(shared.MarkInMessage(message, "shop")).To(HaveField("Owner", mark.Owner))
			continue
		}
		g.Expect(message).NotTo(ContainSubstring("{"))
		mark.Owner = mark.Owner[excess:]
		_, excess = markedMessage("", mark)
		g.Expect(excess).To(BeZero())
	}
}
