package contract

import (
	"net/http"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func TestAGroupExistsOnlyThroughItsRules(t *testing.T) {
	onEachProvisioning(t, func(g *grafana) {
		folder := g.folder("")
		path := groupPath(folder, "a/b c")
		g.ok(g.put(path, groupOf()))
		g.Expect(g.get(path)).To(answer(http.StatusNotFound))

		rule := g.rule(folder, "a/b c")
		g.ok(g.put(path, object{"interval": 120, "rules": []any{}}))
		read := g.ok(g.get(path))
		g.Expect(read.column("uid", "rules")).To(ConsistOf(rule["uid"]), "an empty list deletes nothing")
		g.Expect(read.number("interval")).To(BeEquivalentTo(120))

		if g.atLeast(11, 0) {
			g.Expect(g.delete(path)).To(answer(http.StatusNoContent))
			g.Expect(g.delete(path)).To(answer(http.StatusNotFound))
		}
		g.Expect(g.delete(rulePath(rule["uid"]))).To(answer(http.StatusNoContent), "whether it exists or not")
		g.Expect(g.get(rulePath(rule["uid"]))).To(Equal(response{Code: http.StatusNotFound}))
	})
}

func TestAGroupPutDeletesUnlistedRulesAndTakesListedOnes(t *testing.T) {
	onEachProvisioning(t, func(g *grafana) {
		here, elsewhere := g.folder(""), g.folder("")
		unlisted, moved, left := g.rule(here, "ours"), g.rule(elsewhere, "theirs"), g.rule(elsewhere, "theirs")
		id := g.readRule(moved).number("id")
		g.Expect(g.post(rulesPath, with(moved, object{"folderUID": here})).Code).To(BeElementOf(http.StatusBadRequest, http.StatusConflict))

		g.ok(g.put(groupPath(here, "ours"), groupOf(moved)))
		g.Expect(g.get(rulePath(unlisted["uid"]))).To(answer(http.StatusNotFound))
		g.Expect(g.readRule(moved).at()).To(And(
			HaveKeyWithValue("id", BeEquivalentTo(id)), HaveKeyWithValue("folderUID", here), HaveKeyWithValue("ruleGroup", "ours")))
		g.Expect(g.ok(g.get(groupPath(elsewhere, "theirs"))).column("uid", "rules")).To(ConsistOf(left["uid"]))
	})
}

func TestAGroupPutCreatesAndOrdersRulesOnlyInLaterReleases(t *testing.T) {
	onEachProvisioning(t, func(g *grafana) {
		g.skipBetween(11, 5, 11, 6)
		folder := g.folder("")
		old, added := g.rule(folder, "group"), g.newRule(folder, "group")
		put := g.put(groupPath(folder, "group"), groupOf(added, old))
		if !g.atLeast(11, 6) {
			g.Expect(put).To(answer(http.StatusInternalServerError))
			return
		}
		g.ok(put)
		g.Expect(g.ok(g.get(groupPath(folder, "group"))).column("uid", "rules")).To(Equal([]any{added["uid"], old["uid"]}))
	})
}

func TestRuleTitlesAreUniqueInAFolderBefore12(t *testing.T) {
	onEachProvisioning(t, func(g *grafana) {
		folder := g.folder("")
		first := g.rule(folder, "one")
		second := g.post(rulesPath, with(g.newRule(folder, "two"), object{"title": first["title"]}))
		if g.atLeast(12, 0) {
			g.Expect(second).To(answer(http.StatusCreated))
		} else {
			g.Expect(second).To(answer(http.StatusBadRequest, "conflict"))
		}
	})
}

func TestARuleReadsBackWithDefaultsAndReprintedDurations(t *testing.T) {
	onEachProvisioning(t, func(g *grafana) {
		folder := g.folder("")
		rule := g.rule(folder, "group")
		g.Expect(g.readRule(rule).text("for")).To(Equal("0s"))
		g.ok(g.put(groupPath(folder, "group"), groupOf(with(rule, object{
			"for": "90s", "keep_firing_for": "24h", "annotations": object{"__mark__": "kept"},
			"data": []object{query(object{"queryType": "range", "intervalMs": "5", "maxDataPoints": 7})},
		}))))
		read := g.readRule(rule)
		g.Expect(read.text("for")).To(Equal("1m30s"))
		g.Expect(read.text("annotations", "__mark__")).To(Equal("kept"))
		g.Expect(read.text("data", 0, "queryType")).To(Equal("range"))
		g.Expect(read.at("data", 0, "model")).To(Equal(object{"queryType": "range", "intervalMs": 1000.0, "maxDataPoints": 7.0}))
		if g.atLeast(12, 0) {
			g.Expect(read.text("keep_firing_for")).To(Equal("1d"))
		} else {
			g.Expect(read.at("keep_firing_for")).To(BeNil())
		}
	})
}

func TestOnlyAGroupPutKeepsWhatIsOmitted(t *testing.T) {
	onEachProvisioning(t, func(g *grafana) {
		folder := g.folder("")
		rule := g.rule(folder, "group")
		g.Expect(g.put(rulePath(rule["uid"]), with(rule, object{"data": nil}))).To(answer(http.StatusBadRequest))
		g.ok(g.put(rulePath(rule["uid"]), with(rule, object{"labels": object{"team": "a"}})))

		g.ok(g.put(groupPath(folder, "group"), groupOf(object{"uid": rule["uid"], "isPaused": true})))
		g.Expect(g.readRule(rule).at()).To(And(
			HaveKeyWithValue("title", rule["title"]), HaveKeyWithValue("data", HaveLen(1)), HaveKeyWithValue("noDataState", "OK"),
			Not(HaveKey("labels"))))
	})
}

func TestOneBadRuleFailsTheWholeGroup(t *testing.T) {
	onEachProvisioning(t, func(g *grafana) {
		g.skipBetween(10, 0, 10, 4)
		folder := g.folder("")
		path, good, bad := groupPath(folder, "group"), g.rule(folder, "group"), g.rule(folder, "group")
		for name, change := range map[string]object{
			"long title":       {"title": strings.Repeat("a", 191)},
			"fraction":         {"for": "1.5h"},
			"unknown state":    {"noDataState": "Error"},
			"half a link":      {"annotations": object{"__panelId__": "1"}},
			"reserved label":   {"labels": object{"__grafana_receiver__": "a"}},
			"empty time range": {"data": []object{with(query(object{}), object{"relativeTimeRange": object{}})}},
			"unknown receiver": {"notification_settings": object{"receiver": random()}},
		} {
			g.Expect(g.put(path, groupOf(with(good, object{"title": random()}), with(bad, change)))).To(answer(http.StatusBadRequest), name)
		}
		g.Expect(g.put(path, with(groupOf(good), object{"interval": 15}))).To(answer(http.StatusBadRequest))
		g.Expect(g.ok(g.get(path)).column("title", "rules")).To(ConsistOf(good["title"], bad["title"]))

		g.ok(g.put(path, groupOf(with(good, object{"condition": "no such query"}))))
	})
}

func TestARecordingRuleLosesItsAlertingFields(t *testing.T) {
	onEachProvisioning(t, func(g *grafana) {
		if !g.atLeast(12, 0) {
			g.t.Skip("recording rules are off")
		}
		record := object{"metric": "job:up", "from": "A", "target_datasource_uid": "none"}
		rule := with(g.newRule(g.folder(""), "group"), object{"for": "5m", "record": record})
		g.Expect(g.post(rulesPath, with(rule, object{"record": with(record, object{"metric": ""})}))).To(answer(http.StatusBadRequest))
		g.Expect(g.post(rulesPath, rule)).To(answer(http.StatusCreated))
		g.Expect(g.readRule(rule).at()).To(And(
			HaveKeyWithValue("record", record), HaveKeyWithValue("condition", ""), HaveKeyWithValue("for", "0s")))
	})
}

func TestOnlyAGroupPutDropsARulesProvenance(t *testing.T) {
	onEachProvisioning(t, func(g *grafana) {
		folder := g.folder("")
		path, rule := groupPath(folder, "group"), g.rule(folder, "group")
		g.Expect(g.ok(g.get(rulesPath)).at()).To(ContainElement(And(HaveKeyWithValue("uid", rule["uid"]), HaveKeyWithValue("provenance", "api"))))
		g.Expect(g.ok(g.get(path)).text("rules", 0, "provenance")).To(BeEmpty(), "a group doesn't show it")

		for _, method := range []string{http.MethodPut, http.MethodDelete} {
			g.Expect(g.doWith(withoutProvenance, method, rulePath(rule["uid"]), rule).Code).
				To(BeElementOf(http.StatusConflict, http.StatusInternalServerError))
		}
		g.ok(g.doWith(withoutProvenance, http.MethodPut, path, groupOf(rule)))
		g.Expect(g.readRule(rule).text("provenance")).To(BeEmpty())
	})
}

func TestARuleNeedsItsFolderAndKeepsItFromDeletion(t *testing.T) {
	onEachProvisioning(t, func(g *grafana) {
		if g.atLeast(11, 0) {
			g.Expect(g.post(rulesPath, g.newRule(random(), "group"))).To(answer(http.StatusBadRequest, "folder"))
		}
		folder := g.folder("")
		rule := g.rule(folder, "group")
		g.Expect(g.delete(folderPath(folder))).To(answer(http.StatusBadRequest))
		g.ok(g.delete(folderPath(folder) + "?forceDeleteRules=true"))
		g.Expect(g.get(rulePath(rule["uid"]))).To(answer(http.StatusNotFound))
	})
}
