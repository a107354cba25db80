package rulegroup

import (
	"fmt"

	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/alerting"
)

var _ adapter.Describer = group{}

func (g group) Describe() adapter.Description {
	shown := g.declared
	if g.HasInputs() {
		shown = shown.WithDatasource(g.datasource.uid, "prometheus") // only Grafana knows the real type
	}
	description := adapter.Description{
		Title: shown.Name, NameInFolder: shown.Name,
		Content: map[string]any{"name": shown.Name, "interval": fmt.Sprint(shown.Interval, "s"), "editable": g.editable},
	}
	for _, rule := range shown.Rules {
		description.Parts = append(description.Parts, adapter.Part{Noun: "rule", Name: rule.Title, UID: rule.UID, Fields: alerting.AsObject(contentOf(rule))})
	}
	return description
}
