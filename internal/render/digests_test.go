package render

import (
	"testing"

	. "github.com/onsi/gomega"
)

// Ownership marks store these digests. If one changed, an upgrade would save every such dashboard again.
func TestDigestsNeverChange(t *testing.T) {
	const odd = `"text":"<a> & \u00e9 é \/ \" \\ \b\f\n\r\t \u0001 \u007f \u2028 ` + "\u2029" + ` \ud83d\ude00","numbers":[1.0,-0,1e9,1E+2,12345678901234567890123]`
	for _, c := range []struct {
		name, text string
		options    Options
		want       string
	}{
		{"classic", `{"title":"T","uid":"u","id":3,"version":9,"panels":[{"b":null,"a":true,"":[]}]}`, Options{}, "5192e2302d40cb449f9ed8bd1e1092a311bb89262b2c55311f792f225340a2a0"},
		{"a derived uid", `{"title":" T "}`, Options{}, "4cc7e94f76c9b292e9f2a71c1af7dae506decee4c524986b9f3047db8f54c61b"},
		{"escapes and numbers", `{"title":"T",` + odd + `}`, Options{}, "263d0d7e2ae751e25f58c7c001102a79f7ddb1021f01bde16538b0ae314a424e"},
		{"the same under a layer", `{"title":"T",` + odd + `}`, Options{Layers: []Document{layer("a", "# empty")}}, "263d0d7e2ae751e25f58c7c001102a79f7ddb1021f01bde16538b0ae314a424e"},
		{"odd keys", `{"title":"T","😀":1,"ｚ":2,"\u00e9":3,"Z":4,"a ":5,"a":6,"a":"\ud800"}`, Options{}, "5d6a78ac96ce0e48be77202c4bbc3b6509b6240a03bc565ae3b3b4681f30171a"},
		{"YAML", "title: T\na: &a {x: 0x1F, z: [.5, ~, 2024-01-02, 1_000]}\nb: {<<: *a}\n", Options{}, "a78d44b69be27634a8b3602e955f102f829ad42212a3b0e6d3ea88e3ac590cd8"},
		{"gzipped UTF-16", gzipped("\xff\xfet\x00i\x00t\x00l\x00e\x00:\x00 \x00\xe9\x00"), Options{}, "8a3a225493a2f6d8eab17fb43885a8a75a59ae7f89a67fb468fbbcd1e6d3baa8"},
		{"v2", `{"apiVersion":"dashboard.grafana.app/v2beta1","metadata":{"name":"n"},"spec":{"title":"T","layout":{}}}`, Options{}, "f078ba4cf786adf92dbc2eb8bb9b968957eed6d18a4e11277222e0627ba1ac43"},
		{"inputs and library panels", sharedExport, Options{}, "12f7f5fddc4acb4d840a3ce4b88f2f566c782ba3bbcda4540e84c27bbe98ace7"},
		{"every option", sharedExport, Options{
			UID: "set", Layers: []Document{layer("a", "editable: false\ntime: {from: now-1h}")}, Variables: []Variable{{"v", "b"}},
			Patches: []byte(`[{"op":"copy","from":"/time","path":"/copied"}]`), Datasources: map[string]string{"A": "Logs"},
		}, "048d608114f78f2d314070b410d547c5a515c06ab12f2f1b1f4fc6e22fd5c5be"},
	} {
		NewWithT(t).Expect(mustRender(t, c.text, c.options).Digest()).To(Equal("sha256:"+c.want), c.name)
	}

	g := NewWithT(t)
	bound, err := mustRender(t, sharedExport, Options{}).Bind(Bindings{"A": {UID: "l1", Name: "<Logs>"}})
	g.Expect(bound.Digest(), err).To(Equal("sha256:090afad98a20c314d164b87db5104d382cce02a35280e653b6cdf2cdc8ca550e"))
	panel, err := RenderPanel(doc(`{"type":"stat",`+odd+`}`), "name", Options{DefaultUID: "derived"})
	g.Expect(panel.Digest(), err).To(Equal("sha256:87013ab3dfb2352c5ad5ec5cc9b9ab6ec35fc5eeaa0d7ea01ff95659d8a4ff6e"))
}

// These uids are in people's URLs.
func TestDerivedUIDsNeverChange(t *testing.T) {
	for want, parts := range map[string][]string{
		"f82c0e24d744688284c537f1": {"team", "shop"},
		"b7ed3dc102cf221739fea0d3": {"teams", "hop"},
		"a14e1c1d37a6cf75ec2de974": {"", "Läden/店", ""},
	} {
		NewWithT(t).Expect(DeriveUID(parts...)).To(Equal(want), "%q", parts)
	}
}
