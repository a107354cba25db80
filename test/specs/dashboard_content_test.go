package specs

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hashboard.dev/hashboard/test/cluster"
	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

var _ = Describe("A dashboard's content", Label("dashboards"), func() {
	It("gives the same dashboard from every kind of source in the cluster", func() {
		env := Start(latest)
		content := JSON("shop", "店 Shop")
		env.Create(&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "packed"}, BinaryData: map[string][]byte{"any-name": gzipped(content)}})
		env.SetSecret("hidden-mmmmmmmmmm", map[string]string{"a": "\uFEFF" + content + "\r\n"})
		env.SetConfigMap("yaml", nil, map[string]string{"a": "uid: shop\ntitle: 店 Shop\nschemaVersion: 39\npanels:\n- {id: 1, type: text}\n"})

		for _, spec := range []string{
			inline(content),
			inline(`{"meta": {"folderUid": "x"}, "dashboard": ` + content + `}`),
			"gzipJson: " + base64.StdEncoding.EncodeToString(gzipped(content)),
			"configMapRef: {name: packed}", "configMapRef: {name: yaml}", "secretRef: {name: hidden}",
		} {
			env.ExpectReady(env.Apply(shop, spec))
			Expect(env.InGrafana("shop")).To(And(HaveField("Title", "店 Shop"), HaveField("Version", int64(1))), spec)
		}
	})

	It("is not quoted in an error if it comes from a Secret", func() {
		env := Start(latest)
		env.SetSecret("values", map[string]string{"a": "password: hunter2\n  hunter2: [hunter2"})
		env.Apply(shop, Inline("shop", "A")+"valuesFrom: [{secretRef: {name: values}}]")
		env.ExpectFailure(shop, "InvalidContent", "Secret values, key a", "line ")
		Expect(env.Ready(shop) + env.Log()).NotTo(ContainSubstring("hunter2"))
	})

	It("is refused if it unpacks to more than the limit, while other dashboards are served", func() {
		env := Start(latest)
		release(env, genA, JSON("shop", "A"))
		env.ExpectReady(env.Apply(shop, bySelector))
		env.Create(&corev1.ConfigMap{
			ObjectMeta: metav1.ObjectMeta{Name: genB, Labels: map[string]string{"dashboard": "shop"}},
			BinaryData: map[string][]byte{"shop.json": bytes.Repeat(gzipped(strings.Repeat(" ", 1<<20)), 500)},
		})
		env.ExpectReady(env.Apply(Dashboard("other"), Inline("other", "Other")))
		env.ExpectFailure(shop, "InvalidContent", genB, "16 MiB")
		Expect(env.InGrafana("shop").Title).To(Equal("A"))
	})

	It("can be a published dashboard, unedited", func() {
		files, err := cluster.PublishedDashboards()
		Expect(err).NotTo(HaveOccurred())
		if len(files) == 0 {
			Skip(cluster.NoPublishedDashboards)
		}
		env := Start(latest)
		Expect(env.Org.AddDatasource(standin.Datasource{UID: "prom", Name: "Prometheus", Type: "prometheus"})).To(Succeed())
		for _, file := range files {
			name := strings.TrimSuffix(filepath.Base(file), ".json")
			env.Kubectl("", "create", "configmap", name, "--from-file", file)
			env.ExpectReady(env.Apply(Dashboard(name), "configMapRef: {name: "+name+"}"))
		}
		Expect(env.Org.Dashboards()).To(And(HaveLen(len(files)), HaveEach(HaveField("JSON", Not(HaveKey("__inputs"))))))
	})

	ItOnOneProfile("has its datasource inputs resolved on each Grafana", func(grafana standin.Options) {
		env := Start(grafana)
		panel := func(org *standin.Org) string {
			dashboard, _ := org.Dashboard("shop")
			return fmt.Sprint(dashboard.JSON["panels"])
		}
		add := func(org *standin.Org, uid string) {
			Expect(org.AddDatasource(standin.Datasource{UID: uid, Name: "Name of " + uid, Type: "prometheus"})).To(Succeed())
		}
		second := env.NewGrafana("second", latest).Org(1)
		add(second, "only")
		add(env.Org, "east")
		add(env.Org, "west")

		env.Apply(shop, inline(exported)+resyncOften)
		env.ExpectFailure(shop, "DatasourceNotFound", "DS", "Name of east", "Name of west")
		Eventually(panel).WithArguments(second).Should(And(ContainSubstring("uid:only"), ContainSubstring("${job}")))

		makeDefault := func(uid string) {
			Expect(env.Org.EditDatasource(uid, func(d *standin.Datasource) { d.IsDefault = true })).To(Succeed())
		}
		makeDefault("east")
		Eventually(panel).WithArguments(env.Org).Should(ContainSubstring("uid:east"))
		makeDefault("west")
		env.ExpectReady(shop)
		expectQuiet(env, "shop")
		Expect(panel(env.Org)).To(ContainSubstring("uid:east"), "an input stays on its datasource")

		env.Apply(shop, inline(exported)+"datasources: [{inputName: DS, datasourceName: Name of west}]")
		Eventually(panel).WithArguments(env.Org).Should(ContainSubstring("uid:west"))
		env.ExpectFailure(shop, "DatasourceNotFound", "second")
	})
})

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

const exported = `{"uid": "shop", "title": "Shop",
	"__inputs": [{"name": "DS", "type": "datasource", "pluginId": "prometheus"}],
	"panels": [{"datasource": {"type": "prometheus", "uid": "${DS}"}, "title": "${job}"}]}`

func withLibraryPanel(uid, panelTitle string) string {
	return inline(`{"uid": "`+uid+`", "title": "`+uid+`", "panels": [{"id": 1, "libraryPanel": {"uid": "lib", "name": "Lib"}}],
		"__elements": {"lib": {"uid": "lib", "name": "Lib", "kind": 1, "model": {"type": "text", "title": "`+panelTitle+`"}}}}`) + resyncOften
}
