package simulation

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"hashboard.dev/hashboard/test/standin"
)

// titleSuffix is what the operator adds to a title that is repeated in a folder.
var titleSuffix = regexp.MustCompile(` \(\w{6}\)$`)

// ruleText is equal to the String of the alertRule that the rule was made from.
func ruleText(rule standin.AlertRule) string {
	text := fmt.Sprintf("%s %q", rule.Labels["key"], titleSuffix.ReplaceAllString(rule.Title, ""))
	for _, query := range rule.Data {
		if query.DatasourceUID == "prom" {
			text += fmt.Sprint(" ", query.Model["expr"])
		}
	}
	if rule.IsPaused {
		text += " paused"
	}
	return text
}

// rulesByFamily leaves out people's own rules.
func (r *alertingRun) rulesByFamily() map[string][]standin.AlertRule {
	held := map[string][]standin.AlertRule{}
	for _, rule := range r.Org.AlertRules() {
		if _, theirs := r.people.rules[rule.UID]; !theirs {
			held[rule.Labels["family"]] = append(held[rule.Labels["family"]], rule)
		}
	}
	return held
}

func heldTexts(rules []standin.AlertRule) (texts []string) {
	for _, rule := range rules {
		texts = append(texts, ruleText(rule))
	}
	return texts
}

func joined(parts []string) string { return strings.Join(slices.Sorted(slices.Values(parts)), ", ") }

func (r *alertingRun) groupIsStuck(g *alertGroup) bool {
	return g.current().broken || r.groupIsRefused(g)
}

func (r *alertingRun) checkGroups() (problems []string) {
	held := r.rulesByFamily()
	for _, g := range r.liveGroups() {
		rules := held[g.family]
		delete(held, g.family)
		if r.groupIsStuck(g) {
			problems = append(problems, g.check(g.declared, heldTexts(rules))...)
			continue
		}
		if got, want := joined(heldTexts(rules)), joined(ruleTexts(g.current().rules)); got != want {
			problems = append(problems, fmt.Sprintf("%v has [%s], not [%s]", g.declared, got, want))
		}
		for _, rule := range rules {
			// /apis keeps no group.
			if folder := strings.ReplaceAll(r.FolderPath(rule.FolderUID), " > ", "/"); folder != g.folder || rule.Group != g.name && r.profile != standin.Grafana14 {
				problems = append(problems, fmt.Sprintf("%v has %s in %s/%s, not in %s/%s", g.declared, ruleText(rule), folder, rule.Group, g.folder, g.name))
			}
			if slices.ContainsFunc(g.current().rules, func(a alertRule) bool { return a.key == rule.Labels["key"] && a.uid != "" && a.uid != rule.UID }) {
				problems = append(problems, fmt.Sprintf("%v has %s under the uid %s", g.declared, ruleText(rule), rule.UID))
			}
		}
	}
	for _, rules := range held {
		problems = append(problems, fmt.Sprintf("nothing declares %q", heldTexts(rules)))
	}
	return problems
}

// checkUntouched finds the rules that have been replaced, or have lost their alerts, although no step changed them.
func (r *alertingRun) checkUntouched() (problems []string) {
	for _, g := range r.groups {
		for key, was := range g.untouched {
			if rule, _ := r.Org.AlertRule(was.uid); rule.ID != was.id || rule.Labels["key"] != key {
				problems = append(problems, fmt.Sprintf("%v: no step touched %s, but its uid %s has the id %d and the key %q, not the id %d", g.declared, key, was.uid, rule.ID, rule.Labels["key"], was.id))
			} else if !was.mayReset && r.Org.StateResets(was.uid) != was.resets {
				problems = append(problems, fmt.Sprintf("%v: no step touched %s, but its alerts have started again", g.declared, key))
			}
		}
	}
	return problems
}

func (r *alertingRun) settleGroups() {
	r.groups = r.liveGroups()
	held := r.rulesByFamily()
	for _, g := range r.groups {
		// A group that is stuck keeps what was known of it.
		if r.groupIsStuck(g) {
			continue
		}
		g.settle(joined(heldTexts(held[g.family])))
		g.quiet, g.renamed, g.unmarked, g.untouched = true, false, false, map[string]identity{}
		for _, rule := range held[g.family] {
			declared := g.current().rules
			at := slices.IndexFunc(declared, func(a alertRule) bool { return a.key == rule.Labels["key"] })
			was := identity{rule: declared[at], uid: rule.UID, id: rule.ID, resets: r.Org.StateResets(rule.UID), position: -1}
			if r.profile == standin.Grafana11 {
				was.position, was.among = at, len(declared)
			}
			g.untouched[was.rule.key] = was
		}
	}
}
