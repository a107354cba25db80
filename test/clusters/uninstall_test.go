package clusters

import (
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/client-go/rest"

	"hashboard.dev/hashboard/test/cluster"
	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

var everyKind = map[Ref]string{
	shop:           Inline("shop", "Shop") + "folder: Path",
	Folder("team"): "uid: team",
	{Kind: "GrafanaDatasource", Name: "logs"}:     "datasource: {type: loki}",
	{Kind: "GrafanaLibraryPanel", Name: "orders"}: `json: '{"uid": "orders", "type": "text"}'`,
	{Kind: "GrafanaDashboardSet", Name: "all"}:    "configMapSelector: {matchLabels: {grafana_dashboard: '1'}}",
}

// withRolesOnly returns credentials that may not read CRDs, or anything else outside the world's namespace.
func withRolesOnly(w *World) *rest.Config {
	w.Kubectl("", "create", "serviceaccount", "limited")
	w.Kubectl("", "create", "rolebinding", "limited", "--clusterrole=hashboard", "--serviceaccount="+w.Namespace+":limited")
	config, _, err := Cluster.ServiceAccountConfig(w.Namespace, "limited")
	w.Expect(err).NotTo(HaveOccurred())
	return config
}

func TestDeletingCRDsLeavesGrafanaAsItIsAndAReinstallTakesItBack(t *testing.T) {
	w := Prepare(t, standin.Options{})
	credentials := withRolesOnly(w)
	w.StartOperatorAs(credentials)
	w.SetConfigMap("keys", map[string]string{"grafana_dashboard": "1"}, map[string]string{"a.json": JSON("a", "A")})
	declare := func() {
		for ref, spec := range everyKind {
			w.Eventually(w.TryApply).WithArguments(ref, spec).Should(Succeed())
		}
		for ref := range everyKind {
			w.ExpectReady(ref)
		}
	}
	held := func() []any {
		return []any{w.Org.Dashboards(), w.Org.Folders(), w.Org.Datasources(), w.Org.LibraryPanels(), w.Org.Annotations()}
	}
	crds := func() []string { return strings.Fields(w.Kubectl("", "get", "crds", "--output=name")) }
	install := func() {
		w.Kubectl("", "apply", "--server-side", "--force-conflicts", "-k", filepath.Join(cluster.Root(), "config", "crd"))
	}
	declare()
	before, all := held(), crds()

	// The Grafana resource stays in each case, so only the uninstall stands between a deletion and Grafana.
	var others []string
	for _, crd := range all {
		if !strings.HasSuffix(crd, "/grafanas.hashboard.dev") {
			others = append(others, crd)
		}
	}
	for _, step := range []struct {
		what         string
		crds         []string
		operatorDown bool
	}{
		{"the CRD of sets alone", []string{"crd/grafanadashboardsets.hashboard.dev"}, false},
		{"with the operator running", others, false},
		{"with the operator coming back later", others, true},
	} {
		t.Log(step.what)
		if step.operatorDown {
			w.StopOperator()
		}
		w.Kubectl("", append([]string{"delete", "--wait=false"}, step.crds...)...)
		if step.operatorDown {
			w.Eventually(func() string {
				return w.Kubectl("", "get", "hbd", "shop", "-o", "jsonpath={.metadata.deletionTimestamp}")
			}).ShouldNot(BeEmpty())
			w.StartOperatorAs(credentials)
		}
		w.Eventually(crds, "90s", "250ms").Should(HaveLen(len(all)-len(step.crds)), "the finalizers should be released")
		w.Expect(held()).To(Equal(before))

		w.StopOperator()
		install()
		w.Kubectl("", "wait", "--for=condition=Established", "crds", "--all")
		w.Eventually(w.TryApply).WithArguments(Ref{Kind: "GrafanaDashboardSet", Name: "all"}, everyKind[Ref{Kind: "GrafanaDashboardSet", Name: "all"}]).Should(Succeed())
		w.StartOperatorAs(credentials)
		declare()
		w.Expect(held()).To(Equal(before))
	}
	w.Expect(w.Log()).To(ContainSubstring("dashboard shop stays in Grafana " + w.Namespace + "/main: a CustomResourceDefinition"))

	w.Kubectl("", "delete", "hbds,hbd,hbf,hbsrc,hblp", "--all", "--timeout=60s")
	w.Eventually(held).Should(HaveEach(BeEmpty()), "the objects should be the reinstalled resources' own")
}
