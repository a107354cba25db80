package converge

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/ownership"
)

// overwritten is a dashboard that this cluster wrote at version 3, and that another writer has saved since.
func overwritten() observation {
	return observation{
		want:   ownership.Mark{Owner: "ops/main", Resource: "web/m", Digest: "ours", Writer: "us"},
		record: api.InstanceStatus{OwnerID: "ops/main", Digest: "ours", Writer: "us", Version: 3},
		live:   &adapter.Live{Version: 4, Mark: &ownership.Mark{Owner: "ops/main", Resource: "web/m", Digest: "theirs", Writer: "them"}},
	}
}

func TestOnlyAnotherClustersWriteCountsAsASharedOwnerID(t *testing.T) {
	g := NewWithT(t)
	g.Expect(overwritten().writtenByOtherCluster()).To(BeTrue())
	for why, change := range map[string]func(*observation){
		"a rebuilt cluster has no record":           func(o *observation) { o.record = api.InstanceStatus{} },
		"a restored status knows the old writer":    func(o *observation) { o.record.Writer = "them" },
		"Grafana's database was restored":           func(o *observation) { o.live.Version = 2 },
		"our own write lost its reply":              func(o *observation) { o.record.Writer, o.live.Mark.Writer = "them", "us" },
		"the first release and hand-overs say none": func(o *observation) { o.live.Mark.Writer = "" },
		"a resource of this cluster holds it":       func(o *observation) { o.live.Mark.Resource, o.holder = "web/z", HolderWants },
		"the owner ID has been changed here":        func(o *observation) { o.want.Owner = "west" },
	} {
		o := overwritten()
		change(&o)
		g.Expect(o.writtenByOtherCluster()).To(BeFalse(), why)
	}
}

func TestAnObjectThatAnotherClusterWroteIsRewrittenAfterAPauseAndTheWarningEnds(t *testing.T) {
	g, o, now := NewWithT(t), overwritten(), time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	g.Expect(o.pausesWrite(now)).To(BeFalse(), "the other cluster learns of this one from the first write")
	o.record = warnOfSharedOwner(Result{Record: o.record}, o, now).Record
	g.Expect(o.pausesWrite(now.Add(rewritePause - time.Second))).To(BeTrue())
	g.Expect(o.pausesWrite(now.Add(rewritePause))).To(BeFalse())
	o.want.Digest = "edited"
	g.Expect(o.pausesWrite(now)).To(BeFalse())

	o.live.Mark.Writer = "us"
	synced := Result{Record: api.InstanceStatus{OwnerID: "ops/main"}}
	g.Expect(warnOfSharedOwner(synced, o, now.Add(rewritePause)).Record.Message).To(ContainSubstring("spec.ownerID"))
	g.Expect(warnOfSharedOwner(synced, o, now.Add(sharedOwnerWarningPeriod))).To(Equal(synced))
}
