package folders

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/test/standin"
)

func noWrite(string) error { return nil }

func TestConcurrentWritesToOnePathListAndCreateItOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := NewWithT(t)
		server, tree := newTree(t)
		server.Inject(standin.Fault{Delay: 100 * time.Millisecond})
		server.ResetRequests()
		errs := make([]error, 20)
		var writers sync.WaitGroup
		for i := range errs {
			writers.Go(func() { _, errs[i] = tree.WithFolder(t.Context(), Ref{Path: []string{"Team", "Shop"}}, false, noWrite) })
		}
		writers.Wait()
		g.Expect(errs).To(HaveEach(Succeed()))
		g.Expect(server.Org(1).Folders()).To(HaveLen(2))
		g.Expect(server.Requests()).To(HaveLen(6), "each level is listed, listed again after the miss, and created")
	})
}

func TestASlowListingDelaysOnlyItsOwnParent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := NewWithT(t)
		server, tree := newTree(t)
		g.Expect(server.Org(1).CreateFolder("team", "Team", "")).To(Succeed())
		server.Inject(standin.Fault{Delay: 5 * time.Second, Times: 1})
		var slow sync.WaitGroup
		slow.Go(func() { _, _ = tree.Child(t.Context(), "", "Team") })
		synctest.Wait()

		began := time.Now()
		tree.clearCache()
		g.Expect(tree.Child(t.Context(), "team", "Shop")).To(BeEmpty())
		g.Expect(time.Since(began)).To(BeZero())

		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, err := tree.Child(ctx, "", "Team")
		g.Expect(fault.Reason(err)).To(Equal(api.ReasonUnreachable))
		g.Expect(time.Since(began)).To(Equal(time.Second))

		slow.Wait()
		server.ResetRequests()
		_, exists, err := tree.Find(t.Context(), Ref{Path: []string{"Team"}}, time.Hour)
		g.Expect(exists, err).To(BeTrue())
		g.Expect(server.Requests()).To(HaveLen(1), "a listing that began before Forget is not cached")
	})
}

func TestARemovalWaitsForAWriteIntoTheFolder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := NewWithT(t)
		server, tree := newTree(t)
		folder, err := tree.Create(t.Context(), "team", "Team", "")
		g.Expect(err).NotTo(HaveOccurred())
		removal := make(chan error, 1)
		g.Expect(tree.WithFolder(t.Context(), Ref{UID: "team"}, false, func(string) error {
			server.ResetRequests()
			go func() { removal <- tree.RemoveIfEmpty(t.Context(), "team", folder.ID, "Team") }()
			synctest.Wait()
			g.Expect(server.Requests()).To(BeEmpty())
			return nil
		})).To(Equal("team"))
		g.Expect(<-removal).To(MatchError(ErrCheckAgain))
	})
}
