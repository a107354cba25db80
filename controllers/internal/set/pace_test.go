package set

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"
)

func TestAComparisonWaitsOnlyForMembersThatKeepReporting(t *testing.T) {
	const members, version = 750, 7
	const delay = time.Second // for that many members
	start := time.Unix(1000, 0)
	for name, test := range map[string]struct {
		ready        bool
		memberAt     time.Duration
		sourceChange bool
		version      uint64
		at, wait     time.Duration
	}{
		"a member has just reported":        {memberAt: delay, version: version, at: delay + delay/4, wait: delay * 3 / 4},
		"the members have paused":           {memberAt: delay, version: version, at: 2 * delay},
		"they never pause":                  {memberAt: maxDelays * delay, version: version, at: maxDelays * delay},
		"a source has changed too":          {memberAt: delay, sourceChange: true, version: version, at: delay},
		"the set itself has changed":        {memberAt: delay, version: version + 1, at: delay},
		"the set still reports it is Ready": {ready: true, memberAt: delay, version: version, at: delay},
	} {
		t.Run(name, func(t *testing.T) {
			var p pace
			p.setBusy(members)
			p.compared(version, start)
			if p.changed(true, start.Add(test.memberAt)); test.sourceChange {
				p.changed(false, start)
			}
			NewWithT(t).Expect(p.begin(test.version, test.ready, start.Add(test.at))).To(Equal(test.wait))
		})
	}
}
