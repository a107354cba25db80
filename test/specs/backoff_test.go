package specs

import (
	"fmt"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"hashboard.dev/hashboard/internal/kinds"
	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

var _ = Describe("Retries", Label("connections"), func() {
	// The waits after a refusal are 1, 4, 16, 64 and then 120 seconds. Every other retry and the resync
	// come at least every 8 seconds, so a pause of 10 shows that nothing but that backoff is at work.
	Describe("back off when Grafana keeps refusing any one route", func() {
		for _, kind := range kinds.All {
			It("for a "+kind.Name+", with one status for each route", Label(kind.Name), MatrixUnless(kind.Name == "GrafanaDashboard"), func() {
				expectBackoffOnEveryRoute(kind.Name, func(route int) []int { return []int{refusals[route%len(refusals)]} })
			})
			It("for a "+kind.Name+", with every status for each route", Label(kind.Name), Matrix, func() {
				expectBackoffOnEveryRoute(kind.Name, func(int) []int { return refusals })
			})
		}
	})

	Describe("back off when Grafana keeps refusing a less common request", func() {
		sharedAs := func(token string) string {
			return Inline("shop", "Shop") + resyncOften + "publicSharing: {accessToken: '" + token + "'}"
		}
		for name, c := range map[string]struct {
			first, second string
			fault         standin.Fault
		}{
			"a v2 save":            {inline(v2Resource("A")), inline(v2Resource("B")) + resyncOften, standin.Fault{Method: "PUT", PathPrefix: "/apis/", Status: 406}},
			"the check of a token": {sharedAs(token), sharedAs(otherToken), standin.Fault{Method: "GET", PathPrefix: "/api/public/", Status: 406}},
			"a link's replacement": {
				sharedAs(token), sharedAs(otherToken), standin.Fault{Method: "POST", PathPrefix: shopLink, Containing: otherToken, Status: 500},
			},
		} {
			It("such as "+name, func() {
				env := Start(latest)
				env.ExpectReady(env.Apply(shop, c.first))
				env.Grafana.Inject(c.fault)
				env.ExpectFailure(env.Apply(shop, c.second), "GrafanaError")
				expectPause(env, c.fault.Method, c.fault.PathPrefix)
			})
		}
		It("such as a read of the history", func() {
			env := Start(latest)
			env.ExpectReady(env.Apply(shop, Inline("shop", "Shop")+resyncOften))
			env.Grafana.Inject(standin.Fault{PathPrefix: "/api/dashboards/uid/shop/versions", Status: 406})
			retitleShop(env, "Edited")
			expectPause(env, "GET", "/api/dashboards/uid/shop/versions")
		})
	})
})

var refusals = []int{400, 403, 406}

// expectBackoffOnEveryRoute finds the routes that a kind calls, and starts a Grafana for each route and
// status that refuses just that. statusesOf gets the route's index.
func expectBackoffOnEveryRoute(kind string, statusesOf func(route int) []int) {
	env := Prepare(latest)
	env.Options.ProbeInterval, env.Options.Workers = time.Hour, 2
	env.StartOperator()
	kindFixtures[kind].seedIn(env.Org)
	accepting := refusingGrafana{grafana: env.Grafana, ref: Ref{Kind: kind, Name: "main"}}
	createEditAndDelete(env, []refusingGrafana{accepting})
	env.ExpectGone(accepting.ref)
	Eventually(env.Org.Folders).Should(BeEmpty())
	routes := sets.New[string]()
	for _, request := range env.Grafana.Requests() {
		routes.Insert(request.Route)
	}
	Expect(sets.List(routes)).To(ContainElements(HavePrefix(kindFixtures[kind].creation.Method), HavePrefix("DELETE")))

	var all []refusingGrafana
	for i, route := range sets.List(routes) {
		for _, status := range statusesOf(i) {
			r := refusingGrafana{standin.Fault{Route: route, Status: status, Body: `{"message": "no"}`}, standin.Start(latest), Ref{Kind: kind, Name: fmt.Sprint("case-", len(all))}}
			DeferCleanup(r.grafana.Close)
			kindFixtures[kind].seedIn(r.grafana.Org(1))
			r.grafana.Inject(r.fault)
			env.Connect(r.ref.Name, r.grafana)
			all = append(all, r)
		}
	}
	createEditAndDelete(env, all)

	busy := slices.Clone(all)
	Eventually(func() (faults []string) {
		busy = slices.DeleteFunc(busy, func(r refusingGrafana) bool { return r.quietFor() > 10*time.Second })
		for _, r := range busy {
			faults = append(faults, fmt.Sprint(r.fault.Route, " ", r.fault.Status))
		}
		return faults
	}, 90*time.Second, 250*time.Millisecond).Should(BeEmpty())
	for _, r := range all {
		Expect(r.grafana.Requests()).To(ContainElement(HaveField("Route", r.fault.Route)), "the route should have been called")
	}

	// A refusal must not keep a resource from going once its Grafana resource has gone.
	for _, made := range []Ref{mainGrafana, accepting.ref} {
		Expect(Kube.DeleteAllOf(env.Ctx, env.Object(Ref{Kind: made.Kind}), client.InNamespace(env.Namespace))).To(Succeed())
	}
	for _, r := range all {
		env.ExpectGone(r.ref)
	}
}

// everyFeature declares an object of a kind with all the features that call a route of their own.
var everyFeature = map[string]func(uid, title string) string{
	"GrafanaDashboard": func(uid, title string) string {
		return inline(sharedExport(uid, title, "panel-"+uid, "Orders "+title)) + "folder: " + title + "\npublicSharing: {}\n" + viewersOnly
	},
	"GrafanaFolder": func(uid, title string) string { return kindFixtures["GrafanaFolder"].spec(uid, title) + viewersOnly },
	"GrafanaLibraryPanel": func(uid, title string) string {
		return kindFixtures["GrafanaLibraryPanel"].spec(uid, title) + "folder: " + title + "\n"
	},
	"GrafanaDatasource": kindFixtures["GrafanaDatasource"].spec,
	"GrafanaTeam":       func(uid, title string) string { return teamFixture.spec(uid, title) + "admins: [admin]\n" },
	"GrafanaAlertRuleGroup": func(uid, title string) string {
		return "editable: true\nfolder: " + title + "\n" + rules(rule(uid, title))
	},
	"GrafanaServiceAccount":          accountWithEveryFeature,
	"GrafanaContactPoint":            contactPointFixture.spec,
	"GrafanaMuteTiming":              muteTimingFixture.spec,
	"GrafanaNotificationTemplate":    templateFixture.spec,
	"GrafanaNotificationPolicy":      policyFixture.spec,
	"GrafanaNotificationPolicyRoute": routeFixture.spec,
	"GrafanaManifest":                manifestFixture.spec,
}

// refusingGrafana is a Grafana that refuses one route, and the resource that is written to it.
type refusingGrafana struct {
	fault   standin.Fault
	grafana *standin.Server
	ref     Ref
}

// apply declares the resource for this Grafana alone. A route gets there through a policy of its own.
func (r refusingGrafana) apply(env *Env, title string) {
	GinkgoHelper()
	spec, selector := everyFeature[r.ref.Kind](r.ref.Name, title), "{matchLabels: {instance: "+r.ref.Name+"}}"
	if strings.Contains(spec, "instanceName: main") {
		env.Apply(r.ref, strings.Replace(spec, "instanceName: main", "instanceName: "+r.ref.Name, 1)+resyncOften)
		return
	}
	if kindFixtures[r.ref.Kind].has(syncFields) {
		env.Apply(r.ref, spec+resyncOften+"instanceSelector: "+selector)
		return
	}
	env.Apply(Ref{Kind: policy.Kind, Name: r.ref.Name}, "route: {receiver: ops, routeSelector: "+selector+"}\ninstanceSelector: "+selector)
	Expect(env.TryApplyLabelled(r.ref, map[string]string{"instance": r.ref.Name}, spec)).To(Succeed())
}

// ready returns the resource's Ready condition. A route that waits for a policy which has not failed has none yet.
func (r refusingGrafana) ready(env *Env) string {
	ready := env.Ready(r.ref)
	if strings.HasPrefix(ready, "False PolicyNotReady") {
		if parent := env.Ready(Ref{Kind: policy.Kind, Name: r.ref.Name}); !strings.HasPrefix(parent, "False") || strings.HasPrefix(parent, "False Progressing") {
			return ""
		}
	}
	return ready
}

// quietFor returns the time since the last request.
func (r refusingGrafana) quietFor() time.Duration {
	requests := r.grafana.Requests()
	return time.Since(requests[len(requests)-1].Time)
}

// createEditAndDelete takes each resource as far as its Grafana lets it go.
func createEditAndDelete(env *Env, all []refusingGrafana) {
	going := slices.Clone(all)
	for _, title := range []string{"First", "Second"} {
		for _, r := range going {
			r.apply(env, title)
		}
		going = slices.DeleteFunc(going, func(r refusingGrafana) bool {
			var ready string
			Eventually(func() string { ready = r.ready(env); return ready }, time.Minute).
				Should(And(Not(BeEmpty()), Not(HavePrefix("False Progressing"))), "%+v", r.fault)
			return !strings.HasPrefix(ready, "True")
		})
	}
	for _, r := range going {
		env.Delete(r.ref)
	}
}

// expectPause waits for ten seconds in which Grafana gets no request that starts with the method and path.
func expectPause(env *Env, method, pathPrefix string) {
	GinkgoHelper()
	Eventually(func() (pause time.Duration) {
		for _, request := range env.Grafana.Requests() {
			if request.Method == method && strings.HasPrefix(request.Path, pathPrefix) {
				pause = time.Since(request.Time)
			}
		}
		return pause
	}, time.Minute).Should(BeNumerically(">", 10*time.Second))
}
