package e2e

import (
	"net/http"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

// expectFolderToStay allows for a sweep that began before the status claimed the folder.
func expectFolderToStay(w *World, path string) {
	w.T.Helper()
	w.Eventually(func(g Gomega) {
		made := w.Org.Folders()
		g.Expect(w.Paths()).To(ContainElement(path))
		g.Consistently(w.Org.Folders, 3*time.Second, 50*time.Millisecond).Should(ConsistOf(made))
	}).Should(Succeed())
}

func TestAFolderMadeForASaveThatFailsIsMadeOnce(t *testing.T) {
	for name, c := range map[string]struct {
		exists       bool
		answer       int
		path, reason string
	}{
		"new and refused":   {false, http.StatusBadRequest, "A/B", "Rejected"},
		"moved and refused": {true, http.StatusBadRequest, "A/B", "Rejected"},
		"Grafana fails":     {false, http.StatusInternalServerError, "A/B", "GrafanaError"},
		"too deep":          {false, 0, "A/B/C/D/E/F", "Rejected"},
	} {
		t.Run(name, func(t *testing.T) {
			OnEveryProfile(t, func(w *World) {
				if c.exists {
					w.ExpectReady(w.Apply(shop, Inline("shop", "Old")+"folder: General"))
				}
				w.Grafana.Inject(standin.Fault{Method: http.MethodPost, PathPrefix: "/api/dashboards/db", Status: c.answer})
				w.ExpectFailure(w.Apply(shop, Inline("shop", "New")+"resyncPeriod: 1s\nfolder: "+c.path), c.reason)
				expectFolderToStay(w, "A > B")

				w.Delete(shop)
				w.Eventually(w.Paths).Should(BeEmpty())
			})
		})
	}
}

func TestAFolderMadeForASaveThatFailedGoesWhenThePathChanges(t *testing.T) {
	OnEveryProfile(t, func(w *World) {
		w.ExpectFailure(w.Apply(shop, Inline("shop", "Shop")+"folder: A/B/C/D/E/F"), "Rejected")
		w.ExpectFailure(w.Apply(shop, Inline("shop", "Shop")+"folderRef: missing"), "FolderNotFound")
		w.Eventually(w.Paths).Should(BeEmpty())
	})
}

func TestAFolderMadeForARefusedReleaseStaysWhileTheLastGoodOneIsElsewhere(t *testing.T) {
	OnEveryProfile(t, func(w *World) {
		w.Expect(w.Org.CreateFolder("theirs", "Team", "")).To(Succeed())
		release(w, genA, JSON("shop", "A"))
		w.ExpectReady(w.Apply(shop, bySelector+"\nfolder: Team\ndriftPolicy: Report\nresyncPeriod: 1s"))
		w.Expect(w.Org.RenameFolder("theirs", "Renamed")).To(Succeed())
		w.ExpectEvent(shop, "folder that was renamed")

		releaseRefused(w, genB, "shop")
		w.ExpectFailure(shop, "Rejected")
		expectFolderToStay(w, "Team")
		w.Expect(w.PathOf("shop")).To(Equal("Renamed"))
	})
}
