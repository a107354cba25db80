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

// A limitedServer answers a write after 10 ms, and rejects it while more than capacity are in flight.
type limitedServer struct {
	capacity, running, peak, refused atomic.Int64
	code                             int
}

func (c *limitedServer) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	running := c.running.Add(1)
	c.peak.Store(max(c.peak.Load(), running))
	time.Sleep(10 * time.Millisecond)
	if c.running.Add(-1); running > c.capacity.Load() {
		c.refused.Add(1)
		w.Header().Set("Retry-After", "0")
		w.WriteHeader(c.code)
	}
	_, _ = w.Write([]byte(`{"uid":"a","version":1}`))
}

func saveConcurrently(ctx context.Context, client *Client, writes int) {
	var writers sync.WaitGroup
	for writer := range 20 {
		writers.Go(func() {
			for i := range writes / 20 {
				// The writes have the same path and length, as dashboards from one template do.
				_, _, _ = client.SaveDashboard(ctx, "", "", fmt.Appendf(nil, `{"uid": "%02d-%04d"}`, writer, i))
			}
		})
	}
	writers.Wait()
}

func TestTheWriteLimitFollowsWhatGrafanaCanTake(t *testing.T) {
	for _, code := range []int{http.StatusTooManyRequests, http.StatusInternalServerError} {
		synctest.Test(t, func(t *testing.T) {
			g, server := NewWithT(t), &limitedServer{code: code}
			client := servePipes(t, server).connect(t, Config{URL: "http://grafana.test", Token: "t", MaxWrites: 8}, nil)

			server.capacity.Store(1)
			saveConcurrently(t.Context(), client, 1000)
			g.Expect(server.refused.Load()).To(BeNumerically("<", 30), "without a limit, nearly all would fail")

			server.capacity.Store(100)
			server.peak.Store(0)
			for writes := 0; writes < 5000 && server.peak.Load() < 8; writes += 200 {
				saveConcurrently(t.Context(), client, 200)
			}
			saveConcurrently(t.Context(), client, 200) // the limit must not grow past MaxWrites
			g.Expect(server.peak.Load()).To(BeEquivalentTo(8))
		})
	}
}

func TestRejectedContentDoesNotLowerTheWriteLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		server := &limitedServer{code: http.StatusBadRequest}
		client := servePipes(t, server).connect(t, Config{URL: "http://grafana.test", Token: "t", MaxWrites: 8}, nil)
		started := time.Now()
		saveConcurrently(t.Context(), client, 80)
		NewWithT(t).Expect(time.Since(started)).To(Equal(100 * time.Millisecond))
	})
}

func TestOneWriteThatAlwaysFailsSlowsNoOther(t *testing.T) {
	g, limit := NewWithT(t), 0
	writes := newThrottle(8, func(now int) { limit = now })
	fail := func(w writeKey) {
		release, err := writes.acquire(t.Context(), w)
		g.Expect(err).NotTo(HaveOccurred())
		release(&StatusError{Code: http.StatusInternalServerError})
	}
	fail(writeKey{checksum: 1})
	g.Expect(limit).To(Equal(8), "it was alone")

	g.Expect(errorOf(writes.acquire(t.Context(), writeKey{}))).To(Succeed())
	fail(writeKey{checksum: 1})
	g.Expect(limit).To(Equal(8), "it had failed before")
	fail(writeKey{checksum: 2})
	g.Expect(limit).To(Equal(4))

	release, err := writes.acquire(t.Context(), writeKey{checksum: 2})
	g.Expect(err).NotTo(HaveOccurred())
	release(nil)
	fail(writeKey{checksum: 2})
	g.Expect(limit).To(Equal(2), "it had got through since")
	writes.reset()
	g.Expect(limit).To(Equal(8))
}

func TestAWriteThatIsCancelledWhileWaitingBlocksNoOther(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, writes := NewWithT(t), newThrottle(1, func(int) {})
		release, err := writes.acquire(t.Context(), writeKey{})
		g.Expect(err).NotTo(HaveOccurred())
		shortCtx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		g.Expect(errorOf(writes.acquire(shortCtx, writeKey{}))).To(HaveOccurred())
		release(nil)
		g.Expect(errorOf(writes.acquire(t.Context(), writeKey{}))).To(Succeed())
	})
}
