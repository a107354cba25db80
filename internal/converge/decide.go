package converge

import (
	"cmp"
	"slices"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/ownership"
)

// decision is a resource's right to a place.
type decision int

const (
	// refused comes with an error that says why.
	refuse decision = iota
	create
	maintain
	// inheriting is taking over from a holder that has let go.
	inherit
	adopt
	// standBy leaves the object to a holder that writes exactly the same.
	standBy
	borrow
)

// decide decides whether a resource may write to a place. Together with successor, it is
// the one rule for who may take an object over.
func decide(o observation) (decision, error) {
	switch {
	case o.live == nil:
		return o.unlessRivalHolds(create)
	case o.live.Borrowed:
		return borrow, nil
	case o.live.Provisioned:
		return refuse, adapter.RefuseProvisioned(o.noun, o.live.UID)
	}

	mark := o.live.Mark
	if mark == nil || mark.Released {
		return o.decideUnheld()
	}
	// After the owner ID is edited, the record still knows the old one.
	if mark.Owner != o.want.Owner && mark.Owner != o.record.OwnerID && !o.localOwner {
		return refuse, fault.New(api.ReasonOtherOwner,
			"%s %s is held by %s of another Hashboard owner, %q; orphan it there and adopt it here or, if that owner was this Grafana resource, set its spec.ownerID to that",
			o.noun, o.live.UID, cmp.Or(mark.Resource, "no resource"), mark.Owner)
	}
	switch {
	case mark.Resource == o.want.Resource && (mark.Owner == o.want.Owner || o.localOwner):
		return maintain, nil
	case mark.Resource == o.want.Resource:
		return inherit, nil
	case mark.Resource == "":
		return o.unlessMadeForOthers(o.live.MadeFor)
	}

	// Another namespace waits for the holder to hand the object over, so that a successor in
	// the holder's own namespace goes first, and so that Orphan is final.
	namespace := ownership.NamespaceOf(mark.Resource)
	otherNamespace := namespace != ownership.NamespaceOf(o.want.Resource)
	switch {
	case o.holder == HolderWants, otherNamespace && o.holder == HolderDeleting, otherNamespace && o.holder == HolderLeaving && !o.adopt:
		return o.yieldTo(*mark)
	case o.holder == HolderGone:
		return o.unlessMadeForOthers([]string{namespace})
	}
	return inherit, nil
}

// decideUnheld is for an object that a person made, or that its holder orphaned.
func (o observation) decideUnheld() (decision, error) {
	mark := o.live.Mark
	unprovisioned := o.record.Provisioned && !o.live.SharedWithTool && describes(o.record, o.live) && (o.record.Version == o.live.Version || o.live.Untouched)
	switch {
	case mark != nil && mark.Owner == o.want.Owner && mark.Resource == o.want.Resource:
		return inherit, nil
	case o.adopt && mark == nil:
		return o.unlessRivalHolds(adopt)
	case o.adopt, unprovisioned:
		return adopt, nil
	}
	if decided, err := o.unlessRivalHolds(refuse); decided != refuse || err != nil {
		return decided, err
	}
	return refuse, fault.New(api.ReasonNotOwned,
		"%s %q (uid %s) exists in Grafana and is not this resource's; set spec.adopt: true to take it over, or use another %s",
		o.noun, o.live.Title, o.live.UID, o.conflictingField())
}

// mayTakeFromOthers reports whether the resource may have what was made for another namespace.
// One that held this very place before may: after a wipe, the others can get there first.
func (o observation) mayTakeFromOthers() bool {
	return o.adopt || o.record.Held() && o.record.Digest == o.want.Digest && o.record.FolderUID == o.want.Folder
}

// unlessMadeForOthers is for an object of ours that no resource holds.
func (o observation) unlessMadeForOthers(namespaces []string) (decision, error) {
	others := adapter.OtherNamespaces(namespaces, o.want.Resource)
	switch {
	case len(others) == 0, o.mayTakeFromOthers():
		return inherit, nil
	case o.live.Borrowable:
		return borrow, nil
	}
	return refuse, fault.New(api.ReasonNotOwned,
		"%s %s was made for namespace %s; set spec.adopt: true to take it over, or use another %s", o.noun, o.live.UID, fault.List(others), o.conflictingField())
}

// unlessRivalHolds keeps the first holder first when the object, and its mark with it, is lost.
func (o observation) unlessRivalHolds(otherwise decision) (decision, error) {
	for _, rival := range o.rivals {
		if rival.Record.Held() && (!o.record.Held() || rival.Resource < o.want.Resource) {
			return o.yieldTo(ownership.Mark{
				Owner: rival.Owner, Resource: rival.Resource, Digest: rival.Record.Digest, Folder: rival.Record.FolderUID,
			})
		}
	}
	return otherwise, nil
}

func (o observation) yieldTo(holder ownership.Mark) (decision, error) {
	uid := cmp.Or(cmp.Or(o.live, &adapter.Live{}).UID, o.want.UID)
	// Argo CD's PruneLast removes a renamed resource only once its successor is healthy.
	if holder.Owner == o.want.Owner && holder.Digest == o.want.Digest && holder.Folder == o.want.Folder {
		same := "the same content"
		if o.want.Seal != "" {
			same = "the same settings, and its own secrets"
		}
		return standBy, fault.New(api.ReasonStandby, "standing by: %s holds uid %s with %s", holder.Resource, uid, same)
	}
	if o.holder == HolderDeleting || o.holder == HolderLeaving {
		return refuse, fault.New(api.ReasonUIDConflict,
			"uid %s is held by %s until that has given it up; wait for that, or give this %s another spec.%s", uid, holder.Resource, o.noun, o.conflictingField())
	}
	via := ""
	if holder.Owner != o.want.Owner {
		via = " (owner " + holder.Owner + ")"
	}
	return refuse, fault.New(api.ReasonUIDConflict,
		"uid %s is held by %s%s; give this %s another spec.%s, or delete that resource", uid, holder.Resource, via, o.noun, o.conflictingField())
}

// conflictingField names the field by which the resource has met the object. A folder can be met by its title.
func (o observation) conflictingField() string {
	if o.live != nil && o.live.UID != "" && o.live.UID != o.want.UID {
		return "title"
	}
	return "uid"
}

// successor returns the rival to which a holder hands its object, or nil. Rivals are oldest first.
func successor(holder string, rivals []Rival, policy api.DeletionPolicy) *Rival {
	if i := slices.IndexFunc(rivals, func(r Rival) bool { return ownership.NamespaceOf(r.Resource) == ownership.NamespaceOf(holder) }); i >= 0 {
		return &rivals[i]
	}
	if len(rivals) == 0 || policy == api.DeletionOrphan {
		return nil
	}
	return &rivals[0]
}
