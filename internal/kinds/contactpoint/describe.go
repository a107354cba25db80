package contactpoint

import "hashboard.dev/hashboard/internal/adapter"

var _ adapter.Describer = contactPoint{}

func (c contactPoint) Describe() adapter.Description {
	description := adapter.Description{Title: c.name, ServesOthers: true, RemovalNote: "a contact point is deleted only once nothing uses it"}
	for _, i := range c.integrations {
		description.Parts = append(description.Parts, adapter.Part{Noun: "integration", Name: i.Type, UID: i.UID, Fields: i.shown()})
	}
	return description
}
