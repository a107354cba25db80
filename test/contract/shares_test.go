package contract

import (
	"crypto/rand"
	"encoding/hex"
	"fmt"
	"net/http"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func sharePath(dashboardUID string) string { return dashboardPath(dashboardUID) + "/public-dashboards" }

// newShare returns the uid and body of an unsaved share. The share is paused, so it exposes nothing. It needs no
// clean-up, because it is deleted with its dashboard.
func (g *grafana) newShare() (string, object) {
	g.skipBetween(10, 0, 10, 4)
	token := make([]byte, 16)
	g.Expect(rand.Read(token)).To(Equal(len(token)))
	uid := random()
	return uid, object{"uid": uid, "accessToken": hex.EncodeToString(token)}
}

func refusedAs(code int, id string) OmegaMatcher { return answer(code, `"publicdashboards.`+id+`"`) }

func TestShareIsCreatedPatchedAndDeleted(t *testing.T) {
	onEach(t, func(g *grafana) {
		uid, share := g.newShare()
		dashboard := g.dashboardIn("")
		path := sharePath(dashboard)
		g.Expect(g.get(path)).To(refusedAs(http.StatusNotFound, "notFound"))
		g.Expect(g.ok(g.post(path, with(share, object{"annotationsEnabled": true}))).at()).To(And(
			HaveKeyWithValue("dashboardUid", dashboard), HaveKeyWithValue("share", "public"),
			HaveKeyWithValue("isEnabled", false), HaveKeyWithValue("timeSelectionEnabled", false)))

		_, other := g.newShare()
		g.ok(g.patch(path+"/"+uid, with(other, object{"timeSelectionEnabled": true})))
		g.Expect(g.ok(g.get(path)).at()).To(And(
			HaveKeyWithValue("uid", uid), HaveKeyWithValue("accessToken", share["accessToken"]),
			HaveKeyWithValue("annotationsEnabled", true), HaveKeyWithValue("timeSelectionEnabled", true)),
			"a patch keeps what it omits, and ignores a uid and a token")

		g.ok(g.delete(path + "/" + uid))
		g.Expect(g.get(path)).To(refusedAs(http.StatusNotFound, "notFound"))
		g.Expect(g.patch(path+"/"+uid, object{})).To(refusedAs(http.StatusNotFound, "notFound"))
		g.Expect(g.delete(path + "/" + uid)).To(refusedAs(http.StatusNotFound, "notFound"))

		generated := g.ok(g.post(path, object{}))
		g.Expect(generated.text("uid")).NotTo(BeEmpty())
		g.Expect(generated.text("accessToken")).To(MatchRegexp(`^[0-9a-f]{32}$`))
	})
}

func TestShareRefusals(t *testing.T) {
	onEach(t, func(g *grafana) {
		uid, share := g.newShare()
		shared, private := sharePath(g.dashboardIn("")), sharePath(g.dashboardIn(""))
		g.Expect(g.post(sharePath(random()), share)).To(refusedAs(http.StatusNotFound, "dashboardNotFound"))
		g.ok(g.post(shared, share))
		g.Expect(g.post(shared, share)).To(refusedAs(http.StatusBadRequest, "dashboardIsPublic"))

		for id, body := range map[string]object{
			"uidExists":          {"uid": uid},
			"accessTokenExists":  {"accessToken": share["accessToken"]},
			"invalidUid":         {"uid": "not a uid"},
			"invalidAccessToken": {"accessToken": "not-a-uuid"},
			"invalidShareType":   {"share": "nobody"},
		} {
			g.Expect(g.post(private, body)).To(refusedAs(http.StatusBadRequest, id))
		}
		g.Expect(g.patch(private+"/"+uid, object{})).To(refusedAs(http.StatusBadRequest, "invalidUid"))
		g.Expect(g.delete(private + "/" + uid)).To(refusedAs(http.StatusBadRequest, "invalidUid"))
	})
}

func TestShareOutlivesASaveButNotItsDashboardOrFolder(t *testing.T) {
	onEach(t, func(g *grafana) {
		shareUID, share := g.newShare()
		folder := g.folder("")
		uid, dashboard := g.newDashboard()
		g.ok(g.save(dashboard, nil))
		g.ok(g.post(sharePath(uid), share))
		g.ok(g.save(with(dashboard, object{"description": "saved"}), overwrite))
		g.Expect(g.ok(g.get(sharePath(uid))).text("uid")).To(Equal(shareUID))

		g.ok(g.delete(dashboardPath(uid)))
		g.ok(g.save(dashboard, object{"folderUid": folder}))
		g.Expect(g.get(sharePath(uid))).To(answer(http.StatusNotFound))
		g.ok(g.post(sharePath(uid), share))

		// Grafana finds a folder's dashboards by search.
		g.eventually(func() []any { return g.get("/api/search?dashboardUIDs=" + uid).column("folderUid") }).Should(ConsistOf(folder))
		g.eventually(func() response { return g.delete(folderPath(folder)) }).Should(answer(http.StatusOK))
		g.Expect(g.post(sharePath(g.dashboardIn("")), share)).To(answer(http.StatusOK), "the uid and the token are free again")
	})
}

// The outcome depends on Grafana's database, which the API doesn't reveal, so both are accepted.
func TestATokenWithDashesIsKeptAsSentOrDoesNotFit(t *testing.T) {
	onEach(t, func(g *grafana) {
		_, share := g.newShare()
		bare := fmt.Sprint(share["accessToken"])
		dashed := strings.Join([]string{bare[:8], bare[8:12], bare[12:16], bare[16:20], bare[20:]}, "-")
		path := sharePath(g.dashboardIn(""))

		if created := g.post(path, object{"accessToken": dashed}); created.Code == http.StatusOK {
			g.Expect(created.text("accessToken")).To(Equal(dashed))
			g.Expect(g.get("/api/public/dashboards/"+bare)).To(refusedAs(http.StatusNotFound, "notFound"), "the dashes are part of the link")
		} else {
			g.Expect(created).To(refusedAs(http.StatusInternalServerError, "internalServerError"))
			g.ok(g.post(path, share))
		}
	})
}

func TestALinksPageShowsWhetherItsTokenIsTaken(t *testing.T) {
	onEach(t, func(g *grafana) {
		uid, share := g.newShare()
		path, page := sharePath(g.dashboardIn("")), fmt.Sprint("/api/public/dashboards/", share["accessToken"])
		g.Expect(g.get(page)).To(refusedAs(http.StatusNotFound, "notFound"))
		g.ok(g.post(path, share))
		g.Expect(g.get(page)).To(refusedAs(http.StatusForbidden, "notEnabled"))
		g.ok(g.patch(path+"/"+uid, object{"isEnabled": true}))
		g.Expect(g.ok(g.get(page)).at()).To(HaveKey("dashboard"))

		g.ok(g.delete(path + "/" + uid))
		g.Expect(g.get(page)).To(refusedAs(http.StatusNotFound, "notFound"))
		again := g.ok(g.post(path, object{"accessToken": share["accessToken"], "share": "public"}))
		g.Expect(again.text("accessToken")).To(Equal(share["accessToken"]), "a deleted link can be made again")
	})
}
