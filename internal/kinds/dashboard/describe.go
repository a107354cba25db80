package dashboard

import (
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/kinds/shared"
)

var _ adapter.Describer = dashboard{}

func (d dashboard) Describe() adapter.Description {
	description := adapter.Description{
		Title: d.rendered.Title, Content: shared.WithoutMark(d.rendered.JSON), Dashboard: true, V2: d.rendered.V2, Settings: map[string]any{},
	}
	if d.HasInputs() {
		description.Content["__inputs"] = shared.DescribeInputs(d.rendered.Inputs)
	}
	if d.permissions != nil {
		description.Settings["permissions"] = d.permissions
	}
	if spec := d.sharing; spec != nil {
		description.Settings["publicSharing"] = sharingTree(spec.Enabled == nil || *spec.Enabled, spec.AnnotationsEnabled, spec.TimeSelectionEnabled)
	}
	for _, panel := range d.rendered.Panels {
		description.Parts = append(description.Parts, adapter.Part{Noun: "library panel", Name: panel.Name, UID: panel.UID, Fields: shared.PanelTree(panel.Model, panel.Name)})
	}
	return description
}
