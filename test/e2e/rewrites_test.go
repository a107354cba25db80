package e2e

import (
	"testing"

	. "github.com/onsi/gomega"

	"hashboard.dev/hashboard/internal/kinds"
	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

const viewersOnly = `permissions: '{"items": [{"role": "Viewer", "permission": 1}]}'` + "\n"

var (
	rewriting = standin.Options{Rewrites: true}
	editors   = []standin.Permission{{Role: "Editor", Permission: 2}}
)

func TestEveryKindIsQuietIfGrafanaRewritesItAndStillSeesAnEdit(t *testing.T) {
	t.Parallel()
	for _, kind := range kinds.All {
		t.Run(kind.Name, func(t *testing.T) {
			k := trial{World: New(t, rewriting), subject: subjects[kind.Name], it: Ref{Kind: kind.Name, Name: "it"}}
			// Grafana makes one space of the two in a folder's title.
			spec := everyFeature[kind.Name]("it", "Our  own") + often
			k.ExpectReady(k.Apply(k.it, spec))
			stored := k.title("it")
			expectQuietAt(k.World, k.readPath)
			k.Expect(k.Events(k.it)).NotTo(ContainElement(ContainSubstring("Drift")))

			k.Expect(k.edit(k.Org, "Edited")).To(Succeed())
			k.expect(stored)
			k.ExpectEvent(k.it, "^Warning DriftCorrected")
			k.RestartOperator()
			expectQuietAt(k.World, k.readPath)

			k.ExpectReady(k.Apply(k.it, spec+"driftPolicy: Report"))
			k.Expect(k.Events(k.it)).NotTo(ContainElement(HavePrefix("Warning Drifted")))
			k.Expect(k.edit(k.Org, "Edited")).To(Succeed())
			k.ExpectEvent(k.it, "^Warning Drifted")
		})
	}
}

func TestEditedPermissionsAreSeenThoughGrafanaRewritesThem(t *testing.T) {
	w := New(t, rewriting)
	w.ExpectReady(w.Apply(Folder("team"), "uid: team\n"+viewersOnly+often))
	w.ExpectReady(w.Apply(shop, Inline("shop", "Shop")+viewersOnly+often))
	stored := ConsistOf(HaveField("Role", "Viewer"), HaveField("UserID", int64(standin.RewrittenUser)))

	w.Expect(w.Org.SetFolderPermissions("team", editors)).To(Succeed())
	w.Expect(w.Org.SetDashboardPermissions("shop", editors)).To(Succeed())
	w.Eventually(func() []standin.Permission { f, _ := w.Org.Folder("team"); return f.Permissions }).Should(stored)
	w.Eventually(func() []standin.Permission { return w.Held("shop").Permissions }).Should(stored)
}

func TestARewrittenDashboardIsNotTakenForEditedOnceTheStatusIsLost(t *testing.T) {
	w := New(t, rewriting)
	spec := Inline("shop", "Shop") + "driftPolicy: Report\n"
	w.ExpectReady(w.Apply(shop, spec))
	w.StopOperator()
	w.Vanish(shop)
	w.StartOperator()
	w.Expect(w.ExpectReady(w.Apply(shop, spec)).Instances).To(ConsistOf(HaveField("Reason", "Synced")))
	w.Expect(w.Held("shop").Version).To(BeEquivalentTo(1))
}

func TestADatasourceIsQuietUnderGrafanasKnownRewrites(t *testing.T) {
	w := New(t, standin.Options{TeamHeaders: true})
	const path = "/api/datasources/uid/pg"
	w.ExpectReady(w.Apply(postgres, "uid: pg\ndatasource: {type: postgres, url: db, basicAuthUser: reader}\n"+often))
	w.Expect(heldDatasource(w)().IsDefault).To(BeFalse(), "Grafana makes its first datasource the default")

	// An update can empty neither field, and brings teamHttpHeaders along.
	spec := "uid: pg\ndatasource: {type: postgres}\n" + often
	w.ExpectReady(w.Apply(postgres, spec))
	expectQuietAt(w, path)
	w.Expect(w.Events(postgres)).NotTo(ContainElement(ContainSubstring("Drift")))

	// With no status to say what Grafana held, the known rewrites are still no edit.
	version := heldDatasource(w)().Version
	w.StopOperator()
	w.Vanish(postgres)
	w.StartOperator()
	w.ExpectReady(w.Apply(postgres, spec))
	w.Expect(heldDatasource(w)().Version).To(Equal(version))

	w.ExpectFailure(w.Apply(Ref{Kind: postgres.Kind, Name: "teams"}, "datasource: {type: loki, jsonData: {teamHttpHeaders: {headers: {}}}}"),
		"Forbidden", "team HTTP headers")
}
