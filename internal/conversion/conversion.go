// Package conversion converts the objects of grafana-operator v4 and v5 to Hashboard's. It works on decoded values and
// does no I/O. The command migrate uses it on manifests, and the operator on the live objects that it mirrors.
package conversion

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"

	api "hashboard.dev/hashboard/api/v1beta1"
)

// Finalizer is the one that v5 puts on its objects.
const Finalizer = "operator.grafana.com/finalizer"

// Note says what was not carried over, or what the user has to do.
type Note struct {
	Message string
	// Harmless means that nothing is lost, and that there is nothing to do.
	Harmless bool
}

// Convert returns the objects that replace an old object of the inventory. The first is the object itself.
func (i *Inventory) Convert(o *Object) (objects []tree, notes []Note, err error) {
	c := newConverter(o, i)
	if err := c.run(); err != nil {
		return nil, nil, err
	}
	return append([]tree{c.object}, c.extra...), c.notes, nil
}

// converter holds the state for converting one old object.
type converter struct {
	from *Object
	kind Kind
	// live is from's counterpart in the cluster, or nil.
	live tree
	all  *Inventory
	// mirroring means that the result is a mirror's spec, and not a manifest. previous is the spec that the mirror has, or nil.
	mirroring bool
	previous  tree

	object, spec tree
	// extra holds the objects that the conversion adds to the output.
	extra []tree
	notes []Note
}

func newConverter(o *Object, all *Inventory) *converter {
	kind, _ := KindOf(o.apiVersion(), o.kind()) // run reports an unknown kind
	return &converter{from: o, kind: kind, live: o.live, all: all, object: runtime.DeepCopyJSON(o.value)}
}

func (c *converter) run() error {
	switch {
	case c.kind.rule == nil:
		return fmt.Errorf("there is no such kind in Hashboard (%s); what it made stays in Grafana, unmanaged", c.from.apiVersion())
	case c.object["$patch"] != nil:
		return errors.New("it is a kustomize patch; update it by hand")
	case get(c.object, "metadata.deletionTimestamp") != nil:
		return errors.New("it is being deleted")
	case c.object["spec"] == nil:
		c.object["spec"] = tree{}
	}
	if c.spec = child(c.object, "spec"); c.spec == nil {
		return errors.New("its spec is not a map")
	}
	c.object["apiVersion"] = api.GroupVersion.String()
	c.cleanMetadata()
	if c.from.IsLive() && c.all.hasManifests {
		c.note("only the cluster has it; have whatever applied it apply this instead, or Argo CD may prune it by its labels")
	}
	if err := c.kind.rule(c); err != nil {
		return err
	}
	if err := c.applySpecAnnotation(); err != nil {
		return err
	}
	c.listNamespaces()
	for _, converted := range append([]tree{c.object}, c.extra...) {
		if converted["apiVersion"] == api.GroupVersion.String() {
			c.dropUnknownFields(converted)
		}
	}
	return nil
}

func (c *converter) note(format string, args ...any) {
	c.addNote(Note{Message: fmt.Sprintf(format, args...)})
}

// noteManifest adds a note that is of no use for a mirror, whose original stays as it is.
func (c *converter) noteManifest(format string, args ...any) {
	if !c.mirroring {
		c.note(format, args...)
	}
}

func (c *converter) addNote(note Note) {
	if !slices.Contains(c.notes, note) {
		c.notes = append(c.notes, note)
	}
}

// drop removes a field of the spec and says why, if it is there.
func (c *converter) drop(path, why string) {
	if !blank(take(c.spec, path)) {
		c.note("spec.%s is not carried over: %s", path, why)
	}
}

// addObject adds a new object in the same namespace to the output, and returns it.
func (c *converter) addObject(apiVersion, kind, name string) tree {
	converted := tree{"apiVersion": apiVersion, "kind": kind, "metadata": tree{"name": name}}
	set(converted, "metadata.namespace", get(c.object, "metadata.namespace"))
	c.extra = append(c.extra, converted)
	return converted
}

// cleanMetadata removes the status, and the metadata that the cluster or the old operator added.
func (c *converter) cleanMetadata() {
	delete(c.object, "status")
	metadata := child(c.object, "metadata")
	for _, key := range []string{"uid", "resourceVersion", "generation", "creationTimestamp", "managedFields", "selfLink"} {
		delete(metadata, key)
	}
	for _, owner := range children(metadata, "ownerReferences") {
		c.noteManifest("its owner reference to %s %s is not carried over; have that stop creating the old resource", text(owner, "kind"), text(owner, "name"))
	}
	delete(metadata, "ownerReferences")
	finalizers, _ := take(metadata, "finalizers").([]any)
	for _, finalizer := range finalizers {
		if finalizer != Finalizer {
			c.noteManifest("the finalizer %v is not carried over", finalizer)
		}
	}
	for key := range child(metadata, "annotations") {
		if key == "kubectl.kubernetes.io/last-applied-configuration" || key == "argocd.argoproj.io/tracking-id" || strings.HasPrefix(key, "operator.grafana.com/") {
			c.dropAnnotation(key)
		}
	}
}

func (c *converter) dropAnnotation(key string) {
	annotations := child(c.object, "metadata.annotations")
	if delete(annotations, key); len(annotations) == 0 {
		delete(child(c.object, "metadata"), "annotations")
	}
}
