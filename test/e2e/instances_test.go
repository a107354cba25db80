package e2e

import (
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"k8s.io/client-go/util/cert"

	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

var mainGrafana = Grafana("main")

const withPassword = `spec: {external: {apiKey: null, adminUser: {name: admin, key: user}, adminPassword: {name: admin, key: password}}}`

func setPassword(w *World, password string) {
	w.SetSecret("admin", map[string]string{"user": standin.AdminUser + "\n", "password": password})
}

func applyMany(w *World, count int, spec string) (refs []Ref) {
	for i := range count {
		name := fmt.Sprint("d", i)
		refs = append(refs, w.Apply(Dashboard(name), Inline(name, name)+spec))
	}
	for _, ref := range refs {
		w.ExpectReady(ref)
	}
	return refs
}

func TestAGrafanaReportsItsVersionUnderASubPathAndWhenHidden(t *testing.T) {
	w := New(t, standin.Options{Profile: standin.Grafana12, SubPath: "/tools/grafana", HideVersion: true})
	w.Patch(mainGrafana, "spec: {external: {url: '"+w.Grafana.URL()+"/'}}")
	w.ExpectReady(mainGrafana, "Connected")
	w.Expect(w.Kubectl("", "get", "hbg", "main", "-o", "jsonpath={.status.version}")).To(HavePrefix("12.3"))
	w.Expect(w.ExpectReady(w.Apply(shop, Inline("shop", "A"))).Instances[0].URL).To(Equal(w.Grafana.URL() + "/d/shop"))
}

func TestANewGrafanaWakesItsDashboards(t *testing.T) {
	w := New(t, latest)
	w.Apply(shop, Inline("shop", "A")+"instanceSelector: {matchLabels: {instance: late}}")
	w.ExpectFailure(shop, "NoMatchingInstance", "instance=late")
	late := w.NewGrafana("late", latest)
	w.ExpectReady(shop)
	w.Expect(late.Org(1).DashboardCount()).To(Equal(1))
	w.Expect(w.Org.DashboardCount()).To(BeZero())
}

func TestRotatedCredentialsApplyAtOnce(t *testing.T) {
	OnEveryProfile(t, func(w *World) {
		w.ExpectReady(mainGrafana)
		w.Grafana.RevokeToken(standin.Token)
		w.ExpectFailure(mainGrafana, "Unauthorized")
		w.ExpectFailure(w.Apply(shop, Inline("shop", "A")), "Unauthorized")

		// As a secretGenerator would deliver it.
		w.Grafana.AddToken("rotated-token", 1)
		w.SetSecret("main-mmmmmmmmmm", map[string]string{"token": "rotated-token\r\n"})
		w.ExpectReady(mainGrafana)
		w.ExpectReady(shop)

		w.SetSecret("main-mmmmmmmmmm", map[string]string{"other": "x"})
		w.ExpectFailure(mainGrafana, "KeyNotFound", "spec.external.apiKey", "no key token")
	})
}

func TestWrongPasswordsNeverLockTheAdminOut(t *testing.T) {
	OnEveryProfile(t, func(w *World) {
		setPassword(w, standin.AdminPassword+"\n")
		w.Patch(mainGrafana, withPassword)
		w.Grafana.RevokeToken(standin.Token)
		applyMany(w, 12, often)

		w.Grafana.SetAdminPassword("changed")
		w.ExpectFailure(mainGrafana, "Unauthorized")
		w.ExpectFailure(Dashboard("d0"), "Unauthorized")
		w.Consistently(w.Grafana.FailedLogins, 2*time.Second).WithArguments(standin.AdminUser).Should(BeNumerically("<=", 3))

		setPassword(w, "changed")
		w.ExpectReady(Dashboard("d0"))
		w.Expect(w.Grafana.LockedOut(standin.AdminUser)).To(BeFalse())
	})
}

func TestTheOrgIsSentOnEveryRequest(t *testing.T) {
	OnEveryProfile(t, func(w *World) {
		w.Grafana.AddOrg(2)
		w.StopOperator()
		setPassword(w, standin.AdminPassword)
		w.Patch(mainGrafana, withPassword)
		w.Patch(mainGrafana, "spec: {client: {orgID: 2, headers: {X-Team: shop}}}")
		w.ResetRequests()
		w.StartOperator()
		w.ExpectReady(w.Apply(shop, Inline("shop", "A")))

		w.Expect(w.Grafana.Org(2).DashboardCount()).To(Equal(1))
		w.Expect(w.Org.DashboardCount()).To(BeZero())
		w.Expect(w.Grafana.Requests()).To(HaveEach(HaveField("Header", And(
			HaveKeyWithValue("X-Grafana-Org-Id", []string{"2"}), HaveKeyWithValue("X-Team", []string{"shop"}),
		))))
	})
}

func TestTLSWithACAAndAClientCertificate(t *testing.T) {
	w := New(t, latest)
	certificate, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	w.Expect(err).NotTo(HaveOccurred())
	pair, err := tls.X509KeyPair(certificate, key)
	w.Expect(err).NotTo(HaveOccurred())
	server := httptest.NewUnstartedServer(w.Grafana)
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{pair}, ClientAuth: tls.RequireAnyClientCert}
	server.StartTLS()
	defer server.Close()

	w.Patch(mainGrafana, "spec: {external: {url: '"+server.URL+"'}}")
	w.ExpectFailure(mainGrafana, "Unreachable", "unknown authority")
	w.SetSecret("tls", map[string]string{"ca.crt": string(certificate), "tls.crt": string(certificate), "tls.key": string(key)})
	w.Patch(mainGrafana, "spec: {client: {tls: {certSecretRef: {name: tls}}}}")
	w.ExpectReady(mainGrafana)
	w.ExpectReady(w.Apply(shop, Inline("shop", "A")))
}

func TestOnlyTheInstanceThatStopsMatchingIsCleaned(t *testing.T) {
	OnEveryProfile(t, func(w *World) {
		second := w.NewGrafana("second", latest).Org(1)
		w.ExpectReady(w.Apply(shop, Inline("shop", "A")), "2 instances")

		w.Apply(shop, Inline("shop", "A")+"instanceSelector: {matchLabels: {instance: tpyo}}")
		w.ExpectFailure(shop, "NoMatchingInstance")
		w.Consistently(func() int { return w.Org.DashboardCount() + second.DashboardCount() }).Should(Equal(2))

		w.Apply(shop, Inline("shop", "A")+"instanceSelector: {matchLabels: {instance: second}}")
		w.ExpectTitle("shop", "")
		w.Eventually(func() int { return len(w.ExpectReady(shop).Instances) }).Should(Equal(1))
		w.Expect(second.Dashboards()).To(ConsistOf(HaveField("Version", int64(1))))
		w.Eventually(w.Paths).Should(BeEmpty())
	})
}

func TestAHangingInstanceDelaysNoOther(t *testing.T) {
	OnEveryProfile(t, func(w *World) {
		hanging := w.NewGrafana("hanging", latest)
		// Longer than any wait below, so the healthy instance can't be served by waiting it out.
		w.Patch(Grafana("hanging"), "spec: {client: {timeout: 600}}")
		refs := applyMany(w, 3*w.Options.Workers, "")

		mend := hanging.Inject(standin.Fault{Hang: true})
		for _, round := range []string{" first", " second"} {
			for _, ref := range refs {
				w.Apply(ref, Inline(ref.Name, ref.Name+round))
			}
			for _, ref := range refs {
				w.ExpectTitle(ref.Name, ref.Name+round)
			}
		}
		w.ExpectFailure(refs[0], "Progressing", "hanging")

		mend()
		for _, ref := range refs {
			w.ExpectReady(ref)
		}
		w.Expect(hanging.Org(1).Dashboards()).To(HaveEach(HaveField("Title", HaveSuffix("second"))))
	})
}

func TestAnOutageCostsOnlyProbesAndIsCaughtUp(t *testing.T) {
	OnEveryProfile(t, func(w *World) {
		refs := applyMany(w, 5, often)
		mend := w.Grafana.Inject(standin.Fault{Status: 503, Body: "<html>asleep</html>"})
		w.ExpectFailure(mainGrafana, "Unreachable", "503")
		w.Apply(refs[0], Inline("d0", "Edited"))
		for _, ref := range refs {
			w.ExpectFailure(ref, "Unreachable")
		}
		w.ResetRequests()
		w.Consistently(w.Grafana.Requests, 1500*time.Millisecond).Should(Or(BeEmpty(), HaveEach(HaveField("Path", "/api/health"))))

		mend()
		w.ExpectTitle("d0", "Edited")
		w.ExpectReady(refs[1])
	})
}

func TestRetryAfterIsObeyed(t *testing.T) {
	OnEveryProfile(t, func(w *World) {
		w.ExpectReady(w.Apply(shop, Inline("shop", "A")))
		w.Grafana.Inject(standin.Fault{Method: "POST", Times: 1, Status: 429, Header: http.Header{"Retry-After": {"2"}}})
		w.Apply(shop, Inline("shop", "B"))
		w.ExpectTitle("shop", "B")

		requests := w.Grafana.Requests()
		refused := requests[slices.IndexFunc(requests, func(r standin.Request) bool { return r.Status == 429 })].Time
		for _, request := range requests {
			// A probe may already have been on its way.
			w.Expect(request.Time.Sub(refused)).To(Or(BeNumerically("<", 500*time.Millisecond), BeNumerically(">=", 2*time.Second)))
		}
	})
}

func TestAnEmptiedGrafanaIsRefilledWithoutAResync(t *testing.T) {
	OnEveryProfile(t, func(w *World) {
		w.Apply(Folder("team"), "title: Team")
		w.ExpectReady(w.Apply(shop, Inline("shop", "Shop")+"folderRef: team"))
		applyMany(w, 10, "folder: A/B")

		w.Grafana.Wipe()
		w.Eventually(w.Org.DashboardCount).Should(Equal(11))
		w.Expect(w.Paths()).To(ConsistOf("Team", "A", "A > B"))
		w.Expect(w.PathOf("shop")).To(Equal("Team"))
		w.ExpectEvent(mainGrafana, "^Warning DataLost")
	})
}

func TestADeleteDuringAnOutageCompletesLater(t *testing.T) {
	OnEveryProfile(t, func(w *World) {
		w.ExpectReady(w.Apply(shop, Inline("shop", "A")))
		// A failing database answers 404 for the dashboard, which must not pass for gone.
		w.Grafana.FailDatabase(true)
		w.Delete(shop)
		w.Eventually(w.Ready).WithArguments(shop).Should(MatchRegexp("^False (Unreachable|GrafanaError)"))
		w.RestartOperator()
		w.Consistently(w.Exists).WithArguments(shop).Should(BeTrue())

		w.Grafana.FailDatabase(false)
		w.ExpectGone(shop)
		w.Expect(w.Org.Dashboards()).To(BeEmpty())
	})
}

func TestTheWaitForADeadInstanceIsBounded(t *testing.T) {
	OnEveryProfile(t, func(w *World) {
		w.Options.CleanupTimeout = 2 * time.Second
		w.RestartOperator()
		w.ExpectReady(w.Apply(shop, Inline("shop", "A")))
		w.Grafana.Inject(standin.Fault{Drop: true})
		w.Delete(shop)
		w.ExpectGone(shop)
		w.ExpectEvent(shop, "^Warning LeftBehind: dashboard shop may be left in Grafana "+w.Namespace+"/main: cannot reach")
	})
}

func TestFinalizersReleaseWhenTheGrafanaResourceIsGone(t *testing.T) {
	OnEveryProfile(t, func(w *World) {
		w.ExpectReady(w.Apply(shop, Inline("shop", "A")))
		w.Grafana.Inject(standin.Fault{Hang: true})
		w.Delete(shop)
		w.Delete(mainGrafana)
		w.ExpectGone(shop)
		w.ExpectEvent(shop, "^Warning LeftBehind: .*that resource is gone")
	})
}

// keepGrafanas is a cluster's own protection against deleting them.
const keepGrafanas = `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: NAMESPACE}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [hashboard.dev], apiVersions: ["*"], operations: [DELETE], resources: [grafanas]}]
  validations: [{expression: "oldObject.metadata.namespace != 'NAMESPACE'"}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: NAMESPACE}
spec: {policyName: NAMESPACE, validationActions: [Deny]}
`

// Not parallel: this operator watches the whole cluster, and the parallel tests have not begun.
func TestATerminatingNamespaceIsReleasedWhileItsGrafanaLingers(t *testing.T) {
	OnEveryProfileInTurn(t, func(w *World) {
		w.Options.Namespaces = nil
		w.StartOperator()
		w.ExpectReady(w.Apply(shop, Inline("shop", "A")))
		w.Kubectl(strings.ReplaceAll(keepGrafanas, "NAMESPACE", w.Namespace), "apply", "-f", "-")
		w.Eventually(func() error {
			_, err := Cluster.Kubectl("", "delete", "grafana", "main", "-n", w.Namespace, "--dry-run=server")
			return err
		}).Should(MatchError(ContainSubstring("denied")))
		w.Grafana.Inject(standin.Fault{Drop: true})
		w.Delete(shop)
		w.ExpectFailure(shop, "Unreachable")

		w.Kubectl("", "delete", "namespace", w.Namespace, "--wait=false")
		w.ExpectGone(shop)
		w.Expect(w.Exists(mainGrafana)).To(BeTrue())
	})
}

func TestANamespaceWithADeadGrafanaCanBeDeleted(t *testing.T) {
	if !Cluster.HasControllerManager {
		t.Skip("only kube-controller-manager empties a namespace")
	}
	OnEveryProfile(t, func(w *World) {
		w.ExpectReady(w.Apply(shop, Inline("shop", "A")))
		w.Grafana.Inject(standin.Fault{Drop: true})
		w.Kubectl("", "delete", "namespace", w.Namespace, "--wait=false")
		w.ExpectGone(shop)
	})
}
