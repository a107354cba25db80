package instance

import (
	"context"
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/types"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/fault"
)

func TestOnlyASuccessEndsABackOff(t *testing.T) {
	g, q := NewWithT(t), newQueue()
	t.Cleanup(q.keys.ShutDown)
	broken := fault.New(api.ReasonGrafanaError, "500")

	for range 2 * failuresTolerated {
		q.recordResult(Key{UID: "one"}, broken)
	}
	g.Expect(q.currentDelay()).To(BeZero(), "one object that Grafana fails on slows no other")

	for n := range failuresTolerated {
		q.recordResult(Key{UID: fmt.Sprint(n)}, broken)
	}
	delay := q.currentDelay()
	g.Expect(delay).To(BeNumerically(">", 0))
	q.recordResult(Key{UID: "cancelled"}, adapter.ErrCancelled)
	g.Expect(q.currentDelay()).To(Equal(delay))
	q.recordResult(Key{UID: "fine"}, nil)
	g.Expect(q.currentDelay()).To(BeZero())
}

// blockingTasks runs each task until the test finishes it.
type blockingTasks struct {
	Reconcilers
	started chan string
	finish  map[string]chan struct{}
}

func (b blockingTasks) RunTask(ctx context.Context, _ *Instance, key Key, _ error) error {
	b.started <- key.Resource.Name
	select {
	case <-b.finish[key.Resource.Name]:
	case <-ctx.Done():
	}
	return nil
}

func TestATaskThatHasToWaitLeavesItsWorkerToOthers(t *testing.T) {
	for name, test := range map[string]struct {
		secondUID string
		size      int
		lock      string
	}{
		"for its uid":             {"shop", 0, ""},
		"for its kind's lock":     {"store", 0, "notifications"},
		"for another large model": {"store", largeModel + 1, ""},
	} {
		t.Run(name, func(t *testing.T) {
			g, tasks := NewWithT(t), blockingTasks{started: make(chan string, 3), finish: map[string]chan struct{}{"first": make(chan struct{})}}
			i := &Instance{queue: newQueue(), reconcilers: tasks}
			i.state.Store(&State{})
			t.Cleanup(i.queue.keys.ShutDown)
			go i.work(t.Context())
			go i.work(t.Context())
			enqueue := func(name, uid string, priority, size int, lock string) {
				i.Enqueue(Key{Resource: types.NamespacedName{Name: name}, UID: uid}, priority, size, lock)
			}

			enqueue("first", "shop", 0, test.size, test.lock)
			g.Eventually(tasks.started, "10s").Should(Receive(Equal("first")))
			g.Expect(i.Reserve("shop", "")).To(BeNil())
			enqueue("second", test.secondUID, 1, test.size, test.lock)
			enqueue("third", "other", 0, 0, "")
			g.Eventually(tasks.started, "10s").Should(Receive())
			close(tasks.finish["first"])
			var next string
			g.Eventually(tasks.started, "10s").Should(Receive(&next))
			g.Expect(next).To(Equal("second"), "the third task took the free worker")
		})
	}
}
