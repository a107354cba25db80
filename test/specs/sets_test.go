package specs

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	applycorev1 "k8s.io/client-go/applyconfigurations/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

var _ = Describe("A GrafanaDashboardSet", Label("sets"), func() {
	ItOnOneProfile("follows every key of every family", func(grafana standin.Options) {
		env := Start(grafana)
		publish(env, genA, "a", "b")
		publish(env, "plain", "c")
		env.ExpectReady(env.Apply(all, likeTheSidecar+resyncOften), "all 3 dashboards are ready")
		Expect(env.Org.Dashboards()).To(And(HaveLen(3), HaveEach(HaveField("FolderUID", ""))), "the default is General")
		id := env.InGrafana("a").ID

		publish(env, genB, "a", "d")
		Eventually(storedUIDs(env)).Should(ConsistOf("a", "c", "d"))
		Expect(env.ExpectTitle("a", "a from "+genB).ID).To(Equal(id))
		env.ExpectEvent(all, "^Normal MemberRemoved: .*b.json")
		Eventually(env.Ready).WithArguments(all).Should(HaveSuffix("all 3 dashboards are ready"))
		expectQuiet(env, "a")

		env.Delete(all)
		env.ExpectGone(all)
		Expect(env.Org.Dashboards()).To(BeEmpty())
	})

	It("derives a member's uid from its ConfigMap, which a plain dashboard doesn't", func() {
		env := Start(latest)
		env.SetConfigMap("shop", map[string]string{"dashboard": "shop"}, map[string]string{"a.json": `{"title": "A", "panels": []}`})
		own := env.ExpectReady(env.Apply(shop, "configMapSelector: {matchLabels: {dashboard: shop}, key: a.json}")).Instances[0].UID
		Expect(own).To(Equal(derivedUID("dashboard", env.Namespace, "shop")))
		narrowed := env.ExpectReady(env.Apply(shop, "configMapSelector: {matchLabels: {dashboard: shop}, key: a.json, family: shop}"))
		Expect(narrowed.Instances).To(ConsistOf(HaveField("UID", own)))

		env.ExpectReady(env.Apply(all, "configMapSelector: {matchLabels: {dashboard: shop}}"))
		Expect(storedUIDs(env)()).To(ConsistOf(own, derivedUID("member", env.Namespace, "shop", "a.json")))
	})

	It("passes folders, values and policies on to its members", func() {
		env := Start(latest)
		for _, uid := range []string{"a", "b", "c"} {
			publish(env, uid, uid)
		}
		env.SetConfigMap("no-uid", sidecarLabel, map[string]string{"d.json": `{"title": "No uid", "panels": []}`})
		env.Kubectl("", "annotate", "configmap", "a", "grafana_folder=Team/Shop", "mine=Mine")
		env.Kubectl("", "annotate", "configmap", "b", "k8s-sidecar-target-directory=/tmp/dashboards/Infra/Nodes")
		paths := func() []string { return []string{env.FolderOf("a"), env.FolderOf("b"), env.FolderOf("c")} }

		env.ExpectReady(env.Apply(all, likeTheSidecar+"folder: Rest\nvalues: {editable: false, schemaVersion: null}"))
		Expect(paths()).To(Equal([]string{"Team > Shop", "Infra > Nodes", "Rest"}))
		Expect(env.InGrafana("a").JSON).To(And(HaveKeyWithValue("editable", false), Not(HaveKey("schemaVersion"))))
		env.ExpectReady(env.Apply(all, likeTheSidecar+"folderAnnotation: mine"))
		Expect(paths()).To(Equal([]string{"Mine", "", ""}))

		// Renaming the set moves no URL.
		before, renamed := storedUIDs(env)(), Ref{Kind: all.Kind, Name: "renamed"}
		env.ExpectReady(env.Apply(renamed, likeTheSidecar+"folderAnnotation: mine"))
		env.Delete(all)
		env.ExpectGone(all)
		env.Patch(renamed, "spec: {deletionPolicy: Orphan}")
		env.Delete(renamed)
		env.ExpectGone(renamed)
		Expect(storedUIDs(env)()).To(And(HaveLen(4), ConsistOf(before)))
	})

	It("doesn't compare all members when one dashboard is edited", func() {
		env := Start(latest)
		publish(env, "one", "a")
		publish(env, "two", "b")
		env.ExpectReady(env.Apply(all, likeTheSidecar), "all 2 dashboards")
		comparisons := func() int { return strings.Count(env.Log(), "Compared all members") }

		// A comparison of all members may still be due from before, and an edit that is slow to arrive shows in the set's status.
		edits := 0
		Eventually(func(g Gomega) {
			before, title := comparisons(), fmt.Sprint("Edit ", edits)
			edits++
			env.SetConfigMap("one", sidecarLabel, map[string]string{"a.json": JSON("a", title)})
			env.ExpectTitle("a", title)
			g.Consistently(comparisons, time.Second).Should(Equal(before))
		}).Should(Succeed())

		before := comparisons()
		env.SetConfigMap("one", sidecarLabel, map[string]string{"a.json": "{"})
		env.ExpectFailure(all, "MembersFailed")
		Expect(comparisons()).To(BeNumerically(">", before))
	})

	It("follows a revert under superseded: Unlabel", func() {
		env := Start(latest)
		env.Apply(all, "configMapSelector: {matchLabels: {dashboard: shop}, superseded: Unlabel}")
		for _, c := range []struct{ name, only string }{{genA, "a"}, {genB, "b"}, {genA, "a"}} {
			Expect(Kube.Apply(env.Ctx, applycorev1.ConfigMap(c.name, env.Namespace).WithLabels(map[string]string{"dashboard": "shop"}).WithData(map[string]string{
				"both.json": JSON("both", c.name), c.only + ".json": JSON(c.only, c.only),
			}), client.FieldOwner("flux"))).To(Succeed())
			Eventually(storedUIDs(env)).Should(ConsistOf("both", c.only))
			Eventually(func() []string { return labelled(env) }).Should(ConsistOf(c.name))
			env.ExpectTitle("both", c.name)
		}
	})

	It("keeps its dashboards when a key or a ConfigMap is renamed", func() {
		env := Start(latest)
		uids := strings.Fields("a b c d e f g h")
		publish(env, "before", uids...)
		publish(env, "keys", "key")
		env.ExpectReady(env.Apply(all, likeTheSidecar))

		env.SetConfigMap("keys", sidecarLabel, map[string]string{"renamed.json": JSON("key", "Renamed")})
		env.ExpectTitle("key", "Renamed")
		env.DeleteConfigMap("before")
		env.ExpectReady(all, "8 more are no longer declared")
		publish(env, "after", uids...)
		Eventually(env.Ready).WithArguments(all).Should(HaveSuffix("all 9 dashboards are ready"))
		env.ExpectTitle("h", "h from after")
		Expect(env.CountRequests("DELETE", "/")).To(BeZero())
	})

	It("keeps a dashboard whose key is renamed with a typo in its content", func() {
		env := Start(latest)
		publish(env, "keys", "a")
		env.ExpectReady(env.Apply(all, likeTheSidecar+"gracePeriod: 0s"))
		env.SetConfigMap("keys", sidecarLabel, map[string]string{"renamed.json": "{"})
		env.ExpectFailure(all, "MembersFailed")
		Consistently(env.Org.DashboardCount).Should(Equal(1))

		env.SetConfigMap("keys", sidecarLabel, map[string]string{"renamed.json": JSON("a", "Mended")})
		env.ExpectTitle("a", "Mended")
		Expect(env.CountRequests("DELETE", "/")).To(BeZero())
	})

	It("doesn't empty Grafana after one typo", func() {
		env := Start(latest)
		publish(env, "many", strings.Fields("a b c d e f")...)
		publish(env, "one", "one")
		publish(env, "two", "two")
		env.ExpectReady(env.Apply(all, likeTheSidecar+"gracePeriod: 3s"))

		env.DeleteConfigMap("two")
		env.ExpectReady(all, "1 more will be removed")
		Expect(env.Org.DashboardCount()).To(Equal(8))
		env.ExpectTitle("two", "")

		env.ExpectFailure(env.Apply(all, "{gracePeriod: 0s, configMapSelector: {matchLabels: {grafana_dashboards: '1'}}}"), "SourceNotFound", "nothing is removed")
		Consistently(env.Org.DashboardCount).Should(Equal(7))
		env.ExpectReady(env.Apply(all, likeTheSidecar+"gracePeriod: 0s"))

		env.DeleteConfigMap("many")
		env.ExpectFailure(all, "RemovalHeld", "6 of 7")
		Consistently(env.Org.DashboardCount).Should(Equal(7))
		_, command, _ := strings.Cut(env.Ready(all), "run: kubectl ")
		env.Kubectl("", strings.Fields(command)...)
		Eventually(storedUIDs(env)).Should(ConsistOf("one"))
		env.ExpectReady(all)
	})

	It("fails only the broken key, and skips keys that aren't dashboards", func() {
		env := Start(latest)
		data := map[string]string{
			"good.json": JSON("good", "Good"), "flaky.yaml": "{uid: flaky, title: Flaky, panels: []}", "bad.json": "{", "README.md": "# Hello",
		}
		env.SetConfigMap("mixed", sidecarLabel, data)
		env.Apply(all, likeTheSidecar)
		env.Patch(all, "metadata: {labels: {app.kubernetes.io/instance: app}, annotations: {argocd.argoproj.io/tracking-id: app}}")
		counts := func() string {
			return env.JSONPath(all, "{.status.members} {.status.ready} {.status.failed} {.status.skipped} {.status.failures[0].message}")
		}
		env.ExpectFailure(all, "MembersFailed", "all-mixed-bad-")
		Eventually(counts).Should(HavePrefix("3 2 1 1 ConfigMap mixed, key bad.json: line 1"))

		data["flaky.yaml"] = "just words now"
		env.SetConfigMap("mixed", sidecarLabel, data)
		Eventually(counts).Should(HavePrefix("3 1 2 1 "))
		Expect(storedUIDs(env)()).To(ConsistOf("good", "flaky"))
		Expect(env.Kubectl("", "get", "hbd", "-l", "hashboard.dev/set=all", "-o", "yaml")).To(And(
			ContainSubstring("key: good.json"), Not(ContainSubstring("argoproj")), Not(ContainSubstring("app.kubernetes.io"))))
	})

	It("reads Secrets and keys with a URL, and lets one member be overridden or left out", func() {
		env := allowingLoopback()
		env.StartOperator()
		server := newFileServer(func(*http.Request) bool { return true })
		other := newFileServer(func(*http.Request) bool { return true })
		other.content.Store(JSON("shop", "Other"))
		env.SetConfigMap(genA, sidecarLabel, map[string]string{"shop.json.url": server.URL + "/shop.json\n"})
		publish(env, "chart", "a", "b", "c")
		env.Create(&corev1.Secret{
			ObjectMeta: metav1.ObjectMeta{Name: "private", Labels: sidecarLabel, Annotations: map[string]string{"grafana_folder": "Private"}},
			StringData: map[string]string{"private.json": JSON("private", "Private")},
		})
		const both = likeTheSidecar + "secretSelector: {matchLabels: {grafana_dashboard: '1'}}\n"
		env.ExpectReady(env.Apply(all, both), "all 5 dashboards")
		env.ExpectTitle("shop", "A")
		Expect(env.FolderOf("private")).To(Equal("Private"))

		env.SetConfigMap(genB, sidecarLabel, map[string]string{"shop.json.url": other.URL})
		env.ExpectTitle("shop", "Other")
		env.Apply(all, both+`overrides:
- {name: chart, key: a.json, exclude: true}
- {name: 'ch*', key: b.json, uid: moved, folder: Team, patches: [{op: replace, path: /title, value: Patched}]}
- {key: typo.json, exclude: true}`)
		Eventually(storedUIDs(env)).Should(ConsistOf("shop", "private", "moved", "c"))
		Expect([]string{env.InGrafana("moved").Title, env.FolderOf("moved")}).To(Equal([]string{"Patched", "Team"}))
		env.ExpectReady(all, "all 4 dashboards are ready; spec.overrides[2] matches no key")

		env.Apply(all, likeTheSidecar+"gracePeriod: 0s")
		Eventually(storedUIDs(env)).Should(ConsistOf("shop", "a", "b", "c"))
	})

	It("shows a team the failure of its ConfigMap, although the team can't see the set", func() {
		env := Prepare(latest)
		team := env.In(env.NewNamespace())
		env.Options.Namespaces, env.Options.CrossNamespaceReaders = []string{env.Namespace, team.Namespace}, []string{env.Namespace}
		env.StartOperator()
		team.Kubectl("", "create", "role", "team", "--verb=get,list", "--resource=configmaps,events")
		team.Kubectl("", "create", "rolebinding", "team", "--role=team", "--serviceaccount="+team.Namespace+":team")
		team.Create(&corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: "team"}})
		_, kubeconfig, err := Cluster.ServiceAccountConfig(team.Namespace, "team")
		Expect(err).NotTo(HaveOccurred())
		publish(env, "own", "own")
		team.SetConfigMap(genA, sidecarLabel, map[string]string{"shop.json": "{"})
		team.Create(&corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "private", Labels: sidecarLabel}, StringData: map[string]string{"a.json": JSON("private", "Private")}})
		env.ExpectFailure(env.Apply(all, likeTheSidecar+"namespaceSelector: {}\nsecretSelector: {matchLabels: {grafana_dashboard: '1'}}"), "MembersFailed", "1 of 2")

		team.ExpectEvent(configMapNamed(genA), "^Warning InvalidContent: GrafanaDashboardSet "+env.Namespace+"/all: .*key shop.json: line 1")
		Expect(explainAs(team, kubeconfig, "configmap/shop")).To(ContainSubstring("Ready: False (InvalidContent)"))
		Expect(explained(team, Cluster.AdminKubeconfig, "cm/"+genA).Members).To(ConsistOf(HaveField("Reason", "InvalidContent")))
		Expect(explainAs(env, Cluster.AdminKubeconfig, "all")).To(MatchRegexp(`(?s)Members\n.*all-shop-\w+ +False +InvalidContent +ConfigMap .*--all: 1\n`))

		team.SetConfigMap(genA, sidecarLabel, map[string]string{"shop.json": JSON("shop", "Shop")})
		team.ExpectEvent(configMapNamed(genA), "^Normal Recovered")
		Expect(explained(team, kubeconfig, "configmap/shop").Reason).To(Equal("NotVisible"))
		Expect(team.Events(configMapNamed(genA))).To(HaveLen(2))
	})

	It("reverts an edit of a member", func() {
		env := Start(latest)
		publish(env, "keys", "a")
		env.ExpectReady(env.Apply(all, likeTheSidecar))
		member := Dashboard(env.JSONPath(everyDashboard, "{.items[0].metadata.name}"))
		for _, patch := range []string{"spec: {configMapSelector: {key: other}}", "spec: {folder: Other}"} {
			env.Patch(member, patch)
			Eventually(func() string {
				return env.JSONPath(member, "{.spec.configMapSelector.key} {.spec.folder}")
			}).Should(Equal("a.json General"))
		}
		env.ExpectReady(all)
		Expect(env.CountRequests("DELETE", "/api/dashboards")).To(BeZero())
	})

	It("keeps what Grafana has when it is restored without its members", func() {
		env := Start(latest)
		publish(env, genA, "both", "old")
		env.ExpectReady(env.Apply(all, likeTheSidecar))
		publish(env, genB, "both", "new")
		env.ExpectTitle("both", "both from "+genB)
		Eventually(storedUIDs(env)).Should(ConsistOf("both", "new"))

		env.StopOperator()
		for name := range strings.FieldsSeq(env.JSONPath(everyDashboard, "{.items[*].metadata.name}")) {
			env.Patch(Dashboard(name), "metadata: {finalizers: null}")
		}
		env.Kubectl("", "delete", "hbd,configmap", "--all")
		publish(env, genB, "both", "new")
		publish(env, genA, "both", "old")
		env.ResetRequests()
		env.StartOperator()
		Eventually(func() string {
			return env.JSONPath(everyDashboard, "{.items[*].status.source.name}")
		}).Should(Equal(genB + " " + genB))
		Expect(env.CountRequests("POST", "/")).To(BeZero())
	})
})

var (
	all          = Ref{Kind: "GrafanaDashboardSet", Name: "all"}
	sidecarLabel = map[string]string{"grafana_dashboard": "1"}
)

const likeTheSidecar = "configMapSelector: {matchLabels: {grafana_dashboard: '1'}}\n"

// publish creates a ConfigMap with a dashboard for each uid.
func publish(env *Env, name string, uids ...string) {
	data := map[string]string{}
	for _, uid := range uids {
		data[uid+".json"] = JSON(uid, uid+" from "+name)
	}
	env.SetConfigMap(name, sidecarLabel, data)
}

func storedUIDs(env *Env) func() []string {
	return func() (uids []string) {
		for _, dashboard := range env.Org.Dashboards() {
			uids = append(uids, dashboard.UID)
		}
		return uids
	}
}

// derivedUID is the uid that the first release derives from these names. No later release may derive another.
func derivedUID(names ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(names, "\x00")))
	return hex.EncodeToString(sum[:12])
}
