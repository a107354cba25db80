package grafana

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
)

// crowded answers a write after 10 ms, and refuses it while more than room are under way.
type crowded struct {
	room, running, peak, refused atomic.Int64
	code                         int
}

func (c *crowded) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	running := c.running.Add(1)
	c.peak.Store(max(c.peak.Load(), running))
	time.Sleep(10 * time.Millisecond)
	if c.running.Add(-1); running > c.room.Load() {
		c.refused.Add(1)
		w.Header().Set("Retry-After", "0")
		w.WriteHeader(c.code)
	}
	_, _ = w.Write([]byte(`{"uid":"a","version":1}`))
}

func flood(ctx context.Context, client *Client, writes int) {
	var writers sync.WaitGroup
	for writer := range 20 {
		writers.Go(func() {
			for i := range writes / 20 {
				// One path and one length, as from a template.
				_, _, _ = client.SaveDashboard(ctx, fmt.Appendf(nil, `{"uid": "%02d-%04d"}`, writer, i), "", "")
			}
		})
	}
	writers.Wait()
}

func TestTheWriteLimitFollowsWhatGrafanaCanTake(t *testing.T) {
	for _, code := range []int{http.StatusTooManyRequests, http.StatusInternalServerError} {
		synctest.Test(t, func(t *testing.T) {
			g, server := NewWithT(t), &crowded{code: code}
			client := servePipes(t, server).connect(t, Config{URL: "http://grafana.test", Token: "t", MaxWrites: 8}, nil)

			server.room.Store(1)
			flood(t.Context(), client, 1000)
			g.Expect(server.refused.Load()).To(BeNumerically("<", 30), "without a limit, nearly all would fail")

			server.room.Store(100)
			server.peak.Store(0)
			flood(t.Context(), client, 5000)
			g.Expect(server.peak.Load()).To(BeEquivalentTo(8))
		})
	}
}

func TestARefusalOfTheContentLeavesTheWriteLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := &crowded{code: http.StatusBadRequest}
		client := servePipes(t, server).connect(t, Config{URL: "http://grafana.test", Token: "t", MaxWrites: 8}, nil)
		started := time.Now()
		flood(t.Context(), client, 80)
		NewWithT(t).Expect(time.Since(started)).To(Equal(100 * time.Millisecond))
	})
}

func TestOneWriteThatAlwaysFailsSlowsNoOther(t *testing.T) {
	g, limit := NewWithT(t), 0
	writes := newThrottle(8, func(now int) { limit = now })
	fail := func(w write) {
		leave, err := writes.enter(t.Context(), w)
		g.Expect(err).NotTo(HaveOccurred())
		leave(&Refusal{Code: http.StatusInternalServerError})
	}
	fail(write{checksum: 1})
	g.Expect(limit).To(Equal(8), "it was alone")

	g.Expect(errorOf(writes.enter(t.Context(), write{}))).To(Succeed())
	fail(write{checksum: 1})
	g.Expect(limit).To(Equal(8), "it had failed before")
	fail(write{checksum: 2})
	g.Expect(limit).To(Equal(4))

	leave, err := writes.enter(t.Context(), write{checksum: 2})
	g.Expect(err).NotTo(HaveOccurred())
	leave(nil)
	fail(write{checksum: 2})
	g.Expect(limit).To(Equal(2), "it had got through since")
	writes.reset()
	g.Expect(limit).To(Equal(8))
}

func TestAWriteThatGivesUpWaitingFreesItsTurn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, writes := NewWithT(t), newThrottle(1, func(int) {})
		leave, err := writes.enter(t.Context(), write{})
		g.Expect(err).NotTo(HaveOccurred())
		impatient, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		g.Expect(errorOf(writes.enter(impatient, write{}))).To(HaveOccurred())
		leave(nil)
		g.Expect(errorOf(writes.enter(t.Context(), write{}))).To(Succeed())
	})
}
