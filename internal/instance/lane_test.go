package instance

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/converge"
	"hashboard.dev/hashboard/internal/fault"
)

func TestOnlyASuccessEndsABackOff(t *testing.T) {
	g := NewWithT(t)
	i := &Instance{lane: newLane()}
	t.Cleanup(i.lane.close)
	broken := fault.New(api.ReasonGrafanaError, "500")

	for range 2 * failuresTolerated {
		i.note("one", broken)
	}
	g.Expect(i.lane.slowdown()).To(BeZero(), "one object that Grafana chokes on slows no other")

	for n := range failuresTolerated {
		i.note(fmt.Sprint(n), broken)
	}
	backoff := i.lane.slowdown()
	g.Expect(backoff).To(BeNumerically(">", 0))
	i.note("withdrawn", converge.ErrCancelled)
	g.Expect(i.lane.slowdown()).To(Equal(backoff))
	i.note("fine", nil)
	g.Expect(i.lane.slowdown()).To(BeZero())
}
