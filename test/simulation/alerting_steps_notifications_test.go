package simulation

import (
	"fmt"
	"strings"

	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"hashboard.dev/hashboard/test/harness"
)

const maxNotifiers, maxRoutes = 8, 5

var notifierKinds = []string{pointKind, timingKind, templateKind}

func (r *alertingRun) createNotifier(d *dice) {
	if len(r.liveNotifiers(notifierKinds...)) < maxNotifiers {
		r.addNotifier(d, pick(d, notifierKinds), r.fresh("ours"), "")
	}
}

func (r *alertingRun) addNotifier(d *dice, kind, name, uid string) {
	n := &notifier{declared: r.newResource(r.Env, kind, name), name: name, uid: uid}
	r.notifiers = append(r.notifiers, n)
	if kind == pointKind {
		r.rotate(n, false)
	}
	r.applyNotifier(d, n, false)
}

func (r *alertingRun) editNotifier(d *dice) {
	n := pick(d, r.liveNotifiers(notifierKinds...))
	r.applyNotifier(d, n, n.name != rootPoint && d.oneIn(3))
}

func (r *alertingRun) applyNotifier(d *dice, n *notifier, broken bool) {
	if n.revision, n.integrations, n.broken, n.quiet = r.next(), 1+d.below(2), broken, false; !broken {
		n.declare(n.parts()...)
	}
	r.say("apply %v: %v, uid %q, broken %t", n.declared, n.parts(), n.uid, broken)
	r.Apply(n.Ref, n.spec())
}

// parts returns what Grafana should hold: each integration's address, a timing's year, or a template's text.
func (n *notifier) parts() (parts []string) {
	switch n.Kind {
	case timingKind:
		return []string{fmt.Sprint(2000 + n.revision)}
	case templateKind:
		return []string{fmt.Sprintf(`{{ define %q }}%d{{ end }}`, n.name, n.revision)}
	}
	for i := range n.integrations {
		parts = append(parts, fmt.Sprintf("https://hooks.example.com/%d/%d/${token}", n.revision, i))
	}
	return parts
}

func (n *notifier) spec() string {
	parts, flaw := n.parts(), func(text string) string {
		if n.broken {
			return text
		}
		return ""
	}
	switch n.Kind {
	case timingKind:
		return fmt.Sprintf("time_intervals: [{years: ['%s']%s}]", parts[0], flaw(", weekdays: ['friday:monday']"))
	case templateKind:
		return fmt.Sprintf("template: %q", parts[0]+flaw("{{ if }}"))
	}
	from := fmt.Sprintf("valueFrom: {secretKeyRef: {name: %s, key: token}}", n.name)
	for i, address := range parts {
		uid := ""
		if i == 0 && n.uid != "" {
			uid = ", uid: " + n.uid
		}
		parts[i] = fmt.Sprintf("{type: webhook, settings: {url: %q%s}, valuesFrom: [{targetPath: url, %s}, {targetPath: password, %[3]s}]%s}",
			address, flaw(", title: '[REDACTED]'"), from, uid)
	}
	return "editable: true\nreceivers: [" + strings.Join(parts, ", ") + "]"
}

func (r *alertingRun) rotatePointSecret(d *dice) {
	r.rotate(pick(d, r.liveNotifiers(pointKind)), d.oneIn(2))
}

func (r *alertingRun) rotate(n *notifier, prunes bool) {
	old := n.keptIn
	n.keptIn, n.secret, n.quiet = r.hashed(n.name), fmt.Sprint(secretPrefix, r.next()), false
	r.say("apply Secret %s with %s, pruning the last one %t", n.keptIn, n.secret, prunes)
	if r.SetSecret(n.keptIn, map[string]string{"token": n.secret}); prunes {
		Expect(harness.Kube.Delete(r.Ctx, &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: r.Namespace, Name: old}})).To(Succeed())
	}
}

func (r *alertingRun) deleteNotifier(d *dice) {
	if n := pick(d, filter(r.liveNotifiers(notifierKinds...), func(n *notifier) bool { return n.name != rootPoint })); n != nil {
		r.remove(n.declared)
	}
}

func (r *alertingRun) createRoute(d *dice) {
	if len(r.liveRoutes()) < maxRoutes {
		a := &alertRoute{declared: r.newResource(pick(d, []*harness.Env{r.Env, r.tenant}), routeKind, r.fresh("route"))}
		r.routes = append(r.routes, a)
		r.applyRoute(d, a)
	}
}

func (r *alertingRun) editRoute(d *dice) {
	if a := pick(d, r.liveRoutes()); a != nil {
		a.broken, a.unselected = d.oneIn(4), d.oneIn(8)
		r.applyRoute(d, a)
	}
}

// applyRoute may name a contact point or a timing that is deleted, broken or not there yet.
func (r *alertingRun) applyRoute(d *dice, a *alertRoute) {
	named := func(kind string) *notifier {
		return pick(d, filter(r.notifiers, func(n *notifier) bool { return n.Kind == kind }))
	}
	a.revision, a.receiver, a.timing = r.next(), named(pointKind).name, ""
	more, labels := "", map[string]string{"joins": "main"}
	if d.oneIn(2) {
		a.timing = named(timingKind).name
		more = "mute_time_intervals: [" + a.timing + "]\n"
	}
	if a.broken {
		more += "group_wait: soon\n"
	} else {
		a.declare(r.routeText(a))
	}
	if a.unselected {
		labels["joins"] = "other"
		a.settle("")
	}
	r.say("apply %v: %s, broken %t, unselected %t", a.declared, r.routeText(a), a.broken, a.unselected)
	r.policy.quiet = false
	Expect(a.env.TryApplyLabelled(a.Ref, labels,
		fmt.Sprintf("receiver: %s\nobject_matchers: [[route, =, %s], [revision, =, '%d']]\n%s", a.receiver, a.Name, a.revision, more))).To(Succeed())
}

func (r *alertingRun) deleteRoute(d *dice) {
	if a := pick(d, r.liveRoutes()); a != nil {
		r.policy.quiet = false
		r.remove(a.declared)
	}
}

// forgetRoutes follows a step that may take routes out of the tree, and with them their last good versions.
func (r *alertingRun) forgetRoutes(which func(*alertRoute) bool) {
	for _, a := range filter(r.routes, which) {
		a.settle("")
	}
}

func (r *alertingRun) changePolicy(d *dice) {
	switch {
	case r.policy == nil || r.policy.deleted:
		r.policy = &alertPolicy{declared: r.newResource(r.Env, policyKind, r.fresh("policy"))}
	case d.oneIn(4):
		r.forgetRoutes(func(*alertRoute) bool { return true })
		r.remove(r.policy.declared)
		return
	}
	p, consent := r.policy, "routeNamespaces: {}\n"
	if p.revision, p.consents, p.quiet = r.next(), !d.oneIn(4), false; !p.consents {
		consent = ""
		r.forgetRoutes(func(a *alertRoute) bool { return a.env == r.tenant })
	}
	r.say("apply %v: revision %d, consent %t", p.declared, p.revision, p.consents)
	r.Apply(p.Ref, fmt.Sprintf("%snamespaceLabel: namespace\nroute: {receiver: %s, group_by: [revision%d], routeSelector: {matchLabels: {joins: main}}}",
		consent, rootPoint, p.revision))
}
