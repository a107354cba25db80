package simulation

import (
	"cmp"
	"maps"
	"slices"
	"time"

	. "github.com/onsi/gomega"

	"hashboard.dev/hashboard/test/standin"
)

// ruleListAge is how long the operator uses a list of all rules, in which it looks for the holders of uids.
const ruleListAge = 5 * time.Second

// People act only on what the operator has no reason to write at that moment, because
// Grafana can't save conditionally, and an edit between a read and a save is lost.

// belongings are people's own objects, as they left them.
type belongings struct {
	rules     map[string]peoplesRule
	notifiers map[notifierKey]any
	// claimed has the uids and names that a resource has declared too. Each goes to one resource, so that no two conflict.
	claimed map[string]bool
}

type peoplesRule struct {
	standin.AlertRule
	folder  string
	savedAt time.Time
}

// isAmongOurs reports that the person made the rule as a copy of a declared one, in its group.
func (p peoplesRule) isAmongOurs() bool { return p.Labels["family"] != "" }

// notifierKey names a timing, a template or, with a uid, one integration of a contact point.
type notifierKey struct{ kind, name, uid string }

func (b belongings) notifierKeys() []notifierKey {
	return slices.SortedFunc(maps.Keys(b.notifiers), func(a, b notifierKey) int { return cmp.Compare(a.name+a.uid, b.name+b.uid) })
}

func (r *alertingRun) resetPeople() {
	r.people = belongings{map[string]peoplesRule{}, map[notifierKey]any{}, map[string]bool{}}
	Expect(r.Org.CreateFolder(peopleFolder, peopleFolder, "")).To(Succeed())
}

func (r *alertingRun) savePeoplesRule(*dice) {
	r.saveAsPerson(standin.AlertRule{FolderUID: peopleFolder, Group: r.fresh("their-group")}, peopleFolder)
}

func (r *alertingRun) saveAsPerson(rule standin.AlertRule, folder string) {
	rule.UID = r.fresh("their-rule")
	rule.Title = rule.UID
	r.say("a person saves rule %s in %s/%s", rule.UID, folder, rule.Group)
	Expect(r.Org.SaveAlertRule(rule)).To(Succeed())
	saved, _ := r.Org.AlertRule(rule.UID)
	r.people.rules[rule.UID] = peoplesRule{saved, folder, time.Now()}
}

// claimPeoplesRule declares the uid or the group of a person's rule.
func (r *alertingRun) claimPeoplesRule(d *dice) {
	g, uid := pick(d, r.liveGroups()), pick(d, filter(slices.Sorted(maps.Keys(r.people.rules)), func(uid string) bool { return !r.people.claimed[uid] }))
	if g == nil || uid == "" {
		return
	}
	theirs := r.people.rules[uid]
	if r.people.claimed[uid] = true; theirs.savedAt.After(r.lastRestart) && time.Since(theirs.savedAt) < ruleListAge {
		r.restartOperator(nil)
	}
	if !g.hasUIDs || d.oneIn(3) {
		if !theirs.isAmongOurs() {
			r.moveGroupTo(g, theirs.folder, theirs.Group)
		}
		return
	}
	rule := r.newRule(d, g)
	rule.uid = uid
	r.release(g, groupVersion{rules: append(slices.Clone(g.current().rules), rule)})
}

func (r *alertingRun) savePeoplesNotifier(d *dice) {
	key := notifierKey{kind: pick(d, notifierKinds), name: r.fresh("theirs")}
	if key.kind == pointKind {
		r.addPeoplesIntegration(standin.ContactPoint{Name: key.name})
		return
	}
	r.say("a person saves %v", key)
	r.overwrite(key)
	r.people.notifiers[key] = r.heldNotifier(key)
}

// overwrite saves a person's version of a timing or a template.
func (r *alertingRun) overwrite(key notifierKey) {
	if key.kind == timingKind {
		Expect(r.Org.SaveMuteTiming(standin.MuteTiming{Name: key.name, TimeIntervals: []standin.TimeInterval{{Years: []string{"1999"}}}})).To(Succeed())
	} else {
		Expect(r.Org.SaveTemplate(key.name, `{{ define "`+key.name+`" }}by a person{{ end }}`)).To(Succeed())
	}
}

func (r *alertingRun) addPeoplesIntegration(point standin.ContactPoint) {
	key := notifierKey{pointKind, point.Name, r.fresh("their-hook")}
	r.say("a person saves %v", key)
	point.Integrations = append(point.Integrations, standin.Integration{
		UID: key.uid, Type: "webhook", Settings: map[string]any{"url": "https://example.com/theirs", "password": "theirs"},
	})
	Expect(r.Org.SaveContactPoint(point)).To(Succeed())
	r.people.notifiers[key] = r.heldNotifier(key)
}

// claimPeoplesNotifier declares the name of something of a person's, or the uid of their integration.
func (r *alertingRun) claimPeoplesNotifier(d *dice) {
	key := pick(d, filter(r.people.notifierKeys(), func(key notifierKey) bool { return !r.people.claimed[key.name] }))
	if key.name == "" {
		return
	}
	if r.people.claimed[key.name] = true; key.uid != "" && d.oneIn(2) {
		r.addNotifier(d, key.kind, r.fresh("ours"), key.uid)
	} else {
		r.addNotifier(d, key.kind, key.name, "")
	}
}

// deletePeoplesOwn lets a resource that was refused go ahead.
func (r *alertingRun) deletePeoplesOwn(d *dice) {
	if uid := pick(d, slices.Sorted(maps.Keys(r.people.rules))); uid != "" && d.oneIn(2) {
		r.say("a person deletes their rule %s", uid)
		Expect(r.Org.DeleteAlertRule(uid)).To(Succeed())
		delete(r.people.rules, uid)
		return
	}
	key := pick(d, filter(r.people.notifierKeys(), func(key notifierKey) bool { return !r.sharesPoint(key) }))
	deleteByName := map[string]func(string) error{pointKind: r.Org.DeleteContactPoint, timingKind: r.Org.DeleteMuteTiming, templateKind: r.Org.DeleteTemplate}
	// Grafana refuses if a route uses it.
	if key.name != "" && deleteByName[key.kind](key.name) == nil {
		r.say("a person deletes their %v", key)
		delete(r.people.notifiers, key)
	}
}

func (r *alertingRun) sharesPoint(key notifierKey) bool {
	point, _ := r.Org.ContactPoint(key.name)
	return len(point.Integrations) > 1
}

func (r *alertingRun) tamperWithGroup(d *dice) {
	g := pick(d, filter(r.liveGroups(), func(g *alertGroup) bool { return g.quiet && g.editable }))
	if g == nil {
		return
	}
	key := pick(d, g.current().rules).key
	rule, _ := r.Org.AlertRule(g.untouched[key].uid)
	g.quiet = false
	how := d.below(4)
	// A rule that was made through /apis is in no group, so nobody can add to that.
	if how == 0 && rule.Group != "" {
		r.saveAsPerson(rule, g.folder)
		return
	}
	delete(g.untouched, key)
	if g.exact = ""; how == 1 {
		r.say("a person deletes %s of %s", key, g.family)
		g.present = false
		Expect(r.Org.DeleteAlertRule(rule.UID)).To(Succeed())
		return
	}
	g.unmarked = how == 2
	r.say("a person pauses %s of %s, dropping its mark %t", key, g.family, g.unmarked)
	g.valid.Insert(ruleText(withPause(rule)))
	Expect(r.Org.EditAlertRule(rule.UID, func(edited *standin.AlertRule) {
		if edited.IsPaused = true; g.unmarked {
			edited.Annotations = nil
		}
	})).To(Succeed())
}

func withPause(rule standin.AlertRule) standin.AlertRule {
	rule.IsPaused = true
	return rule
}

func (r *alertingRun) tamperWithNotifier(d *dice) {
	n := pick(d, filter(r.liveNotifiers(notifierKinds...), func(n *notifier) bool { return n.quiet }))
	if n == nil {
		return
	}
	n.quiet = false
	point, _ := r.Org.ContactPoint(n.name)
	if n.Kind == pointKind && d.oneIn(2) {
		r.people.claimed[n.name] = true
		r.addPeoplesIntegration(point)
		return
	}
	r.say("a person edits %v", n.declared)
	if n.Kind == pointKind {
		point.Integrations[0].Settings = map[string]any{"url": "https://example.com/edited"}
		n.declare("https://example.com/edited")
		Expect(r.Org.SaveContactPoint(point)).To(Succeed())
		return
	}
	n.declare("1999", `{{ define "`+n.name+`" }}by a person{{ end }}`)
	r.overwrite(notifierKey{kind: n.Kind, name: n.name})
}

func (r *alertingRun) tamperWithTree(*dice) {
	if r.policy.deleted || !r.policy.quiet {
		return
	}
	r.say("a person edits the tree")
	r.policy.quiet = false
	tree := r.Org.PolicyTree()
	tree.GroupBy = []string{"edited"}
	Expect(r.Org.SavePolicyTree(tree)).To(Succeed())
}
