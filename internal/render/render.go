package render

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
)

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

// These start the errors about options, as an Origin does for a document.
const (
	variablesOrigin = "spec.variables"
	patchesOrigin   = "spec.patches"
)

// Render makes a dashboard from a document in any of the forms that Grafana exports.
func Render(main Document, options Options) (Dashboard, error) {
	var t turn
	defer t.end()
	b := t.budget()
	text, err := readText(main.Bytes, b)
	if err != nil {
		return Dashboard{}, main.blame(err)
	}
	if d, ok := renderPlain(text, options); ok {
		return d, nil
	}
	return renderTree(main, text, options, b)
}

// A draft is a dashboard on its way through the pipeline.
type draft struct {
	form
	origin string
	// changedBy names the last layer to set each top-level key that can be at fault.
	changedBy map[string]string
}

var checkedKeys = []string{"title", "uid", "__inputs", "__elements"}

func (d draft) blame(key string, err error) error {
	return fmt.Errorf("%s: %w", cmp.Or(d.changedBy[key], d.origin), err)
}

func renderTree(main Document, text []byte, options Options, b *budget) (Dashboard, error) {
	tree, err := main.parse(text, b)
	if err != nil {
		return Dashboard{}, main.blame(err)
	}
	d := draft{origin: main.Origin, changedBy: map[string]string{}}
	if d.form, err = unwrap(tree); err != nil {
		return Dashboard{}, main.blame(err)
	}
	if err := d.mergeLayers(options.Layers, b); err != nil {
		return Dashboard{}, err
	}
	if err := d.setVariables(options.Variables); err != nil {
		return Dashboard{}, fmt.Errorf("%s: %w", variablesOrigin, err)
	}
	if err := d.patch(options.Patches, b.turn); err != nil {
		return Dashboard{}, fmt.Errorf("%s: %w", patchesOrigin, err)
	}
	return d.finish(options, b.turn)
}

func (d *draft) mergeLayers(layers []Document, b *budget) error {
	for _, layer := range layers {
		values, err := parseValues(layer, b)
		if err != nil {
			return err
		}
		for _, key := range checkedKeys {
			if _, set := values[key]; set {
				d.changedBy[key] = layer.Origin
			}
		}
		mergeInto(d.tree, values)
	}
	return nil
}

func (d *draft) patch(text []byte, t *turn) error {
	if len(text) == 0 {
		return nil
	}
	patches, err := parsePatches(text, t)
	if err != nil {
		return err
	}
	for _, key := range checkedKeys {
		if patches.touches(key) {
			d.changedBy[key] = patchesOrigin
		}
	}
	return patches.apply(&d.form, t)
}

// finish fills in the inputs, checks what is left and encodes it.
func (d *draft) finish(options Options, t *turn) (Dashboard, error) {
	plan, exported := d.planInputs(options.Datasources), d.tree["__elements"]
	dropBookkeeping(d.tree)
	for _, key := range exportKeys {
		delete(d.tree, key)
	}
	if options.UID != "" {
		delete(d.tree, "uid") // an input that only it uses must block nothing
	}
	quotePanelUIDs(d.tree)
	elements, err := usedElements(exported, d.tree)
	if err != nil {
		return Dashboard{}, d.blame("__elements", err)
	}
	trees := []any{d.tree}
	for _, e := range elements {
		trees = append(trees, e.model)
	}
	out := Dashboard{V2: d.v2, APIVersion: d.apiVersion}
	if out.Inputs, err = plan.fill(trees, t.budget()); err != nil {
		return Dashboard{}, d.blame("__inputs", err)
	}

	if out.Title = strings.TrimSpace(textAt(d.tree, "title")); out.Title == "" {
		return Dashboard{}, d.blame("title", errors.New(`a dashboard needs a "title" that is text`))
	}
	out.UID = cmp.Or(options.UID, ownUID(d.tree), options.DefaultUID)
	if !validUID.MatchString(out.UID) {
		return Dashboard{}, d.blame("uid", errors.New(`"uid" must be text of at most 40 letters, digits, - and _; correct it or set spec.uid`))
	}
	if d.tree["uid"] = out.UID; d.v2 {
		delete(d.tree, "uid")
	}

	b := t.budget()
	out.JSON, err = encode(d.tree, b)
	for i := 0; err == nil && i < len(elements); i++ {
		panel := LibraryPanel{UID: elements[i].uid, Name: elements[i].name}
		panel.Model, err = encode(elements[i].model, b)
		out.Panels = append(out.Panels, panel)
	}
	if err != nil {
		return Dashboard{}, fmt.Errorf("%s: once rendered, %w", d.origin, err)
	}
	return out, nil
}
