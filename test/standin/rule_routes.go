package standin

import "net/http"

// noSuchRule has no body.
var noSuchRule = reply{code: http.StatusNotFound}

func (st *store) getRuleGroup(c *call) (any, error) {
	rules := st.groupRules(c.params["uid"], c.params["group"])
	if len(rules) == 0 {
		return nil, errRuleGroupNotFound
	}
	// Grafana doesn't look the provenance up for this route.
	for i := range rules {
		rules[i].Provenance = ProvenanceNone
	}
	return groupsOf(rules)[0], nil
}

// putRuleGroup doesn't check that the folder exists, which is unconfirmed for Grafana 13. It echoes the request, so
// the reply shows neither ids nor defaults.
func (st *store) putRuleGroup(c *call) (any, error) {
	var sent RuleGroup
	if err := c.bind(&sent); err != nil {
		return nil, err
	}
	sent.FolderUID, sent.Name = c.params["uid"], c.params["group"]
	group := deepCopy(sent)
	for i := range group.Rules {
		st.normalizeRule(&group.Rules[i])
	}
	return sent, st.replaceRuleGroup(c.writer(), group)
}

func (st *store) deleteRuleGroup(c *call) (any, error) {
	if !st.deletesGroups {
		return nil, errNoRoute
	}
	return noContent, st.dropRuleGroup(c.writer(), c.params["uid"], c.params["group"])
}

func (st *store) listRules(*call) (any, error) { return st.allRules(), nil }

func (st *store) getRule(c *call) (any, error) {
	if r, exists := st.alertRules[c.params["uid"]]; exists {
		return r, nil
	}
	return noSuchRule, nil
}

func (st *store) bindRule(c *call) (AlertRule, error) {
	var r AlertRule
	if err := c.bind(&r); err != nil {
		return r, err
	}
	st.normalizeRule(&r)
	if r.Record != nil && !st.recordingRules {
		return r, errInvalidRule("recording rules cannot be created on this instance")
	}
	return r, nil
}

func (st *store) postRule(c *call) (any, error) {
	r, err := st.bindRule(c)
	if err != nil {
		return nil, err
	}
	r.UID, r.Interval = uidOrNew(r.UID), st.groupInterval(r.FolderUID, r.Group)
	if err := st.createRule(c.writer(), r); err != nil {
		return nil, err
	}
	return reply{code: http.StatusCreated, value: st.alertRules[r.UID]}, nil
}

// putRule keeps the rule's interval, even in another group, and loses its position.
func (st *store) putRule(c *call) (any, error) {
	r, err := st.bindRule(c)
	if err != nil {
		return nil, err
	}
	stored, exists := st.alertRules[c.params["uid"]]
	if !exists {
		return noSuchRule, st.checkRuleFolder(r.FolderUID)
	}
	r.UID, r.Interval = stored.UID, stored.Interval
	if err := st.updateRule(c.writer(), r); err != nil {
		return nil, err
	}
	return st.alertRules[r.UID], nil
}

func (st *store) deleteRule(c *call) (any, error) {
	return noContent, st.dropRule(c.writer(), c.params["uid"])
}
