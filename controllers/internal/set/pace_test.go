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
		busy         int
		memberAt     time.Duration
		sourceChange bool
		version      uint64
		at, wait     time.Duration
	}{
		"a member has just reported":        {busy: members, memberAt: delay, version: version, at: delay + delay/4, wait: delay * 3 / 4},
		"the members have paused":           {busy: members, memberAt: delay, version: version, at: 2 * delay},
		"they never pause":                  {busy: members, memberAt: maxDelays * delay, version: version, at: maxDelays * delay},
		"a source has changed too":          {busy: members, memberAt: delay, sourceChange: true, version: version, at: delay},
		"the set itself has changed":        {busy: members, memberAt: delay, version: version + 1, at: delay},
		"the set still reports it is Ready": {version: version},
	} {
		t.Run(name, func(t *testing.T) {
			var p pace
			p.setBusy(test.busy)
			p.compared(version, start)
			if p.changed(true, start.Add(test.memberAt)); test.sourceChange {
				p.changed(false, start)
			}
			NewWithT(t).Expect(p.begin(test.version, start.Add(test.at))).To(Equal(test.wait))
		})
	}
}
