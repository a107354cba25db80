package converge

import (
	"testing"

	. "github.com/onsi/gomega"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/applier"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/ownership"
)

func TestDecide(t *testing.T) {
	const us, them, me = "ops/main", "elsewhere", "web/m"
	marked := func(owner, resource, digest string) *adapter.Live {
		return &adapter.Live{Mark: &ownership.Mark{Owner: owner, Resource: resource, Digest: digest}}
	}
	orphaned := func(owner, resource string) *adapter.Live {
		return &adapter.Live{Mark: &ownership.Mark{Owner: owner, Resource: resource, Released: true}}
	}
	serving := func(resource string) *adapter.Live {
		return &adapter.Live{Mark: &ownership.Mark{Owner: us, Resource: resource}, ServesOthers: true}
	}
	rival := func(resource, digest string) []Rival {
		return []Rival{{Resource: resource, Owner: us, Record: api.InstanceStatus{OwnerID: us, Digest: digest}}}
	}
	madeFor := func(namespaces ...string) *adapter.Live {
		return &adapter.Live{Mark: &ownership.Mark{Owner: us}, MadeFor: namespaces}
	}
	heldRecord := api.InstanceStatus{OwnerID: us}
	wanted, unwanted := applier.Verdicts{{State: applier.Wanted, By: "app"}}, applier.Verdicts{{State: applier.Unwanted, By: "app"}}
	replaced := api.InstanceStatus{ReplacedBy: "web/z"}
	wasProvisioned := api.InstanceStatus{Provisioned: true, ID: 4, Version: 2}

	for _, test := range []struct {
		why         string
		observation observation
		want        decision
		reason      string
	}{
		{"nothing is there", observation{}, create, ""},
		{"our own mark needs no status", observation{live: marked(us, me, "old")}, maintain, ""},
		{"a borrowed object is only used", observation{live: &adapter.Live{Borrowed: true}, adopt: true}, borrow, ""},

		{"a person's work is left alone", observation{live: &adapter.Live{}}, refuse, api.ReasonNotOwned},
		{"even where ours used to be", observation{live: &adapter.Live{}, record: heldRecord}, refuse, api.ReasonNotOwned},
		{"unless it is adopted", observation{live: &adapter.Live{}, adopt: true}, adopt, ""},

		{"a file's object can't be adopted", observation{live: &adapter.Live{Provisioned: true}, adopt: true}, refuse, api.ReasonProvisioned},
		{"it is taken over once released", observation{live: &adapter.Live{ID: 4, Version: 2}, record: wasProvisioned}, adopt, ""},
		{"even if the release made a version", observation{live: &adapter.Live{ID: 4, Version: 3, Untouched: true}, record: wasProvisioned}, adopt, ""},
		{"but not once edited", observation{live: &adapter.Live{ID: 4, Version: 3}, record: wasProvisioned}, refuse, api.ReasonNotOwned},
		{"nor on another server", observation{live: &adapter.Live{ID: 4, Version: 2, URL: "elsewhere"}, record: wasProvisioned}, refuse, api.ReasonNotOwned},
		{"nor once replaced", observation{live: &adapter.Live{ID: 5, Version: 2}, record: wasProvisioned}, refuse, api.ReasonNotOwned},

		{"another owner's object cannot be adopted", observation{live: marked(them, me, "d"), adopt: true}, refuse, api.ReasonOtherOwner},
		{"an edited owner ID keeps its objects", observation{live: marked(them, me, "d"), record: api.InstanceStatus{OwnerID: them}}, inherit, ""},
		{"two Grafana resources for one server share its objects", observation{live: marked(them, me, "d"), localOwner: true}, maintain, ""},
		{"another's orphan needs adopting", observation{live: orphaned(them, me)}, refuse, api.ReasonNotOwned},
		{"and can be adopted", observation{live: orphaned(them, me), adopt: true}, adopt, ""},
		{"our own orphan comes back", observation{live: orphaned(us, me)}, inherit, ""},

		{"the first holder keeps a uid", observation{live: marked(us, "web/z", "other"), holder: HolderWants, adopt: true}, refuse, api.ReasonUIDConflict},
		{"the same content stands by", observation{live: marked(us, "web/z", "d"), holder: HolderWants}, standBy, api.ReasonStandby},
		{"not for another folder", observation{
			live: &adapter.Live{Mark: &ownership.Mark{Owner: us, Resource: "web/z", Digest: "d", Folder: "f"}}, holder: HolderWants,
		}, refuse, api.ReasonUIDConflict},
		{"an object whose holder no longer wants it is inherited", observation{live: marked(us, "web/z", "other")}, inherit, ""},

		{"an applier moves no uid to another namespace", observation{
			live: marked(us, "shop/z", "other"), holder: HolderWants, verdicts: wanted, holderVerdicts: unwanted,
		}, refuse, api.ReasonUIDConflict},
		{"its own namespace need not wait for that", observation{live: marked(us, "web/z", "other"), holder: HolderDeleting}, inherit, ""},
		{"another namespace does, even to adopt", observation{live: marked(us, "shop/z", "other"), holder: HolderDeleting, adopt: true}, refuse, api.ReasonUIDConflict},
		{"and while the holder changes its uid", observation{live: marked(us, "shop/z", "other"), holder: HolderRemoving}, refuse, api.ReasonUIDConflict},
		{"where adopting ends a deadlock", observation{live: marked(us, "shop/z", "other"), holder: HolderRemoving, adopt: true}, inherit, ""},
		{"a holder that is gone may return", observation{live: marked(us, "shop/z", "other"), holder: HolderGone}, refuse, api.ReasonNotOwned},
		{"unless its namespace is no longer allowed", observation{live: marked(us, "shop/z", "other"), holder: HolderNotAllowed}, inherit, ""},
		{"even then, what serves others is not free", observation{live: serving("shop/z"), holder: HolderNotAllowed}, refuse, api.ReasonNotOwned},
		{"but can be adopted", observation{live: serving("shop/z"), holder: HolderNotAllowed, adopt: true}, inherit, ""},
		{"and passes within its namespace", observation{live: serving("web/z"), holder: HolderDeleting}, inherit, ""},
		{"what was made for this namespace is free", observation{live: madeFor("web")}, inherit, ""},
		{"not if it was made for another too", observation{live: madeFor("web", "shop")}, refuse, api.ReasonNotOwned},
		{"except for whoever held it before a wipe", observation{live: madeFor("shop"), record: api.InstanceStatus{OwnerID: us, Digest: "d"}}, inherit, ""},

		{"what its applier has given up passes to what that wants", observation{live: marked(us, "web/z", "other"), holder: HolderWants, verdicts: wanted, holderVerdicts: unwanted}, inherit, ""},
		{"and then stands by", observation{live: marked(us, "web/z", "other"), holder: HolderWants, verdicts: unwanted, holderVerdicts: wanted}, standBy, api.ReasonStandby},
		{"even once the verdicts are lost", observation{live: marked(us, "web/z", "other"), holder: HolderWants, record: replaced}, standBy, api.ReasonStandby},
		{"until both are wanted", observation{live: marked(us, "web/z", "other"), holder: HolderWants, record: replaced, verdicts: wanted, holderVerdicts: wanted}, refuse, api.ReasonUIDConflict},
		{"another applier's resource gets nothing", observation{
			live: marked(us, "web/z", "other"), holder: HolderWants, verdicts: applier.Verdicts{{State: applier.Wanted, By: "other"}}, holderVerdicts: unwanted,
		}, refuse, api.ReasonUIDConflict},
		{"nor does one with no applier", observation{live: marked(us, "web/z", "other"), holder: HolderWants, holderVerdicts: unwanted}, refuse, api.ReasonUIDConflict},
		{"after a wipe it needn't wait for the one that it replaces", observation{
			verdicts: wanted, rivals: []Rival{{Resource: "web/z", Owner: us, Record: heldRecord, Verdicts: unwanted}},
		}, create, ""},

		{"a wipe doesn't change the holder", observation{rivals: rival("web/z", "other")}, refuse, api.ReasonUIDConflict},
		{"nor who stands by", observation{rivals: rival("web/z", "d")}, standBy, api.ReasonStandby},
		{"a rival that never held the uid does not count", observation{rivals: []Rival{{Resource: "web/a"}}}, create, ""},
		{"of two that held it, the later name yields", observation{record: heldRecord, rivals: rival("web/a", "other")}, refuse, api.ReasonUIDConflict},
		{"and the earlier goes on", observation{record: heldRecord, rivals: rival("web/z", "other")}, create, ""},
		{"adopting takes nothing from a holder whose mark is lost", observation{live: &adapter.Live{}, adopt: true, rivals: rival("web/z", "other")}, refuse, api.ReasonUIDConflict},
		{"a lost mark still names the holder", observation{live: &adapter.Live{}, rivals: rival("web/z", "other")}, refuse, api.ReasonUIDConflict},
	} {
		t.Run(test.why, func(t *testing.T) {
			g := NewWithT(t)
			test.observation.want = ownership.Mark{Owner: us, Resource: me, UID: "shop", Digest: "d"}
			got, err := decide(test.observation)
			g.Expect(got).To(Equal(test.want))
			g.Expect(fault.Reason(err)).To(Equal(test.reason))
			switch test.reason {
			case api.ReasonNotOwned:
				g.Expect(err).To(MatchError(ContainSubstring("spec.adopt: true")))
			case api.ReasonUIDConflict:
				g.Expect(err).To(MatchError(MatchRegexp("held by (web|shop)/[az]")))
			}
		})
	}
}

func TestSuccessor(t *testing.T) {
	g, otherNamespace, sameNamespace, adopting := NewWithT(t), Rival{Resource: "shop/a"}, Rival{Resource: "web/b"}, Rival{Resource: "shop/b", Adopt: true}
	mark := &ownership.Mark{Resource: "web/m"}
	dashboard, contactPoint := &adapter.Live{Mark: mark}, &adapter.Live{Mark: mark, ServesOthers: true}
	for _, live := range []*adapter.Live{dashboard, contactPoint} {
		for _, policy := range []api.DeletionPolicy{"", api.DeletionOrphan} {
			g.Expect(successor(live, []Rival{otherNamespace, adopting, sameNamespace}, policy)).To(Equal(&sameNamespace))
			g.Expect(successor(live, nil, policy)).To(BeNil())
		}
		g.Expect(successor(live, []Rival{otherNamespace, adopting}, api.DeletionOrphan)).To(BeNil())
	}
	g.Expect(successor(dashboard, []Rival{otherNamespace, adopting}, api.DeletionDelete)).To(Equal(&otherNamespace))
	g.Expect(successor(contactPoint, []Rival{otherNamespace, adopting}, api.DeletionDelete)).To(Equal(&adopting))
	g.Expect(successor(contactPoint, []Rival{otherNamespace}, api.DeletionDelete)).To(BeNil())
}

func TestAMarkIsRestoredOnlyToTheRecordedObject(t *testing.T) {
	g := NewWithT(t)
	record := api.InstanceStatus{OwnerID: "ops/main", UID: "shop", ID: 4, Created: "then", Digest: "d", FolderUID: "f", PathHash: "p", Adopted: true}
	restored := func(live adapter.Live, record api.InstanceStatus) *ownership.Mark {
		restoreMark(&live, record, "web/shop")
		return live.Mark
	}
	same := adapter.Live{ID: 4, Created: "then", MarkMayBeLost: true}
	g.Expect(restored(same, record)).To(Equal(
		&ownership.Mark{Owner: "ops/main", Resource: "web/shop", UID: "shop", Digest: "d", Folder: "f", Path: "p", Adopted: true}))

	g.Expect(restored(adapter.Live{ID: 5, Created: "then", MarkMayBeLost: true}, record)).To(BeNil(), "another object")
	g.Expect(restored(adapter.Live{ID: 4, Created: "now", MarkMayBeLost: true}, record)).To(BeNil(), "an id that was used again")
	g.Expect(restored(adapter.Live{ID: 4, Created: "then"}, record)).To(BeNil(), "the whole history has no mark")
	g.Expect(restored(same, api.InstanceStatus{ID: 4, Created: "then"})).To(BeNil(), "seen but never held")
	same.Mark = &ownership.Mark{Owner: "elsewhere"}
	g.Expect(restored(same, record)).To(HaveField("Owner", "elsewhere"))
}
