// Package e2e tests the operator as users meet it: through a real API server
// and real kubectl, against the Grafana stand-in.
package e2e

import (
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"hashboard.dev/hashboard/test/cluster"
	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

func TestMain(m *testing.M) { Main(m, cluster.Options{ControllerManager: true}) }

var (
	shop   = Dashboard("shop")
	latest = standin.Options{}
)

const (
	bySelector = "configMapSelector: {matchLabels: {dashboard: shop}}\n"
	often      = "resyncPeriod: 1s\n"
	save       = "/api/dashboards/db"

	// Generations of one ConfigMap, named so that no alphabetical order is the order of release.
	genA, genB, genC = "shop-mmmmmmmmmm", "shop-tttttttttt", "shop-bbbbbbbbbb"
)

// release creates a ConfigMap that bySelector matches.
func release(w *World, name, content string) {
	w.SetConfigMap(name, map[string]string{"dashboard": "shop"}, map[string]string{"shop.json": content})
}

// releaseRefused releases a valid dashboard that Grafana answers with a 400.
func releaseRefused(w *World, name, uid string) {
	w.Grafana.Inject(standin.Fault{Method: "POST", PathPrefix: save, Containing: "Unwelcome", Status: 400, Body: `{"message": "no"}`})
	release(w, name, JSON(uid, "Unwelcome"))
}

// handmade saves a dashboard as a person would.
func handmade(w *World, uid, title, folderUID string) standin.Dashboard {
	w.Expect(w.Org.SaveDashboard(map[string]any{"uid": uid, "title": title}, folderUID)).To(Succeed())
	return w.Held(uid)
}

func retitleShop(w *World, title string) {
	w.Expect(w.Org.EditInBrowser("shop", func(json map[string]any) { json["title"] = title })).To(Succeed())
}

func expectQuiet(w *World, uid string) {
	w.T.Helper()
	expectQuietAt(w, "/api/dashboards/uid/"+uid)
}

// expectQuietAt lets two resyncs read an object, and requires that nothing is written.
func expectQuietAt(w *World, path string) {
	w.T.Helper()
	w.ExpectReady(mainGrafana)
	w.Eventually(func(g Gomega) {
		w.ResetRequests()
		time.Sleep(400 * time.Millisecond)
		g.Expect(w.Requested("GET", path)).NotTo(BeZero(), "the operator should be at work")
		g.Expect(append(w.Writes(), w.KubeRequests()...)).To(BeEmpty(), "the last status and Event should get written")
	}).Should(Succeed())
	w.Consistently(w.Writes, 2200*time.Millisecond).Should(BeEmpty())
}
