package converge

import (
	"cmp"
	"slices"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/applier"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/ownership"
)

// decision is what a resource may do with a target.
type decision int

const (
	// refuse comes with an error that says why.
	refuse decision = iota
	// create means that no object has the uid.
	create
	// maintain means that the resource already holds the object.
	maintain
	// inherit takes an object that Hashboard wrote and that its last holder no longer wants.
	inherit
	// adopt takes an object that Hashboard does not hold.
	adopt
	// standBy leaves the object to a holder that writes exactly the same content, or that its applier wants instead.
	standBy
	// borrow uses the object without ever writing to it.
	borrow
)

// decide says whether a resource may write to a target. Together with
// successor, it is the only rule for who may take an object over.
func decide(o observation) (decision, error) {
	switch {
	case o.live == nil:
		return o.unlessRivalHolds(create)
	case o.live.Borrowed:
		return borrow, nil
	case o.live.HeldBy != "":
		return refuse, fault.New(api.ReasonUIDConflict,
			"%s is held by %s; delete one of the two resources, or %s", o.shortDescription(), o.live.HeldBy, o.remedy())
	case o.live.Provisioned:
		return refuse, o.refuseProvisioned()
	}

	mark := o.live.Mark
	if mark == nil || mark.Released {
		return o.decideUnheld()
	}
	// After spec.ownerID is edited, the record still has the old owner ID.
	if mark.Owner != o.want.Owner && mark.Owner != o.record.OwnerID && !o.localOwner {
		return refuse, fault.New(api.ReasonOtherOwner,
			"%s is held by %s of another Hashboard owner, %q; orphan it there and adopt it here or, if that owner was this Grafana resource, set its spec.ownerID to that",
			o.shortDescription(), cmp.Or(mark.Resource, "no resource"), mark.Owner)
	}
	switch {
	case mark.Resource == o.want.Resource && (mark.Owner == o.want.Owner || o.localOwner):
		return maintain, nil
	case mark.Resource == o.want.Resource:
		return inherit, nil
	case mark.Resource == "":
		return o.unlessMadeForOthers(o.live.MadeFor)
	}

	// A resource in another namespace waits until the holder hands the object over. A successor in the holder's
	// own namespace then comes first, and an object that the holder orphans stays orphaned.
	otherNamespace := !o.sharesNamespace(mark.Resource)
	switch {
	case o.holder == HolderWants && o.replaces(mark.Resource, o.holderVerdicts):
		return inherit, nil
	case o.holder == HolderWants, otherNamespace && o.holder == HolderDeleting, otherNamespace && o.holder == HolderRemoving && !o.adopt:
		return o.yieldTo(*mark, o.holderVerdicts)
	case o.holder == HolderGone, o.live.ServesOthers:
		return o.unlessMadeForOthers([]string{ownership.NamespaceOf(mark.Resource)})
	}
	return inherit, nil
}

// decideUnheld handles an object that a person made, or that its holder orphaned.
func (o observation) decideUnheld() (decision, error) {
	mark := o.live.Mark
	unprovisioned := o.record.Provisioned && !o.live.SharedWithTool && o.live.IsRecordedIn(o.record) && (o.record.Version == o.live.Version || o.live.Untouched)
	switch {
	case mark != nil && mark.Owner == o.want.Owner && mark.Resource == o.want.Resource:
		return inherit, nil
	case o.adopt && mark == nil:
		return o.unlessRivalHolds(adopt)
	case o.adopt, unprovisioned:
		return adopt, nil
	}
	if decided, err := o.unlessRivalHolds(refuse); err != nil {
		return decided, err
	}
	return refuse, fault.New(api.ReasonNotOwned,
		"%s exists in Grafana and is not this resource's; %s", o.description(), o.adoptOrAvoid())
}

// mayTakeFromOthers reports whether the resource may take an object that was made for another namespace. A resource
// that held this target before may, because after a wipe the other namespace can be restored first.
func (o observation) mayTakeFromOthers() bool {
	return o.adopt || o.record.Held() && o.record.Digest == o.want.Digest && o.record.FolderUID == o.want.Folder
}

// unlessMadeForOthers handles an object that Hashboard made and that no resource holds.
func (o observation) unlessMadeForOthers(namespaces []string) (decision, error) {
	others := adapter.OtherNamespaces(namespaces, o.want.Resource)
	switch {
	case len(others) == 0, o.mayTakeFromOthers():
		return inherit, nil
	case o.live.Borrowable:
		return borrow, nil
	}
	return refuse, fault.New(api.ReasonNotOwned,
		"%s was made for namespace %s; %s", o.shortDescription(), fault.List(others), o.adoptOrAvoid())
}

// unlessRivalHolds uses the other resources' statuses when there is no mark, so that a wipe does not change who holds a uid.
func (o observation) unlessRivalHolds(otherwise decision) (decision, error) {
	for _, rival := range o.rivals {
		if rival.Record.Held() && (!o.record.Held() || rival.Resource < o.want.Resource) && !o.replaces(rival.Resource, rival.Verdicts) {
			return o.yieldTo(ownership.Mark{
				Owner: rival.Owner, Resource: rival.Resource, Digest: rival.Record.Digest, Folder: rival.Record.FolderUID,
			}, rival.Verdicts)
		}
	}
	return otherwise, nil
}

// yieldTo leaves the object to its holder. It always returns an error, which says why.
func (o observation) yieldTo(holder ownership.Mark, verdicts applier.Verdicts) (decision, error) {
	// The record stands in for the verdicts after a restart, when the applier's status may allow no conclusion.
	by := verdicts.Replaces(o.verdicts)
	if by != "" && o.sharesNamespace(holder.Resource) || o.record.ReplacedBy == holder.Resource && !o.verdicts.Wanted() {
		by = cmp.Or(by, verdicts.Applier(), "its applier")
		return standBy, replacedError{fault.New(api.ReasonStandby,
			"standing by: %s holds %s, because %s no longer wants this resource; it can be pruned", holder.Resource, o.label(), by), holder.Resource}
	}
	// A resource with the same content counts as healthy, because Argo CD's PruneLast
	// deletes a renamed resource only once the new one is healthy.
	if holder.Owner == o.want.Owner && holder.Digest == o.want.Digest && holder.Folder == o.want.Folder {
		same := "the same content"
		if o.want.Seal != "" {
			same = "the same settings, and its own secrets"
		}
		return standBy, fault.New(api.ReasonStandby, "standing by: %s holds %s with %s", holder.Resource, o.label(), same)
	}
	if o.holder == HolderDeleting || o.holder == HolderRemoving {
		return refuse, fault.New(api.ReasonUIDConflict,
			"%s is held by %s until that has given it up; wait for that, or %s", o.label(), holder.Resource, o.remedy())
	}
	via := ""
	if holder.Owner != o.want.Owner {
		via = " (owner " + holder.Owner + ")"
	}
	return refuse, fault.New(api.ReasonUIDConflict,
		"%s is held by %s%s; %s, or delete that resource", o.label(), holder.Resource, via, o.remedy())
}

// replaces reports that an applier wants this resource instead of another. That counts only within a namespace,
// because anyone who can write an Application can list any other namespace's resources in its status.
func (o observation) replaces(other string, verdicts applier.Verdicts) bool {
	return o.sharesNamespace(other) && o.verdicts.Replaces(verdicts) != ""
}

func (o observation) sharesNamespace(other string) bool {
	return ownership.NamespaceOf(other) == ownership.NamespaceOf(o.want.Resource)
}

// replacedError is the reason for standing by if the resource's applier wants another resource instead.
type replacedError struct {
	error
	by string
}

func (e replacedError) Unwrap() error { return e.error }

// successor returns the rival to which the holder of an object hands it, or nil. Rivals are oldest first.
func successor(live *adapter.Live, rivals []Rival, policy api.DeletionPolicy) *Rival {
	namespace := ownership.NamespaceOf(live.Mark.Resource)
	i := slices.IndexFunc(rivals, func(r Rival) bool { return ownership.NamespaceOf(r.Resource) == namespace })
	if i < 0 && policy != api.DeletionOrphan {
		i = slices.IndexFunc(rivals, func(r Rival) bool { return r.Adopt || !live.ServesOthers })
	}
	if i < 0 {
		return nil
	}
	return &rivals[i]
}
