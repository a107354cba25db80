package preview

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/tools/changes"
)

// fewPanels is how many panels with the same change are still listed one by one.
const fewPanels = 3

// A sweep is one change that is made to many panels, such as another datasource.
type sweep struct {
	// Change has various for a value that isn't the same in all.
	changes.Change
	// panels has their quoted names.
	panels []string
	noun   string
}

type various struct{}

// sideEffects are the fields that one panel more changes in all that follow it.
var sideEffects = map[string]string{"position.y": "move up or down", "id": "get another id"}

var listItem = regexp.MustCompile(`\[[\w-]+\]|\["(?:[^"\\]|\\.)*"\]`)

// likeness is the same for changes that can be told as one, and empty for one that stands alone.
func likeness(c changes.Change) string {
	switch {
	case c.Part != "panel" && c.Part != "row" || c.Field == "":
		return ""
	case sideEffects[c.Field] != "":
		return c.Field
	}
	return fmt.Sprintln(c.Type, listItem.ReplaceAllString(c.Field, "[…]"), string(encoded(c.New)))
}

// gather takes the sweeps out of a dashboard's changes, so that they don't bury the rest.
func gather(all []changes.Change) (rest []changes.Change, sweeps []*sweep) {
	alike := map[string]*sweep{}
	for _, c := range all {
		if key := likeness(c); key != "" {
			if alike[key] == nil {
				alike[key] = &sweep{Change: c, noun: c.Part + "s"}
			}
			alike[key].add(c)
		}
	}
	for _, c := range all {
		if s := alike[likeness(c)]; s == nil || len(s.panels) <= fewPanels {
			rest = append(rest, c)
		} else if !slices.Contains(sweeps, s) {
			sweeps = append(sweeps, s)
		}
	}
	return rest, sweeps
}

func (s *sweep) add(c changes.Change) {
	// A panel's changes follow one another. Only a list can have several that are alike.
	if name := strconv.Quote(c.Name); !listItem.MatchString(c.Field) || len(s.panels) == 0 || s.panels[len(s.panels)-1] != name {
		s.panels = append(s.panels, name)
	}
	if c.Part != s.Part {
		s.noun = "panels and rows"
	}
	if c.Field != s.Field {
		s.Field = listItem.ReplaceAllString(c.Field, "[…]")
	}
	if !reflect.DeepEqual(c.Old, s.Old) {
		s.Old = various{}
	}
}

func (s *sweep) write(out *strings.Builder) {
	if effect := sideEffects[s.Field]; effect != "" {
		fmt.Fprintf(out, "  %s %d %s %s\n", signs[s.Type], len(s.panels), s.noun, effect)
	} else {
		fmt.Fprintf(out, "  ~ %d %s: %s\n      %s\n", len(s.panels), s.noun, fault.List(s.panels), describe(s.Change))
	}
}
