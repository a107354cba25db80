package main

import (
	"fmt"
	"slices"
	"strings"

	"hashboard.dev/hashboard/test/standin"
)

const (
	alertingScenario = "alerting"
	ruleGroupKey     = "rules.json"
	rulesPerGroup    = 10
	groupsPerFolder  = 10

	ruleFormat = `{"uid":%q,"title":%[1]q,"condition":"B","for":"5m","labels":{"severity":"warning"},"annotations":{"summary":%q},"data":[` +
		`{"refId":"A","datasourceUid":"metrics","relativeTimeRange":{"from":600},"model":{"instant":true,"expr":"sum by (pod) (rate(%s_total[5m]))"}},` +
		`{"refId":"B","datasourceUid":"__expr__","model":{"type":"math","expression":"$A > 10"}}]}`
)

func (e dashboardRevision) ruleUID(n int) string {
	return fmt.Sprintf("%s-%d", dashboardName(e.index), n)
}

// summary names the revision in the first rule only, so that an edit changes one rule of the group.
func (e dashboardRevision) summary(n int) string {
	if n == 0 {
		return fmt.Sprintf(revisionFormat, e.index, e.revision)
	}
	return "The rate of {{ $labels.pod }} is high."
}

// ruleGroupJSON returns the group in the form of Grafana's API.
func (e dashboardRevision) ruleGroupJSON() string {
	rules := make([]string, rulesPerGroup)
	for n := range rules {
		rules[n] = fmt.Sprintf(ruleFormat, e.ruleUID(n), e.summary(n), subjects[n%len(subjects)])
	}
	return fmt.Sprintf(`{"title":%q,"interval":60,"rules":[%s]}`, dashboardName(e.index), strings.Join(rules, ","))
}

// ruleFolder keeps the number of groups per folder at small sizes too, so that folders add the same share of requests.
func ruleFolder(index int) string { return folderTitle(index / groupsPerFolder) }

// holdsRuleGroups checks that an organisation holds the given revision of each group, in its folder, and no other rules.
func holdsRuleGroups(org *standin.Org, revisions []int) error {
	for index, revision := range revisions {
		e := dashboardRevision{index, revision}
		for n := range rulesPerGroup {
			rule, found := org.AlertRule(e.ruleUID(n))
			folder, _ := org.Folder(rule.FolderUID)
			got, want := []string{folder.Title, rule.Group, rule.Annotations["summary"]}, []string{ruleFolder(index), dashboardName(index), e.summary(n)}
			if !found {
				return fmt.Errorf("rule %s is missing", e.ruleUID(n))
			} else if !slices.Equal(got, want) {
				return fmt.Errorf("rule %s has the folder, group and summary %q, not %q", rule.UID, got, want)
			}
		}
	}
	if declared, held := len(revisions)*rulesPerGroup, len(org.AlertRules()); held != declared {
		return fmt.Errorf("%d rules are declared, and Grafana holds %d", declared, held)
	}
	return nil
}
