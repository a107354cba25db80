package workload

import (
	"testing"

	. "github.com/onsi/gomega"
	"gopkg.in/ini.v1"
	"pgregory.net/rapid"

	"hashboard.dev/hashboard/internal/render"
)

func configOf(t *testing.T, layer string) (Config, error) {
	return MergeConfig(grafana(t, "{}"), []render.Document{{Origin: "layer", Bytes: []byte(layer)}})
}

func TestValuesAreWrittenAsTyped(t *testing.T) {
	g := NewWithT(t)
	config, err := configOf(t, "global: {app_mode: production}\na: {big: 1000000, huge: 9007199254740993, ratio: 0.000001, flag: true, mode: off, none: ''}")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(string(config.INI())).To(HavePrefix(
		"app_mode = production\n[a]\nbig = 1000000\nflag = true\nhuge = 9007199254740993\nmode = off\nnone = \nratio = 0.000001\n"))
}

// gopkg.in/ini.v1 is the parser that Grafana uses.
func TestGrafanasParserReadsAnyValueUnchanged(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := NewWithT(t)
		value := rapid.StringOf(rapid.RuneFrom([]rune("#;\"\"\"'`\\ \t=:[]aé"))).Draw(t, "value")
		file, err := ini.Load(Config{"s": {"a": value, "b": "next"}}.INI())
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(file.Section("s").KeysHash()).To(Equal(map[string]string{"a": value, "b": "next"}))
	})
}

func TestNothingCanInjectALine(t *testing.T) {
	for layer, message := range map[string]string{
		`a: {b: "x\nc = d"}`:                 "line break",
		`a: {b: "x\rc = d"}`:                 "line break",
		`a: {"b = x\nc": d}`:                 "a key cannot have",
		`"a]\n[b": {c: d}`:                   "not a section",
		`a: b`:                               "not a section",
		`auth: {github: {enabled: true}}`:    "with its dot",
		`security: {admin_password: "${P}"}`: "cannot be expanded",
	} {
		_, err := configOf(t, layer)
		NewWithT(t).Expect(err).To(MatchError(And(HavePrefix("layer: "), ContainSubstring(message))), layer)
	}
}
