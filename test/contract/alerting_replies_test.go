package contract

import (
	"net/http"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

// These tests check the wording and fields by which Hashboard tells the replies of alerting from a proxy's.

func (g *grafana) expectFields(r response, code int, names ...string) {
	g.t.Helper()
	g.Expect(r).To(answer(code))
	for _, name := range names {
		g.Expect(r.at()).To(HaveKey(name))
	}
}

func (g *grafana) expectNoBody(r response, code int) {
	g.t.Helper()
	g.Expect(r).To(answer(code))
	g.Expect(strings.TrimSpace(r.Text)).To(BeElementOf("", `""`, "null"))
}

func TestRulesAreAcknowledgedWithTheRuleOrGroup(t *testing.T) {
	onEachProvisioning(t, func(g *grafana) {
		folder := g.folder("")
		rule := g.newRule(folder, "group")
		path := rulePath(rule["uid"])
		g.expectFields(g.post(rulesPath, rule), http.StatusCreated, "uid", "title")
		g.expectFields(g.put(path, rule), http.StatusOK, "uid", "title")
		g.expectFields(g.get(path), http.StatusOK, "uid", "title")
		g.Expect(g.ok(g.get(rulesPath)).at()).To(HaveEach(And(HaveKey("uid"), HaveKey("title"))))
		g.expectFields(g.put(groupPath(folder, "group"), groupOf(rule)), http.StatusOK, "title", "interval")
		g.expectFields(g.get(groupPath(folder, "group")), http.StatusOK, "title", "interval")

		g.expectNoBody(g.delete(path), http.StatusNoContent)
		g.expectNoBody(g.get(path), http.StatusNotFound)
		missing := g.get(groupPath(folder, "group"))
		g.Expect(missing).To(answer(http.StatusNotFound))
		g.Expect(missing.at()).To(Or(And(HaveKey("messageId"), HaveKey("statusCode")), HaveKeyWithValue("message", MatchRegexp("rule ?group.* not found"))))
	})
}

func TestNotificationsAreAcknowledgedWithTheObjectOrByName(t *testing.T) {
	onEachProvisioning(t, func(g *grafana) {
		hookPath, hook := g.newWebhook(random())
		g.expectFields(g.post(contactPointsPath, hook), http.StatusAccepted, "uid")
		g.expectMessage(g.put(hookPath, hook), http.StatusAccepted, "contact ?point updated")

		name, timingPath := g.newTiming()
		sent := timing(name, object{"years": []string{"2030"}})
		g.expectFields(g.post(timingsPath, sent), http.StatusCreated, "name")
		g.expectFields(g.put(timingPath, sent), http.StatusAccepted, "name")

		templatePath := templatesPath + "/" + random()
		g.deleteLater(templatePath)
		g.expectFields(g.put(templatePath, object{"template": "text"}), http.StatusAccepted, "name")

		for _, list := range []string{contactPointsPath, timingsPath, templatesPath} {
			g.Expect(g.ok(g.get(list)).at()).To(HaveEach(HaveKey("name")))
		}
		g.expectMessage(g.delete(hookPath), http.StatusAccepted, "contact ?point deleted")
		g.expectNoBody(g.delete(timingPath), http.StatusNoContent)
		g.expectNoBody(g.delete(templatePath), http.StatusNoContent)
	})
}

func TestTheTreeIsAcknowledgedByNameAndItsResetWithTheTree(t *testing.T) {
	onEachProvisioning(t, func(g *grafana) {
		name := random()
		g.webhook(name)
		g.borrowTree(policiesPath)
		g.expectMessage(g.put(policiesPath, object{"receiver": name}), http.StatusAccepted, "policies updated")
		g.expectFields(g.get(policiesPath), http.StatusOK, "receiver")
		g.expectFields(g.delete(policiesPath), http.StatusAccepted, "receiver")
	})
}

// The provisioning routes list rules without their intervals, so an idle resync takes those from here.
func TestTheRulerListsEveryFoldersGroupsWithTheirIntervals(t *testing.T) {
	onEachProvisioning(t, func(g *grafana) {
		var wanted []any
		for seconds, printed := range map[int]string{60: "1m", 90: "1m30s"} {
			folder := g.folder("")
			rule := g.rule(folder, "group")
			g.ok(g.put(groupPath(folder, "group"), with(groupOf(rule), object{"interval": seconds})))
			wanted = append(wanted, ConsistOf(And(HaveKeyWithValue("name", "group"), HaveKeyWithValue("interval", printed),
				HaveKeyWithValue("rules", ConsistOf(HaveKeyWithValue("grafana_alert", HaveKeyWithValue("uid", rule["uid"])))))))
		}
		g.Expect(g.ok(g.get("/api/ruler/grafana/api/v1/rules")).at()).To(ContainElements(wanted...))
	})
}

func TestAlertingUnderAPIsAnswersWithTheKindOfItsReply(t *testing.T) {
	onEachWithAlertingAPIs(t, func(g *grafana, collection func(api, plural string) string) {
		for address, sent := range map[string]object{
			collection(rulesAPI, "alertrules"):             ruleObject(g.folder(""), nil, nil),
			collection(notificationsAPI, "templategroups"): {"spec": object{"title": random(), "content": "text", "kind": "grafana"}},
		} {
			path, created := g.create(address, sent)
			g.expectFields(created, http.StatusCreated, "metadata", "spec")
			g.expectFields(g.put(path, edited(created, nil)), http.StatusOK, "metadata", "spec")
			g.Expect(g.ok(g.get(address)).text("kind")).To(HaveSuffix("List"))
			g.expectFields(g.delete(path), http.StatusOK, "kind")
			missing := g.get(path)
			g.Expect(missing).To(answer(http.StatusNotFound))
			g.Expect(missing.text("kind")).To(Equal("Status"))
		}
	})
}
