package kinds

import (
	"cmp"
	"encoding/json"
	"maps"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/grafana"
	"hashboard.dev/hashboard/internal/ownership"
	"hashboard.dev/hashboard/internal/render"
)

// Withheld is shown in place of a secret.
const Withheld = render.Withheld

// View is a model as one Grafana would get it, for people to look at.
type View struct {
	Title string
	// JSON has no mark, no version and nothing of a datasource's secureJsonData but its keys.
	JSON []byte
	V2   bool
	// Binding is what the model's Binder would say of its inputs.
	Binding adapter.Binding

	model adapter.Model
	bound render.Dashboard
}

// HasInputs reports whether what Show returns depends on the datasources.
func HasInputs(model adapter.Model) bool { return len(contentOf(model).Inputs) > 0 }

func contentOf(model adapter.Model) render.Dashboard {
	switch model := model.(type) {
	case dashboard:
		return model.rendered
	case libraryPanel:
		return model.rendered.Dashboard
	}
	return render.Dashboard{}
}

// AsAvailable returns a datasource's model as inputs see it.
func AsAvailable(model adapter.Model) (available render.Datasource, ok bool) {
	d, ok := model.(datasource)
	return render.Datasource{UID: d.want.UID, Name: d.want.Name, Type: d.want.Type, IsDefault: d.want.IsDefault}, ok
}

// Show binds a model to these datasources, as after past. If one is not found, the View has its inputs still open.
func Show(model adapter.Model, available []render.Datasource, past adapter.Binding) (v View, err error) {
	v = View{model: model, bound: contentOf(model)}
	bindings, binding, unresolved := resolveInputs(v.bound.Inputs, available, past)
	if v.Binding = binding; unresolved == nil {
		if v.bound, err = v.bound.Bind(bindings); err != nil {
			return v, fault.New(api.ReasonInvalidContent, "%w", err)
		}
	}

	switch model := model.(type) {
	case dashboard:
		v.Title, v.JSON, v.V2 = v.bound.Title, v.bound.JSON, v.bound.V2
	case libraryPanel:
		v.Title = model.rendered.Name
		v.JSON, err = model.rendered.Model(v.bound)
	case folder:
		v.Title = model.title
		v.JSON, err = render.Canonical(map[string]string{"uid": model.uid, "title": model.title})
	case datasource:
		v.Title = model.want.Name
		v.JSON, err = render.Canonical(withoutSecrets(model.want))
	}
	return v, cmp.Or(err, unresolved)
}

func withoutSecrets(d grafana.Datasource) grafana.Datasource {
	d.SecureJSONData = maps.Clone(d.SecureJSONData)
	for key := range d.SecureJSONData {
		d.SecureJSONData[key] = Withheld
	}
	return d
}

// Beside returns live and the view as trees that differ only where a write with this mark would change something.
func (v View) Beside(live *adapter.Live, mark ownership.Mark) (was, will map[string]any) {
	switch model := v.model.(type) {
	case dashboard:
		return render.AsSaved(live.Body, v.JSON)
	case libraryPanel:
		return panelTree(live.Body, live.Title), panelTree(v.JSON, v.Title)
	case datasource:
		var found grafana.Datasource
		_ = json.Unmarshal(live.Body, &found) // Observe encoded it
		want := withoutSecrets(asStored(model.bound(mark), found))
		// Some servers go on listing a secret that was cleared, so only a missing one counts.
		found.SecureJSONData = maps.Clone(want.SecureJSONData)
		maps.DeleteFunc(found.SecureJSONData, func(key, _ string) bool { return !found.SecureJSONFields[key] })
		return datasourceTree(found), datasourceTree(want)
	}
	return map[string]any{"title": live.Title}, map[string]any{"title": v.Title}
}

func unmarked(object []byte) map[string]any {
	var tree map[string]any
	if json.Unmarshal(object, &tree) != nil || tree == nil {
		return map[string]any{}
	}
	delete(tree, render.MarkKey)
	return tree
}

// panelTree leaves out what Grafana copies into a panel's model.
func panelTree(model []byte, name string) map[string]any {
	tree := unmarked(model)
	delete(tree, "uid")
	delete(tree, "libraryPanel")
	if tree["name"] = name; tree["description"] == "" {
		delete(tree, "description")
	}
	return tree
}

func datasourceTree(d grafana.Datasource) map[string]any {
	settings, _ := json.Marshal(d.DatasourceSettings) // text and booleans
	tree, secrets := unmarked(settings), map[string]any{}
	for key, withheld := range d.SecureJSONData {
		secrets[key] = withheld
	}
	tree["jsonData"], tree["secureJsonData"] = unmarked(d.JSONData), secrets
	return tree
}
