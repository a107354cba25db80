package specs

import (
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/client-go/util/cert"
	ctrlmetrics "sigs.k8s.io/controller-runtime/pkg/metrics"

	api "hashboard.dev/hashboard/api/v1beta1"
	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

var _ = Describe("An external Grafana", Label("connections"), func() {
	It("reports its version under a sub-path, even if the health route hides it", func() {
		env := Start(standin.Options{Profile: standin.Grafana12, SubPath: "/tools/grafana", HideVersion: true})
		env.Patch(mainGrafana, "spec: {external: {url: '"+env.Grafana.URL()+"/'}}")
		env.ExpectReady(mainGrafana, "Connected")
		Expect(env.JSONPath(mainGrafana, "{.status.version}")).To(HavePrefix("12.3"))
		Expect(env.ExpectReady(env.Apply(shop, Inline("shop", "A"))).Instances[0].URL).To(Equal(env.Grafana.URL() + "/d/shop"))
	})

	It("gets the dashboards that were waiting for it", func() {
		env := Start(latest)
		env.Apply(shop, Inline("shop", "A")+"instanceSelector: {matchLabels: {instance: late}}")
		env.ExpectFailure(shop, "NoMatchingInstance", "instance=late")
		late := env.NewGrafana("late", latest)
		env.ExpectReady(shop)
		Expect(late.Org(1).DashboardCount()).To(Equal(1))
		Expect(env.Org.DashboardCount()).To(BeZero())
	})

	ItOnOneProfile("is sent the organisation and the custom headers on every request", func(grafana standin.Options) {
		env := Prepare(grafana)
		env.Grafana.AddOrg(2)
		setPassword(env, standin.AdminPassword)
		env.Patch(mainGrafana, withPassword)
		env.Patch(mainGrafana, "spec: {client: {orgID: 2, headers: {X-Team: shop}}}")
		env.ResetRequests()
		env.StartOperator()
		env.ExpectReady(env.Apply(shop, Inline("shop", "A")))

		Expect(env.Grafana.Org(2).DashboardCount()).To(Equal(1))
		Expect(env.Org.DashboardCount()).To(BeZero())
		Expect(env.Grafana.Requests()).To(HaveEach(HaveField("Header", And(
			HaveKeyWithValue("X-Grafana-Org-Id", []string{"2"}), HaveKeyWithValue("X-Team", []string{"shop"}),
		))))
	})

	It("is reached with a private certificate authority and a client certificate", func() {
		env := Start(latest)
		certificate, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
		Expect(err).NotTo(HaveOccurred())
		pair, err := tls.X509KeyPair(certificate, key)
		Expect(err).NotTo(HaveOccurred())
		server := httptest.NewUnstartedServer(env.Grafana)
		server.Config.ErrorLog = log.New(io.Discard, "", 0)
		server.TLS = &tls.Config{Certificates: []tls.Certificate{pair}, ClientAuth: tls.RequireAnyClientCert}
		server.StartTLS()
		defer server.Close()

		env.Patch(mainGrafana, "spec: {external: {url: '"+server.URL+"'}}")
		env.ExpectFailure(mainGrafana, "Unreachable", "unknown authority")
		env.SetSecret("tls", map[string]string{"ca.crt": string(certificate), "tls.crt": string(certificate), "tls.key": string(key)})
		env.Patch(mainGrafana, "spec: {client: {tls: {certSecretRef: {name: tls}}}}")
		env.ExpectReady(mainGrafana)
		env.ExpectReady(env.Apply(shop, Inline("shop", "A")))
	})

	ItOnOneProfile("uses rotated credentials at once", func(grafana standin.Options) {
		env := Start(grafana)
		env.ExpectReady(mainGrafana)
		env.Grafana.RevokeToken(standin.Token)
		env.ExpectFailure(mainGrafana, "Unauthorized")
		env.ExpectFailure(env.Apply(shop, Inline("shop", "A")), "Unauthorized")

		// As a secretGenerator would deliver it.
		env.Grafana.AddToken("rotated-token", 1)
		env.SetSecret("main-mmmmmmmmmm", map[string]string{"token": "rotated-token\r\n"})
		env.ExpectReady(mainGrafana)
		env.ExpectReady(shop)

		env.SetSecret("main-mmmmmmmmmm", map[string]string{"other": "x"})
		env.ExpectFailure(mainGrafana, "KeyNotFound", "spec.external.apiKey", "no key token")
	})

	ItOnOneProfile("never has its admin locked out by a wrong password", func(grafana standin.Options) {
		env := Start(grafana)
		setPassword(env, standin.AdminPassword+"\n")
		env.Patch(mainGrafana, withPassword)
		env.Grafana.RevokeToken(standin.Token)
		applyMany(env, 12, resyncOften)

		env.Grafana.SetAdminPassword("changed")
		env.ExpectFailure(mainGrafana, "Unauthorized")
		env.ExpectFailure(Dashboard("d0"), "Unauthorized")
		Consistently(env.Grafana.FailedLogins, 2*time.Second).WithArguments(standin.AdminUser).Should(BeNumerically("<=", 3))

		setPassword(env, "changed")
		env.ExpectReady(Dashboard("d0"))
		Expect(env.Grafana.LockedOut(standin.AdminUser)).To(BeFalse())
	})

	ItOnOneProfile("never has its credentials shown, or sent after a redirect", func(grafana standin.Options) {
		env := Start(grafana)
		elsewhere := standin.Start(latest)
		defer elsewhere.Close()
		stopFault := env.Grafana.Inject(standin.Fault{Method: "POST", Status: 500, Body: `{"message": "bad header Bearer ` + standin.Token + `"}`})
		env.ExpectFailure(env.Apply(shop, Inline("shop", "A")), "GrafanaError", "[redacted]")
		env.ExpectEvent(shop, "redacted")
		shown := env.Kubectl("", "get", "hashboard,events", "-o", "yaml") + env.Log()
		families, err := ctrlmetrics.Registry.Gather()
		shown += fmt.Sprint(families)
		Expect(shown, err).To(ContainSubstring("hashboard_grafana_requests_total"))
		Expect(shown).NotTo(ContainSubstring(standin.Token))

		stopFault()
		env.Grafana.Inject(standin.Fault{Status: 307, Header: http.Header{"Location": {elsewhere.URL() + "/api/health"}}})
		env.ExpectFailure(mainGrafana, "Unreachable", "redirects are not followed")
		Expect(elsewhere.Requests()).To(BeEmpty())
	})

	It("names the field to change when it can't be used", func() {
		env := Start(latest)
		env.Grafana.AllowAnonymous()
		secure := httptest.NewTLSServer(env.Grafana)
		DeferCleanup(secure.Close)
		connectTo := func(url string) Ref {
			return env.Apply(mainGrafana, fmt.Sprintf("external: {url: '%s', apiKey: {name: token, key: token}}", url))
		}
		env.SetSecret("token", map[string]string{"token": standin.Token})
		env.ExpectFailure(connectTo(env.Grafana.URL()+"/grafana"), api.ReasonGrafanaError, "404", "spec.external.url", "sub-path")
		env.ExpectFailure(connectTo(secure.URL), api.ReasonUnreachable, "unknown authority", "ca.crt", "spec.client.tls.certSecretRef")
		env.SetSecret("token", map[string]string{"token": "wrong"})
		env.ExpectFailure(connectTo(env.Grafana.URL()), api.ReasonUnauthorized, "spec.external.apiKey")
	})

	ItOnOneProfile("loses a dashboard that now selects only another Grafana", func(grafana standin.Options) {
		env := Start(grafana)
		second := env.NewGrafana("second", latest).Org(1)
		env.ExpectReady(env.Apply(shop, Inline("shop", "A")), "2 instances")

		env.Apply(shop, Inline("shop", "A")+"instanceSelector: {matchLabels: {instance: tpyo}}")
		env.ExpectFailure(shop, "NoMatchingInstance")
		Consistently(func() int { return env.Org.DashboardCount() + second.DashboardCount() }).Should(Equal(2))

		env.Apply(shop, Inline("shop", "A")+"instanceSelector: {matchLabels: {instance: second}}")
		env.ExpectTitle("shop", "")
		Eventually(func() int { return len(env.ExpectReady(shop).Instances) }).Should(Equal(1))
		Expect(second.Dashboards()).To(ConsistOf(HaveField("Version", int64(1))))
		Eventually(env.FolderPaths).Should(BeEmpty())
	})

	ItOnOneProfile("is refilled after a wipe without waiting for a resync", func(grafana standin.Options) {
		env := Start(grafana)
		env.Apply(Folder("team"), "title: Team")
		env.ExpectReady(env.Apply(shop, Inline("shop", "Shop")+"folderRef: team"))
		applyMany(env, 10, "folder: A/B")

		env.Grafana.Wipe()
		Eventually(env.Org.DashboardCount).Should(Equal(11))
		Expect(env.FolderPaths()).To(ConsistOf("Team", "A", "A > B"))
		Expect(env.FolderOf("shop")).To(Equal("Team"))
		env.ExpectEvent(mainGrafana, "^Warning DataLost")
	})

	When("it is slow or down", func() {
		ItOnOneProfile("delays no other Grafana", func(grafana standin.Options) {
			env := Start(grafana)
			hanging := env.NewGrafana("hanging", latest)
			// Longer than any wait below, so the healthy instance can't be served by waiting it out.
			env.Patch(Grafana("hanging"), "spec: {client: {timeout: 600}}")
			refs := applyMany(env, 3*env.Options.Workers, "")

			stopFault := hanging.Inject(standin.Fault{Hang: true})
			for _, round := range []string{" first", " second"} {
				for _, ref := range refs {
					env.Apply(ref, Inline(ref.Name, ref.Name+round))
				}
				for _, ref := range refs {
					env.ExpectTitle(ref.Name, ref.Name+round)
				}
			}
			env.ExpectFailure(refs[0], "Progressing", "hanging")

			stopFault()
			for _, ref := range refs {
				env.ExpectReady(ref)
			}
			Expect(hanging.Org(1).Dashboards()).To(HaveEach(HaveField("Title", HaveSuffix("second"))))
		})

		ItOnOneProfile("gets only health probes, and catches up afterwards", func(grafana standin.Options) {
			env := Start(grafana)
			refs := applyMany(env, 5, resyncOften)
			stopFault := env.Grafana.Inject(standin.Fault{Status: 503, Body: "<html>asleep</html>"})
			env.ExpectFailure(mainGrafana, "Unreachable", "503")
			env.Apply(refs[0], Inline("d0", "Edited"))
			for _, ref := range refs {
				env.ExpectFailure(ref, "Unreachable")
			}
			env.ResetRequests()
			Consistently(env.Grafana.Requests, 1500*time.Millisecond).Should(Or(BeEmpty(), HaveEach(HaveField("Path", "/api/health"))))

			stopFault()
			env.ExpectTitle("d0", "Edited")
			env.ExpectReady(refs[1])
		})

		ItOnOneProfile("is left alone for as long as Retry-After says", func(grafana standin.Options) {
			env := Start(grafana)
			env.ExpectReady(env.Apply(shop, Inline("shop", "A")))
			env.Grafana.Inject(standin.Fault{Method: "POST", Times: 1, Status: 429, Header: http.Header{"Retry-After": {"2"}}})
			env.Apply(shop, Inline("shop", "B"))
			env.ExpectTitle("shop", "B")

			requests := env.Grafana.Requests()
			refused := requests[slices.IndexFunc(requests, func(r standin.Request) bool { return r.Status == 429 })].Time
			for _, request := range requests {
				// A probe may already have been on its way.
				Expect(request.Time.Sub(refused)).To(Or(BeNumerically("<", 500*time.Millisecond), BeNumerically(">=", 2*time.Second)))
			}
		})

		ItOnEveryProfile("has a deleted dashboard removed once it is back", func(grafana standin.Options) {
			env := Start(grafana)
			env.ExpectReady(env.Apply(shop, Inline("shop", "A")))
			// A failing database answers 404 for the dashboard, which must not pass for gone.
			env.Grafana.FailDatabase(true)
			env.Delete(shop)
			Eventually(env.Ready).WithArguments(shop).Should(MatchRegexp("^False (Unreachable|GrafanaError)"))
			env.RestartOperator()
			Consistently(env.Exists).WithArguments(shop).Should(BeTrue())

			env.Grafana.FailDatabase(false)
			env.ExpectGone(shop)
			Expect(env.Org.Dashboards()).To(BeEmpty())
		})

		ItOnOneProfile("holds up a deletion only until the cleanup timeout", func(grafana standin.Options) {
			env := Prepare(grafana)
			env.Options.CleanupTimeout = 2 * time.Second
			env.StartOperator()
			env.ExpectReady(env.Apply(shop, Inline("shop", "A")))
			env.Grafana.Inject(standin.Fault{Drop: true})
			env.Delete(shop)
			env.ExpectGone(shop)
			env.ExpectEvent(shop, "^Warning LeftBehind: dashboard shop may be left in Grafana "+env.Namespace+"/main: cannot reach")
		})

		ItOnOneProfile("holds up no deletion once its own resource is gone", func(grafana standin.Options) {
			env := Start(grafana)
			env.ExpectReady(env.Apply(shop, Inline("shop", "A")))
			env.Grafana.Inject(standin.Fault{Hang: true})
			env.Delete(shop)
			env.Delete(mainGrafana)
			env.ExpectGone(shop)
			env.ExpectEvent(shop, "^Warning LeftBehind: .*that resource is gone")
		})

		ItOnOneProfile("doesn't keep its namespace from being deleted", func(grafana standin.Options) {
			if !Cluster.HasControllerManager {
				Skip("only kube-controller-manager empties a namespace")
			}
			env := Start(grafana)
			env.ExpectReady(env.Apply(shop, Inline("shop", "A")))
			env.Grafana.Inject(standin.Fault{Drop: true})
			env.Kubectl("", "delete", "namespace", env.Namespace, "--wait=false")
			env.ExpectGone(shop)
		})
	})
})

var mainGrafana = Grafana("main")

const withPassword = `spec: {external: {apiKey: null, adminUser: {name: admin, key: user}, adminPassword: {name: admin, key: password}}}`

func setPassword(env *Env, password string) {
	env.SetSecret("admin", map[string]string{"user": standin.AdminUser + "\n", "password": password})
}

func applyMany(env *Env, count int, spec string) (refs []Ref) {
	for i := range count {
		name := fmt.Sprint("d", i)
		refs = append(refs, env.Apply(Dashboard(name), Inline(name, name)+spec))
	}
	for _, ref := range refs {
		env.ExpectReady(ref)
	}
	return refs
}
