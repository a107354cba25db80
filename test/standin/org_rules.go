package standin

import "cmp"

// AlertRule returns a copy of the rule with the uid.
func (o *Org) AlertRule(uid string) (AlertRule, bool) {
	st, done := o.open()
	defer done()
	if r, exists := st.alertRules[uid]; exists {
		return r.snapshot(), true
	}
	return AlertRule{}, false
}

// HasAlertRule reports whether the alert rule exists.
func (o *Org) HasAlertRule(uid string) bool {
	_, exists := o.AlertRule(uid)
	return exists
}

// AlertRules returns copies of all rules, by folder uid, group and position.
func (o *Org) AlertRules() []AlertRule {
	st, done := o.open()
	defer done()
	return ruleSnapshots(st.allRules())
}

func ruleSnapshots(rules []AlertRule) []AlertRule {
	for i, r := range rules {
		rules[i] = r.snapshot()
	}
	return rules
}

// RuleGroup returns a copy of a group, which exists only while it has a rule.
func (o *Org) RuleGroup(folderUID, name string) (RuleGroup, bool) {
	st, done := o.open()
	defer done()
	if rules := st.groupRules(folderUID, name); len(rules) > 0 {
		return groupsOf(ruleSnapshots(rules))[0], true
	}
	return RuleGroup{}, false
}

// RuleGroups returns copies of all groups, by folder uid and name. A folder's rules that have no group share the
// empty name.
func (o *Org) RuleGroups() []RuleGroup { return groupsOf(o.AlertRules()) }

// StateResets counts the times that the rule with the uid lost its alert state, which resolves its firing alerts.
// A deletion counts, so the count outlives the rule. Wipe restarts it.
func (o *Org) StateResets(uid string) int {
	st, done := o.open()
	defer done()
	return st.stateResets[uid]
}

// AddAlertRule puts an alert rule in a folder, in a group of its own. Rules cannot be at the root.
func (o *Org) AddAlertRule(uid, folderUID string) error {
	return o.SaveAlertRule(AlertRule{UID: uid, FolderUID: folderUID})
}

// SaveAlertRule makes or replaces a rule, which then has no provenance. Only UID and FolderUID are required: the title
// and the group default to the uid, and the rest to a rule that works. A new rule goes last in its group.
func (o *Org) SaveAlertRule(rule AlertRule) error { return o.saveRule(browser, rule) }

// ProvisionAlertRule is SaveAlertRule by a provisioning file.
func (o *Org) ProvisionAlertRule(rule AlertRule) error { return o.saveRule(provisioningFile, rule) }

func (o *Org) saveRule(w writer, rule AlertRule) error {
	rule.UID = uidOrNew(rule.UID)
	rule.Title, rule.Group = cmp.Or(rule.Title, rule.UID), cmp.Or(rule.Group, rule.UID)
	rule.NoDataState, rule.ExecErrState = cmp.Or(rule.NoDataState, "NoData"), cmp.Or(rule.ExecErrState, "Alerting")
	if len(rule.Data) == 0 {
		rule.Data = []AlertQuery{{RefID: "A", DatasourceUID: expressionDatasource, Model: map[string]any{"type": "math", "expression": "1 > 0"}}}
	}
	rule.Condition = cmp.Or(rule.Condition, rule.Data[len(rule.Data)-1].RefID)
	st, done := o.open()
	defer done()
	return st.saveRule(w, rule)
}

// saveRule also gives the rule's interval, if it has one, to the rest of its group.
func (st *store) saveRule(w writer, rule AlertRule) error {
	r, err := viaJSON(rule)
	if err != nil {
		return err
	}
	if _, err := st.findFolder(r.FolderUID); err != nil {
		return err
	}
	if stored := st.alertRules[r.UID].Provenance; !w.owns(stored) {
		return errProvenanceMismatch(st.rulePutConflicts, "update", w, stored)
	}
	st.normalizeRule(&r)
	r.Interval = cmp.Or(rule.Interval, st.groupInterval(r.FolderUID, r.Group))
	var group []AlertRule
	if r.Group != "" {
		group = st.groupRules(r.FolderUID, r.Group)
	}
	if same := find(group, func(other AlertRule) bool { return other.UID == r.UID }); same != nil {
		r.Index = same.Index
	} else if len(group) > 0 {
		r.Index = group[len(group)-1].Index + 1
	}
	if err := st.commitRules(w, []AlertRule{r}, nil); err != nil {
		return err
	}
	for _, other := range group {
		if other.UID != r.UID && other.Interval != r.Interval {
			other.Interval = r.Interval
			st.storeRule(other)
		}
	}
	return nil
}

// EditAlertRule saves a change to a rule that has no provenance. Edit must not call the Server.
func (o *Org) EditAlertRule(uid string, edit func(*AlertRule)) error {
	st, done := o.open()
	defer done()
	stored, exists := st.alertRules[uid]
	if !exists {
		return errRuleNotFound
	}
	r := stored.snapshot()
	edit(&r)
	r.UID = uid
	return st.saveRule(browser, r)
}

// DeleteAlertRule deletes a rule that has no provenance.
func (o *Org) DeleteAlertRule(uid string) error {
	st, done := o.open()
	defer done()
	if _, exists := st.alertRules[uid]; !exists {
		return errRuleNotFound
	}
	return st.dropRule(browser, uid)
}

// SetRuleQuota limits the number of alert rules; 0 is no limit.
func (o *Org) SetRuleQuota(limit int) {
	st, done := o.open()
	defer done()
	st.ruleQuota = limit
}
