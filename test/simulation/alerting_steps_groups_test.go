package simulation

import (
	"fmt"
	"slices"
	"strings"
)

const maxGroups, maxRules = 5, 5

var (
	groupForms   = []groupForm{inlineForm, exportForm, prometheusForm}
	groupFolders = []string{"Red", "Red", "Blue", "Red/Inner", peopleFolder}
)

func (r *alertingRun) createGroup(d *dice) {
	if len(r.liveGroups()) < maxGroups {
		r.addGroup(d, pick(d, groupForms))
	}
}

func (r *alertingRun) addGroup(d *dice, form groupForm) {
	family := r.fresh("group")
	g := &alertGroup{
		declared: r.newResource(r.Env, groupKind, family), family: family, name: family, folder: pick(d, groupFolders),
		form: form, hasUIDs: form != prometheusForm && !d.oneIn(3), editable: !d.oneIn(4),
	}
	r.groups = append(r.groups, g)
	r.release(g, groupVersion{rules: []alertRule{r.newRule(d, g), r.newRule(d, g), r.newRule(d, g)}})
	if form != inlineForm {
		r.applyGroup(g)
	}
}

func (r *alertingRun) newRule(d *dice, g *alertGroup) alertRule {
	key := r.fresh("rule")
	rule := alertRule{key: key, title: "Title of " + key, revision: r.next()}
	if g.hasUIDs {
		rule.uid = key
	} else if g.form == prometheusForm {
		rule.title = pick(d, []string{"Down", "Down", "DiskFull"})
	}
	return rule
}

func (r *alertingRun) editGroup(d *dice) {
	g := pick(d, r.liveGroups())
	if g == nil {
		return
	}
	rules := slices.Clone(g.current().rules)
	switch at, how := d.below(len(rules)), d.below(6); {
	case how == 0 && len(rules) < maxRules:
		rules = slices.Insert(rules, at, r.newRule(d, g))
	case how == 1 && len(rules) > 1:
		rules = slices.Delete(rules, at, at+1)
	case how == 2:
		rules[at] = r.newRule(d, g)
	case how == 3:
		slices.Reverse(rules)
	default:
		rules[at].revision = r.next()
	}
	r.release(g, groupVersion{rules: rules})
}

// breakGroup also changes a valid rule, which must not reach Grafana either.
func (r *alertingRun) breakGroup(d *dice) {
	if g := pick(d, r.liveGroups()); g != nil {
		rules := slices.Clone(g.current().rules)
		rules[len(rules)-1].revision = r.next()
		r.release(g, groupVersion{rules: rules, broken: true})
	}
}

func (r *alertingRun) release(g *alertGroup, v groupVersion) {
	if g.form != inlineForm {
		v.configMap = r.hashed(g.family)
	}
	g.versions = append(g.versions, v)
	g.noteVersion()
	if g.form == inlineForm {
		r.applyGroup(g)
		return
	}
	r.say("apply ConfigMap %s: %v, broken %t", v.configMap, v.rules, v.broken)
	r.SetConfigMap(v.configMap, map[string]string{"rules": g.family}, map[string]string{"rules.yaml": g.content()})
}

func (r *alertingRun) revertGroup(d *dice) {
	g := pick(d, filter(r.liveGroups(), func(g *alertGroup) bool { return len(g.versions) > 1 }))
	if g == nil {
		return
	}
	dropped := g.current()
	if g.versions = g.versions[:len(g.versions)-1]; !dropped.broken {
		g.exact = "" // the last good version may have gone with its ConfigMap
	}
	if g.noteVersion(); g.form == inlineForm {
		r.applyGroup(g)
		return
	}
	r.say("prune ConfigMap %s, which leaves %s", dropped.configMap, g.current().configMap)
	r.DeleteConfigMap(dropped.configMap)
}

// noteStep precedes every change to a group's resource or source.
func (g *alertGroup) noteStep() {
	// Until a renamed resource holds the rules, only what it declares leads it to them.
	if g.quiet = false; g.renamed {
		g.untouched, g.present = nil, false
	}
}

func (g *alertGroup) noteVersion() {
	g.noteStep()
	v := g.current()
	if v.broken {
		return
	}
	g.declare(ruleTexts(v.rules)...)
	for key, was := range g.untouched {
		if at := slices.Index(v.rules, was.rule); at < 0 {
			delete(g.untouched, key)
		} else if was.position >= 0 && (at != was.position || len(v.rules) != was.among) {
			was.mayReset = true
			g.untouched[key] = was
		}
	}
}

func (r *alertingRun) moveGroup(d *dice) {
	g := pick(d, r.liveGroups())
	if g == nil {
		return
	}
	if d.oneIn(2) {
		r.moveGroupTo(g, g.folder, r.fresh(g.family+"-as"))
	} else {
		r.moveGroupTo(g, pick(d, filter(groupFolders, func(folder string) bool { return folder != g.folder })), g.name)
	}
}

func (r *alertingRun) moveGroupTo(g *alertGroup, folder, name string) {
	g.noteStep()
	g.folder, g.name, g.exact = folder, name, ""
	for key, was := range g.untouched {
		was.mayReset = true
		g.untouched[key] = was
	}
	r.applyGroup(g)
}

// renameGroupResource leaves out a group whose rules a new resource couldn't recognise or take.
func (r *alertingRun) renameGroupResource(d *dice) {
	g := pick(d, filter(r.liveGroups(), func(g *alertGroup) bool { return !g.unmarked && !g.current().broken && !r.groupIsRefused(g) }))
	if g == nil {
		return
	}
	old, prunesFirst := g.declared, d.oneIn(3)
	if !g.quiet || prunesFirst {
		g.untouched, g.present = nil, false
	}
	g.declared, g.exact, g.quiet, g.renamed = r.newResource(r.Env, groupKind, r.fresh(g.family+"-now")), "", false, true
	if prunesFirst {
		r.remove(old)
	}
	if r.applyGroup(g); !prunesFirst {
		r.remove(old)
	}
}

func (r *alertingRun) deleteGroup(d *dice) {
	if g := pick(d, r.liveGroups()); g != nil {
		g.untouched = nil
		r.remove(g.declared)
	}
}

func (r *alertingRun) applyGroup(g *alertGroup) {
	r.say("apply %v (%s, uids %t, editable %t) as %s/%s: %v, broken %t", g.declared, g.form, g.hasUIDs, g.editable, g.folder, g.name, g.current().rules, g.current().broken)
	folderField, source := "folder", fmt.Sprintf("configMapSelector: {matchLabels: {rules: %s}}\ndatasourceRef: metrics", g.family)
	if g.folder == peopleFolder {
		folderField = "folderUID"
	}
	if g.form == inlineForm {
		source = "rules: " + g.ruleList()
	}
	r.Apply(g.Ref, fmt.Sprintf("name: %s\n%s: %s\neditable: %t\n%s", g.name, folderField, g.folder, g.editable, source))
}

func (g *alertGroup) content() string {
	return fmt.Sprintf("groups: [{name: any, interval: 1m, rules: %s}]", g.ruleList())
}

func (g *alertGroup) ruleList() string {
	var entries []string
	for i, rule := range g.current().rules {
		fields, condition, pending := fmt.Sprintf("labels: {family: %s, key: %s}", g.family, rule.key), "A", "5m"
		if i == 0 && g.current().broken {
			condition, pending = "Missing", "soon"
		}
		if g.form == prometheusForm {
			entries = append(entries, fmt.Sprintf("{alert: %s, expr: %q, for: %s, %s}", rule.title, exprOf(rule.revision), pending, fields))
			continue
		}
		if rule.uid != "" {
			fields += ", uid: " + rule.uid
		}
		if g.form == inlineForm {
			fields += ", notificationSettings: {receiver: " + rootPoint + "}"
		}
		entries = append(entries, fmt.Sprintf("{title: %s, condition: %s, data: [{refId: A, datasourceUid: prom, relativeTimeRange: {from: 600}, model: {expr: %q}}], %s}",
			rule.title, condition, exprOf(rule.revision), fields))
	}
	return "[" + strings.Join(entries, ", ") + "]"
}

func ruleTexts(rules []alertRule) (texts []string) {
	for _, rule := range rules {
		texts = append(texts, rule.String())
	}
	return texts
}
