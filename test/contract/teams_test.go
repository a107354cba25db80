package contract

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func teamPath(id int64) string { return fmt.Sprint("/api/teams/", id) }

func (g *grafana) team() (id int64, name string) {
	g.t.Helper()
	name = random() + " & more"
	id = g.ok(g.post("/api/teams", object{"name": name, "email": "team@example.com"})).number("teamId")
	g.removeLater(teamPath(id))
	return id, name
}

// someUser returns a user of the organisation, which always has an admin.
func (g *grafana) someUser() (id int64, login, email string) {
	g.t.Helper()
	users := g.ok(g.get("/api/org/users"))
	return users.number(0, "userId"), users.text(0, "login"), users.text(0, "email")
}

func TestATeamIsFoundByItsWholeNameWhichIsUnique(t *testing.T) {
	onEach(t, func(g *grafana) {
		id, name := g.team()
		named := func(name string) any {
			return g.ok(g.get("/api/teams/search?name=" + url.QueryEscape(name))).at("teams")
		}
		g.Expect(named(name)).To(ConsistOf(And(
			HaveKeyWithValue("id", float64(id)), HaveKeyWithValue("name", name), HaveKeyWithValue("email", "team@example.com"), HaveKey("uid"))))
		g.Expect(named(name[:len(name)-1])).To(BeEmpty())
		g.Expect(g.post("/api/teams", object{"name": name})).To(answer(http.StatusConflict, "name taken"))

		other, _ := g.team()
		g.Expect(g.put(teamPath(other), object{"name": name})).To(answer(http.StatusBadRequest, "name taken"))
		g.expectMessage(g.put(teamPath(id), object{"name": name + "!", "email": ""}), http.StatusOK, "team updated")
		g.Expect(g.ok(g.get(teamPath(id))).at()).To(And(HaveKeyWithValue("name", name+"!"), HaveKeyWithValue("email", "")))
		g.expectMessage(g.delete(teamPath(id)), http.StatusOK, "team deleted")
		g.expectMessage(g.get(teamPath(id)), http.StatusNotFound, "team not found")
	})
}

func TestOnlyAUserWhoCreatesATeamBecomesItsAdmin(t *testing.T) {
	onEach(t, func(g *grafana) {
		id, _ := g.team()
		members := g.ok(g.get(teamPath(id) + "/members")).at()
		if g.token != "" {
			g.Expect(members).To(BeEmpty())
		} else {
			g.Expect(members).To(ConsistOf(HaveKeyWithValue("permission", 4.0)))
		}
	})
}

func TestAMemberIsAddedAndThenMadeAnAdmin(t *testing.T) {
	onEach(t, func(g *grafana) {
		id, _ := g.team()
		user, login, _ := g.someUser()
		members := teamPath(id) + "/members"
		member := fmt.Sprint(members, "/", user)
		g.delete(member) // the user may be the team's creator
		isListedWith := func(permission float64) OmegaMatcher {
			return ContainElement(And(HaveKeyWithValue("userId", float64(user)), HaveKeyWithValue("login", login),
				HaveKeyWithValue("permission", permission), HaveKeyWithValue("labels", BeEmpty())))
		}

		g.expectMessage(g.put(member, object{"permission": 4}), http.StatusNotFound, "team member not found")
		g.expectMessage(g.post(members, object{"userId": user}), http.StatusOK, "member added")
		g.Expect(g.post(members, object{"userId": user})).To(answer(http.StatusBadRequest, "already added"))
		g.Expect(g.get(members).at()).To(isListedWith(0))
		for _, permission := range []float64{4, 0} {
			g.expectMessage(g.put(member, object{"permission": permission}), http.StatusOK, "member updated")
			g.Expect(g.get(members).at()).To(isListedWith(permission))
		}
		g.expectMessage(g.delete(member), http.StatusOK, "member removed")
		g.Expect(g.get(members).column("login")).NotTo(ContainElement(login))
	})
}

func TestAUserIsFoundByAnyPartOfTheLoginOrEmail(t *testing.T) {
	onEach(t, func(g *grafana) {
		_, login, email := g.someUser()
		for _, query := range []string{login, strings.ToUpper(login), login[1:], email} {
			g.Expect(g.ok(g.get("/api/org/users?query="+url.QueryEscape(query))).column("login")).To(ContainElement(login), query)
		}
		g.Expect(g.ok(g.get("/api/org/users?query=" + random())).at()).To(BeEmpty())
	})
}

func TestPermissionsShowNamesAndGoWithTheirTeam(t *testing.T) {
	onEach(t, func(g *grafana) {
		for _, path := range []string{folderPath(g.folder("")), dashboardPath(g.dashboardIn(""))} {
			team, name := g.team()
			user, login, _ := g.someUser()
			g.ok(g.post(path+"/permissions", object{"items": []object{{"teamId": team, "permission": 2}, {"userId": user, "permission": 1}}}))
			g.Expect(g.get(path + "/permissions").at()).To(ConsistOf(HaveKeyWithValue("team", name), HaveKeyWithValue("userLogin", login)))
			g.ok(g.delete(teamPath(team)))
			g.Expect(g.get(path + "/permissions").at()).To(ConsistOf(HaveKeyWithValue("userLogin", login)))
		}
	})
}
