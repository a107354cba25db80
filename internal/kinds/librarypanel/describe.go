package librarypanel

import (
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/kinds/shared"
)

var _ adapter.Describer = libraryPanel{}

func (p libraryPanel) Describe() adapter.Description {
	model, _ := p.rendered.Model(p.rendered.Dashboard) // RenderPanel has encoded it
	content := shared.PanelTree(model, p.Title())
	if p.HasInputs() {
		content["__inputs"] = shared.DescribeInputs(p.rendered.Inputs)
	}
	return adapter.Description{Title: p.Title(), Content: content, RemovalNote: "a library panel is deleted only once no dashboard shows it"}
}
