package simulation

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"hashboard.dev/hashboard/test/harness"
)

const (
	groupKind    = "GrafanaAlertRuleGroup"
	pointKind    = "GrafanaContactPoint"
	timingKind   = "GrafanaMuteTiming"
	templateKind = "GrafanaNotificationTemplate"
	policyKind   = "GrafanaNotificationPolicy"
	routeKind    = "GrafanaNotificationPolicyRoute"

	// rootPoint is the policy's receiver. No step deletes or breaks it, so that the tree can always be written.
	rootPoint = "root"
	// peopleFolder is the uid and the title of a folder that people have made.
	peopleFolder = "people"
	secretPrefix = "s3cr3t-"
)

// declared is one resource of the cluster.
type declared struct {
	env *harness.Env
	harness.Ref
	deleted bool
}

func (d *declared) String() string { return d.Kind + " " + d.Name }

// fallback says what Grafana may hold of a resource that is broken or refused. Steps don't
// wait, so the operator may or may not have written each valid version before that.
type fallback struct {
	// valid has every valid version that was ever declared.
	valid sets.Set[string]
	// exact is the version that must be there, if that is known.
	exact string
	// present means that some version must be there.
	present bool
}

func (f *fallback) declare(versions ...string) {
	f.valid, f.exact = f.valid.Union(sets.New(versions...)), ""
}

func (f *fallback) settle(held string) { f.exact, f.present = held, held != "" }

// alertRule is one declared rule. Its key is in a label, by which the checks find it.
type alertRule struct {
	key, uid, title string
	revision        int
}

func (a alertRule) String() string {
	return fmt.Sprintf("%s %q %s", a.key, a.title, exprOf(a.revision))
}

func exprOf(revision int) string { return fmt.Sprintf("up > %d", revision) }

type groupVersion struct {
	rules  []alertRule
	broken bool
	// configMap is empty for an inline group.
	configMap string
}

type groupForm string

const (
	inlineForm     groupForm = "inline"
	exportForm     groupForm = "Grafana's export"
	prometheusForm groupForm = "Prometheus rules"
)

// identity is what Grafana had of a rule at the last checkpoint.
type identity struct {
	rule   alertRule
	uid    string
	id     int64
	resets int
	// The rule was at this position among so many. position is -1 where a change of it resets no alerts.
	position, among int
	// mayReset is set by a step that keeps the rule, but after which Grafana starts its alerts again.
	mayReset bool
}

// alertGroup is a rule group, through all renames of its resource.
type alertGroup struct {
	*declared
	fallback
	// family is in a label of each rule and of each ConfigMap.
	family, name, folder string
	form                 groupForm
	hasUIDs, editable    bool
	// versions ends with the current one, and a revert drops that.
	versions []groupVersion

	// untouched has the rules that no step has changed since the last checkpoint, by key.
	untouched map[string]identity
	// quiet means that the group was as declared at the last checkpoint, and that the operator has had nothing to write since.
	quiet bool
	// renamed means that the resource is newer than the last checkpoint, and may not hold the rules yet.
	renamed bool
	// unmarked means that only the resource's status shows some rule to be its own.
	unmarked bool
}

func (g *alertGroup) current() groupVersion { return g.versions[len(g.versions)-1] }

// notifier is a contact point, a mute timing or a template.
type notifier struct {
	*declared
	fallback
	// name is the one in Grafana.
	name     string
	revision int
	broken   bool
	quiet    bool
	// Only a contact point has these. uid is that of its first integration, or empty.
	integrations        int
	uid, secret, keptIn string
}

type alertRoute struct {
	*declared
	fallback
	receiver, timing   string
	revision           int
	broken, unselected bool
}

func (a *alertRoute) key() string { return a.env.Namespace + "/" + a.Name }

type alertPolicy struct {
	*declared
	revision int
	// consents lets the tenant's routes join.
	consents bool
	quiet    bool
}

type alertingModel struct {
	groups    []*alertGroup
	notifiers []*notifier
	routes    []*alertRoute
	policy    *alertPolicy
	// resources has all that were declared, except those that a checkpoint has found gone.
	resources []*declared
	people    belongings
	counter   int
}

func (m *alertingModel) next() int {
	m.counter++
	return m.counter
}

func (m *alertingModel) fresh(prefix string) string { return fmt.Sprintf("%s-%d", prefix, m.next()) }

// hashed returns a name with a suffix like kustomize's.
func (m *alertingModel) hashed(name string) string {
	suffix := []byte(fmt.Sprintf("%010d", m.next()))
	for i, digit := range suffix {
		suffix[i] = "2456789bcd"[digit-'0']
	}
	return name + "-" + string(suffix)
}

func (m *alertingModel) liveGroups() []*alertGroup {
	return filter(m.groups, func(g *alertGroup) bool { return !g.deleted })
}

func (m *alertingModel) liveRoutes() []*alertRoute {
	return filter(m.routes, func(a *alertRoute) bool { return !a.deleted })
}

func (m *alertingModel) liveNotifiers(kinds ...string) []*notifier {
	return filter(m.notifiers, func(n *notifier) bool { return !n.deleted && slices.Contains(kinds, n.Kind) })
}

// groupIsRefused reports that a person's rule is in the group's place, or has one of its uids.
func (m *alertingModel) groupIsRefused(g *alertGroup) bool {
	for uid, theirs := range m.people.rules {
		if theirs.folder == g.folder && theirs.Group == g.name || slices.ContainsFunc(g.current().rules, func(a alertRule) bool { return a.uid == uid }) {
			return true
		}
	}
	return false
}

// notifierIsRefused reports that something of a person's has the name, or the uid of an integration.
func (m *alertingModel) notifierIsRefused(n *notifier) bool {
	for key := range m.people.notifiers {
		if key.kind == n.Kind && (key.name == n.name || n.uid != "" && key.uid == n.uid) {
			return true
		}
	}
	return false
}
