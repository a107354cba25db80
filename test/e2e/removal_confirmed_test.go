package e2e

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

// deletedUnderTheGuard returns a world in which eight dashboards and a datasource await a confirmation.
func deletedUnderTheGuard(t *testing.T) *World {
	t.Parallel()
	w := Prepare(t, latest)
	w.Options.SuccessorWait, w.Options.Workers = 2*time.Second, 2
	w.StartOperator()
	w.Patch(mainGrafana, "spec: {removalGuard: true}")
	w.ExpectReady(w.Apply(postgres, "datasource: {type: postgres}"))
	applyAll(w, eight, namedAfterItself)
	w.Kubectl("", "delete", "hbd,hbsrc", "--all", "--timeout=30s")
	w.Eventually(removalHeld(w, mainGrafana)).Should(HavePrefix("ConfirmationNeeded: 9 of 9"))
	return w
}

func TestAConfirmedRemovalPassesOverADashboardThatAToolHasTaken(t *testing.T) {
	w := deletedUnderTheGuard(t)
	w.Expect(w.Org.SetManager("a", standin.Manager{Kind: "repo", ID: "dashboards"})).To(Succeed())
	confirm(w, removalHeld(w, mainGrafana)())
	w.Eventually(w.Org.Datasources).Should(BeEmpty())
	w.Expect(w.Org.Dashboards()).To(ConsistOf(HaveField("UID", "a")))
}

func TestAConfirmedRemovalStopsAtARefusal(t *testing.T) {
	w := deletedUnderTheGuard(t)
	w.Grafana.Inject(standin.Fault{Method: "DELETE", Status: 403, Body: `{"message": "no"}`})
	confirm(w, removalHeld(w, mainGrafana)())
	w.ExpectEvent(mainGrafana, "Forbidden: an approved removal has failed")
	w.Consistently(w.Requested).WithArguments("DELETE", "/").Should(BeNumerically("<", len(eight)))
}
