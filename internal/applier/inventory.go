package applier

import (
	"hash/maphash"
	"slices"

	api "hashboard.dev/hashboard/api/v1beta1"
)

// inventory is what an applier's status amounts to.
type inventory struct {
	// deployed is empty if the status allows no conclusion.
	deployed listing
	// dropsUnlisted means that an object which was wanted, and which deployed doesn't list, is no longer wanted.
	dropsUnlisted bool

	// These become the fields of the same names in a Verdict.
	proposed                  listing
	doubt, sync, outdatedSync string
}

// verdict judges one object, whose state has been before so far.
func (i inventory) verdict(id ID, before State) Verdict {
	v := Verdict{State: i.deployed.stateOf(id), Proposed: i.proposed.stateOf(id), Doubt: i.doubt, Sync: i.sync, OutdatedSync: i.outdatedSync}
	if v.State == Unknown && before == Wanted && i.dropsUnlisted {
		v.State = Unwanted
	}
	return v
}

// listing gives the state of an applier's objects.
type listing struct {
	wanted, unwanted idSet
	// complete means that every object which is not listed is unwanted.
	complete bool
}

func (l listing) stateOf(id ID) State {
	switch {
	case l.wanted.has(id):
		return Wanted
	case l.complete, l.unwanted.has(id):
		return Unwanted
	}
	return Unknown
}

// idSet holds sorted hashes. A cluster's appliers may list a million objects, whose names would take ten times the memory.
type idSet []uint64

var seed = maphash.MakeSeed()

// newIDSet keeps only the kinds that Hashboard reads.
func newIDSet(ids []ID) idSet {
	var set idSet
	for _, id := range ids {
		if id.Group == api.GroupVersion.Group || id.Group == "" && (id.Kind == "ConfigMap" || id.Kind == "Secret") {
			set = append(set, maphash.Comparable(seed, id))
		}
	}
	slices.Sort(set)
	return slices.Clone(set) // append has left spare capacity
}

func (s idSet) has(id ID) bool {
	_, found := slices.BinarySearch(s, maphash.Comparable(seed, id))
	return found
}
