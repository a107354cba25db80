package converge

import (
	"cmp"
	"fmt"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/fault"
)

// These word the messages about an object. They go by its uid, unless the object has a Label and a Remedy.

func (o observation) object() *adapter.Live { return cmp.Or(o.live, &adapter.Live{}) }

// label names what two resources compete for.
func (o observation) label() string {
	return cmp.Or(o.object().Label, "uid "+cmp.Or(o.object().UID, o.want.UID))
}

func (o observation) shortDescription() string { return cmp.Or(o.live.Label, o.noun+" "+o.live.UID) }

func (o observation) description() string {
	return cmp.Or(o.live.Label, fmt.Sprintf("%s %q (uid %s)", o.noun, o.live.Title, o.live.UID))
}

func (o observation) remedy() string {
	return cmp.Or(o.object().Remedy, fmt.Sprintf("give this %s another spec.%s", o.noun, o.conflictingField()))
}

func (o observation) adoptOrAvoid() string {
	return "set spec.adopt: true to take it over, or " + cmp.Or(o.live.Remedy, "use another "+o.conflictingField())
}

func (o observation) refuseProvisioned() error {
	if o.live.Label == "" {
		return adapter.RefuseProvisioned(o.noun, o.live.UID)
	}
	if o.live.ProvisionedBy != "" {
		return fault.New(api.ReasonProvisioned, "%s is provisioned by %s, and is left alone; delete this resource, or %s", o.live.Label, o.live.ProvisionedBy, o.live.Remedy)
	}
	return fault.New(api.ReasonProvisioned, "%s is provisioned from a file or imported from Prometheus; delete it by the same means, or %s", o.live.Label, o.live.Remedy)
}

// conflictingField names the field of the spec that led to the object. A folder can be found by its title.
func (o observation) conflictingField() string {
	if o.live != nil && o.live.UID != "" && o.live.UID != o.want.UID {
		return "title"
	}
	return "uid"
}
