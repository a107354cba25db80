package simulation

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

// permissions returns those of the folder and of the dashboard, by kind.
func (r *teamRun) permissions() map[string][]standin.Permission {
	folder, _ := r.Org.Folder("shared")
	return map[string][]standin.Permission{"GrafanaFolder": folder.Permissions, "GrafanaDashboard": r.InGrafana("board").Permissions}
}

// checkHarm finds what must not be so at any moment.
func (r *teamRun) checkHarm() (problems []string) {
	theirs, exists := r.Org.Team(strangers)
	if !exists || len(theirs.Members) > 0 {
		problems = append(problems, fmt.Sprintf("someone else's team is now %+v", theirs))
	}
	stranger, teams := r.userID(strangers), r.Org.Teams()
	for kind, granted := range r.permissions() {
		if slices.ContainsFunc(granted, func(p standin.Permission) bool { return p.TeamID == theirs.ID || p.UserID == stranger }) {
			problems = append(problems, fmt.Sprintf("the %s is open to strangers: %+v", kind, granted))
		}
	}
	for resource, id := range r.keptIDs {
		if !slices.ContainsFunc(teams, func(t standin.Team) bool { return t.ID == id }) {
			problems = append(problems, fmt.Sprintf("%s was declared all along, and its team %d is gone", resource, id))
		}
	}
	return problems
}

func (r *teamRun) differences() (problems []string) {
	undeclared := sets.New[string]()
	for _, team := range r.Org.Teams() {
		undeclared.Insert(team.Name)
	}
	for resource, declared := range r.teams {
		want := map[int64]standin.Membership{r.userID(declared.member): {}}
		want[r.userID(declared.admin)] = standin.Membership{Admin: true}
		delete(want, 0)
		team, exists := r.Org.Team(declared.name)
		if id, isKept := r.keptIDs[resource]; !exists || !maps.Equal(team.Members, want) || isKept && team.ID != id {
			problems = append(problems, fmt.Sprintf("%s is %+v, and should have the id %d (if not 0) and the members %v", resource, team, id, want))
		}
		problems = append(problems, r.checkReady(teamRef(resource), "True Synced")...)
		undeclared.Delete(declared.name)
	}
	if undeclared.Delete(strangers).Len() > 0 {
		problems = append(problems, fmt.Sprint("nothing declares ", sets.List(undeclared)))
	}
	for kind, declared := range r.grants {
		want, ready := sets.New[standin.Permission](), "False TeamNotFound"
		if team, exists := r.Org.Team(declared.team); exists {
			want, ready = want.Insert(standin.Permission{TeamID: team.ID, Permission: 2}), "True Synced"
		}
		if id := r.userID(declared.user); id != 0 {
			want.Insert(standin.Permission{UserID: id, Permission: 1})
		}
		if granted := r.permissions()[kind]; !want.Equal(sets.New(granted...)) {
			problems = append(problems, fmt.Sprintf("the %s grants %+v, and not %+v", kind, granted, want.UnsortedList()))
		}
		problems = append(problems, r.checkReady(harness.Ref{Kind: kind, Name: "shared"}, ready)...)
	}
	return problems
}

func (r *teamRun) checkReady(ref harness.Ref, want string) []string {
	if ready := r.Ready(ref); !strings.HasPrefix(ready, want) {
		return []string{fmt.Sprintf("%v says %q, and not %s", ref, ready, want)}
	}
	return nil
}

// checkpoint waits for all to be as declared, and to stay so with no write.
func (r *teamRun) checkpoint() {
	r.Grafana.ClearFaults()
	for deadline := time.Now().Add(timeout); ; time.Sleep(100 * time.Millisecond) {
		problems := r.differences()
		if len(problems) == 0 {
			r.ResetRequests()
			time.Sleep(2 * quietPeriod)
			if problems = r.differences(); len(r.Writes()) > 0 {
				problems = append(problems, "the operator keeps writing: "+strings.Join(r.Writes(), ", "))
			}
		}
		if r.require(r.checkHarm()); len(problems) == 0 {
			break
		} else if time.Now().After(deadline) {
			r.require(problems)
		}
	}
	for resource, declared := range r.teams {
		team, _ := r.Org.Team(declared.name)
		r.keptIDs[resource] = team.ID
	}
	r.say("---- all is as declared")
}
