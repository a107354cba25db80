package kinds

import (
	"encoding/json"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	api "hashboard.dev/hashboard/api/v1beta1"
)

// Other bytes for the same spec would be taken for a user's change after an upgrade.
func TestRenderSettingsAreStableAndHoldOnlyWhatIsRendered(t *testing.T) {
	g := NewWithT(t)
	var dashboard api.GrafanaDashboard
	g.Expect(yaml.UnmarshalStrict([]byte(`{url: "https://good.test", suspend: true, folder: f, valuesFrom: [{configMapRef: {name: layer}}],
		uid: u, defaultUID: d, publicSharing: {enabled: false}, values: {a: 1}, variables: [{name: v, value: x}],
		patches: [{op: remove, path: /a}], datasources: [{inputName: DS, datasourceName: Prom}]}`), &dashboard.Spec)).To(Succeed())
	settings, err := json.Marshal(Dashboard.Declare(&dashboard).Download.Settings)
	g.Expect(string(settings), err).To(Equal(`{"values":{"a":1},"variables":[{"name":"v","value":"x"}],"patches":[{"op":"remove","path":"/a","value":null}],` +
		`"datasources":[{"inputName":"DS","datasourceName":"Prom"}],"uid":"u","defaultUID":"d","shared":true}`))
}
