package conversion

import (
	"reflect"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/selection"
)

// listNamespaces sets spec.instanceNamespaces on a resource that reads a Secret, which otherwise would not reach
// the Grafanas that it selects in other namespaces.
func (c *converter) listNamespaces() {
	typed, isResource := reflect.New(apiTypes[text(c.object, "kind")]).Interface().(api.Resource)
	if !isResource {
		return
	}
	_ = decodeInto(c.object, typed) // dropUnknownFields reports any error
	if !selection.NeedsListing(typed) {
		return
	}
	if c.mirroring {
		// The old API has no such field, so an empty one is the annotation's, and withdraws the secrets.
		if _, emptied := c.spec["instanceNamespaces"]; !emptied {
			c.keepNamespacesWithSecrets()
		}
		return
	}
	grafanas := c.all.find(v5, "Grafana", func(o *Object) bool { return o.selectedBy(child(c.spec, "instanceSelector")) })
	if namespaces := distinct(grafanas, (*Object).namespace); len(namespaces) > 0 && namespaces[0] != "" {
		c.spec["instanceNamespaces"] = toAnySlice(namespaces)
	} else {
		c.note("it carries secrets, so it reaches another namespace only if spec.instanceNamespaces lists it; add that, or pass --live the Grafanas")
	}
}
