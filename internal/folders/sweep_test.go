package folders

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"

	"hashboard.dev/hashboard/internal/grafana"
	"hashboard.dev/hashboard/test/pipes"
	"hashboard.dev/hashboard/test/standin"
)

func newTree(t *testing.T) (*standin.Server, *Tree) {
	g, server := NewWithT(t), standin.New(standin.Options{})
	client, err := grafana.New(grafana.Config{URL: "http://grafana.test", Token: standin.Token, Dialer: pipes.Serve(t, server)}, &grafana.LoginLimiter{})
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(client.Close)
	g.Expect(client.SignIn(t.Context())).To(Succeed())
	return server, NewTree(client, "main", 2*time.Second)
}

func startSweeper(t *testing.T, tree *Tree) {
	go tree.RunSweeper(t.Context(), func() bool { return true }, func(string) bool { return false }, func(error) {}, func(string) {})
	tree.sweeper.enqueue()
}

func TestARefusedRemovalBacksOffAndGoesThroughOnceItIsAllowed(t *testing.T) {
	for _, status := range []int{400, 403, 406} {
		synctest.Test(t, func(t *testing.T) {
			g := NewWithT(t)
			server, tree := newTree(t)
			allow := server.Inject(standin.Fault{Method: "DELETE", Status: status, Body: `{"message": "no"}`})
			g.Expect(server.Org(1).CreateFolder(implicitUID("main", "", "First", 0), "First", "")).To(Succeed())
			startSweeper(t, tree)
			// The second folder gets its first check when the first folder gets its second.
			time.Sleep(3 * time.Second)
			g.Expect(server.Org(1).CreateFolder(implicitUID("main", "", "Second", 0), "Second", "")).To(Succeed())

			time.Sleep(20 * time.Minute)
			server.ResetRequests()
			time.Sleep(time.Hour)
			g.Expect(len(server.Requests())).To(BeNumerically("~", 150, 100), "in an hour, after a %d", status)
			allow()
			g.Eventually(server.Org(1).Folders, 11*time.Minute, time.Second).Should(BeEmpty())
			time.Sleep(time.Minute) // for the last requests to be answered
		})
	}
}

func TestASweepOfManyFoldersOnASlowGrafanaEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := NewWithT(t)
		server, tree := newTree(t)
		for i := range 100 {
			title := fmt.Sprint("F", i)
			g.Expect(server.Org(1).CreateFolder(implicitUID("main", "", title, 0), title, "")).To(Succeed())
		}
		server.Inject(standin.Fault{Delay: 500 * time.Millisecond})

		startSweeper(t, tree)
		g.Eventually(server.Org(1).Folders, 30*time.Minute, 10*time.Second).Should(BeEmpty())
		time.Sleep(time.Minute) // for the last requests to be answered
	})
}

func TestAnOldCheckOfAnEmptyFolderExpires(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, s := NewWithT(t), newSweeper(time.Second)
		g.Expect(s.confirm("a", true)).To(BeFalse())
		time.Sleep(2 * time.Minute)
		g.Expect(s.confirm("a", true)).To(BeFalse())
		time.Sleep(time.Second)
		g.Expect(s.confirm("a", true)).To(BeTrue())
	})
}
