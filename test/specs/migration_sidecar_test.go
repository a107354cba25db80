package specs

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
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

var _ = Describe("The guide to leaving the sidecar", Label("migration"), func() {
	ItOnEveryProfile("loses nothing", func(grafana standin.Options) {
		c := installChart(grafana.Profile, time.Hour) // the hand-over must not wait for a resync
		c.follow(1, 2)
		c.expectProvisioned()
		c.follow(3, 4)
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
		c.follow(4)
		for _, dashboard := range c.dashboards {
			c.expectReplaced(dashboard.UID, dashboard.ID)
		}
	})
})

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

// follow runs these steps of the guide, with this test's namespace and address.
func (c *sidecarChart) follow(steps ...int) {
	GinkgoHelper()
	all := c.commands("sidecar.md")
	Expect(all).To(HaveLen(1 + 4))
	here := strings.NewReplacer("namespace=monitoring", "namespace="+c.Namespace, "http://$release.$namespace.svc", c.Grafana.URL())
	for _, step := range steps {
		c.shell(here.Replace(all[0]), here.Replace(all[step]))
		c.reload() // as helm's --wait would have waited
	}
}

func (c *sidecarChart) expectProvisioned() {
	Eventually(func() string {
		return c.JSONPath(everyDashboard, `{.items[*].status.conditions[?(@.type=="Ready")].reason}`)
	}).Should(Equal("Provisioned Provisioned"))
}

func (c *sidecarChart) expectReplaced(uid string, id int64) {
	Eventually(c.InGrafana).WithArguments(uid).Should(And(HaveField("ID", BeNumerically(">", id)), HaveField("History", HaveLen(1))))
}
