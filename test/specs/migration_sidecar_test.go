package specs

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

var _ = Describe("The guide to leaving the sidecars", Label("migration"), func() {
	ItOnEveryProfile("loses nothing", func(grafana standin.Options) {
		c := installChart(grafana.Profile, time.Hour) // the hand-over must not wait for a resync
		c.follow(1, 2)
		c.expectProvisioned()
		Expect(c.follow(4)).To(And(ContainSubstring("uid shop"), ContainSubstring("uid nodes")))
		Expect(c.follow(3, 4)).To(HaveSuffix("none is provisioned\n"))
		c.follow(5)
		Eventually(func() map[string]string { return c.ConfigMap(older).Labels }).Should(BeEmpty())
		c.reload()
		if grafana.Profile == standin.Grafana12 {
			// Grafana itself saves each dashboard once more, unchanged, as its file releases it.
			for i, old := range c.dashboards {
				released := standin.Version{Version: old.Version + 1, JSON: maps.Clone(old.JSON)}
				released.JSON["version"] = float64(released.Version)
				c.dashboards[i].History = append(c.dashboards[i].History, released)
			}
		}
		c.expectKept(c.dashboards)
	})

	It("is right that unlabelling under the sidecar loses the dashboard", func() {
		c := installChart(standin.Grafana11, time.Second)
		c.follow(2)
		c.expectProvisioned()
		c.Patch(Ref{Kind: "GrafanaDashboardSet", Name: "sidecar"}, "spec: {configMapSelector: {superseded: Unlabel}}")
		c.expectReplaced("shop", c.dashboards[0].ID)
		Expect(c.InGrafana("nodes").ID).To(Equal(c.dashboards[1].ID), "it has one generation, so nothing is unlabelled")
	})

	It("is right that turning the sidecar off first loses the dashboards", func() {
		c := installChart(standin.Grafana11, time.Second)
		c.follow(1, 2)
		c.expectProvisioned()
		c.follow(5)
		for _, dashboard := range c.dashboards {
			c.expectReplaced(dashboard.UID, dashboard.ID)
		}
	})

	It("takes over datasources and alerting under their uids", Label("matrix"), func() {
		c := installChart(standin.Grafana131, time.Hour)
		const uid = "PBFA97CFB590B2093"
		c.SetConfigMap("files", map[string]string{"grafana_datasource": "1"}, map[string]string{"all.yaml": everyItem})
		Expect(errors.Join(
			c.Org.AddDatasource(standin.Datasource{UID: uid, Name: "Prometheus", Type: "prometheus", ReadOnly: true}),
			c.Org.ProvisionTemplate("short", `{{ define "short" }}{{ end }}`),
			c.Org.ProvisionMuteTiming(standin.MuteTiming{Name: "sunday"}),
			c.Org.ProvisionContactPoint(standin.ContactPoint{Name: "ops", Integrations: []standin.Integration{{UID: "ops", Type: "webhook", Settings: map[string]any{"url": "https://hooks.example.com/old"}}}}),
			c.Org.ProvisionPolicyTree(standin.Policy{Receiver: "ops"}),
			c.Org.ProvisionAlertRule(standin.AlertRule{UID: "disk", Title: "Disk", FolderUID: "platform", Group: "disks"}),
		)).To(Succeed())
		c.follow(addProvisioningSet)
		c.ExpectFailure(Ref{Kind: "GrafanaProvisioningSet", Name: "datasources"}, "MembersFailed", "6 of 6")

		// Grafana acts on the files when it starts with them.
		var started sync.Once
		c.simulate(func() {
			if values, _ := os.ReadFile(filepath.Join(c.dir, "values")); strings.HasPrefix(string(values), "retire.yaml") {
				started.Do(c.deleteAsTold)
			}
		})
		c.follow(deleteOriginals)
		Expect(datasourceWithUID(c.Env, uid)).To(And(HaveField("URL", "http://one"), HaveField("ReadOnly", false)))
		Expect([]string{storedRule(c.Env, "disk").Title, treeText(c.Env)()}).To(Equal([]string{"Disk", "ops(ops{team=web})"}))
	})

	It("has the real Helm add the files that delete the originals, and take them away again", Label("matrix"), func() {
		s := prepareMigration(standin.Grafana131)
		Expect(os.MkdirAll(filepath.Join(s.dir, "chart", "templates"), 0o700)).To(Succeed())
		s.write("chart/Chart.yaml", "{apiVersion: v2, name: grafana, version: 1.0.0}")
		s.write("chart/values.yaml", "{datasources: {}, alerting: {}}")
		s.write("chart/templates/files.yaml", fileNamesTemplate)
		s.shell("helm -n " + s.Namespace + " install grafana ./chart --set 'datasources.own\\.yaml.apiVersion=1'")

		all := s.commands("sidecar.md")
		setUp := edited(all[0], "namespace=monitoring", "namespace="+s.Namespace, "grafana-community/grafana", "./chart")
		add, rest, _ := strings.Cut(all[1+deleteOriginals], "upgrade --set-json")
		remove, _, _ := strings.Cut("upgrade --set-json"+rest, "\n")
		s.shell(setUp, add)
		Expect(s.ConfigMap("files").Data).To(Equal(map[string]string{"datasources": "own.yaml retire.yaml", "alerting": "retire.yaml"}))
		s.shell(setUp, remove)
		Expect(s.ConfigMap("files").Data).To(Equal(map[string]string{"datasources": "own.yaml", "alerting": ""}))
	})
})

// fileNamesTemplate lists the provisioning files that a release has.
const fileNamesTemplate = `apiVersion: v1
kind: ConfigMap
metadata: {name: files}
data:
  datasources: {{ keys .Values.datasources | sortAlpha | join " " | quote }}
  alerting: {{ keys .Values.alerting | sortAlpha | join " " | quote }}
`

// fakeHelm keeps the last argument of each upgrade, which is what it sets.
const fakeHelm = `#!/usr/bin/env bash
if [[ $3 == upgrade ]]; then echo "${*: -1}" >> values; else echo "VERSION: 1.0.0"; fi
`

const (
	older = "shop-5f7h2k9m4c"
	newer = "shop-b6t8d2g4hk"
)

// sidecarChart plays the sidecar and Grafana's file provider, under the values that helm was given.
type sidecarChart struct {
	*migrationEnv
	dashboards []standin.Dashboard

	mu sync.Mutex
	// watched holds the ConfigMaps that had the label at the last reload.
	watched map[string]corev1.ConfigMap
}

func installChart(profile standin.Profile, resync time.Duration) *sidecarChart {
	c := &sidecarChart{migrationEnv: prepareMigration(profile), watched: map[string]corev1.ConfigMap{}}
	c.write("helm", fakeHelm)
	c.write("values", "")
	c.SetSecret("grafana-token", map[string]string{"token": standin.Token})

	label := map[string]string{"grafana_dashboard": "1"}
	c.SetConfigMap(older, label, map[string]string{"shop.json": JSON("shop", "Draft of Shop")})
	c.SetConfigMap("nodes", label, map[string]string{"nodes.json": JSON("nodes", "Nodes")})
	c.Kubectl("", "annotate", "configmap", "nodes", "grafana_folder=Platform")
	// Generations are ordered by timestamps in whole seconds.
	Eventually(func() int64 { return time.Now().Unix() }).Should(BeNumerically(">", c.ConfigMap(older).CreationTimestamp.Unix()))
	c.SetConfigMap(newer, label, map[string]string{"shop.json": JSON("shop", "Shop")})

	Expect(c.Org.CreateFolder("platform", "Platform", "")).To(Succeed())
	c.dashboards = []standin.Dashboard{c.seed("shop", "Shop", ""), c.seed("nodes", "Nodes", "platform")}
	for _, dashboard := range c.dashboards {
		Expect(c.Org.SetProvisioned(dashboard.UID, true)).To(Succeed())
	}
	c.reload()
	c.simulate(c.reload)
	c.Options.ResyncPeriod = resync
	c.StartOperator()
	return c
}

func (c *sidecarChart) reload() {
	c.mu.Lock()
	defer c.mu.Unlock()
	values, _ := os.ReadFile(filepath.Join(c.dir, "values"))
	has := func(value string) bool { return strings.Contains(string(values), "sidecar.dashboards."+value) }
	label := "grafana_dashboard"
	if has("label=retired") {
		label = "retired"
	}
	var list corev1.ConfigMapList
	if Kube.List(c.Ctx, &list, client.InNamespace(c.Namespace), client.HasLabels{label}) != nil {
		return
	}
	gone := c.watched
	c.watched = map[string]corev1.ConfigMap{}
	for _, configMap := range list.Items {
		if !has("enabled=false") {
			c.watched[configMap.Name] = configMap
			delete(gone, configMap.Name)
		}
	}

	// Each key's file goes, even if another ConfigMap has that key too.
	for _, configMap := range gone {
		for _, content := range configMap.Data {
			var file struct{ UID string }
			if json.Unmarshal([]byte(content), &file) != nil || !c.InGrafana(file.UID).Provisioned {
				continue
			}
			_ = c.Org.SetProvisioned(file.UID, false) // the stand-in deletes none that is provisioned
			if !has("provider.disableDelete=true") || has("enabled=false") {
				_ = c.Org.DeleteDashboard(file.UID)
			}
		}
	}
}

// deleteAsTold requires that the guide's retire.yaml names all that was provisioned, and deletes that in Grafana's order.
func (c *sidecarChart) deleteAsTold() {
	defer GinkgoRecover()
	Expect(c.read(c.dir, "retire.yaml")).To(MatchYAML(`
sidecar: {datasources: {enabled: false}, alerts: {enabled: false}}
datasources: {retire.yaml: {apiVersion: 1, deleteDatasources: [{orgId: 1, name: Prometheus}]}}
alerting: {retire.yaml: {apiVersion: 1, deleteRules: [{orgId: 1, uid: disk}], resetPolicies: [1], deleteContactPoints: [{orgId: 1, uid: ops}],
  deleteMuteTimes: [{orgId: 1, name: sunday}], deleteTemplates: [{orgId: 1, name: short}]}}`))
	Expect(c.Org.DeleteProvisioned()).To(Succeed())
}

// Steps 1 to 5 are those for dashboards.
const addProvisioningSet, deleteOriginals = 6, 7

// follow runs these steps of the guide, with this test's namespace and address, and returns what the last one prints.
func (c *sidecarChart) follow(steps ...int) (output string) {
	GinkgoHelper()
	all := c.commands("sidecar.md")
	Expect(all).To(HaveLen(2 + 7))
	here := strings.NewReplacer("namespace=monitoring", "namespace="+c.Namespace, "http://$release.$namespace.svc", c.Grafana.URL())
	for _, step := range steps {
		blocks := []string{fmt.Sprintf("hashboard() { GRAFANA_URL=%s GRAFANA_TOKEN=%s %s %q \"$@\"; }\n", c.Grafana.URL(), standin.Token, noExitDelay, Binary), all[0], all[1+step]}
		if !c.Exists(Grafana("main")) {
			blocks = slices.Insert(blocks, 2, all[1])
		}
		output = c.shell(here.Replace(strings.Join(blocks, "")))
		c.reload() // as helm's --wait would have waited
	}
	return output
}

func (c *sidecarChart) expectProvisioned() {
	Eventually(func() string {
		return c.JSONPath(everyDashboard, `{.items[*].status.conditions[?(@.type=="Ready")].reason}`)
	}).Should(Equal("Provisioned Provisioned"))
}

func (c *sidecarChart) expectReplaced(uid string, id int64) {
	Eventually(c.InGrafana).WithArguments(uid).Should(And(HaveField("ID", BeNumerically(">", id)), HaveField("History", HaveLen(1))))
}
