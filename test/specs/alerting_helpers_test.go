package specs

import (
	"fmt"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

func ruleGroup(name string) Ref    { return Ref{Kind: "GrafanaAlertRuleGroup", Name: name} }
func contactPoint(name string) Ref { return Ref{Kind: "GrafanaContactPoint", Name: name} }
func muteTiming(name string) Ref   { return Ref{Kind: "GrafanaMuteTiming", Name: name} }
func template(name string) Ref     { return Ref{Kind: "GrafanaNotificationTemplate", Name: name} }
func policyRoute(name string) Ref  { return Ref{Kind: "GrafanaNotificationPolicyRoute", Name: name} }

var policy = Ref{Kind: "GrafanaNotificationPolicy", Name: "policy"}

// alertingProfiles has one profile for each way in which rules are written, and last the one with only /apis.
var alertingProfiles = []standin.Profile{standin.Grafana11, standin.Grafana12, standin.Grafana131, standin.Grafana14}

// itOnAlertingProfiles declares a spec for each of them. `make test` runs one, which a hash of the text picks.
func itOnAlertingProfiles(text string, body func(env *Env, profile standin.Profile)) {
	GinkgoHelper()
	for i, profile := range alertingProfiles {
		It(fmt.Sprintf("%s (Grafana %s)", text, profile), MatrixUnless(i == Chosen(text, len(alertingProfiles))), func() {
			body(Start(standin.Options{Profile: profile}), profile)
		})
	}
}

// rule is an entry of spec.rules. more has further fields.
func rule(uid, title string, more ...string) string {
	return fmt.Sprintf("{uid: %s, title: %s, condition: A, data: [{refId: A, datasourceUid: metrics, relativeTimeRange: {from: 600}, model: {expr: up}}], %s}",
		uid, title, strings.Join(more, ", "))
}

func rules(entries ...string) string { return "rules: [" + strings.Join(entries, ", ") + "]\n" }

func webhook(address string) string {
	return "receivers: [{type: webhook, settings: {url: 'https://hooks.example.com/" + address + "'}}]\n"
}

func weekdays(days string) string { return "time_intervals: [{weekdays: ['" + days + "']}]\n" }

// ruleTitles returns a function that lists the titles of all rules in Grafana, sorted.
func ruleTitles(env *Env) func() []string {
	return func() (titles []string) {
		for _, r := range env.Org.AlertRules() {
			titles = append(titles, r.Title)
		}
		slices.Sort(titles)
		return titles
	}
}

func storedRule(env *Env, uid string) standin.AlertRule {
	r, _ := env.Org.AlertRule(uid)
	return r
}

// addresses returns a function that lists the last part of the address of each of a contact point's integrations.
func addresses(env *Env, name string) func() []string {
	return func() (found []string) {
		point, _ := env.Org.ContactPoint(name)
		for _, i := range point.Integrations {
			address := fmt.Sprint(i.Settings["url"])
			found = append(found, address[strings.LastIndex(address, "/")+1:])
		}
		return found
	}
}

// treeText returns a function that prints the policy tree, as in "ops(web{team=web} db{team=db})".
func treeText(env *Env) func() string {
	var print func(p standin.Policy) string
	print = func(p standin.Policy) string {
		var matchers, children []string
		for _, m := range p.ObjectMatchers {
			matchers = append(matchers, strings.Join(m[:], ""))
		}
		for _, child := range p.Routes {
			children = append(children, print(child))
		}
		return strings.NewReplacer("{}", "", "()", "").Replace(p.Receiver + "{" + strings.Join(matchers, ",") + "}(" + strings.Join(children, " ") + ")")
	}
	return func() string { return print(env.Org.PolicyTree()) }
}

// grafanaWrites returns the requests that have changed something in Grafana since the last ResetRequests.
func grafanaWrites(env *Env) (writes []string) {
	for _, request := range env.Grafana.Requests() {
		if request.Method != "GET" {
			writes = append(writes, request.Method+" "+request.Path)
		}
	}
	return writes
}

// expectNoWritesAfterRebuild replaces the resources by new ones with no status, as in a rebuilt cluster.
func expectNoWritesAfterRebuild(env *Env, specs map[Ref]string) {
	GinkgoHelper()
	env.StopOperator()
	for ref, spec := range specs {
		labels := env.Get(ref).GetLabels()
		env.ForceDelete(ref)
		Expect(env.TryApplyLabelled(ref, labels, spec)).To(Succeed())
	}
	env.ResetRequests()
	env.StartOperator()
	for ref := range specs {
		env.ExpectReady(ref)
	}
	Expect(grafanaWrites(env)).NotTo(ContainElement(Not(ContainSubstring("/api/annotations"))))
}
