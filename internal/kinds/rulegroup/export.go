package rulegroup

import (
	"errors"

	"hashboard.dev/hashboard/internal/alerting"
	"hashboard.dev/hashboard/internal/render"
)

// HolderOf names the resource that holds any of a group's rules, or returns "".
func HolderOf(g alerting.Group) string {
	for _, rule := range g.Rules {
		if mark := markOf(rule); mark != nil && !mark.Released {
			return mark.Resource
		}
	}
	return ""
}

// Export returns a stored group as a resource's content, or the reason why a resource couldn't keep it as it is.
// The content has the form of Grafana's API, because in that form a dollar sign needs no escape.
func Export(stored alerting.Group) (map[string]any, error) {
	exported := alerting.Group{Name: stored.Name, Interval: stored.Interval}
	for _, rule := range stored.Rules {
		exported.Rules = append(exported.Rules, withoutMark(rule).Normalized())
	}
	read, err := alerting.ReadGroup(render.Document{Origin: "the operator would refuse it", Bytes: alerting.Encode(exported)}, alerting.GroupOptions{})
	switch {
	case err != nil:
		return nil, err
	case stored.NeedsDatasource():
		return nil, errors.New("a query in it names no datasource")
	case contentHash(read) != contentHash(stored):
		return nil, errors.New("the operator would not save its rules as they are; save them once in the browser")
	}
	return alerting.AsObject(exported), nil
}
