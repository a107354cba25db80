package e2e

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/cli"
	"hashboard.dev/hashboard/internal/tools/explain"
	. "hashboard.dev/hashboard/test/harness"
)

// explainAs runs the command in the world's namespace.
func explainAs(w *World, kubeconfig string, args ...string) (string, error) {
	var out strings.Builder
	command := cli.New(nil)
	command.SetOut(&out)
	command.SetErr(&out)
	command.SetArgs(append([]string{"explain", "--kubeconfig", kubeconfig, "-n", w.Namespace}, args...))
	err := command.ExecuteContext(w.Ctx)
	return out.String(), err
}

func explained(w *World, kubeconfig, name string) (report explain.Report) {
	w.T.Helper()
	out, err := explainAs(w, kubeconfig, name, "-o", "json")
	w.Expect(err).NotTo(HaveOccurred())
	w.Expect(json.Unmarshal([]byte(out), &report)).To(Succeed())
	return report
}

func candidateLines(report explain.Report) (lines []string) {
	for _, source := range report.Sources {
		for _, c := range source.Candidates {
			lines = append(lines, fmt.Sprintf("%s %s live=%t: %s", c.Name, c.State, c.Live, c.Why))
		}
	}
	return lines
}

func instanceLines(report explain.Report) (lines []string) {
	for _, i := range report.Instances {
		lines = append(lines, fmt.Sprintf("%s %s selected=%t: %s", i.Name, i.Reason, i.Selected, i.Message))
	}
	return lines
}

func TestExplainFollowsReleasesAndReverts(t *testing.T) {
	w := New(t, latest)
	admin := Cluster.AdminKubeconfig
	release(w, genA, JSON("shop", "A"))
	w.ExpectReady(w.Apply(shop, "configMapSelector: {matchLabels: {dashboard: shop}, superseded: Unlabel}"))
	w.SetConfigMap("shop-settings", map[string]string{"dashboard": "shoq"}, nil)

	release(w, genB, "{")
	w.ExpectFailure(shop, api.ReasonInvalidContent)
	w.ExpectEvent(shop, "Superseded")
	w.SetConfigMap(genC, nil, map[string]string{"shop.json": JSON("shop", "C")})
	report := explained(w, admin, "shop")
	w.Expect(report.Reason).To(Equal(api.ReasonInvalidContent))
	w.Expect(report.Sources[0].Winner).To(Equal(genB))
	w.Expect(candidateLines(report)).To(Equal([]string{
		genB + " Won live=false: the only generation that matches",
		genA + " Superseded live=true: lost the label dashboard to " + genB + "; apply it again to revert",
		genC + " NearMiss live=false: it lacks the label dashboard=shop",
	}))
	text, err := explainAs(w, admin, "shop")
	w.Expect(text, err).To(And(ContainSubstring("Ready: False (InvalidContent)"), MatchRegexp(genA+` +Superseded, live +20`)))

	release(w, genA, JSON("shop", "A"))
	w.ExpectReady(shop)
	report = explained(w, admin, "shop")
	w.Expect(report.Ready).To(BeTrue())
	w.Expect(candidateLines(report)).To(ContainElement(genA + " Won live=true: applied again after it was superseded"))
	w.Expect(report.Instances).To(ConsistOf(And(HaveField("Reason", api.ReasonSynced), HaveField("URL", HavePrefix(w.Grafana.URL()+"/d/shop")))))
}

// Both are made within a second or so, and touching the older leaves only status.choices to tell their order.
func TestExplainAgreesWithTheOperatorAndSaysWhenItLags(t *testing.T) {
	w := New(t, latest)
	admin := Cluster.AdminKubeconfig
	w.ExpectFailure(w.Apply(shop, bySelector), api.ReasonSourceNotFound)
	release(w, genA, JSON("shop", "A"))
	release(w, genB, JSON("shop", "B"))
	w.ExpectReady(shop, "1 older generation")
	w.Kubectl("", "annotate", "configmap", genA, "touched=yes")
	report := explained(w, admin, "shop")
	w.Expect(candidateLines(report)).To(HaveExactElements(genB+" Won live=true: declared most recently", HavePrefix(genA+" Lost live=false: declared")))
	w.Expect(report.Sources[0].Message).To(ContainSubstring("a revert needs pruning"))

	w.StopOperator()
	release(w, genC, JSON("shop", "C"))
	w.Apply(shop, "configMapSelector: {matchLabels: {dashboard: shop}, key: other.json}")
	report = explained(w, admin, "shop")
	w.Expect(report.Verdict).To(And(HaveField("Ready", false), HaveField("Status", BeEquivalentTo("Unknown"))))
	w.Expect(report.Notes).To(ContainElement(ContainSubstring("check that the operator runs")))
	w.Expect(report.Sources[0].Winner).To(Equal(genC))
	w.Expect(report.Sources[0].Message).To(And(ContainSubstring("has no key other.json, only shop.json"), ContainSubstring("earlier choice, "+genB)))
}

func TestExplainFindsWhatWasMeant(t *testing.T) {
	w := New(t, latest)
	admin, other := Cluster.AdminKubeconfig, w.In(w.NewNamespace())
	body := map[string]string{"cart.json": JSON("cart", "Cart")}
	w.SetConfigMap("one", map[string]string{"board": "Cart"}, body)
	w.SetConfigMap("two", map[string]string{"baord": "cart"}, body)
	w.SetConfigMap("prod-cart", nil, body)
	w.SetConfigMap("unrelated", nil, body)
	other.SetConfigMap("astray", map[string]string{"board": "cart"}, body)
	cart := w.Apply(Dashboard("cart"), "configMapSelector: {matchLabels: {board: cart}}")
	w.ExpectFailure(cart, api.ReasonSourceNotFound)
	w.Expect(candidateLines(explained(w, admin, "cart"))).To(ConsistOf(
		"astray NearMiss live=false: it is in namespace "+other.Namespace+", not "+w.Namespace,
		"one NearMiss live=false: it has board=Cart, and needs board=cart",
		"two NearMiss live=false: it has baord=cart, and needs board=cart",
		"prod-cart NearMiss live=false: it lacks the label board=cart",
	))

	w.SetConfigMap("one", map[string]string{"board": "cart"}, body)
	w.SetConfigMap("two", map[string]string{"board": "cart"}, map[string]string{"notes": "x"})
	w.ExpectFailure(cart, api.ReasonSelectorTooWide)
	w.Expect(candidateLines(explained(w, admin, "cart"))).To(ConsistOf(HavePrefix("one Undecided"), HavePrefix("two Undecided")))
	w.ExpectReady(w.Apply(cart, "configMapSelector: {matchLabels: {board: cart}, key: cart.json}"))
	w.Expect(candidateLines(explained(w, admin, "cart"))).To(HaveExactElements(
		HavePrefix("one Won live=true"), "two Lost live=false: its family, two, doesn't hold key cart.json"))

	release(w, genA, JSON("shop", "A"))
	w.ExpectFailure(w.Apply(shop, "configMapRef: {name: shop-5555555555}"), api.ReasonSourceNotFound)
	w.Expect(candidateLines(explained(w, admin, "shop"))).To(ConsistOf(genA + " NearMiss live=false: another generation, and a name with a hash is exact"))
}

func TestExplainForATenant(t *testing.T) {
	t.Parallel()
	w := Prepare(t, latest)
	platform := w.In(w.NewNamespace())
	w.Options.Namespaces = append(w.Options.Namespaces, platform.Namespace)
	platform.NewGrafana("shared", latest)
	w.StartOperator()
	w.Kubectl("", "create", "serviceaccount", "tenant")
	w.Kubectl("", "create", "role", "tenant", "--verb=get,list", "--resource=configmaps,grafanas.hashboard.dev,grafanadashboards.hashboard.dev")
	w.Kubectl("", "create", "rolebinding", "tenant", "--role=tenant", "--serviceaccount="+w.Namespace+":tenant")
	_, tenant, err := Cluster.ServiceAccountConfig(w.Namespace, "tenant")
	w.Expect(err).NotTo(HaveOccurred())

	// Applied with kubectl, so that the metadata holds a copy of the content.
	const hidden = "correct-horse"
	content := base64.StdEncoding.EncodeToString([]byte(JSON("shop", hidden)))
	w.Kubectl(`{"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "board"}, "data": {"a": "`+content+`"}}`, "apply", "-f", "-")
	w.Apply(shop, "secretRef: {name: board}\ninstanceSelector: {matchLabels: {instance: shared}}\nallowCrossNamespaceImport: true\ninstanceNamespaces: ["+platform.Namespace+"]")
	w.ExpectFailure(shop, api.ReasonNamespaceNotAllowed)
	local, shared := w.Namespace+"/main NotSelected selected=false: its labels (instance=main) don't match instance=shared", platform.Namespace+"/shared "
	w.Expect(instanceLines(explained(w, Cluster.AdminKubeconfig, "shop"))).To(ContainElements(local,
		And(HavePrefix(shared+"NotSelected"), HaveSuffix("does not admit namespace "+w.Namespace))))
	w.Expect(instanceLines(explained(w, tenant, "shop"))).To(ConsistOf(local))

	platform.Patch(Grafana("shared"), "spec: {allowedNamespaces: {}}")
	w.ExpectReady(shop)
	report := explained(w, tenant, "shop")
	w.Expect(instanceLines(report)).To(ConsistOf(local, HavePrefix(shared+"Synced selected=true")))
	w.Expect(candidateLines(report)).To(ConsistOf("board Won live=true: as the operator last recorded"))
	w.Expect(report.Notes).To(ContainElements(HavePrefix("You may not list Secrets"), HavePrefix("You may not list Grafanas in namespace "+platform.Namespace)))
	for _, format := range []string{"text", "json"} {
		w.Expect(explainAs(w, Cluster.AdminKubeconfig, "shop", "-o", format)).To(And(
			ContainSubstring("the only generation"), Not(ContainSubstring(hidden)), Not(ContainSubstring(content))))
	}
	_, err = explainAs(platform, tenant, "shop")
	w.Expect(err).To(MatchError(ContainSubstring("forbidden")))
}

func TestExplainASet(t *testing.T) {
	w := New(t, latest)
	labelled := map[string]string{"grafana_dashboard": "1"}
	w.SetConfigMap("cart", labelled, map[string]string{"cart.json": JSON("cart", "Cart"), "README.md": "Hello"})
	w.SetConfigMap("broken", labelled, map[string]string{"broken.json": "{"})
	w.SetConfigMap("search", map[string]string{"grafana_dashboard": "true"}, map[string]string{"search.json": JSON("search", "Search")})
	set := w.Apply(Ref{Kind: "GrafanaDashboardSet", Name: "all"}, `configMapSelector: {matchLabels: {grafana_dashboard: "1"}}`)
	w.ExpectFailure(set, api.ReasonMembersFailed)

	w.Eventually(func() []explain.Member { return explained(w, Cluster.AdminKubeconfig, "all").Members }).Should(HaveExactElements(
		HaveField("Reason", api.ReasonInvalidContent), HaveField("Reason", api.ReasonSynced)))
	report := explained(w, Cluster.AdminKubeconfig, "hbds/all")
	w.Expect(candidateLines(report)).To(HaveExactElements(
		HavePrefix("broken Won live=false"),
		And(HavePrefix("cart Won live=true"), HaveSuffix("keys that aren't dashboards: README.md")),
		"search NearMiss live=false: it has grafana_dashboard=true, and needs grafana_dashboard=1"))
	w.Expect(instanceLines(report)).To(ConsistOf(HavePrefix(w.Namespace + "/main Selected")))

	// People know their ConfigMap's name, and not the member's.
	member := report.Members[1].Name
	_, err := explainAs(w, Cluster.AdminKubeconfig, "cart")
	w.Expect(err).To(MatchError(ContainSubstring("similar names: grafanadashboard/" + member)))
	w.Expect(explained(w, Cluster.AdminKubeconfig, member).Notes).To(ConsistOf("It belongs to GrafanaDashboardSet all."))
}

func TestExplainTakesKubectlsNames(t *testing.T) {
	w := New(t, latest)
	admin := Cluster.AdminKubeconfig
	w.ExpectReady(w.Apply(shop, Inline("shop", "Shop")))
	w.ExpectReady(w.Apply(Folder("shop"), "title: Shop"))
	w.ExpectReady(mainGrafana)
	for args, kind := range map[string]string{
		"shop": "GrafanaDashboard", "hbf/shop": "GrafanaFolder", "folder shop": "GrafanaFolder", "GrafanaFolder/shop": "GrafanaFolder",
		"grafanafolders.hashboard.dev/shop": "GrafanaFolder", "main": "Grafana", "hbg/main --context hashboard-test": "Grafana",
	} {
		w.Expect(explainAs(w, admin, strings.Fields(args)...)).To(And(HavePrefix(kind+" "+w.Namespace+"/"), ContainSubstring("Ready: True")), args)
	}
	w.Expect(candidateLines(explained(w, admin, "main"))).To(ConsistOf(HavePrefix("main Won")), "the token's Secret")

	for args, message := range map[string]string{
		"": "name one resource", "hbd/": "name one resource", "hbd/a b": "name one resource",
		"shpo":                  `no GrafanaDashboard "shpo" in namespace ` + w.Namespace + "; similar names: grafanadashboard/shop, grafanafolder/shop",
		"hbd/main":              "similar names: grafana/main",
		"pod/shop":              `"pod" is not one of Hashboard's kinds`,
		"shop -o yaml":          "must be text or json",
		"shop --context absent": `"absent" does not exist`,
	} {
		_, err := explainAs(w, admin, strings.Fields(args)...)
		w.Expect(err).To(MatchError(ContainSubstring(message)), args)
	}
}
