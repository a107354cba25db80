package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	applycorev1 "k8s.io/client-go/applyconfigurations/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

// deploy applies a kustomization as a user would, and returns the generated ConfigMap's name.
func deploy(w *World, policy, content string, flags ...string) string {
	w.T.Helper()
	dir := w.Files(map[string]string{
		"shop.json": content,
		"dashboard.yaml": `{apiVersion: hashboard.dev/v1beta1, kind: GrafanaDashboard, metadata: {name: shop},
  spec: {configMapSelector: {matchLabels: {dashboard: shop}, superseded: ` + policy + `}}}`,
		"kustomization.yaml": `{resources: [dashboard.yaml],
  configMapGenerator: [{name: shop, files: [shop.json], options: {labels: {dashboard: shop}}}]}`,
	})
	output := w.Kubectl("", append([]string{"apply", "-k", dir}, flags...)...)
	return regexp.MustCompile(`shop-\w{10}`).FindString(output)
}

func labelled(w *World) []string {
	var list corev1.ConfigMapList
	w.Expect(Kube.List(w.Ctx, &list, client.InNamespace(w.Namespace), client.MatchingLabels{"dashboard": "shop"})).To(Succeed())
	var names []string
	for _, item := range list.Items {
		names = append(names, item.Name)
	}
	return names
}

func TestRevertsWithoutPruning(t *testing.T) {
	const broken = "!"
	for _, c := range []struct{ policy, releases string }{
		{"Unlabel", "ABABCA"}, {"Unlabel", "A!A"}, {"Delete", "ABABCA"},
	} {
		for _, mode := range []string{"--server-side=false", "--server-side=true"} {
			t.Run(c.policy+"/"+c.releases+"/"+mode, func(t *testing.T) {
				w := New(t, latest)
				for title := range strings.SplitSeq(c.releases, "") {
					content := JSON("shop", title)
					if title == broken {
						content = "{"
					}
					name := deploy(w, c.policy, content, mode)
					w.Eventually(func() []string { return labelled(w) }).Should(ConsistOf(name))
					if title == broken {
						w.ExpectFailure(shop, "InvalidContent", name)
						continue
					}
					w.ExpectTitle("shop", title)
					w.ExpectReady(shop)
				}
				w.Expect(w.Held("shop").Version).To(BeEquivalentTo(map[string]int{"ABABCA": 6, "A!A": 1}[c.releases]), "one save for each switch")
				w.ExpectEvent(shop, "^Normal Superseded")
			})
		}
	}
}

func TestARevertWithPruningNeedsNoPolicy(t *testing.T) {
	w := New(t, latest)
	for _, title := range []string{"A", "B", "A"} {
		name := deploy(w, "Keep", JSON("shop", title))
		for _, old := range labelled(w) {
			if old != name {
				w.DeleteConfigMap(old)
			}
		}
		w.ExpectTitle("shop", title)
	}
}

func TestARevertAppliedWhileTheOperatorIsDownWins(t *testing.T) {
	w := New(t, latest)
	first := deploy(w, "Unlabel", JSON("shop", "A"))
	w.ExpectReady(shop)
	second := deploy(w, "Unlabel", JSON("shop", "B"))
	w.Eventually(func() []string { return labelled(w) }).Should(ConsistOf(second))
	w.ExpectTitle("shop", "B")
	w.Expect(w.ConfigMap(first).Annotations["hashboard.dev/superseded"]).To(And(ContainSubstring(`"label":"dashboard"`), ContainSubstring(second)))

	w.StopOperator()
	deploy(w, "Unlabel", JSON("shop", "A"))
	w.StartOperator()
	w.ExpectTitle("shop", "A")
}

func TestDeleteWaitsUntilTheWinnerIsLive(t *testing.T) {
	w := New(t, latest)
	release(w, genA, JSON("shop", "A"))
	w.ExpectReady(w.Apply(shop, "configMapSelector: {matchLabels: {dashboard: shop}, superseded: Delete}"))

	mend := w.Grafana.Inject(standin.Fault{Method: "POST", Status: 500})
	release(w, genB, JSON("shop", "B"))
	w.ExpectFailure(shop, "GrafanaError")
	w.Expect(labelled(w)).To(HaveLen(2))
	mend()
	w.Eventually(func() []string { return labelled(w) }).Should(ConsistOf(genB))
}

func TestAConfigMapThatAnotherResourceUsesIsLeftAlone(t *testing.T) {
	for _, policy := range []string{"Unlabel", "Delete"} {
		t.Run(policy, func(t *testing.T) {
			w := New(t, latest)
			release(w, genA, JSON("shop", "A"))
			pinned := w.Apply(Dashboard("pinned"), "{uid: pinned, configMapRef: {name: "+genA+"}}")
			w.Apply(shop, "configMapSelector: {matchLabels: {dashboard: shop}, superseded: "+policy+"}")
			w.ExpectReady(pinned)
			w.ExpectReady(shop)

			release(w, genB, JSON("shop", "B"))
			w.ExpectReady(shop, genA+" is left as it is because GrafanaDashboard pinned uses it")
			w.Expect(labelled(w)).To(HaveLen(2))

			w.Delete(pinned)
			w.Eventually(func() []string { return labelled(w) }).Should(ConsistOf(genB))
		})
	}
}

func TestTwoDashboardsOfOneConfigMapCanBothUnlabel(t *testing.T) {
	w := New(t, latest)
	labels := map[string]string{"dashboard": "shop"}
	w.SetConfigMap(genA, labels, map[string]string{"x": JSON("x", "X"), "y": JSON("y", "Y")})
	for _, key := range []string{"x", "y"} {
		w.ExpectReady(w.Apply(Dashboard(key), "configMapSelector: {matchLabels: {dashboard: shop}, superseded: Unlabel, key: '"+key+"'}"))
	}
	w.SetConfigMap(genB, labels, map[string]string{"x": "{", "y": "{"})
	w.Eventually(func() []string { return labelled(w) }).Should(ConsistOf(genB))
}

func TestATrackingLabelIsNeverRemoved(t *testing.T) {
	w := New(t, latest)
	w.Apply(shop, "configMapSelector: {matchLabels: {app.kubernetes.io/instance: shop}, superseded: Unlabel}")
	w.ExpectFailure(shop, "SourceNotFound")
	for _, name := range []string{genA, genB} {
		w.SetConfigMap(name, map[string]string{"app.kubernetes.io/instance": "shop"}, map[string]string{"a": JSON("shop", name)})
	}
	w.ExpectReady(shop, "no label that is safe to remove")
	w.Expect(w.Writes()).NotTo(ContainElement(ContainSubstring("/configmaps")))
}

func TestAnApplierThatKeepsRestoringBothIsReported(t *testing.T) {
	t.Parallel()
	w := Prepare(t, latest)
	w.Options.ContestAfter = time.Second
	w.StartOperator()
	w.Apply(shop, "configMapSelector: {matchLabels: {dashboard: shop}, superseded: Unlabel}")
	w.ExpectFailure(shop, "SourceNotFound") // or a starting operator finds both at once, and touches neither
	applyBoth := func() string {
		for _, name := range []string{genA, genB} {
			w.Expect(Kube.Apply(w.Ctx, applycorev1.ConfigMap(name, w.Namespace).WithLabels(map[string]string{"dashboard": "shop"}).
				WithData(map[string]string{"a": JSON("shop", name)}), client.FieldOwner("flux"))).To(Succeed())
		}
		return w.Ready(shop)
	}
	w.Eventually(applyBoth).WithPolling(200 * time.Millisecond).Should(HavePrefix("False Contested"))
	w.ExpectEvent(shop, "^Warning Contested.*"+genA)

	version := w.Held("shop").Version
	w.Consistently(applyBoth).Should(HavePrefix("False Contested"))
	w.Expect(w.Held("shop").Version).To(Equal(version))

	w.DeleteConfigMap(genA)
	w.ExpectReady(shop)
	w.ExpectTitle("shop", genB)
}

// restore loses the cluster and creates everything anew, in an order that isn't the order of release.
func restore(w *World, spec string) {
	w.StopOperator()
	var backup api.GrafanaDashboard
	w.Expect(Kube.Get(w.Ctx, types.NamespacedName{Namespace: w.Namespace, Name: "shop"}, &backup)).To(Succeed())
	w.Vanish(shop)
	for _, name := range []string{genC, genA, genB} {
		w.DeleteConfigMap(name)
		release(w, name, JSON("shop", name))
	}
	w.Apply(shop, spec)
	w.Patch(shop, fmt.Sprintf("metadata: {annotations: {hashboard.dev/claims: %q}}", backup.Annotations[api.ClaimsAnnotation]))
}

func TestAfterARestore(t *testing.T) {
	const deleting = "configMapSelector: {matchLabels: {dashboard: shop}, superseded: Delete}"
	prepare := func(t *testing.T) *World {
		w := New(t, latest)
		w.Apply(shop, bySelector)
		for _, name := range []string{genA, genB, genC} {
			release(w, name, JSON("shop", name))
			w.ExpectTitle("shop", name)
		}
		restore(w, deleting)
		return w
	}

	t.Run("the generation that Grafana holds is kept", func(t *testing.T) {
		w := prepare(t)
		w.StartOperator()
		w.Expect(w.ExpectReady(shop, "not known for sure").Source.Name).To(Equal(genC))
		w.RestartOperator()
		w.Consistently(func() []string { return labelled(w) }).Should(HaveLen(3))
		w.Expect(w.Held("shop")).To(And(HaveField("Title", genC), HaveField("Version", int64(3))))

		release(w, "shop-dddddddddd", JSON("shop", "D"))
		w.ExpectTitle("shop", "D")
		w.Eventually(func() []string { return labelled(w) }).Should(HaveLen(1))
	})

	t.Run("with nothing in Grafana the order is reported as unknown", func(t *testing.T) {
		w := prepare(t)
		w.Grafana.Wipe()
		w.StartOperator()
		w.ExpectFailure(shop, "OrderUnknown", genA, genB, genC)
		w.Expect(w.Org.Dashboards()).To(BeEmpty())
		w.Expect(labelled(w)).To(HaveLen(3))

		w.DeleteConfigMap(genA)
		w.DeleteConfigMap(genB)
		w.ExpectTitle("shop", genC)
	})
}

func TestARenameIsNotTakenForARestore(t *testing.T) {
	w := New(t, latest)
	release(w, genA, JSON("shop", "A"))
	w.ExpectReady(w.Apply(shop, bySelector))
	id := w.Held("shop").ID

	// Grafana's mark now names an earlier object called genA, as it would after a restore.
	w.StopOperator()
	w.DeleteConfigMap(genA)
	release(w, genA, JSON("shop", "A"))
	release(w, genB, JSON("shop", "B"))
	w.Delete(shop)
	renamed := w.Apply(Dashboard("renamed"), bySelector)
	w.StartOperator()

	w.Expect(w.ExpectTitle("shop", "B").ID).To(Equal(id))
	w.ExpectReady(renamed)
}
