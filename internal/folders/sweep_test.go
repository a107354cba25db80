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

func TestASweepOfManyFoldersOnASlowGrafanaEnds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, server := NewWithT(t), standin.New(standin.Options{})
		client, err := grafana.New(grafana.Config{URL: "http://grafana.test", Token: standin.Token, Dialer: pipes.Serve(t, server)}, &grafana.Logins{})
		g.Expect(err).NotTo(HaveOccurred())
		defer client.Close()
		g.Expect(client.SignIn(t.Context())).To(Succeed())
		for i := range 100 {
			title := fmt.Sprint("F", i)
			g.Expect(server.Org(1).CreateFolder(implicitUID("main", "", title, 0), title, "")).To(Succeed())
		}
		server.Inject(standin.Fault{Delay: 500 * time.Millisecond})

		tree := NewTree(client, "main", 2*time.Second)
		go tree.KeepTidy(t.Context(), func() bool { return true }, func(string) bool { return false }, func(error) {}, func(string) {})
		tree.sweeping.soon()
		g.Eventually(server.Org(1).Folders, 30*time.Minute, time.Second).Should(BeEmpty())
		time.Sleep(time.Minute) // for the last requests to be answered
	})
}

func TestAnOldLookAtAnEmptyFolderProvesNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g, s := NewWithT(t), newSweeping(time.Second)
		g.Expect(s.confirms("a", true)).To(BeFalse())
		time.Sleep(2 * time.Minute)
		g.Expect(s.confirms("a", true)).To(BeFalse())
		time.Sleep(time.Second)
		g.Expect(s.confirms("a", true)).To(BeTrue())
	})
}
