package converge

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/ownership"
)

// overwritten is a dashboard that we wrote at version 3, and that another writer has saved since.
func overwritten() facts {
	return facts{
		want:   ownership.Mark{Owner: "ops/main", Resource: "web/m", Digest: "ours", Writer: "us"},
		record: api.InstanceStatus{OwnerID: "ops/main", Digest: "ours", Writer: "us", Version: 3},
		live:   &adapter.Live{Version: 4, Mark: &ownership.Mark{Owner: "ops/main", Resource: "web/m", Digest: "theirs", Writer: "them"}},
	}
}

func TestOnlyAnotherClustersWriteIsContested(t *testing.T) {
	g := NewWithT(t)
	g.Expect(overwritten().contested()).To(BeTrue())
	for why, change := range map[string]func(*facts){
		"a rebuilt cluster has no record":           func(f *facts) { f.record = api.InstanceStatus{} },
		"a restored status knows the old writer":    func(f *facts) { f.record.Writer = "them" },
		"Grafana's database was restored":           func(f *facts) { f.live.Version = 2 },
		"our own write lost its reply":              func(f *facts) { f.record.Writer, f.live.Mark.Writer = "them", "us" },
		"the first release and hand-overs say none": func(f *facts) { f.live.Mark.Writer = "" },
		"a resource of this cluster holds it":       func(f *facts) { f.live.Mark.Resource, f.holder = "web/z", HolderWants },
		"the owner ID has been changed here":        func(f *facts) { f.want.Owner = "west" },
	} {
		f := overwritten()
		change(&f)
		g.Expect(f.contested()).To(BeFalse(), why)
	}
}

func TestAContestedObjectIsTakenBackAfterAPauseAndTheWarningEnds(t *testing.T) {
	g, f, now := NewWithT(t), overwritten(), time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)
	g.Expect(f.pauses(now)).To(BeFalse(), "the other cluster learns of this one from the first write")
	f.record = warnOfSharedOwner(Result{Record: f.record}, f, now).Record
	g.Expect(f.pauses(now.Add(takeBackPause - time.Second))).To(BeTrue())
	g.Expect(f.pauses(now.Add(takeBackPause))).To(BeFalse())
	f.want.Digest = "edited"
	g.Expect(f.pauses(now)).To(BeFalse())

	f.live.Mark.Writer = "us"
	synced := Result{Record: api.InstanceStatus{OwnerID: "ops/main"}}
	g.Expect(warnOfSharedOwner(synced, f, now.Add(takeBackPause)).Record.Message).To(ContainSubstring("spec.ownerID"))
	g.Expect(warnOfSharedOwner(synced, f, now.Add(sharedOwnerMemory))).To(Equal(synced))
}
