package simulation

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"hashboard.dev/hashboard/test/standin"
)

var secretValue = regexp.MustCompile(secretPrefix + `\d+`)

// heldNotifier returns the timing, template or integration that Grafana has, or nil.
func (r *alertingRun) heldNotifier(key notifierKey) any {
	if timing, found := r.Org.MuteTiming(key.name); found && key.kind == timingKind {
		return timing
	}
	if template, found := r.Org.Template(key.name); found && key.kind == templateKind {
		return template
	}
	point, _ := r.Org.ContactPoint(key.name)
	if at := slices.IndexFunc(point.Integrations, func(i standin.Integration) bool { return i.UID == key.uid }); at >= 0 {
		return point.Integrations[at]
	}
	return nil
}

// heldParts returns what Grafana has for a resource, in the form of its parts, and the secrets in those. It leaves out people's own.
func (r *alertingRun) heldParts(n *notifier) (parts, secrets []string) {
	key := notifierKey{kind: n.Kind, name: n.name}
	if r.people.notifiers[key] != nil {
		return nil, nil
	}
	switch held := r.heldNotifier(key).(type) {
	case standin.MuteTiming:
		return []string{strings.Join(held.TimeIntervals[0].Years, " ")}, nil
	case standin.Template:
		_, text, _ := strings.Cut(held.Template, "{{ define") // the ownership mark comes before that
		return []string{"{{ define" + text}, nil
	}
	point, _ := r.Org.ContactPoint(n.name)
	for _, i := range point.Integrations {
		if address := fmt.Sprint(i.Settings["url"]); r.people.notifiers[notifierKey{pointKind, n.name, i.UID}] == nil {
			parts = append(parts, secretValue.ReplaceAllLiteralString(address, "${token}"))
			secrets = append(secrets, secretValue.FindString(address), fmt.Sprint(i.Settings["password"]))
		}
	}
	return parts, secrets
}

func (r *alertingRun) notifierIsStuck(n *notifier) bool { return n.broken || r.notifierIsRefused(n) }

func (r *alertingRun) isInUse(n *notifier) bool {
	return slices.ContainsFunc(r.Org.PolicyTree().Routes, func(route standin.Policy) bool {
		return route.Receiver == n.name || slices.Contains(route.MuteTimeIntervals, n.name)
	})
}

func (r *alertingRun) checkNotifiers() (problems []string) {
	for _, n := range r.notifiers {
		switch parts, secrets := r.heldParts(n); {
		case n.deleted:
			if len(parts) > 0 && !r.isInUse(n) {
				problems = append(problems, fmt.Sprintf("%v is deleted and unused, and Grafana has %q", n.declared, parts))
			}
		case r.notifierIsStuck(n):
			problems = append(problems, n.check(n.declared, parts)...)
		case joined(parts) != joined(n.parts()):
			problems = append(problems, fmt.Sprintf("%v has %q, not %q", n.declared, parts, n.parts()))
		case slices.ContainsFunc(secrets, func(secret string) bool { return secret != n.secret }):
			problems = append(problems, fmt.Sprintf("%v has the secrets %q, not %s", n.declared, secrets, n.secret))
		}
	}
	return problems
}

func printRoute(route standin.Policy) string {
	var matchers []string
	for _, m := range route.ObjectMatchers {
		matchers = append(matchers, strings.Join(m[:], ""))
	}
	return fmt.Sprintf("{%s} to %s except %v", joined(matchers), route.Receiver, route.MuteTimeIntervals)
}

// routeText prints the route as the tree should have it.
func (r *alertingRun) routeText(a *alertRoute) string {
	route := standin.Policy{
		Receiver: a.receiver, MuteTimeIntervals: strings.Fields(a.timing),
		ObjectMatchers: [][3]string{{"route", "=", a.Name}, {"revision", "=", fmt.Sprint(a.revision)}},
	}
	if a.env == r.tenant {
		route.ObjectMatchers = append(route.ObjectMatchers, [3]string{"namespace", "=", a.env.Namespace})
	}
	return printRoute(route)
}

func (r *alertingRun) joins(a *alertRoute) bool {
	return !a.deleted && !a.unselected && !r.policy.deleted && (r.policy.consents || a.env != r.tenant)
}

// routeIsStuck goes by what Grafana has, because timing decides whether a deleted contact point went before a route used it.
func (r *alertingRun) routeIsStuck(a *alertRoute) bool {
	_, hasPoint := r.Org.ContactPoint(a.receiver)
	_, hasTiming := r.Org.MuteTiming(a.timing)
	return a.broken || !hasPoint || a.timing != "" && !hasTiming
}

func versionsOf(a *alertRoute, tree standin.Policy) (texts []string) {
	for _, route := range tree.Routes {
		if slices.Contains(route.ObjectMatchers, [3]string{"route", "=", a.Name}) {
			texts = append(texts, printRoute(route))
		}
	}
	return texts
}

func (r *alertingRun) checkTree() (problems []string) {
	tree := r.Org.PolicyTree()
	if r.policy.deleted {
		if !reflect.DeepEqual(tree, r.Org.DefaultPolicyTree()) {
			problems = append(problems, fmt.Sprintf("the policy is deleted, and the tree is %+v", tree))
		}
		return problems
	}
	want, got := []string{fmt.Sprintf("%s by [revision%d]", rootPoint, r.policy.revision)}, []string{fmt.Sprintf("%s by %v", tree.Receiver, tree.GroupBy)}
	for _, a := range slices.SortedFunc(slices.Values(filter(r.routes, r.joins)), func(a, b *alertRoute) int { return strings.Compare(a.key(), b.key()) }) {
		if held := versionsOf(a, tree); r.routeIsStuck(a) {
			problems, want = append(problems, a.check(a.declared, held)...), append(want, held[:min(1, len(held))]...)
		} else {
			want = append(want, r.routeText(a))
		}
	}
	for _, route := range tree.Routes {
		got = append(got, printRoute(route))
	}
	if !slices.Equal(got, want) {
		problems = append(problems, fmt.Sprintf("the tree is %q, not %q", got, want))
	}
	return problems
}

func (r *alertingRun) settleNotifications() {
	for _, n := range r.notifiers {
		parts, _ := r.heldParts(n)
		if n.quiet = !n.deleted && !r.notifierIsStuck(n); n.quiet {
			n.settle(joined(parts))
		}
	}
	r.routes, r.policy.quiet = r.liveRoutes(), true
	for _, a := range r.routes {
		if r.joins(a) && !r.routeIsStuck(a) {
			a.settle(r.routeText(a))
		}
	}
}
