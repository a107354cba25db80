package e2e

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hashboard.dev/hashboard/test/cluster"
	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

func gzipped(text string) []byte {
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, _ = writer.Write([]byte(text))
	_ = writer.Close()
	return packed.Bytes()
}

func inline(content string) string { return fmt.Sprintf("json: %q\n", content) }

func v2Spec(title string) string {
	return `{"title": "` + title + `", "elements": {}, "layout": {"kind": "GridLayout", "spec": {"items": []}}, "cursorSync": "Tooltip"}`
}

func v2Resource(title string) string {
	return `{"apiVersion": "dashboard.grafana.app/v2beta1", "kind": "Dashboard", "metadata": {"name": "shop"}, "spec": ` + v2Spec(title) + `}`
}

func TestAV2DashboardIsNeverSavedWithoutItsMark(t *testing.T) {
	for profile, kept := range map[standin.Profile]bool{standin.Grafana12: false, standin.Grafana13: true} {
		t.Run(string(profile), func(t *testing.T) {
			w := New(t, standin.Options{Profile: profile})
			w.Patch(mainGrafana, "spec: {ownerID: "+strings.Repeat("o", 320)+"}")
			w.RestartOperator()
			if w.Apply(shop, inline(v2Resource("A"))); !kept {
				w.ExpectFailure(shop, "Unsupported", "spec.ownerID by")
				w.Expect(w.Requested("POST", "/apis/")).To(BeZero())
				return
			}
			w.ExpectReady(shop)
			w.StopOperator()
			w.Vanish(shop)
			w.StartOperator()
			w.ExpectReady(w.Apply(shop, inline(v2Resource("B"))))
		})
	}
}

func TestEverySourceInTheClusterGivesTheSameDashboard(t *testing.T) {
	w := New(t, latest)
	content := JSON("shop", "店 Shop")
	w.Create(&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "packed"}, BinaryData: map[string][]byte{"any-name": gzipped(content)}})
	w.SetSecret("hidden-mmmmmmmmmm", map[string]string{"a": "\uFEFF" + content + "\r\n"})
	w.SetConfigMap("yaml", nil, map[string]string{"a": "uid: shop\ntitle: 店 Shop\nschemaVersion: 39\npanels:\n- {id: 1, type: text}\n"})

	for _, spec := range []string{
		inline(content),
		inline(`{"meta": {"folderUid": "x"}, "dashboard": ` + content + `}`),
		"gzipJson: " + base64.StdEncoding.EncodeToString(gzipped(content)),
		"configMapRef: {name: packed}", "configMapRef: {name: yaml}", "secretRef: {name: hidden}",
	} {
		w.ExpectReady(w.Apply(shop, spec))
		w.Expect(w.Held("shop")).To(And(HaveField("Title", "店 Shop"), HaveField("Version", int64(1))), spec)
	}
}

func TestABrokenSecretIsNotQuoted(t *testing.T) {
	w := New(t, latest)
	w.SetSecret("values", map[string]string{"a": "password: hunter2\n  hunter2: [hunter2"})
	w.Apply(shop, Inline("shop", "A")+"valuesFrom: [{secretRef: {name: values}}]")
	w.ExpectFailure(shop, "InvalidContent", "Secret values, key a", "line ")
	w.Expect(w.Ready(shop) + w.Log()).NotTo(ContainSubstring("hunter2"))
}

func TestABombIsRefusedWhileOthersAreServed(t *testing.T) {
	w := New(t, latest)
	release(w, genA, JSON("shop", "A"))
	w.ExpectReady(w.Apply(shop, bySelector))
	w.Create(&corev1.ConfigMap{
		ObjectMeta: metav1.ObjectMeta{Name: genB, Labels: map[string]string{"dashboard": "shop"}},
		BinaryData: map[string][]byte{"shop.json": bytes.Repeat(gzipped(strings.Repeat(" ", 1<<20)), 500)},
	})
	w.ExpectReady(w.Apply(Dashboard("other"), Inline("other", "Other")))
	w.ExpectFailure(shop, "InvalidContent", genB, "16 MiB")
	w.Expect(w.Held("shop").Title).To(Equal("A"))
}

func TestRealDashboardsSyncUnedited(t *testing.T) {
	files, err := cluster.PublishedDashboards()
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	if len(files) == 0 {
		t.Skip(cluster.NoPublishedDashboards)
	}
	w := New(t, latest)
	w.Expect(w.Org.AddDatasource(standin.Datasource{UID: "prom", Name: "Prometheus", Type: "prometheus"})).To(Succeed())
	for _, file := range files {
		name := strings.TrimSuffix(filepath.Base(file), ".json")
		w.Kubectl("", "create", "configmap", name, "--from-file", file)
		w.ExpectReady(w.Apply(Dashboard(name), "configMapRef: {name: "+name+"}"))
	}
	w.Expect(w.Org.Dashboards()).To(And(HaveLen(len(files)), HaveEach(HaveField("JSON", Not(HaveKey("__inputs"))))))
}

func TestSchemaV2FollowsTheSameRules(t *testing.T) {
	OnEveryProfile(t, func(w *World) {
		if strings.HasSuffix(w.T.Name(), string(standin.Grafana11)) {
			w.ExpectFailure(w.Apply(shop, inline(v2Resource("A"))), "Unsupported", "needs Grafana 12.2 or later")
			return
		}
		theirs := handmade(w, "shop", "Theirs", "")
		w.ExpectFailure(w.Apply(shop, inline(v2Resource("A"))), "NotOwned")
		w.ExpectReady(w.Apply(shop, inline(v2Resource("A"))+"adopt: true"))
		spec := often + "uid: shop\nfolder: Shop\n"
		w.ExpectReady(w.Apply(shop, spec+inline(v2Spec("B"))))
		w.Expect(w.Held("shop")).To(And(HaveField("ID", theirs.ID), HaveField("Title", "B"), HaveField("APIVersion", HavePrefix("v2"))))
		w.Expect(w.PathOf("shop")).To(Equal("Shop"))
		w.Eventually(w.Paths).Should(ConsistOf("Shop"))
		expectQuiet(w, "shop")

		w.Expect(w.Org.SaveDashboard(map[string]any{"uid": "shop", "title": "Edited"}, "")).To(Succeed())
		w.ExpectTitle("shop", "B")
		w.Grafana.Wipe()
		w.ExpectTitle("shop", "B")

		w.StopOperator()
		w.Vanish(shop)
		w.StartOperator()
		w.ExpectReady(w.Apply(shop, spec+inline(v2Spec("B"))+"deletionPolicy: Orphan"))
		w.Expect(w.Held("shop").Version).To(Equal(int64(1)))

		// Giving it up must not convert it.
		w.Delete(shop)
		w.ExpectGone(shop)
		w.Expect(w.Held("shop").JSON).To(HaveKeyWithValue("cursorSync", "Tooltip"))
		w.ExpectFailure(w.Apply(Dashboard("other"), spec+inline(v2Spec("C"))), "NotOwned")
		w.Delete(Dashboard("other"))

		w.ExpectReady(w.Apply(shop, spec+Inline("shop", "Classic")))
		w.ExpectReady(w.Apply(shop, spec+inline(v2Spec("D"))))
		w.Delete(shop)
		w.ExpectTitle("shop", "")
	})
}

const exported = `{"uid": "shop", "title": "Shop",
	"__inputs": [{"name": "DS", "type": "datasource", "pluginId": "prometheus"}],
	"panels": [{"datasource": {"type": "prometheus", "uid": "${DS}"}, "title": "${job}"}]}`

func TestInputsResolveOnEachInstance(t *testing.T) {
	OnEveryProfile(t, func(w *World) {
		panel := func(org *standin.Org) string {
			dashboard, _ := org.Dashboard("shop")
			return fmt.Sprint(dashboard.JSON["panels"])
		}
		add := func(org *standin.Org, uid string) {
			w.Expect(org.AddDatasource(standin.Datasource{UID: uid, Name: "Name of " + uid, Type: "prometheus"})).To(Succeed())
		}
		second := w.NewGrafana("second", latest).Org(1)
		add(second, "only")
		add(w.Org, "east")
		add(w.Org, "west")

		w.Apply(shop, inline(exported)+often)
		w.ExpectFailure(shop, "DatasourceNotFound", "DS", "Name of east", "Name of west")
		w.Eventually(panel).WithArguments(second).Should(And(ContainSubstring("uid:only"), ContainSubstring("${job}")))

		makeDefault := func(uid string) {
			w.Expect(w.Org.EditDatasource(uid, func(d *standin.Datasource) { d.IsDefault = true })).To(Succeed())
		}
		makeDefault("east")
		w.Eventually(panel).WithArguments(w.Org).Should(ContainSubstring("uid:east"))
		makeDefault("west")
		w.ExpectReady(shop)
		expectQuiet(w, "shop")
		w.Expect(panel(w.Org)).To(ContainSubstring("uid:east"), "an input stays on its datasource")

		w.Apply(shop, inline(exported)+"datasources: [{inputName: DS, datasourceName: Name of west}]")
		w.Eventually(panel).WithArguments(w.Org).Should(ContainSubstring("uid:west"))
		w.ExpectFailure(shop, "DatasourceNotFound", "second")
	})
}

func withLibraryPanel(uid, panelTitle string) string {
	return inline(`{"uid": "`+uid+`", "title": "`+uid+`", "panels": [{"id": 1, "libraryPanel": {"uid": "lib", "name": "Lib"}}],
		"__elements": {"lib": {"uid": "lib", "name": "Lib", "kind": 1, "model": {"type": "text", "title": "`+panelTitle+`"}}}}`) + often
}

func TestExportedLibraryPanelsComeAndGoWithTheirDashboards(t *testing.T) {
	OnEveryProfile(t, func(w *World) {
		title := func() any {
			panel, _ := w.Org.LibraryPanel("lib")
			return panel.Model["title"]
		}
		w.ExpectReady(w.Apply(shop, withLibraryPanel("shop", "A")))
		w.ExpectReady(w.Apply(shop, withLibraryPanel("shop", "B")))
		w.Expect(title()).To(Equal("B"))
		w.Expect(w.Org.EditLibraryPanel("lib", func(model map[string]any) { model["title"] = "Edited" })).To(Succeed())
		w.Eventually(title).Should(Equal("B"))
		w.Expect(w.Org.EditLibraryPanel("lib", func(model map[string]any) { model["title"] = "Unmarked"; delete(model, "__hashboard") })).To(Succeed())
		w.Eventually(title).Should(Equal("B"))

		other := w.Apply(Dashboard("other"), withLibraryPanel("other", "Other"))
		w.ExpectReady(other)
		expectQuiet(w, "shop")
		w.Expect(title()).To(Equal("B"), "two exports don't fight")

		w.Delete(shop)
		w.Eventually(title).Should(Equal("Other"))
		w.Delete(other)
		w.Eventually(w.Org.LibraryPanels).Should(BeEmpty())
		w.Eventually(w.Paths).Should(BeEmpty())

		w.Expect(w.Org.AddLibraryPanel("lib", "")).To(Succeed())
		theirs := w.Org.LibraryPanels()
		w.ExpectReady(w.Apply(shop, withLibraryPanel("shop", "A")))
		w.Delete(shop)
		w.ExpectGone(shop)
		w.Expect(w.Org.LibraryPanels()).To(Equal(theirs))
	})
}
