package removal

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/sets"

	api "hashboard.dev/hashboard/api/v1beta1"
)

const delay = 10 * time.Minute

func dashboard(i int) Object { return Object{"GrafanaDashboard", fmt.Sprint("d", i)} }

// inventoryOfEight returns an inventory of eight in which the first few are still declared.
func inventoryOfEight(declared int, cause Cause) Inventory {
	inventory := Inventory{Resources: make([]time.Time, 8), Wanted: sets.New[Object](), Pending: map[Object]Pending{}}
	for i := range 8 {
		if i < declared {
			inventory.Wanted.Insert(dashboard(i))
		} else {
			inventory.Pending[dashboard(i)] = Pending{Cause: cause, Since: now, ResourceDeleted: cause == ResourceDeleted}
		}
	}
	return inventory
}

func TestEachStepOfARevertRestartsTheDelay(t *testing.T) {
	g, mass := NewWithT(t), ReadMass(nil)
	for back := range 8 {
		at := now.Add(time.Duration(back) * (delay - time.Minute))
		g.Expect(mass.Update(inventoryOfEight(back, UIDChanged), Policy{Delay: delay}, at)).To(Equal(at.Add(delay)))
		g.Expect(mass.Held()).To(HaveLen(8 - back))
		mass = ReadMass(mass.Status())
	}
	mass.Update(inventoryOfEight(8, UIDChanged), Policy{Delay: delay}, now.Add(24*time.Hour))
	g.Expect(mass.Status()).To(BeNil())
}

func TestTheDelayApprovesOnlyWhatNoGuardHeld(t *testing.T) {
	for guarded, want := range map[bool]State{false: Approved, true: Held} {
		mass := ReadMass(nil)
		mass.Update(inventoryOfEight(0, UIDChanged), Policy{Delay: delay, Guarded: guarded}, now)
		mass.Update(inventoryOfEight(0, UIDChanged), Policy{Delay: delay}, now.Add(delay))
		NewWithT(t).Expect(StateOf(mass.Status(), dashboard(3), false)).To(Equal(want))
	}
}

func TestDeletedResourcesStayListedAndAConfirmationWorksOnce(t *testing.T) {
	g, mass, policy := NewWithT(t), ReadMass(nil), Policy{Guarded: true}
	mass.Update(inventoryOfEight(0, ResourceDeleted), policy, now)
	g.Expect(StateOf(mass.Status(), dashboard(0), true)).To(Equal(Delegated))
	mass.Update(Inventory{}, policy, now.Add(time.Hour))
	g.Expect(mass.Batch(Inventory{})).To(Equal(Batch{Size: 8, Total: 8}))

	policy.Confirmation = mass.Confirmation()
	mass.Update(Inventory{}, policy, now.Add(time.Hour))
	g.Expect(mass.Where(func(e Entry) bool { return e.Approved })).To(HaveLen(8))

	again := ReadMass(nil)
	again.Update(inventoryOfEight(0, ResourceDeleted), policy, now.Add(2*time.Hour))
	g.Expect(again.Held()).To(HaveLen(8))
}

func TestResourcesCreatedByTheSameApplyDoNotHideAMassRemoval(t *testing.T) {
	for _, test := range []struct {
		why                string
		lostAge, othersAge time.Duration
		total              int
	}{
		{"a rename of everything", time.Hour, time.Second, 8},
		{"resources that have been there a while", time.Hour, 11 * time.Minute, 16},
		{"resources of one recent apply", time.Minute, 58 * time.Second, 16},
	} {
		inventory := inventoryOfEight(0, ResourceDeleted)
		for object, pending := range inventory.Pending {
			pending.ResourceCreated = now.Add(-test.lostAge)
			inventory.Pending[object], inventory.Resources = pending, append(inventory.Resources, now.Add(-test.othersAge))
		}
		NewWithT(t).Expect(ReadMass(nil).Batch(inventory)).To(Equal(Batch{Size: 8, Total: test.total}), test.why)
	}
}

// This status is stored in clusters, and may be the only record of the objects. Never change its format.
func TestTheListKeepsItsFormat(t *testing.T) {
	const stored = `{"changedAt":"2026-01-01T12:00:00Z","needsConfirmation":true,"objects":[` +
		`{"kind":"GrafanaDashboard","resourceDeleted":true,"uids":["d0","d2"]},{"kind":"GrafanaDashboard","approved":true,"uids":["d1"]}]}`
	g := NewWithT(t)
	var status api.MassRemoval
	g.Expect(json.Unmarshal([]byte(stored), &status)).To(Succeed())
	mass := ReadMass(&status)
	g.Expect(mass.Held()).To(Equal([]Object{dashboard(0), dashboard(2)}))
	g.Expect(json.Marshal(mass.Status())).To(BeEquivalentTo(stored))
}
