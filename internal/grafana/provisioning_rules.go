package grafana

import (
	"bytes"
	"context"
	"net/http"
	"slices"

	"github.com/prometheus/common/model"

	"hashboard.dev/hashboard/internal/alerting"
)

func (c *Client) provisioningLink(segments ...string) string {
	return c.Link(append([]string{"api", "v1", "provisioning"}, segments...)...)
}

// provision sends a write that gives its object a provenance. Without a header, that is "api".
func (c *Client) provision(ctx context.Context, method, address string, body any, provenance alerting.Provenance) error {
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(alerting.Encode(body)))
	if err != nil {
		return cleanError(err)
	}
	request.Header.Set("Content-Type", "application/json")
	if !provenance.Locked() {
		request.Header.Set("X-Disable-Provenance", "true")
	}
	return c.do(request, nil)
}

// provisionedRules implements RuleAPI with the provisioning routes.
type provisionedRules struct {
	*Client
	// groupCreatesRules means that saving a group creates the rules whose uids are new.
	groupCreatesRules, repeatedTitles bool
}

func (p provisionedRules) groupLink(folderUID, name string) string {
	return p.provisioningLink("folder", folderUID, "rule-groups", name)
}

func (p provisionedRules) Rules(ctx context.Context) (rules []alerting.Rule, err error) {
	err = p.get(ctx, p.provisioningLink("alert-rules"), &rules)
	return rules, err
}

// Groups takes the intervals from the route that the browser uses, since the list of rules has none.
func (p provisionedRules) Groups(ctx context.Context) ([]alerting.Group, error) {
	var byFolder map[string][]struct {
		Interval model.Duration
		Rules    []struct {
			Rule struct{ UID string } `json:"grafana_alert"`
		}
	}
	if err := p.get(ctx, p.Link("api", "ruler", "grafana", "api", "v1", "rules"), &byFolder); err != nil {
		return nil, err
	}
	intervals := map[string]int64{}
	for _, groups := range byFolder {
		for _, group := range groups {
			for _, listed := range group.Rules {
				intervals[listed.Rule.UID] = alerting.Seconds(group.Interval)
			}
		}
	}
	rules, err := p.Rules(ctx)
	for i := range rules {
		rules[i].Stored.Interval = intervals[rules[i].UID]
	}
	return groupsOf(rules), err
}

// groupsOf sorts rules into groups. A group whose rules differ in their intervals has none.
func groupsOf(rules []alerting.Rule) (groups []alerting.Group) {
	at := map[[2]string]int{}
	for _, rule := range rules {
		i, known := at[[2]string{rule.FolderUID, rule.Group}]
		if !known {
			i, groups = len(groups), append(groups, alerting.Group{Name: rule.Group, FolderUID: rule.FolderUID, Interval: rule.Stored.Interval})
			at[[2]string{rule.FolderUID, rule.Group}] = i
		}
		if groups[i].Rules = append(groups[i].Rules, rule); groups[i].Interval != rule.Stored.Interval {
			groups[i].Interval = 0
		}
	}
	return groups
}

func (p provisionedRules) Group(ctx context.Context, folderUID, name string, _ []alerting.Rule) (*alerting.Group, error) {
	group, err := getOrNil[alerting.Group](ctx, p.Client, p.groupLink(folderUID, name))
	if group == nil || len(group.Rules) == 0 {
		return nil, err
	}
	return group, nil
}

func (p provisionedRules) HasRule(ctx context.Context, rule alerting.Rule) (bool, error) {
	err := p.get(ctx, p.provisioningLink("alert-rules", rule.UID), nil)
	return err == nil, ignoreNotFound(err)
}

func (p provisionedRules) SaveGroup(ctx context.Context, group alerting.Group, before []alerting.Rule, provenance alerting.Provenance) error {
	has := func(rules []alerting.Rule, uid string) bool {
		return slices.ContainsFunc(rules, func(r alerting.Rule) bool { return r.UID == uid })
	}
	// Saving a group deletes only the rules that it leaves out of that same group.
	var leftElsewhere []alerting.Rule
	for _, old := range before {
		isElsewhere := old.FolderUID != group.FolderUID || old.Group != group.Name
		titleIsNeeded := !p.repeatedTitles && old.FolderUID == group.FolderUID &&
			slices.ContainsFunc(group.Rules, func(r alerting.Rule) bool { return r.Title == old.Title })
		switch {
		case has(group.Rules, old.UID) && isElsewhere && old.Provenance != provenance:
			// Taking a rule by saving a group would give this provenance to the rules that stay in its old group.
			old.FolderUID, old.Group = group.FolderUID, group.Name
			if err := p.UpdateRule(ctx, old); err != nil {
				return err
			}
		case has(group.Rules, old.UID):
		case titleIsNeeded:
			if err := p.DeleteRule(ctx, old); err != nil {
				return err
			}
		case isElsewhere:
			leftElsewhere = append(leftElsewhere, old)
		}
	}
	for _, rule := range group.Rules {
		if p.groupCreatesRules || has(before, rule.UID) {
			continue
		}
		// A rule that this write renames may still have the title, so the new one starts under another, and doesn't run yet.
		rule.FolderUID, rule.Group, rule.Title, rule.IsPaused = group.FolderUID, group.Name, rule.UID, true
		if err := p.provision(ctx, http.MethodPost, p.provisioningLink("alert-rules"), rule, provenance); err != nil {
			return err
		}
	}
	if err := p.provision(ctx, http.MethodPut, p.groupLink(group.FolderUID, group.Name), group, provenance); err != nil {
		return err
	}
	for _, old := range leftElsewhere {
		if err := p.DeleteRule(ctx, old); err != nil {
			return err
		}
	}
	return nil
}

func (p provisionedRules) UpdateRule(ctx context.Context, rule alerting.Rule) error {
	return p.provision(ctx, http.MethodPut, p.provisioningLink("alert-rules", rule.UID), rule, rule.Provenance)
}

func (p provisionedRules) DeleteRule(ctx context.Context, rule alerting.Rule) error {
	return ignoreNotFound(p.call(ctx, http.MethodDelete, p.provisioningLink("alert-rules", rule.UID), nil, nil))
}
