package contract

import (
	"net/http"
	"testing"

	. "github.com/onsi/gomega"
)

func TestATimingIsRewritten(t *testing.T) {
	onEachProvisioning(t, func(g *grafana) {
		name, path := g.newTiming()
		sent := timing(name, object{"weekdays": []string{"Monday:Friday"}, "months": []string{"January:march", "5:5"}, "days_of_month": []string{"-7:-1"}})
		g.Expect(g.put(path, sent)).To(answer(http.StatusNotFound), "a PUT doesn't create")
		g.Expect(g.post(timingsPath, sent)).To(answer(http.StatusCreated))
		g.Expect(g.post(timingsPath, sent)).To(answer(http.StatusBadRequest))
		g.Expect(g.ok(g.get(path)).at("time_intervals", 0)).To(Equal(object{
			"weekdays": []any{"monday:friday"}, "months": []any{"1:3", "5"}, "days_of_month": []any{"-7:-1"},
		}))
		g.Expect(g.delete(path)).To(answer(http.StatusNoContent))
		g.Expect(g.delete(path)).To(answer(http.StatusNoContent))
	})
}

func TestABadTimingIsRefused(t *testing.T) {
	onEachProvisioning(t, func(g *grafana) {
		name, _ := g.newTiming()
		for _, interval := range []object{
			{"weekdays": []string{"saturday:sunday"}},
			{"days_of_month": []string{"0"}},
			{"times": []object{{"start_time": "22:00", "end_time": "06:00"}}},
			{"times": []object{{"start_time": "1:00", "end_time": "06:00"}}},
			{"location": "No/Where"},
		} {
			g.Expect(g.post(timingsPath, timing(name, interval))).To(answer(http.StatusBadRequest), "%v", interval)
		}
	})
}

func TestATimingIsGuardedByVersionProvenanceAndUse(t *testing.T) {
	onEachProvisioning(t, func(g *grafana) {
		if !g.atLeast(11, 2) {
			g.t.Skip("timings have no version")
		}
		name, path := g.newTiming()
		first := g.post(timingsPath, timing(name, object{"years": []string{"2030"}})).text("version")
		changed := with(timing(name, object{"years": []string{"2031"}}), object{"version": first})
		g.Expect(g.put(path, changed)).To(answer(http.StatusAccepted))
		g.Expect(g.put(path, changed)).To(answer(http.StatusConflict))
		g.Expect(g.delete(path + "?version=" + first)).To(answer(http.StatusConflict))
		if !g.atLeast(13, 0) {
			g.Expect(g.doWith(withoutProvenance, http.MethodDelete, path, nil)).To(answer(http.StatusForbidden))
		}

		receiver := random()
		g.webhook(receiver)
		settings := object{"receiver": receiver, "mute_time_intervals": []string{name}}
		g.Expect(g.post(rulesPath, with(g.newRule(g.folder(""), "group"), object{"notification_settings": settings}))).To(answer(http.StatusCreated))
		g.Expect(g.delete(path)).To(answer(http.StatusConflict))
	})
}
