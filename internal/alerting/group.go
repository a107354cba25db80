package alerting

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"unicode/utf8"

	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/render"
)

const (
	// maxName is the length of Grafana's columns for a title and a group's name.
	maxName = 190
	// maxRules keeps the matching of rules quick. Grafana itself warns of a group of more than 100.
	maxRules = 1000
	// tick is the period of Grafana's scheduler, in seconds.
	tick = 10
)

// GroupOptions are what a resource's spec adds to the content.
type GroupOptions struct {
	// Name and Interval replace the content's. DefaultName is for content that has no name.
	Name, DefaultName, Interval string
	Layers                      []render.Document
}

// ReadGroup reads one group from an export or provisioning file of Grafana's, from its API's JSON, or from
// a Prometheus rule file or PrometheusRule. It makes the checks that Grafana would, and some that Grafana skips.
func ReadGroup(main render.Document, options GroupOptions) (Group, error) {
	document, err := render.ParseValues(main)
	if err != nil {
		return Group{}, err
	}
	tree, inFile, err := findGroup(document, options.Name)
	if err != nil {
		return Group{}, fmt.Errorf("%s: %w", main.Origin, err)
	}
	for _, layer := range options.Layers {
		values, err := render.ParseValues(layer)
		if err != nil {
			return Group{}, err
		}
		if tree, err = mergeLayer(tree, values); err != nil {
			return Group{}, fmt.Errorf("%s: %w", layer.Origin, err)
		}
	}
	f := newFields(main.Origin+": ", tree)
	f.inFile = inFile
	group := readGroup(f, options)
	return group, *f.problem
}

// findGroup unwraps the group, and reports whether it is from a provisioning file.
func findGroup(document map[string]any, name string) (group map[string]any, inFile bool, err error) {
	_, inFile = document["apiVersion"]
	if spec, isObject := document["spec"].(map[string]any); isObject && document["kind"] == "PrometheusRule" {
		document, inFile = spec, false
	}
	for _, other := range []string{"contactPoints", "policies", "muteTimes", "templates", "deleteRules"} {
		if items, _ := document[other].([]any); len(items) > 0 {
			return nil, false, fmt.Errorf("it has %s, and a GrafanaAlertRuleGroup takes only rules; take those out of the file", other)
		}
	}
	if document["groups"] == nil {
		if document["rules"] == nil {
			return nil, false, errors.New("it has neither groups nor rules, so it is not a rule group")
		}
		return document, document["folder"] != nil, nil
	}

	f := newFields("", document)
	groups := f.objects("groups")
	var names []string
	for _, candidate := range groups {
		own := f.asText("name", candidate.unread["name"])
		if names = append(names, strconv.Quote(own)); len(groups) > 1 && own != name {
			continue
		} else if group != nil {
			return nil, false, fmt.Errorf("it has several groups named %q; give each a file of its own", name)
		}
		group = candidate.unread
	}
	switch {
	case *f.problem != nil, group != nil:
		return group, inFile, *f.problem
	case len(groups) < 2:
		return nil, false, errors.New("it has no group")
	}
	return nil, false, fmt.Errorf("it has %d groups, and a GrafanaAlertRuleGroup takes one; set spec.name to one of %s", len(groups), fault.List(names))
}

// mergeLayer merges values over a group. If their rules are a map, each entry goes over the rules that its key names.
func mergeLayer(group, values map[string]any) (map[string]any, error) {
	byName, isMap := values["rules"].(map[string]any)
	if !isMap {
		return render.Merge(group, values), nil
	}
	rules, _ := group["rules"].([]any)
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		over, isObject := byName[name].(map[string]any)
		if !isObject && byName[name] != nil {
			return nil, fmt.Errorf("rules.%s must be an object, or null to leave the rule out", name)
		}
		merged, found := []any{}, false
		for _, item := range rules {
			rule, _ := item.(map[string]any)
			if nameOf(rule) != name && rule["uid"] != name {
				merged = append(merged, item)
			} else if found = true; isObject {
				merged = append(merged, render.Merge(rule, over))
			}
		}
		if rules = merged; !found {
			return nil, fmt.Errorf("rules.%s: the group has no rule with that title, name or uid", name)
		}
	}
	values = maps.Clone(values)
	values["rules"] = rules
	return render.Merge(group, values), nil
}

// nameOf returns a rule's title or, for a Prometheus rule, its name.
func nameOf(rule map[string]any) string {
	text := func(key string) string { name, _ := rule[key].(string); return name }
	return cmp.Or(text("title"), text("alert"), text("record"))
}

// Ordinals tells rules of one title apart in messages. It returns a suffix such as " (2 of 3)" for each, and "" for the other rules.
func Ordinals(rules []Rule) []string {
	return ordinalsBy(rules, func(rule Rule) string { return rule.Title })
}

func ordinalsBy[T any](rules []T, titleOf func(T) string) []string {
	total, seen, ordinals := map[string]int{}, map[string]int{}, make([]string, len(rules))
	for _, rule := range rules {
		total[titleOf(rule)]++
	}
	for i, rule := range rules {
		if title := titleOf(rule); total[title] > 1 {
			seen[title]++
			ordinals[i] = fmt.Sprintf(" (%d of %d)", seen[title], total[title])
		}
	}
	return ordinals
}

func readGroup(f fields, options GroupOptions) Group {
	// The resource says where the group goes.
	f.ignore("orgId", "folder", "folderUid")
	group := Group{Name: cmp.Or(options.Name, f.text("name", "title"), options.DefaultName), Interval: readInterval(f)}
	if utf8.RuneCountInString(group.Name) > maxName {
		f.fail("the group's name", "is longer than %d characters", maxName)
	}
	if options.Interval != "" {
		group.Interval = readInterval(fields{path: "spec.", unread: map[string]any{"interval": options.Interval}, problem: f.problem})
	}

	prometheus, rules := readPrometheusGroup(f), f.objects("rules")
	f.finish()
	if len(rules) == 0 || len(rules) > maxRules {
		f.fail("rules", "has %d rules, and must have from 1 to %d", len(rules), maxRules)
		return group
	}
	titleByUID, ordinals := map[string]string{}, ordinalsBy(rules, func(item fields) string { return nameOf(item.unread) })
	for i, item := range rules {
		if name := nameOf(item.unread); name != "" {
			item.path = fmt.Sprintf("%srule %q%s: ", f.path, fault.Clip(name, maxName), ordinals[i])
		}
		var rule Rule
		if _, isPrometheus := item.unread["expr"]; isPrometheus || item.unread["alert"] != nil {
			rule = prometheus.convert(item)
		} else {
			rule = readRule(item)
		}
		checkRule(item, rule)
		if other, repeated := titleByUID[rule.UID]; repeated && rule.UID != "" {
			item.fail("uid", "%s is also that of rule %q", rule.UID, other)
		}
		titleByUID[rule.UID], group.Rules = rule.Title, append(group.Rules, rule.Normalized())
	}
	return group
}

// readInterval takes a duration or, as the API has it, a number of seconds.
func readInterval(f fields) int64 {
	text := cmp.Or(f.text("interval"), "1m")
	interval, err := parseWhole(text)
	if err != nil {
		if d := (fields{path: f.path, unread: map[string]any{"interval": text}, problem: f.problem}).duration("interval"); d != nil {
			interval = Seconds(*d)
		}
	}
	if interval <= 0 || interval%tick != 0 {
		f.fail("interval", "is %s, and Grafana takes only multiples of %ds; set spec.interval to one", text, tick)
	}
	return interval
}
