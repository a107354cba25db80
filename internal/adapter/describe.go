package adapter

import "encoding/json"

// Description is what a model declares, in a form that can be compared with another version of it without
// a Grafana. Datasource inputs are not filled in. Every secret in it must be replaced by Withheld.
type Description struct {
	Title   string
	Content map[string]any
	// Dashboard means that Content is a dashboard, and V2 gives its schema.
	Dashboard, V2 bool
	// Settings come from the spec alone, so they can be shown even if Content comes from a Secret.
	Settings map[string]any
	// Parts are the other objects that are written along with this one, in order.
	Parts []Part
	// NameInFolder is set for a kind whose uid changes with its resource's name. A renamed resource
	// takes over the object that has this name in the same folder, or that has one of its parts' uids.
	NameInFolder string
	// ServesOthers is as in Live.
	ServesOthers bool
	// RemovalNote says how a removal differs from a plain deletion, if it does.
	RemovalNote string
}

// Part is an object such as a group's rule. Its UID is empty if the source gives none, and its Name need not be unique.
type Part struct {
	Noun, Name, UID string
	Fields          map[string]any
}

// Describer is a Rendered model that declares more than its Preview shows, or that has parts.
type Describer interface{ Describe() Description }

// Describe returns a Describer's own description, and for any other model that of its Preview.
func Describe(model Rendered) Description {
	if describer, ok := model.(Describer); ok {
		return describer.Describe()
	}
	shown, _ := model.Preview(nil, Binding{}) // only a model with inputs fails, and that is a Describer
	description := Description{Title: shown.Title}
	_ = json.Unmarshal(shown.JSON, &description.Content) // Preview has just encoded it
	return description
}
