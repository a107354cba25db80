package standin

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"
)

var (
	errRuleNotFound      = httpError(http.StatusNotFound, "could not find alert rule")
	errRuleGroupNotFound = coded(http.StatusNotFound, "alerting.alert-rule.notFound", "Not found")
	errRuleQuota         = httpError(http.StatusForbidden, "quota has been exceeded")
	errRuleChanged       = httpError(http.StatusConflict, "version conflict while updating a record in the database with optimistic locking")
)

// errRuleConflict blames the title even when it is the uid that is taken, as Grafana does.
func errRuleConflict(r AlertRule) *Error {
	return badRequest(fmt.Sprintf("[alerting.alert-rule.conflict] alert rule with UID %q and title %q in folder %q: "+
		"a conflicting alert rule is found: rule title under the same organisation and folder should be unique", r.UID, r.Title, r.FolderUID))
}

func errProvenanceMismatch(conflict bool, operation string, w writer, stored string) *Error {
	if w.browser {
		return errProvisioned
	}
	return conflictIf(conflict, "alerting.provenanceMismatch",
		fmt.Sprintf("cannot %s with provided provenance '%s', needs '%s'", operation, w.provenance, stored))
}

// rulesWhere returns rules by folder, group and position. They share memory with the stored ones, which never change
// in place.
func (st *store) rulesWhere(wanted func(AlertRule) bool) []AlertRule {
	rules := []AlertRule{}
	for _, r := range st.alertRules {
		if wanted(r) {
			rules = append(rules, r)
		}
	}
	slices.SortFunc(rules, func(a, b AlertRule) int {
		return cmp.Or(cmp.Compare(a.FolderUID, b.FolderUID), cmp.Compare(a.Group, b.Group), cmp.Compare(a.Index, b.Index), cmp.Compare(a.ID, b.ID))
	})
	return rules
}

func (st *store) allRules() []AlertRule { return st.rulesWhere(func(AlertRule) bool { return true }) }

func (st *store) groupRules(folderUID, group string) []AlertRule {
	return st.rulesWhere(func(r AlertRule) bool { return r.FolderUID == folderUID && r.Group == group })
}

// groupsOf gathers rules that are sorted by group.
func groupsOf(rules []AlertRule) []RuleGroup {
	var groups []RuleGroup
	for i, r := range rules {
		if i == 0 || r.FolderUID != rules[i-1].FolderUID || r.Group != rules[i-1].Group {
			groups = append(groups, RuleGroup{Name: r.Group, FolderUID: r.FolderUID, Interval: r.Interval})
		}
		last := &groups[len(groups)-1]
		last.Rules = append(last.Rules, r)
	}
	return groups
}

func (st *store) groupInterval(folderUID, group string) int64 {
	if rules := st.groupRules(folderUID, group); len(rules) > 0 {
		return rules[0].Interval
	}
	return defaultInterval
}

// replaceRuleGroup makes the listed rules the whole group, wherever their uids were before.
func (st *store) replaceRuleGroup(w writer, group RuleGroup) error {
	if err := checkInterval(group.Interval); err != nil {
		return err
	}
	existing := st.groupRules(group.FolderUID, group.Name)
	if len(group.Rules) == 0 {
		group.Rules = existing
	}
	saved, err := st.placeRules(group)
	if err != nil {
		return err
	}
	saved = append(saved, st.leftBehind(saved)...)
	deleted := without(existing, saved)
	if err := cmp.Or(st.checkGroupProvenance(w, "delete", deleted), st.checkGroupProvenance(w, "update", saved)); err != nil {
		return err
	}
	return st.commitRules(w, saved, deleted)
}

// placeRules returns the listed rules as they are to be stored.
func (st *store) placeRules(group RuleGroup) ([]AlertRule, error) {
	var placed []AlertRule
	listed := map[string]bool{}
	for i, r := range group.Rules {
		stored, exists := st.alertRules[r.UID]
		switch {
		// The replies to a uid that is listed twice are unconfirmed.
		case listed[r.UID] && exists:
			return nil, errRuleChanged
		case listed[r.UID]:
			return nil, errRuleConflict(r)
		case exists:
			r.keepOmitted(stored)
		case r.UID != "" && !st.putCreatesRules:
			return nil, httpError(http.StatusInternalServerError, fmt.Sprintf(
				"failed to calculate diff for alert rules: failed to update rule with UID %s because could not find alert rule", r.UID))
		}
		r.UID, r.FolderUID, r.Group, r.Interval = uidOrNew(r.UID), group.FolderUID, group.Name, group.Interval
		if st.putCreatesRules {
			r.Index = i
		}
		listed[r.UID], placed = true, append(placed, r)
	}
	return placed, nil
}

// leftBehind returns the remaining rules of each group that loses one. Grafana numbers them again, from 1, and
// writes them with the request's provenance.
func (st *store) leftBehind(placed []AlertRule) []AlertRule {
	var remaining []AlertRule
	seen := map[[2]string]bool{}
	for _, r := range placed {
		old, exists := st.alertRules[r.UID]
		source := [2]string{old.FolderUID, old.Group}
		if !exists || seen[source] || source == [2]string{r.FolderUID, r.Group} {
			continue
		}
		seen[source] = true
		for i, other := range without(st.groupRules(old.FolderUID, old.Group), placed) {
			other.Index = i + 1
			remaining = append(remaining, other)
		}
	}
	return remaining
}

func without(rules, others []AlertRule) []AlertRule {
	return slices.DeleteFunc(slices.Clone(rules), func(r AlertRule) bool {
		return slices.ContainsFunc(others, func(other AlertRule) bool { return other.UID == r.UID })
	})
}

// checkGroupProvenance lets a write to a whole group drop the provenance api, which a write to one rule can't.
func (st *store) checkGroupProvenance(w writer, operation string, rules []AlertRule) error {
	for _, r := range rules {
		if stored := st.alertRules[r.UID].Provenance; !w.owns(stored) && stored != ProvenanceAPI {
			return errProvenanceMismatch(st.provenanceConflicts, operation, w, stored)
		}
	}
	return nil
}

func (st *store) dropRuleGroup(w writer, folderUID, group string) error {
	rules := st.groupRules(folderUID, group)
	if len(rules) == 0 {
		return errRuleGroupNotFound
	}
	if err := st.checkGroupProvenance(w, "delete", rules); err != nil {
		return err
	}
	return st.commitRules(w, nil, rules)
}

func (st *store) checkRuleFolder(uid string) error {
	switch {
	case !st.checksRuleFolder:
	case uid == "":
		return errInvalidRule("folderUID must be set")
	case st.folders[uid] == nil:
		return errInvalidRule("folder does not exist")
	}
	return nil
}

func (st *store) createRule(w writer, r AlertRule) error {
	if err := st.checkRuleFolder(r.FolderUID); err != nil {
		return err
	}
	if _, taken := st.alertRules[r.UID]; taken {
		return errRuleConflict(r)
	}
	return st.commitRules(w, []AlertRule{r}, nil)
}

// updateRule replaces one rule. Unlike a group PUT, it keeps nothing that is omitted.
func (st *store) updateRule(w writer, r AlertRule) error {
	if err := st.checkRuleFolder(r.FolderUID); err != nil {
		return err
	}
	stored, exists := st.alertRules[r.UID]
	switch {
	case !exists:
		return errRuleNotFound
	case !w.owns(stored.Provenance):
		return errProvenanceMismatch(st.rulePutConflicts, "update", w, stored.Provenance)
	}
	return st.commitRules(w, []AlertRule{r}, nil)
}

// dropRule accepts a uid that doesn't exist.
func (st *store) dropRule(w writer, uid string) error {
	if stored := st.alertRules[uid].Provenance; !w.owns(stored) {
		return errProvenanceMismatch(st.provenanceConflicts, "delete", w, stored)
	}
	st.removeRule(uid)
	return nil
}

// commitRules checks a change, and then makes all of it.
func (st *store) commitRules(w writer, saved, deleted []AlertRule) error {
	count := len(st.alertRules) - len(deleted)
	for _, r := range saved {
		if err := cmp.Or(st.checkRule(r), st.notifications.checkSettings(r.NotificationSettings)); err != nil {
			return err
		}
		if _, exists := st.alertRules[r.UID]; !exists {
			count++
		}
	}
	if err := st.checkRuleTitles(saved, deleted); err != nil {
		return err
	}
	if st.ruleQuota > 0 && count > max(st.ruleQuota, len(st.alertRules)) {
		return errRuleQuota
	}
	for _, r := range deleted {
		st.removeRule(r.UID)
	}
	for _, r := range saved {
		r.Provenance = w.provenance
		st.storeRule(r)
	}
	return nil
}

func (st *store) checkRuleTitles(saved, deleted []AlertRule) error {
	if !st.uniqueRuleTitles {
		return nil
	}
	untouched := maps.Clone(st.alertRules)
	for _, r := range slices.Concat(saved, deleted) {
		delete(untouched, r.UID)
	}
	taken := map[siblingTitle]bool{}
	for _, r := range untouched {
		taken[siblingTitle{r.FolderUID, r.Title}] = true
	}
	for _, r := range saved {
		if taken[siblingTitle{r.FolderUID, r.Title}] {
			return errRuleConflict(r)
		}
		taken[siblingTitle{r.FolderUID, r.Title}] = true
	}
	return nil
}

// storeRule gives the rule a new version even if nothing has changed.
func (st *store) storeRule(r AlertRule) {
	old, exists := st.alertRules[r.UID]
	r.ID, r.Version, r.OrgID, r.Updated = old.ID, old.Version+1, st.org, time.Now().UTC().Truncate(time.Second)
	if !exists {
		r.ID = next(&st.ids.alertRule)
	} else if st.stateKey(old) != st.stateKey(r) {
		st.stateResets[r.UID]++
	}
	st.alertRules[r.UID] = r
}

func (st *store) removeRule(uid string) {
	if _, exists := st.alertRules[uid]; exists {
		delete(st.alertRules, uid)
		st.stateResets[uid]++
	}
}

// resetRulesIn drops the alert state of a folder's rules, whose alerts have its title as a label.
func (st *store) resetRulesIn(folderUID string) {
	for uid, r := range st.alertRules {
		if r.FolderUID == folderUID {
			st.stateResets[uid]++
		}
	}
}
