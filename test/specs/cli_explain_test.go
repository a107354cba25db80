package specs

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/cli"
	. "hashboard.dev/hashboard/test/harness"
)

var _ = Describe("hashboard explain", Label("cli"), func() {
	It("follows releases and reverts", func() {
		env := Start(latest)
		admin := Cluster.AdminKubeconfig
		release(env, genA, JSON("shop", "A"))
		env.ExpectReady(env.Apply(shop, "configMapSelector: {matchLabels: {dashboard: shop}, superseded: Unlabel}"))
		env.SetConfigMap("shop-settings", map[string]string{"dashboard": "shoq"}, nil)

		release(env, genB, "{")
		env.ExpectFailure(shop, api.ReasonInvalidContent)
		env.ExpectEvent(shop, "Superseded")
		env.SetConfigMap(genC, nil, map[string]string{"shop.json": JSON("shop", "C")})
		report := explained(env, admin, "shop")
		Expect(report.Reason).To(Equal(api.ReasonInvalidContent))
		Expect(report.Sources[0].Winner).To(Equal(genB))
		Expect(candidateLines(report)).To(Equal([]string{
			genB + " Won live=false: the only generation that matches",
			genA + " Superseded live=true: lost the label dashboard to " + genB + "; apply it again to revert",
			genC + " NearMiss live=false: it lacks the label dashboard=shop",
		}))
		text, err := explainAs(env, admin, "shop")
		Expect(text, err).To(And(ContainSubstring("Ready: False (InvalidContent)"), MatchRegexp(genA+` +Superseded, live +20`)))

		release(env, genA, JSON("shop", "A"))
		env.ExpectReady(shop)
		report = explained(env, admin, "shop")
		Expect(report.Ready).To(BeTrue())
		Expect(candidateLines(report)).To(ContainElement(genA + " Won live=true: applied again after it was superseded"))
		Expect(report.Instances).To(ConsistOf(And(HaveField("Reason", api.ReasonSynced), HaveField("URL", HavePrefix(env.Grafana.URL()+"/d/shop")))))
	})

	// Both are made within a second or so, and touching the older leaves only status.choices to tell their order.
	It("chooses the generation that the operator chooses, and says when the status is behind", func() {
		env := Start(latest)
		admin := Cluster.AdminKubeconfig
		env.ExpectFailure(env.Apply(shop, bySelector), api.ReasonSourceNotFound)
		release(env, genA, JSON("shop", "A"))
		release(env, genB, JSON("shop", "B"))
		env.ExpectReady(shop, "1 older generation")
		env.Kubectl("", "annotate", "configmap", genA, "touched=yes")
		report := explained(env, admin, "shop")
		Expect(candidateLines(report)).To(HaveExactElements(genB+" Won live=true: declared most recently", HavePrefix(genA+" Lost live=false: declared")))
		Expect(report.Sources[0].Message).To(ContainSubstring("a revert needs pruning"))

		env.StopOperator()
		release(env, genC, JSON("shop", "C"))
		env.Apply(shop, "configMapSelector: {matchLabels: {dashboard: shop}, key: other.json}")
		report = explained(env, admin, "shop")
		Expect(report).To(And(HaveField("Ready", false), HaveField("Status", "Unknown")))
		Expect(report.Notes).To(ContainElement(ContainSubstring("check that the operator runs")))
		Expect(report.Sources[0].Winner).To(Equal(genC))
		Expect(report.Sources[0].Message).To(And(ContainSubstring("has no key other.json, only shop.json"), ContainSubstring("earlier choice, "+genB)))
	})

	It("lists the ConfigMaps that nearly match", func() {
		env := Start(latest)
		admin, other := Cluster.AdminKubeconfig, env.In(env.NewNamespace())
		body := map[string]string{"cart.json": JSON("cart", "Cart")}
		env.SetConfigMap("one", map[string]string{"board": "Cart"}, body)
		env.SetConfigMap("two", map[string]string{"baord": "cart"}, body)
		env.SetConfigMap("prod-cart", nil, body)
		env.SetConfigMap("unrelated", nil, body)
		other.SetConfigMap("astray", map[string]string{"board": "cart"}, body)
		cart := env.Apply(Dashboard("cart"), "configMapSelector: {matchLabels: {board: cart}}")
		env.ExpectFailure(cart, api.ReasonSourceNotFound)
		Expect(candidateLines(explained(env, admin, "cart"))).To(ConsistOf(
			"astray NearMiss live=false: it is in namespace "+other.Namespace+", not "+env.Namespace,
			"one NearMiss live=false: it has board=Cart, and needs board=cart",
			"two NearMiss live=false: it has baord=cart, and needs board=cart",
			"prod-cart NearMiss live=false: it lacks the label board=cart",
		))

		env.SetConfigMap("one", map[string]string{"board": "cart"}, body)
		env.SetConfigMap("two", map[string]string{"board": "cart"}, map[string]string{"notes": "x"})
		env.ExpectFailure(cart, api.ReasonSelectorTooWide)
		Expect(candidateLines(explained(env, admin, "cart"))).To(ConsistOf(HavePrefix("one Undecided"), HavePrefix("two Undecided")))
		env.ExpectReady(env.Apply(cart, "configMapSelector: {matchLabels: {board: cart}, key: cart.json}"))
		Expect(candidateLines(explained(env, admin, "cart"))).To(HaveExactElements(
			HavePrefix("one Won live=true"), "two Lost live=false: its family, two, doesn't hold key cart.json"))

		release(env, genA, JSON("shop", "A"))
		env.ExpectFailure(env.Apply(shop, "configMapRef: {name: shop-5555555555}"), api.ReasonSourceNotFound)
		Expect(candidateLines(explained(env, admin, "shop"))).To(ConsistOf(genA + " NearMiss live=false: another generation, and a name with a hash is exact"))
	})

	It("works with a tenant's rights, and shows no secret", func() {
		env := Prepare(latest)
		platform := env.In(env.NewNamespace())
		env.Options.Namespaces = append(env.Options.Namespaces, platform.Namespace)
		platform.NewGrafana("shared", latest)
		env.StartOperator()
		env.Kubectl("", "create", "serviceaccount", "tenant")
		env.Kubectl("", "create", "role", "tenant", "--verb=get,list", "--resource=configmaps,grafanas.hashboard.dev,grafanadashboards.hashboard.dev")
		env.Kubectl("", "create", "rolebinding", "tenant", "--role=tenant", "--serviceaccount="+env.Namespace+":tenant")
		_, tenant, err := Cluster.ServiceAccountConfig(env.Namespace, "tenant")
		Expect(err).NotTo(HaveOccurred())

		// Applied with kubectl, so that the metadata holds a copy of the content.
		const hidden = "correct-horse"
		content := base64.StdEncoding.EncodeToString([]byte(JSON("shop", hidden)))
		env.Kubectl(`{"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "board"}, "data": {"a": "`+content+`"}}`, "apply", "-f", "-")
		env.Apply(shop, "secretRef: {name: board}\ninstanceSelector: {matchLabels: {instance: shared}}\nallowCrossNamespaceImport: true\ninstanceNamespaces: ["+platform.Namespace+"]")
		env.ExpectFailure(shop, api.ReasonNamespaceNotAllowed)
		local, shared := env.Namespace+"/main NotSelected selected=false: its labels (instance=main) don't match instance=shared", platform.Namespace+"/shared "
		Expect(instanceLines(explained(env, Cluster.AdminKubeconfig, "shop"))).To(ContainElements(local,
			And(HavePrefix(shared+"NotSelected"), HaveSuffix("does not admit namespace "+env.Namespace))))
		Expect(instanceLines(explained(env, tenant, "shop"))).To(ConsistOf(local))

		platform.Patch(Grafana("shared"), "spec: {allowedNamespaces: {}}")
		env.ExpectReady(shop)
		report := explained(env, tenant, "shop")
		Expect(instanceLines(report)).To(ConsistOf(local, HavePrefix(shared+"Synced selected=true")))
		Expect(candidateLines(report)).To(ConsistOf("board Won live=true: as the operator last recorded"))
		Expect(report.Notes).To(ContainElements(HavePrefix("You may not list Secrets"), HavePrefix("You may not list Grafanas in namespace "+platform.Namespace)))
		for _, format := range []string{"text", "json"} {
			Expect(explainAs(env, Cluster.AdminKubeconfig, "shop", "-o", format)).To(And(
				ContainSubstring("the only generation"), Not(ContainSubstring(hidden)), Not(ContainSubstring(content))))
		}
		_, err = explainAs(platform, tenant, "shop")
		Expect(err).To(MatchError(ContainSubstring("forbidden")))
	})

	It("covers a set and its members", func() {
		env := Start(latest)
		labelled := map[string]string{"grafana_dashboard": "1"}
		env.SetConfigMap("cart", labelled, map[string]string{"cart.json": JSON("cart", "Cart"), "README.md": "Hello"})
		env.SetConfigMap("broken", labelled, map[string]string{"broken.json": "{"})
		env.SetConfigMap("search", map[string]string{"grafana_dashboard": "true"}, map[string]string{"search.json": JSON("search", "Search")})
		set := env.Apply(Ref{Kind: "GrafanaDashboardSet", Name: "all"}, `configMapSelector: {matchLabels: {grafana_dashboard: "1"}}`)
		env.ExpectFailure(set, api.ReasonMembersFailed)

		Eventually(func() []explainedMember { return explained(env, Cluster.AdminKubeconfig, "all").Members }).Should(HaveExactElements(
			HaveField("Reason", api.ReasonInvalidContent), HaveField("Reason", api.ReasonSynced)))
		report := explained(env, Cluster.AdminKubeconfig, "hbds/all")
		Expect(candidateLines(report)).To(HaveExactElements(
			HavePrefix("broken Won live=false"),
			And(HavePrefix("cart Won live=true"), HaveSuffix("keys that aren't dashboards: README.md")),
			"search NearMiss live=false: it has grafana_dashboard=true, and needs grafana_dashboard=1"))
		Expect(instanceLines(report)).To(ConsistOf(HavePrefix(env.Namespace + "/main Selected")))

		// People know their ConfigMap's name, and not the member's.
		member := report.Members[1].Name
		_, err := explainAs(env, Cluster.AdminKubeconfig, "cart")
		Expect(err).To(MatchError(ContainSubstring("similar names: grafanadashboard/" + member)))
		Expect(explained(env, Cluster.AdminKubeconfig, member).Notes).To(ConsistOf("It belongs to GrafanaDashboardSet all."))
	})

	It("covers the kinds of alerting, and says what one waits for", func() {
		env := Start(latest)
		admin := Cluster.AdminKubeconfig
		for ref, spec := range oneOfEveryAlertingKind {
			env.Apply(ref, spec)
		}
		for short, ref := range map[string]Ref{
			"hbrg": ruleGroup("disks"), "hbcp": contactPoint("ops"), "hbmt": muteTiming("sunday"), "hbnt": template("short"), "hbnp": policy, "hbnr": policyRoute("web"),
		} {
			env.ExpectReady(ref)
			Expect(explainAs(env, admin, ref.Name)).To(And(HavePrefix(ref.Kind+" "+env.Namespace+"/"), ContainSubstring("Ready: True")))
			Expect(instanceLines(explained(env, admin, short+"/"+ref.Name))).To(ConsistOf(HavePrefix(env.Namespace + "/main Synced selected=true")))
		}

		env.ExpectFailure(env.Apply(policyRoute("web"), "receiver: absent"), "ContactPointNotFound")
		Expect(explainAs(env, admin, "web")).To(ContainSubstring(`waiting for contact point "absent"`))
	})

	It("takes the names that kubectl takes", func() {
		env := Start(latest)
		admin := Cluster.AdminKubeconfig
		env.ExpectReady(env.Apply(shop, Inline("shop", "Shop")))
		env.ExpectReady(env.Apply(Folder("shop"), "title: Shop"))
		env.ExpectReady(mainGrafana)
		for args, kind := range map[string]string{
			"shop": "GrafanaDashboard", "hbf/shop": "GrafanaFolder", "folder shop": "GrafanaFolder", "GrafanaFolder/shop": "GrafanaFolder",
			"grafanafolders.hashboard.dev/shop": "GrafanaFolder", "main": "Grafana", "hbg/main --context hashboard-test": "Grafana",
		} {
			Expect(explainAs(env, admin, strings.Fields(args)...)).To(And(HavePrefix(kind+" "+env.Namespace+"/"), ContainSubstring("Ready: True")), args)
		}
		Expect(candidateLines(explained(env, admin, "main"))).To(ConsistOf(HavePrefix("main Won")), "the token's Secret")

		for args, message := range map[string]string{
			"": "name one resource", "hbd/": "name one resource", "hbd/a b": "name one resource",
			"shpo":                  `no GrafanaDashboard "shpo" in namespace ` + env.Namespace + "; similar names: grafanadashboard/shop, grafanafolder/shop",
			"hbd/main":              "similar names: grafana/main",
			"pod/shop":              `"pod" is not one of Hashboard's kinds`,
			"shop -o yaml":          "must be text or json",
			"shop --context absent": `"absent" does not exist`,
		} {
			_, err := explainAs(env, admin, strings.Fields(args)...)
			Expect(err).To(MatchError(ContainSubstring(message)), args)
		}
	})
})

// explanation is the output of `explain -o json`, as a script would read it.
type explanation struct {
	Ready          bool
	Status, Reason string
	Notes          []string
	Sources        []struct {
		Winner, Message string
		Candidates      []struct {
			Name, State, Why string
			Live             bool
		}
	}
	Instances []struct {
		Name, Reason, Message, URL string
		Selected                   bool
	}
	Members []explainedMember
}

type explainedMember struct{ Name, Reason string }

// explainAs runs the command in the environment's namespace.
func explainAs(env *Env, kubeconfig string, args ...string) (string, error) {
	var out strings.Builder
	command := cli.New(nil)
	command.SetOut(&out)
	command.SetErr(&out)
	command.SetArgs(append([]string{"explain", "--kubeconfig", kubeconfig, "-n", env.Namespace}, args...))
	err := command.ExecuteContext(env.Ctx)
	return out.String(), err
}

func explained(env *Env, kubeconfig, name string) (report explanation) {
	GinkgoHelper()
	out, err := explainAs(env, kubeconfig, name, "-o", "json")
	Expect(err).NotTo(HaveOccurred())
	Expect(json.Unmarshal([]byte(out), &report)).To(Succeed())
	return report
}

func candidateLines(report explanation) (lines []string) {
	for _, source := range report.Sources {
		for _, c := range source.Candidates {
			lines = append(lines, fmt.Sprintf("%s %s live=%t: %s", c.Name, c.State, c.Live, c.Why))
		}
	}
	return lines
}

func instanceLines(report explanation) (lines []string) {
	for _, i := range report.Instances {
		lines = append(lines, fmt.Sprintf("%s %s selected=%t: %s", i.Name, i.Reason, i.Selected, i.Message))
	}
	return lines
}
