package alerting

import (
	"testing"

	. "github.com/onsi/gomega"
)

func TestATemplateIsStoredAsGrafanaWould(t *testing.T) {
	g := NewWithT(t)
	for text, want := range map[string]string{
		"\uFEFF a\r\n{{ .B | humanize }} \n": "{{ define \"say \\\"hi\\\"\" }}\n  a\n  {{ .B | humanize }}\n{{ end }}",
		` {{define "a"}}x{{end}} `:           `{{define "a"}}x{{end}}`,
		`{{- define "a" -}} x {{- end }}`:    `{{ define "a" -}} x {{- end }}`,
	} {
		g.Expect(NormalizeTemplate(`say "hi"`, text)).To(Equal(want))
	}
	_, err := NormalizeTemplate("name", "a\n{{ end }}")
	g.Expect(err).To(MatchError(HavePrefix("line 2: unexpected {{end}}")))
}

func TestWhatATemplateDefinesAndCalls(t *testing.T) {
	g := NewWithT(t)
	const text = `{{ define "b.x" }}{{ template "c" . }}{{ end }}{{ define "a" }}{{ tmpl.Exec "d" . }}{{ end }}`
	g.Expect(Defined(text)).To(Equal([]string{"a", "b.x"}))
	g.Expect([]bool{Calls(text, "c"), Calls(text, "d"), Calls(text, "a"), Calls(text, ".")}).To(Equal([]bool{true, true, false, false}))
}
