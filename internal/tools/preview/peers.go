package preview

import (
	"context"
	"reflect"
	"slices"

	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/applier"
	"hashboard.dev/hashboard/internal/converge"
	"hashboard.dev/hashboard/internal/tools/manifests"
)

// peers stands for the cluster's other resources, of which the CLI knows only those among the manifests.
type peers struct {
	// keeping is the namespace/name of a holder that is known to keep its object, or "".
	keeping string
}

func (peers) Rivals(context.Context, *adapter.Session, string) ([]converge.Rival, error) {
	return nil, nil
}

// Holder assumes that any other holder is the same resource under an earlier name.
func (p peers) Holder(_ context.Context, _ *adapter.Session, resource, _ string) (converge.HolderState, error) {
	if resource == p.keeping {
		return converge.HolderWants, nil
	}
	return converge.HolderNotAllowed, nil
}

func (peers) Verdicts(context.Context, string) applier.Verdicts { return nil }

func (peers) IsLocal(s *adapter.Session, _ string) bool { return s.Owner == "" }

// holderKeeps reports that another resource among the manifests holds the object, and will not give it up.
func (p *preview) holderKeeps(c comparison) bool {
	key := c.formerHolder()
	i := slices.IndexFunc(p.resources, func(r *manifests.Resource) bool { return r.Kind.Name == c.Kind.Name && r.Key() == key })
	if i < 0 {
		return false
	}
	switch holder := p.resources[i]; {
	case holder.Object.GetSyncSpec().Suspend:
		return true
	case holder.Model == nil:
		return holder.UID == "" || holder.UID == c.Live.UID
	case c.Live.UID == c.Model.UID():
		return holder.Model.UID() == c.Live.UID
	default:
		// The object was found by its name, or by a part that may be moving from one resource to the other.
		name := adapter.Describe(holder.Model).NameInFolder
		return name != "" && name == adapter.Describe(c.Model).NameInFolder &&
			reflect.DeepEqual(holder.Needs(holder.Object.GetNamespace()), c.Needs(c.Object.GetNamespace()))
	}
}
