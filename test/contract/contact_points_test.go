package contract

import (
	"net/http"
	"testing"

	. "github.com/onsi/gomega"
)

// integrations filters the whole list, because ?name= is unreliable in early releases of 10.4.
func (g *grafana) integrations(name string) []object {
	g.t.Helper()
	var named []object
	for _, item := range g.ok(g.get(contactPointsPath)).at().([]any) {
		if integration := item.(object); integration["name"] == name {
			named = append(named, integration)
		}
	}
	return named
}

// conflict is the 409 of later releases or the 500 of earlier ones.
func conflict() OmegaMatcher {
	return HaveField("Code", BeElementOf(http.StatusConflict, http.StatusInternalServerError))
}

func TestIntegrationsOfOneNameMerge(t *testing.T) {
	onEachProvisioning(t, func(g *grafana) {
		name := random()
		_, first := g.webhook(name)
		_, second := g.webhook(name)
		g.Expect(g.integrations(name)).To(HaveLen(2))
		if g.atLeast(11, 0) {
			g.Expect(g.ok(g.get(contactPointsPath + "?name=" + name)).column("uid")).To(ConsistOf(first["uid"], second["uid"]))
		}
		g.Expect(g.post(contactPointsPath, with(first, object{"name": random()}))).To(conflict(), "the uid is taken")

		unknown, hook := g.newWebhook(name)
		g.Expect(g.put(unknown, hook)).To(answer(http.StatusNotFound))
		g.Expect(g.delete(unknown)).To(answer(http.StatusAccepted))
	})
}

func TestASecretIsRedactedKeptAndErased(t *testing.T) {
	onEachProvisioning(t, func(g *grafana) {
		name := random()
		path, hook := g.webhook(name)
		write := func(settings object) any {
			g.Expect(g.put(path, with(hook, object{"settings": settings}))).To(answer(http.StatusAccepted))
			return g.integrations(name)[0]["settings"]
		}
		read := object{"url": nowhere, "password": "[REDACTED]", "__mark": "kept"}
		g.Expect(write(with(read, object{"password": "secret"}))).To(Equal(read))
		g.Expect(write(read)).To(Equal(read))
		g.Expect(write(object{"url": nowhere})).To(Equal(object{"url": nowhere}))
	})
}

func TestAnIntegrationNeedsAKnownTypeAndItsSettings(t *testing.T) {
	onEachProvisioning(t, func(g *grafana) {
		for _, kind := range []string{"webhook", "email", "slack", "pagerduty", "unknown"} {
			_, hook := g.newWebhook(random())
			g.Expect(g.post(contactPointsPath, with(hook, object{"type": kind, "settings": object{}}))).To(answer(http.StatusBadRequest), kind)
		}
	})
}

func TestOnlyTheLastIntegrationInUseCannotBeDeleted(t *testing.T) {
	onEachProvisioning(t, func(g *grafana) {
		g.skipBetween(10, 0, 10, 4)
		name := random()
		first, _ := g.webhook(name)
		last, _ := g.webhook(name)
		rule := with(g.newRule(g.folder(""), "group"), object{"notification_settings": object{"receiver": name}})
		g.Expect(g.post(rulesPath, rule)).To(answer(http.StatusCreated))
		g.Expect(g.delete(first)).To(answer(http.StatusAccepted))
		g.Expect(g.delete(last)).To(conflict())
	})
}

func TestRulesFollowARenamedContactPoint(t *testing.T) {
	onEachProvisioning(t, func(g *grafana) {
		g.skipBetween(10, 0, 10, 4)
		before, after := random(), random()
		path, hook := g.webhook(before)
		rule := with(g.newRule(g.folder(""), "group"), object{"notification_settings": object{"receiver": before}})
		g.Expect(g.post(rulesPath, rule)).To(answer(http.StatusCreated))
		g.Expect(g.put(path, with(hook, object{"name": after}))).To(answer(http.StatusAccepted))
		g.Expect(g.readRule(rule).text("notification_settings", "receiver")).To(Equal(after))
		g.Expect(g.integrations(before)).To(BeEmpty())
	})
}

func TestProvenanceGuardsAnIntegrationFromUpdatesOnly(t *testing.T) {
	onEachProvisioning(t, func(g *grafana) {
		path, hook := g.webhook(random())
		g.Expect(g.doWith(withoutProvenance, http.MethodPut, path, hook).Code).To(BeElementOf(http.StatusForbidden, http.StatusInternalServerError))
		if !g.atLeast(13, 0) {
			g.Expect(g.doWith(withoutProvenance, http.MethodDelete, path, nil)).To(answer(http.StatusAccepted))
		}
	})
}
