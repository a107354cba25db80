package e2e

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

func TestAReservedFolderNameIsRefusedWithNoWrite(t *testing.T) {
	w := New(t, latest)
	w.ExpectFailure(w.Apply(Folder("titled"), "title: general"), "InvalidSpec", "is reserved")
	w.ExpectFailure(w.Apply(Folder("general"), "{}"), "InvalidSpec", "is reserved")
	w.ExpectFailure(w.Apply(Folder("shared"), "uid: sharedwithme"), "InvalidSpec", "is reserved")
	w.ExpectFailure(w.Apply(shop, Inline("shop", "Shop")+"folder: Team/General"), "InvalidSpec", "is reserved")
	w.ExpectFailure(w.Apply(orders, inline(`{"type": "stat"}`)+"folder: Team/GENERAL"), "InvalidSpec", "is reserved")
	w.Expect(w.Grafana.Requests()).To(HaveEach(HaveField("Method", "GET")))
}

func TestAFolderKeepsItsMarkWhereOldAnnotationsAreRefused(t *testing.T) {
	w := New(t, standin.Options{AnnotationRetention: 90 * 24 * time.Hour})
	team := w.Apply(Folder("team"), "uid: team")
	w.ExpectReady(team)
	w.StopOperator()
	w.Vanish(team)
	w.StartOperator()
	w.ExpectReady(w.Apply(team, "{uid: team, title: Rebuilt}"))
	w.Expect(w.Paths()).To(ConsistOf("Rebuilt"))
}

// Grafana makes only users the admins of the folders that they create, so an Editor's token is refused.
func TestRefusedFolderPermissionsSayWhichRoleIsNeeded(t *testing.T) {
	w := New(t, latest)
	for _, method := range []string{"GET", "POST"} {
		w.Grafana.Inject(standin.Fault{Route: method + " /api/folders/:uid/permissions", Status: 403, Body: `{"message": "Access denied"}`})
	}
	team := w.Apply(Folder("team"), "uid: team\n"+viewersOnly)
	w.ExpectFailure(team, "Forbidden", "spec.permissions", "Admin role")
	w.Delete(team)
	w.ExpectGone(team)
	w.Expect(w.Paths()).To(BeEmpty())
}
