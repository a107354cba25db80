package folder

import "hashboard.dev/hashboard/internal/adapter"

var _ adapter.Describer = folder{}

func (f folder) Describe() adapter.Description {
	description := adapter.Description{Title: f.title, Content: map[string]any{"title": f.title}, RemovalNote: "a folder is deleted only once it is empty"}
	if f.permissions != nil {
		description.Settings = map[string]any{"permissions": f.permissions}
	}
	return description
}
