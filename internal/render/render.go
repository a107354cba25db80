package render

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
)

// Options are what a resource adds to its content.
type Options struct {
	// UID overrides the content's uid. DefaultUID is used if neither is set.
	UID, DefaultUID string
	// Layers are merged in order over the dashboard.
	Layers    []Document
	Variables []Variable
	// Patches is an RFC 6902 array, or nil.
	Patches []byte
	// Datasources maps an input's name to a datasource's name or uid.
	Datasources map[string]string
}

// patchesOrigin prefixes the errors about patches, as a Document's Origin does for its errors.
const patchesOrigin = "spec.patches"

// Render makes a dashboard from a document in any of the forms that Grafana exports.
func Render(main Document, options Options) (Dashboard, error) {
	var lock largeInputLock
	defer lock.release()
	b := lock.newBudget()
	text, err := readText(main.Bytes, b)
	if err != nil {
		return Dashboard{}, main.withOrigin(err)
	}
	if d, ok := renderFast(text, options); ok {
		return d, nil
	}
	return renderTree(main, text, options, b)
}

// A draft is a dashboard that is being rendered.
type draft struct {
	unwrapped
	origin string
	// changedBy names the layer or patch that last set each of checkedKeys, so that an error can point to it.
	changedBy map[string]string
}

// checkedKeys are the top-level keys that finish validates.
var checkedKeys = []string{"title", "uid", "__inputs", "__elements"}

func (d draft) withOrigin(key string, err error) error {
	return fmt.Errorf("%s: %w", cmp.Or(d.changedBy[key], d.origin), err)
}

func renderTree(main Document, text []byte, options Options, b *budget) (Dashboard, error) {
	tree, err := main.parse(text, b)
	if err != nil {
		return Dashboard{}, main.withOrigin(err)
	}
	d := draft{origin: main.Origin, changedBy: map[string]string{}}
	if d.unwrapped, err = unwrap(tree); err != nil {
		return Dashboard{}, main.withOrigin(err)
	}
	if err := d.mergeLayers(options.Layers, b); err != nil {
		return Dashboard{}, err
	}
	if err := d.setVariables(options.Variables); err != nil {
		return Dashboard{}, fmt.Errorf("spec.variables: %w", err)
	}
	if err := d.patch(options.Patches, b.lock); err != nil {
		return Dashboard{}, fmt.Errorf("%s: %w", patchesOrigin, err)
	}
	return d.finish(options, b.lock)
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
		d.tree = Merge(d.tree, values)
	}
	return nil
}

func (d *draft) patch(text []byte, lock *largeInputLock) error {
	if len(text) == 0 {
		return nil
	}
	patches, err := parsePatches(text, lock)
	if err != nil {
		return err
	}
	for _, key := range checkedKeys {
		if patches.mayChange(key) {
			d.changedBy[key] = patchesOrigin
		}
	}
	return patches.apply(&d.unwrapped, lock)
}

// finish fills in the fixed inputs, validates the dashboard and encodes it.
func (d *draft) finish(options Options, lock *largeInputLock) (Dashboard, error) {
	plan, exported := d.planInputs(options.Datasources), d.tree["__elements"]
	dropMetadata(d.tree)
	for _, key := range exportKeys {
		delete(d.tree, key)
	}
	if options.UID != "" {
		delete(d.tree, "uid") // an input that only the overridden uid uses must not be required
	}
	quotePanelUIDs(d.tree)
	panels, err := usedPanels(exported, d.tree)
	if err != nil {
		return Dashboard{}, d.withOrigin("__elements", err)
	}
	trees := []any{d.tree}
	for _, panel := range panels {
		trees = append(trees, panel.model)
	}
	out := Dashboard{V2: d.v2, APIVersion: d.apiVersion}
	if out.Inputs, err = plan.fill(trees, lock.newBudget()); err != nil {
		return Dashboard{}, d.withOrigin("__inputs", err)
	}

	if out.Title = strings.TrimSpace(textAt(d.tree, "title")); out.Title == "" {
		return Dashboard{}, d.withOrigin("title", errors.New(`a dashboard needs a "title" that is text`))
	}
	out.UID = cmp.Or(options.UID, ownUID(d.tree), options.DefaultUID)
	if !validUID.MatchString(out.UID) {
		return Dashboard{}, d.withOrigin("uid", errors.New(`"uid" must be text of at most 40 letters, digits, - and _; correct it or set spec.uid`))
	}
	if d.tree["uid"] = out.UID; d.v2 {
		delete(d.tree, "uid")
	}

	b := lock.newBudget()
	out.JSON, err = encode(d.tree, b)
	for i := 0; err == nil && i < len(panels); i++ {
		panel := LibraryPanel{UID: panels[i].uid, Name: panels[i].name}
		panel.Model, err = encode(panels[i].model, b)
		out.Panels = append(out.Panels, panel)
	}
	if err != nil {
		return Dashboard{}, fmt.Errorf("%s: once rendered, %w", d.origin, err)
	}
	return out, nil
}
