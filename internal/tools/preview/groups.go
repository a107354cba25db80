package preview

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"

	"hashboard.dev/hashboard/internal/changes"
	"hashboard.dev/hashboard/internal/fault"
)

// fewPanels is how many panels with the same change are still listed one by one.
const fewPanels = 3

// changeGroup is one change that is made to many panels, such as another datasource.
type changeGroup struct {
	// Change.Old is various{} if the panels had different values.
	changes.Change
	// panels has their quoted names.
	panels []string
	noun   string
}

type various struct{}

// sideEffects are the fields that change in all later panels when a panel is added or removed.
var sideEffects = map[string]string{"position.y": "move up or down", "id": "get another id"}

var listItem = regexp.MustCompile(`\[[\w-]+\]|\["(?:[^"\\]|\\.)*"\]`)

// groupKey is the same for changes that can be printed as one, and "" for a change that is always printed alone.
func groupKey(c changes.Change) string {
	switch {
	case c.Part != "panel" && c.Part != "row" || c.Field == "":
		return ""
	case sideEffects[c.Field] != "":
		return c.Field
	}
	return fmt.Sprintln(c.Type, listItem.ReplaceAllString(c.Field, "[…]"), string(encoded(c.New)))
}

// groupChanges separates the changes that many panels share from the rest, so that the rest stay easy to see.
func groupChanges(all []changes.Change) (rest []changes.Change, groups []*changeGroup) {
	byKey := map[string]*changeGroup{}
	for _, c := range all {
		if key := groupKey(c); key != "" {
			if byKey[key] == nil {
				byKey[key] = &changeGroup{Change: c, noun: c.Part + "s"}
			}
			byKey[key].add(c)
		}
	}
	for _, c := range all {
		if group := byKey[groupKey(c)]; group == nil || len(group.panels) <= fewPanels {
			rest = append(rest, c)
		} else if !slices.Contains(groups, group) {
			groups = append(groups, group)
		}
	}
	return rest, groups
}

func (group *changeGroup) add(c changes.Change) {
	// A panel's changes are adjacent, and only a list can give one panel several changes with the same key.
	if name := strconv.Quote(c.Name); !listItem.MatchString(c.Field) || len(group.panels) == 0 || group.panels[len(group.panels)-1] != name {
		group.panels = append(group.panels, name)
	}
	if c.Part != group.Part {
		group.noun = "panels and rows"
	}
	if c.Field != group.Field {
		group.Field = listItem.ReplaceAllString(c.Field, "[…]")
	}
	if !reflect.DeepEqual(c.Old, group.Old) {
		group.Old = various{}
	}
}

func (group *changeGroup) lines() []string {
	if effect := sideEffects[group.Field]; effect != "" {
		return []string{fmt.Sprintf("%s %d %s %s", signs[group.Type], len(group.panels), group.noun, effect)}
	}
	return []string{fmt.Sprintf("~ %d %s: %s", len(group.panels), group.noun, fault.List(group.panels)), "    " + describe(group.Change)}
}
