package shared

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/render"
)

func TestAnInputStaysOnItsDatasourceWhileThatExists(t *testing.T) {
	old := render.Datasource{UID: "old", Name: "Old", Type: "prometheus"}
	newDefault := render.Datasource{UID: "new", Name: "New", Type: "prometheus", IsDefault: true}
	third := render.Datasource{UID: "third", Name: "Third", Type: "prometheus"}
	input := render.Input{Name: "DS", PluginID: "prometheus"}
	for _, test := range []struct {
		why          string
		input        render.Input
		past         adapter.Binding
		available    []render.Datasource
		want, inputs string
	}{
		{"a new input takes the default", input, adapter.Binding{}, []render.Datasource{old, newDefault}, "new", "DS=new"},
		{"a bound one stays", input, adapter.Binding{Inputs: "DS=old"}, []render.Datasource{old, newDefault}, "old", "DS=old"},
		{"also one that the first release bound", input, adapter.Binding{Description: "DS=Old (old)"}, []render.Datasource{old, newDefault}, "old", "DS=old"},
		{"it moves when its datasource goes", input, adapter.Binding{Inputs: "DS=old"}, []render.Datasource{third}, "third", "DS=old&DS=third"},
		{"stays there", input, adapter.Binding{Inputs: "DS=old&DS=third"}, []render.Datasource{third, newDefault}, "third", "DS=old&DS=third"},
		{"and goes back when it returns", input, adapter.Binding{Inputs: "DS=old&DS=third"}, []render.Datasource{third, old}, "old", "DS=old"},
		{"a mapping wins", render.Input{Name: "DS", MappedTo: "Third"}, adapter.Binding{Inputs: "DS=old"}, []render.Datasource{old, third}, "third", "DS="},
		{"and is forgotten when removed", input, adapter.Binding{Description: "DS=Third (third)", Inputs: "DS="}, []render.Datasource{third, newDefault}, "new", "DS=new"},
		{
			"another type is chosen afresh", render.Input{Name: "DS", PluginID: "loki"}, adapter.Binding{Inputs: "DS=old"},
			[]render.Datasource{old, {UID: "logs", Name: "Logs", Type: "loki"}}, "logs", "DS=old&DS=logs",
		},
	} {
		g := NewWithT(t)
		bindings, binding, err := resolveInputs([]render.Input{test.input}, test.available, test.past)
		g.Expect(bindings["DS"].UID, err).To(Equal(test.want), test.why)
		g.Expect(binding.Inputs).To(Equal(test.inputs), test.why)
	}
}

// The literal in this test is stored in Grafana. Never change it.
func TestLongBindingsAreBoundedAndStillDiffer(t *testing.T) {
	g := NewWithT(t)
	const stored = "DS=Metrics Metrics Metrics Metrics Metrics Metri… 6b1b0df1909e"
	name := strings.Repeat("Metrics ", 20)
	g.Expect(describe(render.Bindings{"DS": {Name: name, UID: "a"}})).To(Equal(stored))
	g.Expect(describe(render.Bindings{"DS": {Name: name, UID: "b"}})).To(And(HaveLen(maxDescription), Not(Equal(stored))))
}
