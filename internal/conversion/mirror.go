package conversion

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"

	api "hashboard.dev/hashboard/api/v1beta1"
)

// SpecAnnotation, on an object of grafana-operator's, holds fields of Hashboard's spec as YAML. Each replaces the
// converted field, and null removes it. It is for what the old API can't say.
const SpecAnnotation = "hashboard.dev/spec"

// Mirror converts a live v5 object, the original, to the spec of the resource that serves it.
//
// Some values are known only from what grafana-operator recorded, and those records don't last. They are read from the
// original and from the v5 Grafanas once, while previous is nil. From then on they come from previous, the mirror's spec.
func Mirror(original, previous tree, grafanas []tree) (spec tree, notes []Note, err error) {
	from := NewObject(original)
	var others []*Object
	if previous == nil && from.wasSynced() {
		for _, grafana := range grafanas {
			others = append(others, NewObject(grafana))
		}
	}
	c := newConverter(from, NewInventory([]*Object{from}, others, ""))
	c.mirroring, c.previous = true, runtime.DeepCopyJSON(previous)
	if err := c.run(); err != nil {
		return nil, nil, err
	}
	return c.spec, c.notes, nil
}

// Connection changes the converted spec of a managed Grafana to that of an external one, for a server at url that
// grafana-operator runs. name is the Grafana's.
func Connection(spec tree, name, url string) tree {
	spec = runtime.DeepCopyJSON(spec)
	external := tree{"url": url}
	if get(spec, "client.useKubeAuth") != true {
		for _, part := range loginParts {
			external[part.field] = tree{"name": credentialsOf(name), "key": part.variable}
			set(external, part.field, spec[part.field])
		}
	}
	for _, field := range workloadFields() {
		delete(spec, field)
	}
	spec["external"] = external
	return spec
}

// workloadFields lists the fields that only a managed Grafana has.
func workloadFields() (names []string) {
	for field := range reflect.TypeFor[api.Workload]().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		names = append(names, name)
	}
	return names
}

// wasSynced reports whether v5 has reconciled a live object. Hashboard never writes lastResync.
func (o *Object) wasSynced() bool { return text(o.value, "status.lastResync") != "" }

// applySpecAnnotation moves the fields in SpecAnnotation to the spec.
func (c *converter) applySpecAnnotation() error {
	written, annotated := child(c.object, "metadata.annotations")[SpecAnnotation].(string)
	if !annotated {
		return nil
	}
	var value any
	err := utilyaml.Unmarshal([]byte(written), &value)
	fields, isMap := value.(tree)
	if err != nil || !isMap {
		return fmt.Errorf("the annotation %s must hold fields of the spec, such as {deletionPolicy: Orphan}: %w", SpecAnnotation, cmp.Or(err, errors.New("it is not a map")))
	}
	// A mistyped field is refused, because the setting that it was meant for may protect something.
	spec, _ := fieldOf(apiTypes[text(c.object, "kind")], "spec")
	for _, key := range keys(fields) {
		if _, known := fieldOf(spec.Type, key); !known {
			return fmt.Errorf("the annotation %s sets %s, which is no field of Hashboard's %s", SpecAnnotation, key, c.object["kind"])
		}
		child(c.object, "spec")[key] = fields[key]
	}
	c.dropAnnotation(SpecAnnotation)
	return nil
}

// followContentUID gives a mirror v5's uid: that in the content, else the original's metadata.uid. A chart can
// change the uid in its content, so a dashboard's is never copied to spec.uid.
func (c *converter) followContentUID() {
	fallback := text(c.live, "metadata.uid")
	if c.kind.Name == "GrafanaDashboard" {
		c.spec["defaultUID"] = cmp.Or(text(c.previous, "defaultUID"), fallback)
		return
	}
	// A library panel has no defaultUID.
	own, known := c.uidInContent()
	if own == "" && (known || text(c.live, "status.uid") == fallback || !blank(c.previous["uid"])) {
		c.spec["uid"] = cmp.Or(text(c.previous, "uid"), fallback)
	}
}

// keepNamespacesWithSecrets lets a mirror's secrets reach only the namespaces to which v5 had already sent them.
// The selector can't decide that, because anyone can copy a Grafana's labels.
func (c *converter) keepNamespacesWithSecrets() {
	set(c.spec, "instanceNamespaces", c.previous["instanceNamespaces"])
	recipients := c.all.find(v5, GrafanaKind, func(grafana *Object) bool {
		return c.from.reaches(grafana) && c.recordedUID(grafana) != ""
	})
	namespaces := distinct(recipients, (*Object).namespace)
	if slices.ContainsFunc(namespaces, func(name string) bool { return name != c.from.namespace() }) {
		c.spec["instanceNamespaces"] = toAnySlice(namespaces)
	}
}
