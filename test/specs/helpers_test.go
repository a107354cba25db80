package specs

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

var (
	shop           = Dashboard("shop")
	everyDashboard = Dashboard("")
	latest         = standin.Options{}
)

const (
	bySelector  = "configMapSelector: {matchLabels: {dashboard: shop}}\n"
	resyncOften = "resyncPeriod: 1s\n"
	savePath    = "/api/dashboards/db"

	// Generations of one ConfigMap, named so that no alphabetical order is the order of release.
	genA, genB, genC = "shop-mmmmmmmmmm", "shop-tttttttttt", "shop-bbbbbbbbbb"
)

// release creates a ConfigMap that bySelector matches.
func release(env *Env, name, content string) {
	env.SetConfigMap(name, map[string]string{"dashboard": "shop"}, map[string]string{"shop.json": content})
}

// releaseRefused releases a valid dashboard that Grafana answers with a 400.
func releaseRefused(env *Env, name, uid string) {
	env.Grafana.Inject(standin.Fault{Method: "POST", PathPrefix: savePath, Containing: "Unwelcome", Status: 400, Body: `{"message": "no"}`})
	release(env, name, JSON(uid, "Unwelcome"))
}

// saveByHand saves a dashboard as a person would.
func saveByHand(env *Env, uid, title, folderUID string) standin.Dashboard {
	Expect(env.Org.SaveDashboard(map[string]any{"uid": uid, "title": title}, folderUID)).To(Succeed())
	return env.InGrafana(uid)
}

func retitleShop(env *Env, title string) {
	Expect(env.Org.EditInBrowser("shop", func(json map[string]any) { json["title"] = title })).To(Succeed())
}

// expectQuiet requires that resyncs of a dashboard write nothing.
func expectQuiet(env *Env, uid string) {
	GinkgoHelper()
	env.ExpectIdle("/api/dashboards/uid/" + uid)
}
