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
		{"a deleted resource's object is removed", Facts{Cause: ResourceDeleted}, Decision{Action: Remove}},
		{"a removal waits for a successor", Facts{Cause: ResourceDeleted, Grace: time.Second}, Decision{Wait, soon}},
		{"a removal waits for other resources", Facts{Cause: ResourceDeleted, AwaitsOthers: true, WaitForOthers: 30 * time.Second}, Decision{Wait, now.Add(30 * time.Second)}},
		{"the wait for other resources ends", Facts{Cause: ResourceDeleted, AwaitsOthers: true, WaitForOthers: 30 * time.Second, Since: now.Add(-time.Minute)}, Decision{Action: Remove}},
		{"an old uid stays until the new uid is created", Facts{Cause: UIDChanged, AwaitsReplacement: true}, Decision{Action: Wait}},

		{"an uninstall keeps the object without waiting", Facts{Cause: Uninstalled, Grace: time.Hour, State: Approved}, Decision{Action: Keep}},
		{"a member that its set declares keeps its dashboard", Facts{Cause: StillDeclared, Guarded: true, Batch: mass}, Decision{Action: Keep}},
		{"such a member first waits for its set to be deleted too", Facts{Cause: StillDeclared, Grace: time.Second}, Decision{Wait, soon}},
		{"a member that lost its set keeps its dashboard", Facts{Cause: SetMissing}, Decision{Action: Keep}},

		{"five objects are not a mass removal", Facts{Cause: UIDChanged, Batch: Batch{Size: 5, Total: 5}}, Decision{Action: Remove}},
		{"half of the objects are not a mass removal", Facts{Cause: UIDChanged, Batch: Batch{Size: 6, Total: 12}}, Decision{Action: Remove}},
		{"a mass removal by changed uids is held", Facts{Cause: UIDChanged, Batch: mass}, Decision{Action: Hold}},
		{"a mass removal by unmatched instances is held", Facts{Cause: InstanceUnmatched, Batch: mass}, Decision{Action: Hold}},
		{"a mass removal of keys is held even in their grace period", Facts{Cause: KeyLeftSet, Batch: mass, Grace: time.Hour}, Decision{Action: Hold}},
		{"deleted resources are not held", Facts{Cause: ResourceDeleted, Batch: mass}, Decision{Action: Remove}},
		{"reverted uids are not held", Facts{Cause: UIDChangedBack, Batch: mass}, Decision{Action: Remove}},
		{"the guard holds deleted resources", Facts{Cause: ResourceDeleted, Batch: mass, Guarded: true}, Decision{Action: Hold}},

		{"a removal waits for its apply to finish", Facts{Cause: UIDChanged, Batch: Batch{1, 6, soon}}, Decision{Wait, soon}},
		{"there is no such wait among too few for a mass removal", Facts{Cause: UIDChanged, Batch: Batch{1, 5, soon}}, Decision{Action: Remove}},
		{"the wait for the apply ends", Facts{Cause: UIDChanged, Batch: Batch{1, 6, soon}, Since: now.Add(-time.Hour)}, Decision{Action: Remove}},

		{"a held removal stays held when the batch shrinks", Facts{Cause: KeyLeftSet, State: Held, Since: now.Add(-time.Hour)}, Decision{Action: Hold}},
		{"an approved removal goes ahead", Facts{Cause: UIDChanged, Batch: mass, Guarded: true, State: Approved}, Decision{Action: Remove}},
		{"a deleted resource goes once the Grafana lists its object", Facts{Cause: ResourceDeleted, State: Delegated}, Decision{Action: Keep}},
	} {
		if test.facts.Since.IsZero() {
			test.facts.Since = now
		}
		NewWithT(t).Expect(Decide(test.facts, now)).To(Equal(test.want), test.why)
	}
}
