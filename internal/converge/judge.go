package converge

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/ownership"
)

// standing is a resource's right to a place.
type standing int

const (
	// refused comes with an error that says why.
	refused standing = iota
	vacant
	holding
	// inheriting is taking over from a holder that has let go.
	inheriting
	adopting
	// standingBy leaves the object to a holder that writes exactly the same.
	standingBy
	borrowing
)

// facts is all that judge needs.
type facts struct {
	noun string
	// want is the mark that the resource would write.
	want   ownership.Mark
	record api.InstanceStatus
	adopt  bool
	// note is what the Binder had to say.
	note string

	live   *adapter.Live
	rivals []Rival
	// localOwner and holder are about those named in live's mark.
	localOwner bool
	holder     HolderState
}

// judge decides whether a resource may write to a place. Together with successor, it is
// the one rule for who may take an object over.
func judge(f facts) (standing, error) {
	switch {
	case f.live == nil:
		return f.unlessRivalHolds(vacant)
	case f.live.Borrowed:
		return borrowing, nil
	case f.live.Provisioned:
		return refused, RefuseProvisioned(f.noun, f.live.UID)
	}

	mark := f.live.Mark
	if mark == nil || mark.Released {
		return f.judgeUnheld()
	}
	// After the owner ID is edited, the record still knows the old one.
	if mark.Owner != f.want.Owner && mark.Owner != f.record.OwnerID && !f.localOwner {
		return refused, fault.New(api.ReasonOtherOwner,
			"%s %s is held by %s of another Hashboard owner, %q; orphan it there and adopt it here or, if that owner was this Grafana resource, set its spec.ownerID to that",
			f.noun, f.live.UID, cmp.Or(mark.Resource, "no resource"), mark.Owner)
	}
	switch {
	case mark.Resource == f.want.Resource && (mark.Owner == f.want.Owner || f.localOwner):
		return holding, nil
	case mark.Resource == f.want.Resource:
		return inheriting, nil
	case mark.Resource == "":
		return f.unlessMadeForOthers(f.live.MadeFor)
	}

	// Another namespace waits for the holder to hand the object over, so that a successor in
	// the holder's own namespace goes first, and so that Orphan is final.
	namespace := ownership.NamespaceOf(mark.Resource)
	stranger := namespace != ownership.NamespaceOf(f.want.Resource)
	switch {
	case f.holder == HolderWants, stranger && f.holder == HolderDeleting, stranger && f.holder == HolderLeaving && !f.adopt:
		return f.yieldTo(*mark)
	case f.holder == HolderGone:
		return f.unlessMadeForOthers([]string{namespace})
	}
	return inheriting, nil
}

// RefuseProvisioned is the error for an object that something other than a person or Hashboard keeps.
func RefuseProvisioned(noun, uid string) error {
	return fault.New(api.ReasonProvisioned, "%s %s is provisioned from a file, or managed by Git Sync, Terraform or kubectl; "+
		"it is taken over once the file no longer supplies it, or the tool's annotation grafana.app/managerId is removed", noun, uid)
}

// mayTakeFromOthers reports whether the resource may have what was made for another namespace.
// One that held this very place before may: after a wipe, the others can get there first.
func (f facts) mayTakeFromOthers() bool {
	return f.adopt || f.record.Held() && f.record.Digest == f.want.Digest && f.record.FolderUID == f.want.Folder
}

// unlessMadeForOthers is for an object of ours that no resource holds.
func (f facts) unlessMadeForOthers(namespaces []string) (standing, error) {
	others := OtherNamespaces(namespaces, f.want.Resource)
	switch {
	case len(others) == 0, f.mayTakeFromOthers():
		return inheriting, nil
	case f.live.Borrowable:
		return borrowing, nil
	}
	return refused, fault.New(api.ReasonNotOwned,
		"%s %s was made for namespace %s; set spec.adopt: true to take it over, or use another %s", f.noun, f.live.UID, fault.List(others), f.clash())
}

// clash names the field by which the resource has met the object. A folder can be met by its title.
func (f facts) clash() string {
	if f.live != nil && f.live.UID != "" && f.live.UID != f.want.UID {
		return "title"
	}
	return "uid"
}

// OtherNamespaces returns, in order, those of the namespaces that are not a resource's own.
func OtherNamespaces(namespaces []string, resource string) []string {
	return sets.List(sets.New(namespaces...).Delete(ownership.NamespaceOf(resource)))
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

// judgeUnheld is for an object that a person made, or that its holder orphaned.
func (f facts) judgeUnheld() (standing, error) {
	mark := f.live.Mark
	unprovisioned := f.record.Provisioned && !f.live.SharedWithTool && describes(f.record, f.live) && (f.record.Version == f.live.Version || f.live.Untouched)
	switch {
	case mark != nil && mark.Owner == f.want.Owner && mark.Resource == f.want.Resource:
		return inheriting, nil
	case f.adopt && mark == nil:
		return f.unlessRivalHolds(adopting)
	case f.adopt, unprovisioned:
		return adopting, nil
	}
	if standing, err := f.unlessRivalHolds(refused); standing != refused || err != nil {
		return standing, err
	}
	return refused, fault.New(api.ReasonNotOwned,
		"%s %q (uid %s) exists in Grafana and is not this resource's; set spec.adopt: true to take it over, or use another %s",
		f.noun, f.live.Title, f.live.UID, f.clash())
}

// unlessRivalHolds keeps the first holder first when the object, and its mark with it, is lost.
func (f facts) unlessRivalHolds(otherwise standing) (standing, error) {
	for _, rival := range f.rivals {
		if rival.Record.Held() && (!f.record.Held() || rival.Resource < f.want.Resource) {
			return f.yieldTo(ownership.Mark{
				Owner: rival.Owner, Resource: rival.Resource, Digest: rival.Record.Digest, Folder: rival.Record.FolderUID,
			})
		}
	}
	return otherwise, nil
}

func (f facts) yieldTo(holder ownership.Mark) (standing, error) {
	uid := cmp.Or(cmp.Or(f.live, &adapter.Live{}).UID, f.want.UID)
	// Argo CD's PruneLast removes a renamed resource only once its successor is healthy.
	if holder.Owner == f.want.Owner && holder.Digest == f.want.Digest && holder.Folder == f.want.Folder {
		same := "the same content"
		if f.want.Seal != "" {
			same = "the same settings, and its own secrets"
		}
		return standingBy, fault.New(api.ReasonStandby, "standing by: %s holds uid %s with %s", holder.Resource, uid, same)
	}
	if f.holder == HolderDeleting || f.holder == HolderLeaving {
		return refused, fault.New(api.ReasonUIDConflict,
			"uid %s is held by %s until that has given it up; wait for that, or give this %s another spec.%s", uid, holder.Resource, f.noun, f.clash())
	}
	via := ""
	if holder.Owner != f.want.Owner {
		via = " (owner " + holder.Owner + ")"
	}
	return refused, fault.New(api.ReasonUIDConflict,
		"uid %s is held by %s%s; give this %s another spec.%s, or delete that resource", uid, holder.Resource, via, f.noun, f.clash())
}

// describes reports whether a record is of this very object. Ids start at 1 in every Grafana, so the address counts too.
func describes(record api.InstanceStatus, live *adapter.Live) bool {
	return record.ID == live.ID && record.Created == live.Created && record.URL == live.URL
}

// restoreMark vouches for an object whose mark has aged out, if it is the very one that the record describes.
func restoreMark(live *adapter.Live, record api.InstanceStatus, resource string) {
	if live != nil && live.Mark == nil && live.MarkMayBeLost && record.Held() && describes(record, live) {
		live.Mark = &ownership.Mark{
			Owner: record.OwnerID, Resource: resource, UID: ownership.TargetOf(record).UID,
			Digest: record.Digest, Seal: record.Seal, Shared: record.PublicURL != "",
			Bindings: record.Bindings, Inputs: record.Inputs, Writer: record.Writer,
			Folder: record.FolderUID, Path: record.PathHash, Adopted: record.Adopted,
		}
	}
}
