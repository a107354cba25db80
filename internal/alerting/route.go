package alerting

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/prometheus/alertmanager/pkg/labels"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/render"
)

// Route is a node of the notification policy tree. Every form of matcher is turned into the one that Matchers has.
type Route struct {
	Receiver string `json:"receiver,omitempty"`
	api.Grouping
	Matchers []Matcher `json:"object_matchers,omitempty"`
	Continue bool      `json:"continue,omitempty"`
	api.Timings
	Routes []Route `json:"routes,omitempty"`
	// Selector stands for the route resources that follow Routes. Grafana never gets it.
	Selector *metav1.LabelSelector `json:"routeSelector,omitempty"`
}

// Matcher is a label, an operator and a value.
type Matcher [3]string

var operators = map[string]labels.MatchType{"=": labels.MatchEqual, "!=": labels.MatchNotEqual, "=~": labels.MatchRegexp, "!~": labels.MatchNotRegexp}

// ReadRoute reads and checks the route in a resource's spec. path ends with a dot, and is where the spec has the route.
// Beside an error it returns what it could read.
func ReadRoute(path string, spec any) (Route, error) {
	tree, err := render.ParseJSON(Encode(spec))
	if err != nil {
		return Route{}, fmt.Errorf("%s: %w", strings.TrimSuffix(path, "."), err)
	}
	f := newFields(path, tree)
	route := readRoute(f)
	return route, *f.problem
}

// ReadStoredRoute reads a tree as Grafana returns it. It skips what ReadRoute would refuse, such as a field of a later Grafana.
func ReadStoredRoute(encoded []byte) (Route, error) {
	tree, err := render.ParseJSON(encoded)
	return readRoute(newFields("", tree)), err
}

func readRoute(f fields) Route {
	f.ignore("provenance")
	r := Route{Receiver: f.text("receiver"), Grouping: readGrouping(f), Matchers: readMatchers(f), Continue: f.boolean("continue", false), Timings: readTimings(f)}
	for _, child := range f.objects("routes") {
		r.Routes = append(r.Routes, readRoute(child))
	}
	if selector, present := f.object("routeSelector"); present {
		// A misspelt field would leave the selector empty, and so select every route.
		r.Selector = &metav1.LabelSelector{MatchLabels: selector.textMap("matchLabels", fields.text)}
		err := json.Unmarshal(Encode(selector.list("matchExpressions")), &r.Selector.MatchExpressions)
		if _, invalid := metav1.LabelSelectorAsSelector(r.Selector); cmp.Or(err, invalid) != nil {
			f.fail("routeSelector", "is invalid: %v", cmp.Or(err, invalid))
		}
		selector.finish()
	}
	f.finish()
	return r
}

func readGrouping(f fields) api.Grouping {
	g := api.Grouping{
		GroupBy: f.texts("group_by"), GroupWait: f.durationText("group_wait"),
		GroupInterval: f.durationText("group_interval"), RepeatInterval: f.durationText("repeat_interval"),
	}
	switch sorted := slices.Sorted(slices.Values(g.GroupBy)); {
	case g.GroupInterval == "0s":
		f.fail("group_interval", "cannot be zero")
	case g.RepeatInterval == "0s":
		f.fail("repeat_interval", "cannot be zero")
	case slices.Contains(sorted, ""):
		f.fail("group_by", "has an empty label")
	case len(slices.Compact(sorted)) < len(g.GroupBy):
		f.fail("group_by", "has a label twice")
	case len(g.GroupBy) > 1 && slices.Contains(g.GroupBy, "..."):
		f.fail("group_by", `has "...", which stands for all labels, beside others`)
	}
	return g
}

func readTimings(f fields) api.Timings {
	return api.Timings{MuteTimeIntervals: f.texts("mute_time_intervals"), ActiveTimeIntervals: f.texts("active_time_intervals")}
}

func readMatchers(f fields) (all []Matcher) {
	add := func(field string, m Matcher) {
		operator, known := operators[m[1]]
		switch _, err := labels.NewMatcher(operator, m[0], m[2]); {
		case m[0] == "":
			f.fail(field, "has no label")
		case !known:
			f.fail(field, "has the operator %q, which must be =, !=, =~ or !~", m[1])
		case err != nil:
			f.fail(field, "is invalid: %v", err)
		}
		all = append(all, m)
	}
	for i, item := range f.list("object_matchers") {
		field := fmt.Sprintf("object_matchers[%d]", i)
		if parts, _ := item.([]any); len(parts) == len(Matcher{}) {
			add(field, Matcher{f.asText(field, parts[0]), f.asText(field, parts[1]), f.asText(field, parts[2])})
		} else {
			f.fail(field, `must be a list of a label, an operator and a value, such as [team, "=", web]`)
		}
	}
	for _, form := range [][2]string{{"match", "="}, {"match_re", "=~"}} {
		values := f.textMap(form[0], fields.text)
		for _, label := range slices.Sorted(maps.Keys(values)) {
			add(form[0]+"."+label, Matcher{label, form[1], values[label]})
		}
	}
	for i, item := range f.list("matchers") {
		field := fmt.Sprintf("matchers[%d]", i)
		if text, isText := item.(string); !isText {
			add(field, readMatcherObject(f.within(field, item)))
		} else if parsed, err := labels.ParseMatchers(text); err != nil || len(parsed) == 0 {
			f.fail(field, `must be a matcher such as team="web"`)
		} else {
			for _, m := range parsed {
				add(field, Matcher{m.Name, m.Type.String(), m.Value})
			}
		}
	}
	return sortMatchers(all)
}

func readMatcherObject(f fields) Matcher {
	defer f.finish()
	operator := map[[2]bool]string{{true, false}: "=", {false, false}: "!=", {true, true}: "=~", {false, true}: "!~"}
	return Matcher{f.text("name"), operator[[2]bool{f.boolean("isEqual", true), f.boolean("isRegex", false)}], f.text("value")}
}

func sortMatchers(matchers []Matcher) []Matcher {
	return slices.SortedFunc(slices.Values(matchers), func(a, b Matcher) int { return slices.Compare(a[:], b[:]) })
}

// Any reports whether the route, or any below it, satisfies test.
func (r Route) Any(test func(Route) bool) bool {
	return test(r) || slices.ContainsFunc(r.Routes, func(child Route) bool { return child.Any(test) })
}

// HasSelector reports whether route resources can join this route.
func (r Route) HasSelector() bool {
	return r.Any(func(node Route) bool { return node.Selector != nil })
}

// Uses returns the names of the contact points and mute timings that the route and those below it refer to.
func (r Route) Uses() (contactPoints, timings []string) {
	r.Any(func(node Route) bool {
		if node.Receiver != "" {
			contactPoints = append(contactPoints, node.Receiver)
		}
		timings = append(append(timings, node.MuteTimeIntervals...), node.ActiveTimeIntervals...)
		return false
	})
	return contactPoints, timings
}

// Route returns the route that Grafana makes for the rule's own notification settings. It is empty if the rule has none.
func (r Rule) Route() Route {
	settings := cmp.Or(r.NotificationSettings, &api.NotificationSettings{})
	return Route{Receiver: settings.Receiver, Grouping: settings.Grouping, Timings: settings.Timings}
}

// IsDefault reports whether the tree is the one that a new organisation has.
func (r Route) IsDefault() bool {
	fresh := Route{Receiver: r.Receiver, Grouping: api.Grouping{GroupBy: []string{"grafana_folder", "alertname"}}}
	return (r.Receiver == "grafana-default-email" || r.Receiver == "empty") && r.IsStoredAs(fresh)
}

// IsStoredAs reports whether stored is what Grafana makes of the route. Where the route has a selector, stored may have further routes.
func (r Route) IsStoredAs(stored Route) bool {
	if len(stored.Routes) < len(r.Routes) || r.Selector == nil && len(stored.Routes) > len(r.Routes) || !r.hasFieldsOf(stored) {
		return false
	}
	return slices.EqualFunc(r.Routes, stored.Routes[:len(r.Routes)], Route.IsStoredAs)
}

// hasFieldsOf leaves out the routes below, and the quotes around a matcher's value, which some versions of Grafana strip.
func (r Route) hasFieldsOf(other Route) bool {
	hasMatchersOf := func(a, b Route) bool {
		return !slices.ContainsFunc(b.Matchers, func(wanted Matcher) bool {
			return !slices.ContainsFunc(a.Matchers, func(m Matcher) bool {
				return m[0] == wanted[0] && m[1] == wanted[1] && strings.Trim(m[2], `"`) == strings.Trim(wanted[2], `"`)
			})
		})
	}
	return r.Receiver == other.Receiver && r.Continue == other.Continue && hasMatchersOf(r, other) && hasMatchersOf(other, r) &&
		r.GroupWait == other.GroupWait && r.GroupInterval == other.GroupInterval && r.RepeatInterval == other.RepeatInterval &&
		slices.Equal(r.GroupBy, other.GroupBy) && slices.Equal(r.MuteTimeIntervals, other.MuteTimeIntervals) && slices.Equal(r.ActiveTimeIntervals, other.ActiveTimeIntervals)
}
