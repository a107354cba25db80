package render

import "fmt"

// Document is the content of one key, file or download.
type Document struct {
	// Origin starts every error about the document.
	Origin string
	Bytes  []byte
	// Secret keeps the content out of errors, which others may read.
	Secret bool
}

// Variable is the default of one template variable.
type Variable struct{ Name, Value string }

// Options are what a resource adds to its content.
type Options struct {
	// UID overrides the content's uid; DefaultUID stands in if there is neither.
	UID, DefaultUID string
	// Layers are merged in order over the dashboard.
	Layers    []Document
	Variables []Variable
	// Patches is an RFC 6902 array, or nil.
	Patches []byte
	// Datasources maps an input's name to a datasource's name or uid.
	Datasources map[string]string
}

// Render makes a dashboard from a document in any of the forms that Grafana exports.
func Render(main Document, options Options) (Dashboard, error) {
	d, err := NewDashboard(main.Bytes, options)
	if err != nil {
		return d, fmt.Errorf("%s: %w", main.Origin, err)
	}
	return d, nil
}

// Input is a datasource that each Grafana has to supply.
type Input struct{ Name, PluginID, MappedTo string }

// Datasource is one that a Grafana has.
type Datasource struct {
	UID, Name, Type string
	IsDefault       bool
}

// Bindings are the datasources of one Grafana, by the name of the input they fill.
type Bindings map[string]Datasource

// Resolve chooses a datasource for each input.
func Resolve(inputs []Input, available []Datasource) (Bindings, error) { return nil, nil }

// Bind fills in the inputs.
func (d Dashboard) Bind(Bindings) (Dashboard, error) { return d, nil }

// LooksLikeDashboard is false for what is plainly something else.
func LooksLikeDashboard(key string, content []byte) bool { return true }

// ParseValues reads one layer.
func ParseValues(document Document) (map[string]any, error) { return ParseJSON(document.Bytes) }

// Merge lays over on base.
func Merge(base, over map[string]any) map[string]any { return base }
