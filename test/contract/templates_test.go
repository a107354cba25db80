package contract

import (
	"net/http"
	"testing"

	. "github.com/onsi/gomega"
)

func TestATemplateIsTrimmedAndWrapped(t *testing.T) {
	onEachProvisioning(t, func(g *grafana) {
		name := random()
		path := templatesPath + "/" + name
		g.deleteLater(path)
		write := func(text string) string {
			g.Expect(g.put(path, object{"template": text})).To(answer(http.StatusAccepted))
			return g.ok(g.get(path)).text("template")
		}
		g.Expect(write(" one\ntwo\n")).To(Equal(`{{ define "` + name + "\" }}\n  one\n  two\n{{ end }}"))
		marked := `{{/* mark */}}{{ define "` + name + `" }}text{{ end }}`
		g.Expect(write(marked + "\n")).To(Equal(marked))
		g.Expect(g.ok(g.get(templatesPath)).column("name")).To(ContainElement(name))

		for _, text := range []string{"", "{{ if }}", `{{- define "a" }}{{ end }}`} {
			g.Expect(g.put(path, object{"template": text})).To(answer(http.StatusBadRequest), text)
		}
		g.Expect(g.delete(path)).To(answer(http.StatusNoContent))
		g.Expect(g.get(path)).To(answer(http.StatusNotFound))
	})
}

func TestATemplatesVersionMustBeCurrent(t *testing.T) {
	onEachProvisioning(t, func(g *grafana) {
		if !g.atLeast(11, 2) {
			g.t.Skip("templates have no version")
		}
		path := templatesPath + "/" + random()
		g.deleteLater(path)
		g.Expect(g.put(path, object{"template": "one", "version": "1"})).To(answer(http.StatusNotFound))
		changed := object{"template": "two", "version": g.put(path, object{"template": "one"}).text("version")}
		g.Expect(g.put(path, changed)).To(answer(http.StatusAccepted))
		g.Expect(g.put(path, changed)).To(answer(http.StatusConflict))
	})
}
