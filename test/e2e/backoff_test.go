package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"hashboard.dev/hashboard/internal/kinds"
	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

// everyFeature declares an object of a kind with all the features that call a route of their own.
var everyFeature = map[string]func(uid, title string) string{
	"GrafanaDashboard": func(uid, title string) string {
		return inline(sharedExport(uid, title, "panel-"+uid, "Orders "+title)) + "folder: " + title + "\npublicSharing: {}\n" + viewersOnly
	},
	"GrafanaFolder": func(uid, title string) string { return subjects["GrafanaFolder"].spec(uid, title) + viewersOnly },
	"GrafanaLibraryPanel": func(uid, title string) string {
		return subjects["GrafanaLibraryPanel"].spec(uid, title) + "folder: " + title + "\n"
	},
	"GrafanaDatasource": subjects["GrafanaDatasource"].spec,
}

// refusing is a Grafana that refuses one route, and the resource that is written to it.
type refusing struct {
	fault   standin.Fault
	grafana *standin.Server
	ref     Ref
}

// quietFor returns the time since the last request.
func (r refusing) quietFor() time.Duration {
	requests := r.grafana.Requests()
	return time.Since(requests[len(requests)-1].Time)
}

// createEditAndDelete takes each resource as far as its Grafana lets it go.
func createEditAndDelete(w *World, all []refusing) {
	going := slices.Clone(all)
	for _, title := range []string{"First", "Second"} {
		for _, r := range going {
			w.Apply(r.ref, everyFeature[r.ref.Kind](r.ref.Name, title)+often+"instanceSelector: {matchLabels: {instance: "+r.ref.Name+"}}")
		}
		going = slices.DeleteFunc(going, func(r refusing) bool {
			var ready string
			w.Eventually(func() string { ready = w.Ready(r.ref); return ready }, time.Minute).
				Should(And(Not(BeEmpty()), Not(HavePrefix("False Progressing"))), "%+v", r.fault)
			return !strings.HasPrefix(ready, "True")
		})
	}
	for _, r := range going {
		w.Delete(r.ref)
	}
}

// The waits after a refusal are 1, 4, 16, 64 and then 120 seconds. Every other retry and the resync
// come at least every 8 seconds, so a pause of 10 shows that nothing but that backoff is at work.
// It runs apart from the other tests, which its two hundred Grafanas would starve.
func TestALastingRefusalOfAnyRouteBacksOff(t *testing.T) {
	for _, kind := range kinds.All {
		t.Run(kind.Name, func(t *testing.T) {
			t.Parallel()
			w := Prepare(t, latest)
			w.Options.ProbeInterval, w.Options.Workers = time.Hour, 2
			w.StartOperator()
			obliging := refusing{grafana: w.Grafana, ref: Ref{Kind: kind.Name, Name: "main"}}
			createEditAndDelete(w, []refusing{obliging})
			w.ExpectGone(obliging.ref)
			w.Eventually(w.Org.Folders).Should(BeEmpty())
			routes := sets.New[string]()
			for _, request := range w.Grafana.Requests() {
				routes.Insert(request.Route)
			}
			w.Expect(sets.List(routes)).To(ContainElements(HavePrefix("POST"), HavePrefix("DELETE")))

			var all []refusing
			for _, route := range sets.List(routes) {
				for _, status := range []int{400, 403, 406} {
					r := refusing{standin.Fault{Route: route, Status: status, Body: `{"message": "no"}`}, standin.Start(latest), Ref{Kind: kind.Name, Name: fmt.Sprint("case-", len(all))}}
					t.Cleanup(r.grafana.Close)
					r.grafana.Inject(r.fault)
					w.Connect(r.ref.Name, r.grafana)
					all = append(all, r)
				}
			}
			createEditAndDelete(w, all)

			busy := slices.Clone(all)
			w.Eventually(func() (faults []string) {
				busy = slices.DeleteFunc(busy, func(r refusing) bool { return r.quietFor() > 10*time.Second })
				for _, r := range busy {
					faults = append(faults, fmt.Sprint(r.fault.Route, " ", r.fault.Status))
				}
				return faults
			}, 90*time.Second, 250*time.Millisecond).Should(BeEmpty())
			for _, r := range all {
				w.Expect(r.grafana.Requests()).To(ContainElement(HaveField("Route", r.fault.Route)), "the route should have been called")
			}

			// Later tests run operators that watch the whole cluster, and would have all of these to work through.
			for _, made := range []Ref{mainGrafana, obliging.ref} {
				w.Expect(Kube.DeleteAllOf(w.Ctx, w.Object(Ref{Kind: made.Kind}), client.InNamespace(w.Namespace))).To(Succeed())
			}
			for _, r := range all {
				w.ExpectGone(r.ref)
			}
		})
	}
}

// expectPause waits for ten seconds in which Grafana gets no request that starts with the method and path.
func expectPause(w *World, method, pathPrefix string) {
	w.T.Helper()
	w.Eventually(func() (pause time.Duration) {
		for _, request := range w.Grafana.Requests() {
			if request.Method == method && strings.HasPrefix(request.Path, pathPrefix) {
				pause = time.Since(request.Time)
			}
		}
		return pause
	}, time.Minute).Should(BeNumerically(">", 10*time.Second))
}

func TestARefusalOfARarerRouteBacksOff(t *testing.T) {
	t.Parallel()
	sharedAs := func(token string) string {
		return Inline("shop", "Shop") + often + "publicSharing: {accessToken: '" + token + "'}"
	}
	for name, c := range map[string]struct {
		first, second string
		fault         standin.Fault
	}{
		"a v2 save":           {inline(v2Resource("A")), inline(v2Resource("B")) + often, standin.Fault{Method: "PUT", PathPrefix: "/apis/", Status: 406}},
		"the look at a token": {sharedAs(token), sharedAs(otherToken), standin.Fault{Method: "GET", PathPrefix: "/api/public/", Status: 406}},
		"a link's replacement": {
			sharedAs(token), sharedAs(otherToken), standin.Fault{Method: "POST", PathPrefix: shopLink, Containing: otherToken, Status: 500},
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := New(t, latest)
			w.ExpectReady(w.Apply(shop, c.first))
			w.Grafana.Inject(c.fault)
			w.ExpectFailure(w.Apply(shop, c.second), "GrafanaError")
			expectPause(w, c.fault.Method, c.fault.PathPrefix)
		})
	}
	t.Run("the history", func(t *testing.T) {
		w := New(t, latest)
		w.ExpectReady(w.Apply(shop, Inline("shop", "Shop")+often))
		w.Grafana.Inject(standin.Fault{PathPrefix: "/api/dashboards/uid/shop/versions", Status: 406})
		retitleShop(w, "Edited")
		expectPause(w, "GET", "/api/dashboards/uid/shop/versions")
	})
}
