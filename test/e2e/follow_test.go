package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

func TestAHashedConfigMapIsFollowedInPlace(t *testing.T) {
	OnEveryProfile(t, func(w *World) {
		release(w, genA, JSON("shop", "A"))
		w.Apply(shop, bySelector+"folder: Shop")
		w.ExpectReady(shop)
		first := w.Held("shop")

		release(w, genB, JSON("shop", "B"))
		status := w.ExpectReady(shop, "1 older generation", "a revert needs pruning or superseded: Unlabel")
		w.Eventually(func() string { status, _ = w.Status(shop); return status.Source.Name }).Should(Equal(genB))

		second := w.Held("shop")
		w.Expect(second.Title).To(Equal("B"))
		w.Expect(second.ID).To(Equal(first.ID))
		w.Expect(second.History).To(HaveLen(2))
		w.Expect(second.History[1].Message).To(ContainSubstring(genB))
		w.Expect(w.PathOf("shop")).To(Equal("Shop"))
		w.Expect(status.Digest).To(MatchRegexp(`^sha256:[0-9a-f]{64}$`))
		w.Expect(status.Instances).To(ConsistOf(And(
			HaveField("Name", w.Namespace+"/main"), HaveField("UID", "shop"),
			HaveField("Version", int64(2)), HaveField("URL", w.Grafana.URL()+"/d/shop"),
		)))
		w.ExpectEvent(shop, "^Normal SourceSwitched: switched from "+genA+" to "+genB)
		w.Expect(w.Writes()).NotTo(ContainElement(ContainSubstring("/configmaps")), "Keep never writes to a ConfigMap")

		w.Delete(shop)
		w.ExpectGone(shop)
		w.Expect(w.Org.Dashboards()).To(BeEmpty())
	})
}

func TestKubectlShowsTheStateAndNoContent(t *testing.T) {
	w := New(t, latest)
	release(w, genA, JSON("shop", "A title that must not leak"))
	w.ExpectReady(w.Apply(shop, bySelector))

	w.Expect(w.Kubectl("", "get", "hbd")).To(MatchRegexp(`NAME +READY +SOURCE +MESSAGE +AGE\nshop +True +` + genA + ` +synced to`))
	w.Expect(w.Kubectl("", "get", "hashboard")).To(And(ContainSubstring("grafana.hashboard.dev/main"), ContainSubstring("13.1")))
	w.Expect(w.Kubectl("", "get", "hbd", "shop", "-o", "yaml")).NotTo(ContainSubstring("must not leak"))
	w.Expect(w.PathOf("shop")).To(Equal(w.Namespace), "the default folder")
}

func TestTheLastOfManyQuickReleasesWinsForGood(t *testing.T) {
	w := New(t, latest)
	w.Apply(shop, bySelector)
	w.ExpectFailure(shop, "SourceNotFound", "dashboard=shop")
	for _, name := range []string{genA, genB, genC} {
		release(w, name, JSON("shop", name))
	}
	w.ExpectReady(shop, "2 older generations")
	w.ExpectTitle("shop", genC)

	w.Kubectl("", "annotate", "configmap", genA, "note=seen")
	w.StopOperator()
	w.Kubectl("", "annotate", "configmap", genB, "note=seen")
	w.ResetRequests()
	w.StartOperator()
	w.Eventually(w.Requested).WithArguments("GET", "/api/dashboards/uid/shop").Should(BeNumerically(">", 1))
	w.Expect(w.Writes()).To(BeEmpty())
	w.Expect(w.Held("shop").Title).To(Equal(genC))

	w.DeleteConfigMap(genC)
	w.ExpectTitle("shop", genB)
}

func TestReleasesMadeWhileTheOperatorIsDownKeepTheirOrder(t *testing.T) {
	t.Parallel()
	w := Prepare(t, latest)
	for _, name := range []string{genA, genB, genC} {
		release(w, name, JSON("shop", name))
	}
	w.Apply(shop, bySelector)
	w.StartOperator()
	w.ExpectReady(shop)
	w.Expect(w.Held("shop").Title).To(Equal(genC))
}

func TestAWipeDuringABadReleaseIsRefilledFromTheLastGoodOne(t *testing.T) {
	OnEveryProfile(t, func(w *World) {
		release(w, genA, JSON("shop", "A"))
		w.ExpectReady(w.Apply(shop, bySelector))
		release(w, genB, "{")
		w.ExpectFailure(shop, "InvalidContent")
		w.Grafana.Wipe()
		w.ExpectTitle("shop", "A")
	})
}

func TestABadReleaseLeavesTheLastGoodVersion(t *testing.T) {
	for name, c := range map[string]struct {
		data    map[string]string
		reason  string
		message string
	}{
		"bad JSON":  {map[string]string{"shop.json": "{\n  \"title\": \"B\",\n}"}, "InvalidContent", genB + ", key shop.json: line 3, column 1"},
		"no title":  {map[string]string{"shop.json": `{"uid": "shop", "panels": []}`}, "InvalidContent", `needs a "title"`},
		"other key": {map[string]string{"store.json": JSON("shop", "B")}, "KeyNotFound", genB + " has no key shop.json, only store.json"},
		"refused":   {map[string]string{"shop.json": `{"uid": "shop", "title": "B", "refresh": "1s"}`}, "Rejected", "refresh interval is too low"},
	} {
		t.Run(name, func(t *testing.T) {
			w := New(t, latest)
			release(w, genA, JSON("shop", "A"))
			w.ExpectReady(w.Apply(shop, "configMapSelector: {matchLabels: {dashboard: shop}, key: shop.json}"))

			w.SetConfigMap(genB, map[string]string{"dashboard": "shop"}, c.data)
			status := w.ExpectFailure(shop, c.reason, c.message)
			w.ExpectEvent(shop, "^Warning "+c.reason)
			w.Expect(status.Source.Name).To(Equal(genA))
			w.Expect(w.Held("shop")).To(And(HaveField("Title", "A"), HaveField("Version", int64(1))))

			// Even a new process refills an emptied Grafana from the last good ConfigMap.
			w.StopOperator()
			w.Grafana.Wipe()
			w.StartOperator()
			w.ExpectTitle("shop", "A")
			w.ExpectFailure(shop, c.reason)

			release(w, genC, JSON("shop", "C"))
			w.ExpectReady(shop)
			w.ExpectTitle("shop", "C")
		})
	}
}

func TestPruningBeforeApplyingNeverRemovesTheDashboard(t *testing.T) {
	w := New(t, latest)
	release(w, genA, JSON("shop", "A"))
	w.ExpectReady(w.Apply(shop, bySelector))
	id := w.Held("shop").ID

	for i, next := range []string{genB, genA} {
		w.DeleteConfigMap([]string{genA, genB}[i])
		status := w.ExpectFailure(shop, "SourceNotFound", "keeps the last good version")
		w.Expect(status.Conditions).To(ContainElement(HaveField("Type", "Reconciling")))
		release(w, next, JSON("shop", next))
		w.Expect(w.ExpectTitle("shop", next).ID).To(Equal(id))
		w.ExpectReady(shop)
	}
	w.Expect(w.Requested("DELETE", "/")).To(BeZero())
}

func TestATerminatingConfigMapIsNoCandidate(t *testing.T) {
	w := New(t, latest)
	release(w, genA, JSON("shop", "A"))
	release(w, genB, JSON("shop", "B"))
	w.Apply(shop, bySelector)
	w.ExpectTitle("shop", "B")

	w.Kubectl("", "patch", "configmap", genB, "-p", `{"metadata": {"finalizers": ["example.com/hold"]}}`)
	w.DeleteConfigMap(genB)
	w.ExpectTitle("shop", "A")
}

func TestSeveralFamiliesAreReportedUnlessOneHoldsTheKey(t *testing.T) {
	w := New(t, latest)
	release(w, "shop-dev-mmmmmmmmmm", JSON("shop", "Dev"))
	release(w, "shop-prod-tttttttttt", JSON("shop", "Prod"))
	w.Apply(shop, "configMapSelector: {matchLabels: {dashboard: shop}, key: shop.json, superseded: Delete}")
	w.ExpectFailure(shop, "SelectorTooWide", "shop-dev, shop-prod")
	w.Expect(w.Org.Dashboards()).To(BeEmpty())

	w.SetConfigMap("shop-dev-mmmmmmmmmm", map[string]string{"dashboard": "shop"}, map[string]string{"app.ini": ""})
	w.ExpectReady(shop)
	w.ExpectTitle("shop", "Prod")
	w.Expect(w.ConfigMap("shop-dev-mmmmmmmmmm")).NotTo(BeNil(), "another family is never superseded")
}

func TestTheFamilyAnnotationJoinsOddNames(t *testing.T) {
	w := New(t, latest)
	w.Apply(shop, bySelector)
	for _, name := range []string{"shop-v2", "shop-v10"} {
		w.Create(&corev1.ConfigMap{
			ObjectMeta: metav1.ObjectMeta{
				Name: name, Labels: map[string]string{"dashboard": "shop"}, Annotations: map[string]string{"hashboard.dev/family": "shop"},
			},
			Data: map[string]string{"shop.json": JSON("shop", name)},
		})
		w.ExpectTitle("shop", name)
	}
	w.ExpectReady(shop, "1 older generation")
}

func TestConfigMapRef(t *testing.T) {
	w := New(t, latest)
	set := func(name, title string) { w.SetConfigMap(name, nil, map[string]string{"a.json": JSON("", title)}) }
	set("prod-shop-mmmmmmmmmm", "Elsewhere")
	follows := w.Apply(Dashboard("follows"), "{uid: follows, configMapRef: {name: shop}}")
	exact := w.Apply(Dashboard("exact"), "{uid: exact, configMapRef: {name: "+genA+", key: a.json}}")
	w.ExpectFailure(follows, "SourceNotFound", "no ConfigMap named shop", "similar names: prod-shop-mmmmmmmmmm")

	set("shop", "Unhashed")
	w.ExpectTitle("follows", "Unhashed")
	set("shop", "Edited")
	w.ExpectTitle("follows", "Edited")
	w.ExpectFailure(exact, "SourceNotFound")

	set(genA, "A")
	w.ExpectTitle("exact", "A")
	set("shop-0a1b2c3d4e5f", "From Helm")
	w.ExpectTitle("follows", "From Helm")
	w.Expect(w.Held("exact").Title).To(Equal("A"))

	w.SetConfigMap("shop-0a1b2c3d4e5f", nil, map[string]string{"a.json": "{}", "b.json": "{}"})
	w.ExpectFailure(follows, "KeyNotFound", "set spec.configMapRef.key to one of a.json, b.json")
}

func TestADerivedUIDSurvivesARebuild(t *testing.T) {
	w := New(t, latest)
	spec := `json: '{"title": "No uid", "id": 1, "version": 7}'`
	other := handmade(w, "other", "Has id 1", "")
	uid := w.ExpectReady(w.Apply(shop, spec)).Instances[0].UID

	w.StopOperator()
	w.Vanish(shop)
	w.ResetRequests()
	w.StartOperator()
	w.Expect(w.ExpectReady(w.Apply(shop, spec)).Instances[0].UID).To(Equal(uid))
	w.Expect(w.Requested("POST", "/")).To(BeZero())
	w.Expect(w.Held("other")).To(Equal(other))
}

func TestSuspendStopsWrites(t *testing.T) {
	w := New(t, latest)
	release(w, genA, JSON("shop", "A"))
	spec := "configMapSelector: {matchLabels: {dashboard: shop}, superseded: Delete}\n" + often
	w.ExpectReady(w.Apply(shop, spec))

	w.Apply(shop, spec+"suspend: true")
	w.Eventually(w.Ready).WithArguments(shop).Should(HavePrefix("Unknown Suspended"))
	w.ResetRequests()
	release(w, genB, JSON("shop", "B"))
	retitleShop(w, "Edited")
	w.Consistently(w.Writes, 1500*time.Millisecond).Should(BeEmpty())

	w.ExpectReady(w.Apply(shop, spec))
	w.ExpectTitle("shop", "B")
}

func TestAnUnchangedPassWritesAndReadsNothingMore(t *testing.T) {
	OnEveryProfile(t, func(w *World) {
		release(w, genA, `{"uid": "shop", "title": " Padded ", "id": 9, "version": 40, "big": 9007199254740993}`)
		w.ExpectReady(w.Apply(shop, bySelector+often))
		expectQuiet(w, "shop")
		w.Expect(w.KubeRequests()).To(BeEmpty())

		w.RestartOperator()
		w.Consistently(w.Writes, 1500*time.Millisecond).Should(BeEmpty())
		w.Expect(w.Held("shop").Version).To(Equal(int64(1)))
	})
}

func TestManyDashboardsCostAboutOneRequestEach(t *testing.T) {
	t.Parallel()
	for _, profile := range standin.Profiles {
		t.Run(string(profile), func(t *testing.T) {
			t.Parallel()
			syncAHundred(Prepare(t, standin.Options{Profile: profile}))
		})
	}
}

func syncAHundred(w *World) {
	const count = 100
	w.Options.ProbeInterval, w.Options.IndexLag = time.Hour, time.Hour
	for i := range count {
		name := fmt.Sprint("d", i)
		w.SetConfigMap(name, map[string]string{"app": "shop", "dashboard": name}, map[string]string{"d.json": JSON(name, name)})
		w.Apply(Dashboard(name), "{folder: A/B, configMapSelector: {matchLabels: {app: shop, dashboard: "+name+"}}}")
	}
	w.StartOperator()
	for i := range count {
		w.ExpectReady(Dashboard(fmt.Sprint("d", i)))
	}

	w.Expect(w.Paths()).To(ConsistOf("A", "A > B"), "a hundred at once make one folder")
	w.Expect(len(w.Grafana.Requests())).To(BeNumerically("<=", count*1.2))
	w.Expect(w.Requested("GET", "/api/search")).To(Equal(1))
	kubeWrites := slices.DeleteFunc(w.KubeRequests(), func(r string) bool {
		return strings.HasPrefix(r, "GET") || !strings.Contains(r, "/grafanadashboards/")
	})
	w.Expect(kubeWrites).To(HaveLen(2 * count))

	w.ResetRequests()
	w.SetConfigMap("d7", map[string]string{"app": "shop", "dashboard": "d7"}, map[string]string{"d.json": JSON("d7", "Edited")})
	w.ExpectTitle("d7", "Edited")
	w.Expect(w.Grafana.Requests()).To(HaveLen(2), "one edit is one read and one save")
}

func TestANewResourceDoesNotTakeTheLastGoodVersionForTheNewest(t *testing.T) {
	w := New(t, latest)
	w.ExpectFailure(w.Apply(shop, bySelector), "SourceNotFound")
	release(w, genA, JSON("shop", "A"))
	w.ExpectTitle("shop", "A")
	release(w, genB, "{")
	w.ExpectFailure(shop, "InvalidContent", genB)

	w.RestartOperator()
	w.ExpectFailure(w.Apply(Dashboard("second"), bySelector), "InvalidContent", genB)
}
