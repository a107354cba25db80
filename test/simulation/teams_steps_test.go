package simulation

import (
	"fmt"
	"maps"
	"net/http"
	"slices"

	. "github.com/onsi/gomega"

	"hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

var (
	teamResources = []string{"red", "green", "blue"}
	teamLogins    = []string{"one", "two", "three", "four"}
)

// strangers is the name of a team and of a user that nothing declares.
const strangers = "strangers"

func teamRef(name string) harness.Ref { return harness.Ref{Kind: "GrafanaTeam", Name: name} }

// pickTeamName returns one of the names that only this resource ever declares.
func pickTeamName(d *dice, resource string) string {
	return resource + pick(d, []string{"", "", " team"})
}

func (r *teamRun) applyTeam(d *dice) {
	resource := pick(d, teamResources)
	if _, isDeclared := r.teams[resource]; !isDeclared && r.Exists(teamRef(resource)) {
		return // it is still being deleted
	}
	t := declaredTeam{pickTeamName(d, resource), pick(d, teamLogins), pick(d, teamLogins)}
	r.say("GrafanaTeam %s declares %+v", resource, t)
	r.Apply(teamRef(resource), fmt.Sprintf("{name: %s, members: [%s@example.com], admins: [%s]}", t.name, t.member, t.admin))
	r.teams[resource] = t
}

func (r *teamRun) deleteTeam(d *dice) {
	if resource := pick(d, slices.Sorted(maps.Keys(r.teams))); resource != "" {
		r.say("GrafanaTeam %s is deleted", resource)
		delete(r.teams, resource)
		delete(r.keptIDs, resource)
		r.Delete(teamRef(resource))
	}
}

func (r *teamRun) grant(d *dice) {
	ref, spec := harness.Folder("shared"), "uid: shared\n"
	if d.oneIn(2) {
		ref, spec = harness.Dashboard("shared"), harness.Inline("board", "Board")+"folder: General\n"
	}
	g := declaredGrant{pickTeamName(d, pick(d, teamResources)), pick(d, teamLogins)}
	r.say("the %s grants %+v", ref.Kind, g)
	r.Apply(ref, spec+fmt.Sprintf("permissions: '{items: [{team: %s, permission: Edit}, {user: %s, permission: View}]}'", g.team, g.user))
	r.grants[ref.Kind] = g
}

// userID returns 0 for a user who has not logged in.
func (r *teamRun) userID(login string) int64 {
	for _, user := range r.Org.Users() {
		if user.Login == login {
			return user.ID
		}
	}
	return 0
}

func (r *teamRun) logIn(d *dice) {
	if login := pick(d, teamLogins); r.userID(login) == 0 {
		r.say("%s logs in for the first time", login)
		r.Org.AddUser(login, login+"@example.com")
	}
}

func (r *teamRun) removeUser(d *dice) {
	if login := pick(d, teamLogins); r.userID(login) != 0 {
		r.say("%s is removed from the organisation", login)
		r.Org.RemoveUser(r.userID(login))
	}
}

// editTeamInBrowser renames only a team that has been seen at a checkpoint, because a mark gets its team's id only after the creation.
func (r *teamRun) editTeamInBrowser(d *dice) {
	resource, user, rename := pick(d, teamResources), r.userID(pick(d, teamLogins)), d.oneIn(3)
	err := r.Org.EditTeam(r.teams[resource].name, func(t *standin.Team) {
		if rename = rename && t.ID == r.keptIDs[resource]; rename {
			t.Name = resource + " renamed"
		}
		if clear(t.Members); user != 0 {
			t.Members[user] = standin.Membership{Admin: true}
		}
	})
	if err == nil {
		r.say("a person replaces the members of %s (and renames it: %t)", resource, rename)
	}
}

func (r *teamRun) deleteTeamInBrowser(d *dice) {
	if resource := pick(d, teamResources); r.Org.DeleteTeam(r.teams[resource].name) == nil {
		r.say("a person deletes %s", resource)
		delete(r.keptIDs, resource)
	}
}

// addStrangers makes the first team and user, which after a wipe get ids that others had.
func (r *teamRun) addStrangers() {
	Expect(r.Org.CreateTeam(strangers, "")).To(Succeed())
	r.Org.AddUser(strangers, strangers+"@example.com")
}

// wipe comes while the operator is stopped. Grafana itself stops to lose its database, so no write can span a wipe.
func (r *teamRun) wipe(*dice) {
	r.say("Grafana is wiped")
	r.StopOperator()
	r.Grafana.Wipe()
	r.addStrangers()
	clear(r.keptIDs)
	r.StartOperator()
}

func (r *teamRun) disturbRequests(d *dice) {
	name := pick(d, slices.Sorted(maps.Keys(faults)))
	fault := faults[name]
	fault.Method = pick(d, []string{"", http.MethodGet, http.MethodPost, http.MethodPut, http.MethodDelete})
	fault.PathPrefix, fault.Times = pick(d, []string{"/api/teams", "/api/teams", "/api/org/users", "/api/annotations"}), pick(d, []int{1, 2, 5, 1000})
	r.say("%s for the next %d of %s %s", name, fault.Times, fault.Method, fault.PathPrefix)
	r.Grafana.Inject(fault)
}

func (r *teamRun) restartOperator(*dice) {
	r.say("the operator restarts")
	r.RestartOperator()
}
