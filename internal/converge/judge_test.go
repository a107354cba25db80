package converge

import (
	"testing"

	. "github.com/onsi/gomega"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/ownership"
)

func TestJudge(t *testing.T) {
	const us, them, me = "ops/main", "elsewhere", "web/m"
	marked := func(owner, resource, digest string) *adapter.Live {
		return &adapter.Live{Mark: &ownership.Mark{Owner: owner, Resource: resource, Digest: digest}}
	}
	orphaned := func(owner, resource string) *adapter.Live {
		return &adapter.Live{Mark: &ownership.Mark{Owner: owner, Resource: resource, Released: true}}
	}
	rival := func(resource, digest string) []Rival {
		return []Rival{{Resource: resource, Owner: us, Record: api.InstanceStatus{OwnerID: us, Digest: digest}}}
	}
	madeFor := func(namespaces ...string) *adapter.Live {
		return &adapter.Live{Mark: &ownership.Mark{Owner: us}, MadeFor: namespaces}
	}
	held := api.InstanceStatus{OwnerID: us}
	wasProvisioned := api.InstanceStatus{Provisioned: true, ID: 4, Version: 2}

	for _, test := range []struct {
		why    string
		facts  facts
		want   standing
		reason string
	}{
		{"nothing is there", facts{}, vacant, ""},
		{"our own mark needs no status", facts{live: marked(us, me, "old")}, holding, ""},
		{"a borrowed object is only used", facts{live: &adapter.Live{Borrowed: true}, adopt: true}, borrowing, ""},

		{"a person's work is left alone", facts{live: &adapter.Live{}}, refused, api.ReasonNotOwned},
		{"even where ours used to be", facts{live: &adapter.Live{}, record: held}, refused, api.ReasonNotOwned},
		{"unless it is adopted", facts{live: &adapter.Live{}, adopt: true}, adopting, ""},

		{"a file's object can't be adopted", facts{live: &adapter.Live{Provisioned: true}, adopt: true}, refused, api.ReasonProvisioned},
		{"it is taken over once released", facts{live: &adapter.Live{ID: 4, Version: 2}, record: wasProvisioned}, adopting, ""},
		{"even if the release made a version", facts{live: &adapter.Live{ID: 4, Version: 3, Untouched: true}, record: wasProvisioned}, adopting, ""},
		{"but not once edited", facts{live: &adapter.Live{ID: 4, Version: 3}, record: wasProvisioned}, refused, api.ReasonNotOwned},
		{"nor on another server", facts{live: &adapter.Live{ID: 4, Version: 2, URL: "elsewhere"}, record: wasProvisioned}, refused, api.ReasonNotOwned},
		{"nor once replaced", facts{live: &adapter.Live{ID: 5, Version: 2}, record: wasProvisioned}, refused, api.ReasonNotOwned},

		{"adopting starts no fight with another owner", facts{live: marked(them, me, "d"), adopt: true}, refused, api.ReasonOtherOwner},
		{"an edited owner ID keeps its objects", facts{live: marked(them, me, "d"), record: api.InstanceStatus{OwnerID: them}}, inheriting, ""},
		{"two Grafana resources for one server don't fight", facts{live: marked(them, me, "d"), localOwner: true}, holding, ""},
		{"another's orphan needs adopting", facts{live: orphaned(them, me)}, refused, api.ReasonNotOwned},
		{"and can be adopted", facts{live: orphaned(them, me), adopt: true}, adopting, ""},
		{"our own orphan comes back", facts{live: orphaned(us, me)}, inheriting, ""},

		{"the first holder keeps a uid", facts{live: marked(us, "web/z", "other"), holder: HolderWants, adopt: true}, refused, api.ReasonUIDConflict},
		{"the same content stands by", facts{live: marked(us, "web/z", "d"), holder: HolderWants}, standingBy, api.ReasonStandby},
		{"not for another folder", facts{
			live: &adapter.Live{Mark: &ownership.Mark{Owner: us, Resource: "web/z", Digest: "d", Folder: "f"}}, holder: HolderWants,
		}, refused, api.ReasonUIDConflict},
		{"a holder that lets go hands over", facts{live: marked(us, "web/z", "other")}, inheriting, ""},

		{"its own namespace need not wait for that", facts{live: marked(us, "web/z", "other"), holder: HolderDeleting}, inheriting, ""},
		{"another namespace does, even to adopt", facts{live: marked(us, "shop/z", "other"), holder: HolderDeleting, adopt: true}, refused, api.ReasonUIDConflict},
		{"and while the holder changes its uid", facts{live: marked(us, "shop/z", "other"), holder: HolderLeaving}, refused, api.ReasonUIDConflict},
		{"where adopting ends a deadlock", facts{live: marked(us, "shop/z", "other"), holder: HolderLeaving, adopt: true}, inheriting, ""},
		{"a holder that is gone may return", facts{live: marked(us, "shop/z", "other"), holder: HolderGone}, refused, api.ReasonNotOwned},
		{"unless its namespace is shut out", facts{live: marked(us, "shop/z", "other"), holder: HolderShutOut}, inheriting, ""},
		{"what was made for this namespace is free", facts{live: madeFor("web")}, inheriting, ""},
		{"not if it was made for another too", facts{live: madeFor("web", "shop")}, refused, api.ReasonNotOwned},
		{"except for whoever held it before a wipe", facts{live: madeFor("shop"), record: api.InstanceStatus{OwnerID: us, Digest: "d"}}, inheriting, ""},

		{"a wipe doesn't change the holder", facts{rivals: rival("web/z", "other")}, refused, api.ReasonUIDConflict},
		{"nor who stands by", facts{rivals: rival("web/z", "d")}, standingBy, api.ReasonStandby},
		{"a rival that never held it has no say", facts{rivals: []Rival{{Resource: "web/a"}}}, vacant, ""},
		{"of two that held it, the later name yields", facts{record: held, rivals: rival("web/a", "other")}, refused, api.ReasonUIDConflict},
		{"and the earlier goes on", facts{record: held, rivals: rival("web/z", "other")}, vacant, ""},
		{"adopting takes nothing from a holder whose mark is lost", facts{live: &adapter.Live{}, adopt: true, rivals: rival("web/z", "other")}, refused, api.ReasonUIDConflict},
		{"a lost mark still names the holder", facts{live: &adapter.Live{}, rivals: rival("web/z", "other")}, refused, api.ReasonUIDConflict},
	} {
		t.Run(test.why, func(t *testing.T) {
			g := NewWithT(t)
			test.facts.want = ownership.Mark{Owner: us, Resource: me, UID: "shop", Digest: "d"}
			got, err := judge(test.facts)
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
	g, stranger, neighbour := NewWithT(t), Rival{Resource: "shop/a"}, Rival{Resource: "web/b"}
	for _, policy := range []api.DeletionPolicy{"", api.DeletionOrphan} {
		g.Expect(successor("web/m", []Rival{stranger, neighbour}, policy)).To(Equal(&neighbour))
		g.Expect(successor("web/m", nil, policy)).To(BeNil())
	}
	g.Expect(successor("web/m", []Rival{stranger}, api.DeletionDelete)).To(Equal(&stranger))
	g.Expect(successor("web/m", []Rival{stranger}, api.DeletionOrphan)).To(BeNil())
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
