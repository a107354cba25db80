package removal

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

var now = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

func TestDecide(t *testing.T) {
	mass, soon := Batch{Size: 6, Total: 11}, now.Add(time.Second)
	for _, test := range []struct {
		why   string
		facts Facts
		want  Decision
	}{
		{"a deletion goes ahead", Facts{Cause: ResourceDeleted}, Decision{Action: Remove}},
		{"after a successor has had its chance", Facts{Cause: ResourceDeleted, Grace: time.Second}, Decision{Wait, soon}},
		{"and others have said what they want", Facts{Cause: ResourceDeleted, AwaitsOthers: true, WaitForOthers: 30 * time.Second}, Decision{Wait, now.Add(30 * time.Second)}},
		{"which they may never do", Facts{Cause: ResourceDeleted, AwaitsOthers: true, WaitForOthers: 30 * time.Second, Since: now.Add(-time.Minute)}, Decision{Action: Remove}},
		{"an old uid outlasts a new one that is refused", Facts{Cause: UIDChanged, AwaitsReplacement: true}, Decision{Action: Wait}},

		{"an uninstall keeps everything, at once", Facts{Cause: Uninstalled, Grace: time.Hour, State: Approved}, Decision{Action: Keep}},
		{"a declared member keeps its dashboard", Facts{Cause: StillDeclared, Guarded: true, Batch: mass}, Decision{Action: Keep}},
		{"once its set has had time to be deleted too", Facts{Cause: StillDeclared, Grace: time.Second}, Decision{Wait, soon}},
		{"so does one that lost its set", Facts{Cause: SetMissing}, Decision{Action: Keep}},

		{"five are no mass", Facts{Cause: UIDChanged, Batch: Batch{Size: 5, Total: 5}}, Decision{Action: Remove}},
		{"nor is half", Facts{Cause: UIDChanged, Batch: Batch{Size: 6, Total: 12}}, Decision{Action: Remove}},
		{"a mass of changed uids is held", Facts{Cause: UIDChanged, Batch: mass}, Decision{Action: Hold}},
		{"and of unmatched instances", Facts{Cause: InstanceUnmatched, Batch: mass}, Decision{Action: Hold}},
		{"and of keys, even in their grace period", Facts{Cause: KeyLeftSet, Batch: mass, Grace: time.Hour}, Decision{Action: Hold}},
		{"deletions are not", Facts{Cause: ResourceDeleted, Batch: mass}, Decision{Action: Remove}},
		{"nor what a revert undoes", Facts{Cause: UIDChangedBack, Batch: mass}, Decision{Action: Remove}},
		{"except under the guard", Facts{Cause: ResourceDeleted, Batch: mass, Guarded: true}, Decision{Action: Hold}},

		{"an apply is judged whole", Facts{Cause: UIDChanged, Batch: Batch{1, 6, soon}}, Decision{Wait, soon}},
		{"where it could grow to a mass", Facts{Cause: UIDChanged, Batch: Batch{1, 5, soon}}, Decision{Action: Remove}},
		{"but not for ever", Facts{Cause: UIDChanged, Batch: Batch{1, 6, soon}, Since: now.Add(-time.Hour)}, Decision{Action: Remove}},

		{"a hold outlasts its mass", Facts{Cause: KeyLeftSet, State: Held, Since: now.Add(-time.Hour)}, Decision{Action: Hold}},
		{"until it is approved", Facts{Cause: UIDChanged, Batch: mass, Guarded: true, State: Approved}, Decision{Action: Remove}},
		{"a deleted resource goes once the Grafana lists its object", Facts{Cause: ResourceDeleted, State: Delegated}, Decision{Action: Keep}},
	} {
		if test.facts.Since.IsZero() {
			test.facts.Since = now
		}
		NewWithT(t).Expect(Decide(test.facts, now)).To(Equal(test.want), test.why)
	}
}
