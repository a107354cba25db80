package contract

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

const accountsPath = "/api/serviceaccounts"

// serviceAccount creates a Viewer, and returns its path and Grafana's reply.
func (g *grafana) serviceAccount(name string) (string, response) {
	created := g.post(accountsPath, object{"name": name, "role": "Viewer", "isDisabled": false})
	g.Expect(created).To(answer(http.StatusCreated))
	path := fmt.Sprint(accountsPath, "/", created.number("id"))
	g.removeLater(path)
	return path, created
}

func (g *grafana) getWithToken(key, path string) response {
	return g.doWith(http.Header{"Authorization": {"Bearer " + key}}, http.MethodGet, path+"?forceLogin=true", nil)
}

func TestAServiceAccountIsUniqueByALoginThatOutlastsARename(t *testing.T) {
	onEach(t, func(g *grafana) {
		name := random()
		path, created := g.serviceAccount(strings.ToUpper(name) + " bot")
		login := created.text("login")
		g.Expect(login).To(MatchRegexp(`^sa-(\d+-)?` + name + `-bot$`))
		g.Expect(g.post(accountsPath, object{"name": name + "-bot"})).To(answer(http.StatusBadRequest, "serviceaccounts.ErrAlreadyExists"))

		renamed := random()
		g.expectMessage(g.patch(path, object{"name": renamed, "role": "Editor", "isDisabled": true}), http.StatusOK, `(?i)service account updated`)
		g.Expect(g.ok(g.get(path)).at()).To(And(
			HaveKeyWithValue("name", renamed), HaveKeyWithValue("login", login), HaveKeyWithValue("role", "Editor"),
			HaveKeyWithValue("isDisabled", true), HaveKey("createdAt"), HaveKey("orgId")))
		g.Expect(g.ok(g.get(accountsPath+"/search?perpage=1000&page=1&query="+name)).column("login", "serviceAccounts")).To(ConsistOf(login))

		g.expectMessage(g.delete(path), http.StatusOK, `(?i)service account deleted`)
		g.Expect(g.get(path)).To(answer(http.StatusNotFound, "serviceaccounts.ErrNotFound"))
		g.Expect(g.ok(g.get(path + "/tokens")).at()).To(BeEmpty())
	})
}

func TestATokenSignsInUntilItIsDeletedOrItsAccountDisabled(t *testing.T) {
	onEach(t, func(g *grafana) {
		path, account := g.serviceAccount(random())
		name := random()
		token := g.ok(g.post(path+"/tokens", object{"name": name, "secondsToLive": 600}))
		key, tokenPath := token.text("key"), fmt.Sprint(path, "/tokens/", token.number("id"))
		g.Expect(g.ok(g.get(path + "/tokens")).at(0)).To(And(
			HaveKeyWithValue("name", name), HaveKeyWithValue("hasExpired", false), HaveKeyWithValue("expiration", Not(BeNil())), Not(HaveKey("key"))))

		other, _ := g.serviceAccount(random())
		g.Expect(g.post(other+"/tokens", object{"name": name, "secondsToLive": 600})).To(answer(http.StatusBadRequest, "ErrTokenAlreadyExists"))
		g.Expect(g.post(other+"/tokens", object{"name": random(), "secondsToLive": -1})).To(answer(http.StatusBadRequest))

		g.ok(g.getWithToken(key, "/api/org"))
		// Some releases serve this route only to people.
		g.Expect(g.getWithToken(key, "/api/user")).To(Or(answer(http.StatusOK, `"`+account.text("login")+`"`), answer(http.StatusForbidden)))

		g.ok(g.patch(path, object{"isDisabled": true}))
		g.eventually(func() response { return g.getWithToken(key, "/api/org") }).Should(answer(http.StatusUnauthorized))
		g.ok(g.patch(path, object{"isDisabled": false}))
		g.eventually(func() response { return g.getWithToken(key, "/api/org") }).Should(answer(http.StatusOK))

		g.expectMessage(g.delete(tokenPath), http.StatusOK, `(?i)token deleted`)
		g.Expect(g.delete(tokenPath)).To(answer(http.StatusNotFound, "serviceaccounts.ErrTokenNotFound"))
		g.Expect(g.getWithToken(key, "/api/org")).To(answer(http.StatusUnauthorized))
	})
}
