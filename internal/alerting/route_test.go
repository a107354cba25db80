package alerting

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
)

func readYAML(text string) (Route, error) {
	var spec map[string]any
	if err := yaml.Unmarshal([]byte(text), &spec); err != nil {
		panic(err)
	}
	return ReadRoute("spec.", spec)
}

func mustRead(text string) Route {
	route, err := readYAML(text)
	if err != nil {
		panic(err)
	}
	return route
}

func TestEveryFormOfMatcherBecomesOne(t *testing.T) {
	route := mustRead(`{object_matchers: [[e, "!~", 1]], match: {a: x}, match_re: {b: "y.*"}, matchers: ['c!="z"', {name: d, value: w, isRegex: true, isEqual: false}, {name: f, value: v}]}`)
	NewWithT(t).Expect(route.Matchers).To(Equal([]Matcher{{"a", "=", "x"}, {"b", "=~", "y.*"}, {"c", "!=", "z"}, {"d", "!~", "w"}, {"e", "!~", "1"}, {"f", "=", "v"}}))
}

func TestABadRouteNamesItsField(t *testing.T) {
	for spec, want := range map[string]string{
		"routes: [{routes: [{receivers: x}]}]":    "spec.routes[0].routes[0].receivers is not a known field",
		"object_matchers: [[a, '==', b]]":         `spec.object_matchers[0] has the operator "=="`,
		"object_matchers: [[a, b]]":               "spec.object_matchers[0] must be a list of a label",
		"match_re: {a: '('}":                      "spec.match_re.a is invalid",
		"matchers: [a]":                           "spec.matchers[0] must be a matcher",
		"repeat_interval: 0s":                     "spec.repeat_interval cannot be zero",
		"group_by: [a, a]":                        "spec.group_by has a label twice",
		"group_by: [a, '...']":                    `spec.group_by has "..."`,
		"routeSelector: {matchLabel: {a: b}}":     "spec.routeSelector.matchLabel is not a known field",
		"routeSelector: {matchExpressions: [{}]}": "spec.routeSelector is invalid",
	} {
		_, err := readYAML(spec)
		NewWithT(t).Expect(err).To(MatchError(HavePrefix(want)))
	}
}

func TestOnlyAnUntouchedTreeIsTheDefault(t *testing.T) {
	const fresh = "receiver: empty\ngroup_by: [grafana_folder, alertname]\n"
	g := NewWithT(t)
	g.Expect(mustRead(fresh).IsDefault()).To(BeTrue())
	for _, edited := range []string{fresh + "group_wait: 1m", fresh + "routes: [{}]", strings.Replace(fresh, "empty", "ops", 1), "receiver: empty"} {
		g.Expect(mustRead(edited).IsDefault()).To(BeFalse(), edited)
	}
}

// branch is named after its receiver, and has the label in.
func branch(key, in, spec string) Branch {
	namespace, name, _ := strings.Cut(key, "/")
	return Branch{namespace, name, map[string]string{"in": in}, mustRead("{receiver: " + name + ", " + spec + "}")}
}

func selects(in string) string { return "routeSelector: {matchLabels: {in: " + in + "}}" }

func outline(r Route) string {
	var children []string
	for _, child := range r.Routes {
		children = append(children, outline(child))
	}
	return strings.ReplaceAll(fmt.Sprintf("%s%v%v", r.Receiver, r.Matchers, children), "[]", "")
}

func TestBranchesJoinInOrderAndFailAlone(t *testing.T) {
	g := NewWithT(t)
	policy := Policy{mustRead("{receiver: root, routes: [{receiver: inline}], " + selects("root") + "}"), "own", "ns"}
	branches := []Branch{
		branch("web/b", "root", selects("b")), branch("own/z", "root", ""), branch("web/a", "root", ""), branch("web/child", "b", ""),
		branch("web/loop", "b", selects("root")), branch("web/unselected", "none", ""),
	}
	c := policy.Compose(branches)
	g.Expect(outline(c.Tree)).To(Equal("root[inline z a[[ns = web]] b[[ns = web]][child[[ns = web]]]]"))
	g.Expect(c.Placed.UnsortedList()).To(ConsistOf("own/z", "web/a", "web/b", "web/child"))
	g.Expect(c.Refused).To(And(HaveLen(1), HaveKeyWithValue("web/loop", WithTransform(fault.Reason, Equal(api.ReasonCycle)))))
	g.Expect(c.Tree.HasSelector()).To(BeFalse())
	g.Expect(branches[0].IsIn(c.Tree)).To(BeTrue())
	g.Expect(branches[4].IsIn(c.Tree)).To(BeFalse())
}

func TestBranchesThatMultiplyCostNoOtherNamespaceItsPlace(t *testing.T) {
	g := NewWithT(t)
	branches := []Branch{branch("own/teams", "root", selects("teams")), branch("a/top", "teams", selects("l0")), branch("z/good", "teams", "")}
	for level := range 30 {
		for _, side := range []string{"x", "y"} {
			branches = append(branches, branch(fmt.Sprint("a/", side, level), fmt.Sprint("l", level), selects(fmt.Sprint("l", level+1))))
		}
	}
	c := Policy{Root: mustRead("{receiver: root, " + selects("root") + "}"), Namespace: "own"}.Compose(branches)
	g.Expect(outline(c.Tree)).To(And(HavePrefix("root[teams[top["), HaveSuffix(" good]]")))
	g.Expect(strings.Count(outline(c.Tree), "x")).To(BeNumerically("<=", 30*maxPlacements))
}

func TestAnyChangedFieldIsNotTheStoredRoute(t *testing.T) {
	g, route := NewWithT(t), mustRead(`object_matchers: [[a, "=", '"x"']]`)
	g.Expect(route.IsStoredAs(mustRead(`match: {a: x}`))).To(BeTrue())
	for _, field := range []string{
		"receiver: r", "continue: true", "match_re: {b: y}", "group_by: [a]", "group_wait: 1s", "group_interval: 1s", "repeat_interval: 1s",
		"mute_time_intervals: [t]", "active_time_intervals: [t]", "routes: [{}]",
	} {
		changed := mustRead("{match: {a: x}, " + field + "}")
		g.Expect(route.IsStoredAs(changed) || changed.IsStoredAs(route)).To(BeFalse(), field)
	}
}
