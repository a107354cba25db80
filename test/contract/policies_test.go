package contract

import (
	"net/http"
	"testing"

	. "github.com/onsi/gomega"
)

func TestTheTreeIsRewrittenAndReset(t *testing.T) {
	onEachProvisioning(t, func(g *grafana) {
		name := random()
		hook, _ := g.webhook(name)
		g.borrowTree(policiesPath)
		g.Expect(g.put(policiesPath, object{"receiver": name, "repeat_interval": "24h", "routes": []object{
			{"receiver": name, "object_matchers": [][]string{{"z", "=", "1"}, {"a", "=~", "2"}}},
			{"receiver": name, "continue": true},
		}})).To(answer(http.StatusAccepted))

		read := g.ok(g.get(policiesPath))
		g.Expect(read.at()).To(And(HaveKeyWithValue("repeat_interval", "1d"), HaveKeyWithValue("provenance", "api")))
		g.Expect(read.at("routes", 0, "object_matchers")).To(Equal([]any{[]any{"a", "=~", "2"}, []any{"z", "=", "1"}}))
		g.Expect(read.at("routes", 1, "continue")).To(BeTrue())
		g.Expect(g.delete(hook)).To(conflict(), "the tree uses it")

		g.Expect(g.delete(policiesPath)).To(answer(http.StatusAccepted))
		g.Expect(g.ok(g.get(policiesPath)).at()).To(And(
			HaveKeyWithValue("receiver", BeElementOf("grafana-default-email", "empty")), Not(HaveKey("routes")), Not(HaveKey("provenance"))))
	})
}

func TestOneBadRouteFailsTheWholeTree(t *testing.T) {
	onEachProvisioning(t, func(g *grafana) {
		name := random()
		g.webhook(name)
		g.borrowTree(policiesPath)
		before, good := g.ok(g.get(policiesPath)), object{"receiver": name}
		for problem, change := range map[string]object{
			"unknown receiver":    {"receiver": random()},
			"unknown timing":      {"mute_time_intervals": []string{random()}},
			"zero interval":       {"group_interval": "0s"},
			"repeated label":      {"group_by": []string{"a", "a"}},
			"wildcard and labels": {"group_by": []string{"...", "a"}},
			"bad operator":        {"object_matchers": [][]string{{"a", "==", "b"}}},
			"bad expression":      {"object_matchers": [][]string{{"a", "=~", "("}}},
		} {
			g.Expect(g.put(policiesPath, with(good, object{"routes": []object{good, with(good, change)}}))).To(answer(http.StatusBadRequest), problem)
		}
		g.Expect(g.put(policiesPath, object{})).To(answer(http.StatusBadRequest))
		g.Expect(g.put(policiesPath, with(good, object{"match": object{"a": "b"}}))).To(answer(http.StatusBadRequest))
		g.Expect(g.get(policiesPath)).To(Equal(before))

		inheriting := g.put(policiesPath, with(good, object{"routes": []object{{"continue": true}}}))
		g.Expect(inheriting.Code == http.StatusAccepted).To(Equal(g.atLeast(11, 0)))
	})
}
