package simulation

import (
	"fmt"
	"reflect"
)

// checkForeign holds at every moment, faults or not.
func (s *instance) checkForeign(held snapshot) (problems []string) {
	for uid, want := range s.foreignDashboards {
		switch got, exists := held.dashboards[uid]; {
		case !exists:
			problems = append(problems, fmt.Sprintf("%s: people's dashboard %s was deleted", s.name, uid))
		case got.ID != want.ID || got.Version != want.Version || got.FolderUID != want.FolderUID || !reflect.DeepEqual(got.JSON, want.JSON):
			problems = append(problems, fmt.Sprintf("%s: people's dashboard %s was changed", s.name, uid))
		}
	}
	for uid, want := range s.foreignFolders {
		switch got, exists := held.folders[uid]; {
		case !exists:
			problems = append(problems, fmt.Sprintf("%s: people's folder %s was deleted", s.name, uid))
		case got.Version != want.Version || got.Title != want.Title || got.ParentUID != want.ParentUID:
			problems = append(problems, fmt.Sprintf("%s: people's folder %s was changed", s.name, uid))
		}
	}
	for key, at := range s.slots {
		if at.foreign == nil {
			continue
		}
		got, exists := held.parts[key]
		// Grafana takes the default from one datasource to give it to another.
		got.id, got.isDefault = at.foreign.id, at.foreign.isDefault
		if !exists {
			problems = append(problems, fmt.Sprintf("%s: people's %s %s was deleted", s.name, key.kind, key.uid))
		} else if !reflect.DeepEqual(got, *at.foreign) {
			problems = append(problems, fmt.Sprintf("%s: people's %s %s was changed", s.name, key.kind, key.uid))
		}
	}
	return problems
}
