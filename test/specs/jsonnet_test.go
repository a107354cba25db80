package specs

import (
	"fmt"
	"io"
	"log"
	"net/http/httptest"
	"slices"
	"strings"
	"time"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/crane"
	"github.com/google/go-containerregistry/pkg/registry"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"hashboard.dev/hashboard/internal/sandbox"
	. "hashboard.dev/hashboard/test/harness"
)

const (
	endlessJsonnet = "local r = std.range(1, 2000), sum(f) = std.foldl(function(a, b) a + f(), r, 0); sum(function() sum(function() sum(function() 1)))"
	withLibrary    = "jsonnetLibraries: [{configMapRef: {name: lib}, prefix: lib}]\n"
)

// releaseJsonnet releases a dashboard whose title is an expression in another key.
func releaseJsonnet(env *Env, name, title string) {
	env.SetConfigMap(name, map[string]string{"dashboard": "shop"}, map[string]string{
		"shop.jsonnet": "{uid: 'shop', title: import 'title.libsonnet', panels: []}", "title.libsonnet": title,
	})
}

// expectNoEvaluation goes by the library, which is read for each evaluation and for nothing else.
func expectNoEvaluation(env *Env) {
	GinkgoHelper()
	Expect(env.KubeRequests()).NotTo(ContainElement(ContainSubstring("/configmaps/lib")))
}

func limitProgramTime(limit time.Duration) {
	limits := sandbox.DefaultLimits()
	limits.Time = limit
	sandbox.SetLimits(limits)
	DeferCleanup(sandbox.SetLimits, sandbox.DefaultLimits())
}

var _ = Describe("Jsonnet", Label("jsonnet"), func() {
	It("follows the hashes of its files, libraries and variables, and keeps the last good version", func() {
		env := Start(latest)
		const title = "(import 'lib/x.libsonnet') + ' ' + std.extVar('env')"
		releaseJsonnet(env, genA, title)
		env.SetConfigMap("lib-mmmmmmmmmm", nil, map[string]string{"x.libsonnet": "'A'"})
		env.SetSecret("vars-mmmmmmmmmm", map[string]string{"env": "prod\n"})
		status := env.ExpectReady(env.Apply(shop, bySelector+resyncOften+withLibrary+"envFrom: [{secretKeyRef: {name: vars, key: env}}]"))
		Expect(status.Layers).To(ConsistOf(HaveField("Name", "vars-mmmmmmmmmm"), HaveField("Name", "lib-mmmmmmmmmm")))
		env.ExpectTitle("shop", "A prod")
		env.SetConfigMap("lib-tttttttttt", nil, map[string]string{"x.libsonnet": "'B'"})
		env.ExpectTitle("shop", "B prod")
		env.SetSecret("vars-tttttttttt", map[string]string{"env": "hunter2"})
		env.ExpectTitle("shop", "B hunter2")

		By("correcting drift from the last output")
		env.ExpectReady(shop)
		env.ResetRequests()
		retitleShop(env, "Edited")
		env.ExpectTitle("shop", "B hunter2")
		expectNoEvaluation(env)

		By("a bad release, a restart and a wipe")
		releaseJsonnet(env, genB, "\nerror std.extVar('env')")
		env.ExpectFailure(shop, "InvalidContent", "ConfigMap "+genB+", key title.libsonnet: line 2", "keeps the last good version")
		Expect(env.Ready(shop) + env.Log()).NotTo(ContainSubstring("hunter2"))
		env.RestartOperator()
		env.Grafana.Wipe()
		env.ExpectTitle("shop", "B hunter2")
		env.DeleteConfigMap(genB)
		env.ExpectReady(shop)
	})

	It("that is endless fails alone, and only once", Matrix, func() {
		limitProgramTime(time.Hour)
		env := Prepare(latest)
		env.Options.Workers = 1
		env.StartOperator()
		env.SetConfigMap("lib", nil, map[string]string{"x.libsonnet": "1"})
		releaseJsonnet(env, genA, "'A'")
		env.ExpectReady(env.Apply(shop, bySelector+resyncOften+withLibrary))
		releaseJsonnet(env, genB, endlessJsonnet)
		env.ExpectFailure(shop, "Progressing", "evaluating Jsonnet")
		env.ExpectReady(env.Apply(Dashboard("program"), `jsonnet: "{uid: 'program', title: 'A' + 'B'}"`))

		By("delaying no plain dashboard while every slot is taken")
		env.ExpectFailure(env.Apply(Dashboard("second"), fmt.Sprintf("jsonnet: %q", endlessJsonnet)), "Progressing")
		env.ExpectReady(env.Apply(Dashboard("plain"), Inline("plain", "Plain")))
		env.Grafana.Wipe()
		env.ExpectTitle("shop", "A")
		env.ExpectTitle("program", "AB")

		By("stopping when it is replaced or deleted")
		releaseJsonnet(env, genC, "'C'")
		env.ExpectTitle("shop", "C")
		env.Delete(Dashboard("second"))
		env.ExpectGone(Dashboard("second"))

		limitProgramTime(time.Second)
		releaseJsonnet(env, "shop-cccccccccc", endlessJsonnet)
		env.ExpectFailure(shop, "InvalidContent", "longer than the limit of 1s")
		expectQuiet(env, "shop")
		expectNoEvaluation(env)
		env.ExpectTitle("shop", "C")
	})

	It("writes nothing after a restart, and finds its generation after a reinstall", Matrix, func() {
		env := Start(latest)
		releaseJsonnet(env, genA, "'A'")
		env.ExpectReady(env.Apply(shop, bySelector+resyncOften+"deletionPolicy: Orphan"))
		releaseJsonnet(env, genB, "local r = std.range(1, 600); 'B' + std.foldl(function(a, _) std.foldl(function(b, _) b, r, a), r, '')")
		before := env.ExpectTitle("shop", "B")
		expectQuiet(env, "shop")
		env.StopOperator()
		env.StartOperator()
		env.ResetRequests()
		Eventually(func() int { return env.CountRequests("GET", "/api/dashboards/uid/shop") }).Should(BeNumerically(">=", 2))
		Expect(slices.DeleteFunc(env.Writes(), func(write string) bool { return !strings.Contains(write, "dashboards") })).To(BeEmpty())

		env.StopOperator()
		env.ForceDelete(shop)
		env.Apply(shop, bySelector)
		env.StartOperator()
		Expect(env.ExpectReady(shop).Source.Name).To(Equal(genB))
		Expect(env.InGrafana("shop").Version).To(Equal(before.Version))
	})

	It("keeps to the manifest of an OCI library until it is synced", Matrix, func() {
		env := allowingLoopback()
		env.StartOperator()
		server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
		defer server.Close()
		reference := strings.TrimPrefix(server.URL, "http://") + "/lib:v1"
		push := func(title string) {
			image, err := crane.Image(map[string][]byte{"vendor/example.com/x.libsonnet": []byte(title)})
			Expect(err).NotTo(HaveOccurred())
			Expect(crane.Push(image, reference, crane.Insecure, crane.WithAuth(authn.Anonymous))).To(Succeed())
		}
		spec := func(suffix string) string {
			return fmt.Sprintf(`{jsonnet: "{uid: 'shop', title: (import 'example.com/x.libsonnet') + '%s'}",
  jsonnetLibraries: [{oci: {reference: '%s', insecurePlainHTTP: true, pullSecretRef: {name: pull}}}]}`, suffix, reference)
		}
		env.SetSecret("pull", map[string]string{".dockerconfigjson": `{"auths": {}}`})
		env.ExpectFailure(env.Apply(shop, spec("")), "DownloadFailed", "spec.jsonnetLibraries[0]", "404")
		push("'A'")
		Expect(env.ExpectReady(shop).Layers).To(ConsistOf(HaveField("Revision", HavePrefix("sha256:"))))
		expectExit(waitFor(env, manifest("GrafanaDashboard", "shop", spec(""))), 0)

		push("'B'")
		env.RestartOperator()
		env.Grafana.Wipe()
		env.ExpectTitle("shop", "A")
		env.ExpectReady(env.Apply(shop, spec("!")))
		env.ExpectTitle("shop", "A!")
		syncNow(env, shop, "1")
		env.ExpectTitle("shop", "B!")
	})

	It("is evaluated by a set only on request", Matrix, func() {
		env := Start(latest)
		data := map[string]string{"a.json": JSON("a", "A"), "b.jsonnet": "{uid: 'b', title: import 'c.libsonnet'}", "c.libsonnet": "std.extVar('title')"}
		env.SetConfigMap("code", sidecarLabel, data)
		env.ExpectReady(env.Apply(all, likeTheSidecar), "code/b.jsonnet", "set spec.evaluateJsonnet")
		Expect(storedUIDs(env)()).To(ConsistOf("a"))

		env.Apply(all, likeTheSidecar+"evaluateJsonnet: true\nenvs: [{name: title, value: B}]")
		env.ExpectTitle("b", "B")
		Eventually(env.Ready).WithArguments(all).Should(HaveSuffix("all 2 dashboards are ready"))
		env.Apply(all, likeTheSidecar)
		Eventually(storedUIDs(env)).Should(ConsistOf("a"))
	})

	It("is waited for and explained with its libraries", Matrix, func() {
		env := Start(latest)
		manifests := func(title string) string {
			return configMapManifest("name: lib", "x.libsonnet", title) +
				manifest("GrafanaDashboard", "shop", `{jsonnet: "{uid: 'shop', title: import 'x.libsonnet'}", jsonnetLibraries: [{configMapRef: {name: lib}}]}`)
		}
		env.Kubectl(manifests("'A'"), "apply", "-f", "-")
		expectExit(execute(nil, manifests("'A'"), Binary, "wait", "--kubeconfig", Cluster.AdminKubeconfig, "-n", env.Namespace, "-"), 0)
		expectExit(checkOnce(env, manifests("'B'")), 1)
		expectExit(execute(nil, "", Binary, "explain", "--kubeconfig", Cluster.AdminKubeconfig, "-n", env.Namespace, "shop"), 0, "jsonnetLibraries[0]")
	})

	It("reaches another namespace with a Secret's value only if that is listed", Matrix, func() {
		env := Start(latest)
		env.Patch(Grafana("main"), "spec: {allowedNamespaces: {}}")
		tenant := env.In(env.NewNamespace())
		env.Options.Namespaces = append(env.Options.Namespaces, tenant.Namespace)
		env.RestartOperator()
		tenant.SetSecret("vars", map[string]string{"title": "A"})
		spec := "allowCrossNamespaceImport: true\ninstanceSelector: {}\njsonnet: \"{uid: 'shop', title: std.extVar('title')}\"\nenvFrom: [{secretRef: {name: vars}}]\n"
		tenant.ExpectFailure(tenant.Apply(shop, spec), "NamespaceNotAllowed", "carries secrets")
		tenant.ExpectReady(tenant.Apply(shop, spec+"instanceNamespaces: ["+env.Namespace+"]"))
		env.ExpectTitle("shop", "A")
	})
})
