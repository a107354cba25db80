// Package applier works out which objects Argo CD or Flux has deployed, and which it has only left behind.
//
// An applier is an Argo CD Application or a Flux Kustomization. Each puts a tracking mark on what it applies, and
// lists its objects in its status. This package reads those from JSON, and makes no request.
package applier

import "slices"

// State says whether an applier wants an object. The order matters: if Argo CD and Flux both judge an object, the later state wins.
type State uint8

const (
	// Unknown is the state of an object that has no applier, or whose applier's status allows no conclusion.
	Unknown State = iota
	// Unwanted objects belong to an earlier or a later revision than the deployed one, and have not been pruned.
	Unwanted
	// Wanted objects are part of the deployed revision.
	Wanted
)

// Verdict is what an applier says about one object.
type Verdict struct {
	State State
	// By names the applier, such as "Application argocd/shop".
	By string

	// Proposed is the state that the applier's status suggests, if it can't be told whether that was deployed. Doubt says why not.
	Proposed State
	Doubt    string

	// Argo CD runs no sync for a revert that needs only pruning, so the result of its last sync is then out of date.
	// Sync identifies the sync whose result this verdict comes from, and OutdatedSync the sync whose result it overrules.
	Sync, OutdatedSync string
}

// IsFromSync reports whether the verdict comes from the result of that sync.
func (v Verdict) IsFromSync(sync string) bool { return v.Sync != "" && v.Sync == sync }

// then returns the verdict after a newer one. A status that allows no conclusion leaves the last conclusion in force.
func (v Verdict) then(newer Verdict) Verdict {
	if v.State != Unknown && (newer.State == Unknown || newer.IsFromSync(v.OutdatedSync)) {
		v.Proposed, v.Doubt = newer.Proposed, newer.Doubt
		return v
	}
	return newer
}

// differsFrom leaves out Sync and OutdatedSync, which change with every sync and change no decision.
func (v Verdict) differsFrom(other Verdict) bool {
	return v.State != other.State || v.State != Unknown && v.By != other.By || v.Proposed != other.Proposed
}

// Verdicts has the verdicts that bear on one resource: its own or, for a set's member, the set's and then its ConfigMaps'.
type Verdicts []Verdict

// Wanted reports that an applier wants the resource, and that none has given it up.
func (all Verdicts) Wanted() bool { return all.has(Wanted) && !all.has(Unwanted) }

// Applier names the resource's own applier, even if that has no verdict. It is "" if there is none.
func (all Verdicts) Applier() string {
	if len(all) == 0 {
		return ""
	}
	return all[0].By
}

func (all Verdicts) has(state State) bool {
	return slices.ContainsFunc(all, func(v Verdict) bool { return v.State == state })
}

// Replaces returns the applier that wants this resource and no longer wants the other, or "".
func (all Verdicts) Replaces(other Verdicts) (applier string) {
	for i := range min(len(all), len(other)) {
		if all.Wanted() && all[i].State == Wanted && other[i].State == Unwanted && all[i].By == other[i].By {
			return all[i].By
		}
	}
	return ""
}
