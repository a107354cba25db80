package adapter

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"
)

// slowList is a request that takes a second, and returns how many requests had been made when it started.
type slowList struct {
	Lister
	requests atomic.Int32
	err      error
}

func (l *slowList) fetch(ctx context.Context) (int32, error) {
	number := l.requests.Add(1)
	select {
	case <-time.After(time.Second):
		return number, l.err
	case <-ctx.Done():
		return 0, ctx.Err()
	}
}

func (*slowList) Noun() string { return "dashboard" }

func (l *slowList) List(ctx context.Context, _ *Session) ([]string, error) {
	_, err := l.fetch(ctx)
	return []string{"taken"}, err
}

// start calls Cached in the background, and returns once the call waits. The result is 0 for an error.
func (l *slowList) start(ctx context.Context, s *Session, name string, maxAge time.Duration) <-chan int32 {
	result := make(chan int32, 1)
	go func() {
		number, _ := Cached(ctx, s, name, maxAge, l.fetch)
		result <- number
	}()
	synctest.Wait()
	return result
}

func withSession(t *testing.T, test func(*WithT, context.Context, *Session, *slowList)) {
	synctest.Test(t, func(t *testing.T) { test(NewWithT(t), t.Context(), NewSession(nil, "", nil), &slowList{}) })
}

func TestCallersShareAResponseUntilItIsTooOld(t *testing.T) {
	withSession(t, func(g *WithT, ctx context.Context, s *Session, l *slowList) {
		first, second := l.start(ctx, s, "list", time.Minute), l.start(ctx, s, "list", time.Minute)
		g.Expect([]int32{<-first, <-second, <-l.start(ctx, s, "list", time.Minute)}).To(HaveEach(BeEquivalentTo(1)))
		time.Sleep(time.Minute)
		g.Expect(<-l.start(ctx, s, "list", time.Minute)).To(BeEquivalentTo(2))
	})
}

func TestAMaxAgeOfZeroTakesNoResponseToAnEarlierRequest(t *testing.T) {
	withSession(t, func(g *WithT, ctx context.Context, s *Session, l *slowList) {
		l.start(ctx, s, "list", time.Minute)
		g.Expect(<-l.start(ctx, s, "list", 0)).To(BeEquivalentTo(2))
	})
}

func TestAResponseFromBeforeAWriteIsNotCached(t *testing.T) {
	withSession(t, func(g *WithT, ctx context.Context, s *Session, l *slowList) {
		before := l.start(ctx, s, "list", time.Minute)
		s.Invalidate("list")
		<-before
		g.Expect(<-l.start(ctx, s, "list", time.Minute)).To(BeEquivalentTo(2))
	})
}

func TestASlowRequestDelaysNoOtherNameAndNoCallerAfterAWrite(t *testing.T) {
	withSession(t, func(g *WithT, ctx context.Context, s *Session, l *slowList) {
		first, other := l.start(ctx, s, "list", time.Minute), l.start(ctx, s, "other", time.Minute)
		s.Invalidate("list")
		afterWrite := l.start(ctx, s, "list", time.Minute)
		g.Expect(l.requests.Load()).To(BeEquivalentTo(3))
		g.Expect([]int32{<-first, <-other, <-afterWrite}).To(Equal([]int32{1, 2, 3}))
	})
}

func TestOneCallersCancellationFailsNoOtherCaller(t *testing.T) {
	withSession(t, func(g *WithT, ctx context.Context, s *Session, l *slowList) {
		cancellable, cancel := context.WithCancel(ctx)
		first, second := l.start(cancellable, s, "list", time.Minute), l.start(ctx, s, "list", time.Minute)
		cancel()
		g.Expect([]int32{<-first, <-second}).To(Equal([]int32{0, 2}))
	})
}

func TestAUIDIsProbablyFreeOnceAfterOneList(t *testing.T) {
	withSession(t, func(g *WithT, ctx context.Context, s *Session, l *slowList) {
		cancelled, cancel := context.WithCancel(ctx)
		cancel()
		g.Expect(s.ProbablyFree(cancelled, l, "new")).To(BeFalse())
		g.Expect(s.Listed(l)).To(BeZero())

		g.Expect(s.ProbablyFree(ctx, l, "new")).To(BeTrue())
		g.Expect(s.ProbablyFree(ctx, l, "new")).To(BeFalse())
		g.Expect(s.ProbablyFree(ctx, l, "taken")).To(BeFalse())
		g.Expect(s.Listed(l)).To(Equal(2))
		g.Expect(l.requests.Load()).To(BeEquivalentTo(2), "the cancelled list, and one more")
	})
}

func TestAListThatFailsIsNotTriedAgain(t *testing.T) {
	withSession(t, func(g *WithT, ctx context.Context, s *Session, l *slowList) {
		l.err = errors.New("forbidden")
		g.Expect(s.ProbablyFree(ctx, l, "a") || s.ProbablyFree(ctx, l, "b")).To(BeFalse())
		g.Expect(l.requests.Load()).To(BeEquivalentTo(1))
	})
}
