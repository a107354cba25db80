package standin_test

import (
	"encoding/base64"
	"encoding/json"
	"net/http"
	"testing"

	. "github.com/onsi/gomega"

	"hashboard.dev/hashboard/test/standin"
)

const (
	provisioning = "/api/v1/provisioning"
	collision    = "could not find object using provided id and hash"
)

func (f fixture) object(path string) object {
	f.t.Helper()
	var read object
	f.Expect(json.Unmarshal([]byte(f.get(path).Text), &read)).To(Succeed())
	return read
}

func (f fixture) rule(uid string) standin.AlertRule {
	f.t.Helper()
	r, found := f.org.AlertRule(uid)
	f.Expect(found).To(BeTrue(), "rule %s", uid)
	return r
}

func (f fixture) seedGroup(uids ...string) {
	f.Expect(f.org.CreateFolder("folder", "Folder", "")).To(Succeed())
	for _, uid := range uids {
		f.Expect(f.org.SaveAlertRule(standin.AlertRule{UID: uid, FolderUID: "folder", Group: "group"})).To(Succeed())
	}
}

func (f fixture) putGroup(rules ...standin.AlertRule) response {
	return f.do(http.MethodPut, provisioning+"/folder/folder/rule-groups/group", standin.RuleGroup{Interval: 60, Rules: rules})
}

func TestAlertStateIsResetOnlyByChangesThatMatter(t *testing.T) {
	onEachProfile(t, func(f fixture, _ standin.Profile) {
		f.seedGroup("a", "b")
		a, b := f.rule("a"), f.rule("b")
		a.Annotations = map[string]string{"summary": "new"}
		f.Expect(f.putGroup(a, b)).To(answer(http.StatusOK, ""))
		f.Expect(f.rule("b")).To(And(HaveField("ID", b.ID), HaveField("Version", b.Version+1)))
		resets := func() []int { return []int{f.org.StateResets("a"), f.org.StateResets("b")} }
		// Before 11.5.2 a PUT gives every rule the position 0.
		moved := 0
		if f.rule("b").Index != b.Index {
			moved = 1
		}
		f.Expect(resets()).To(Equal([]int{0, moved}))

		a.Labels = map[string]string{"team": "a"}
		f.Expect(f.putGroup(a, b)).To(answer(http.StatusOK, ""))
		f.Expect(resets()).To(Equal([]int{1, moved}))
		f.Expect(f.org.RenameFolder("folder", "Renamed")).To(Succeed())
		f.Expect(f.putGroup(a)).To(answer(http.StatusOK, ""))
		f.Expect(resets()).To(Equal([]int{2, moved + 2}))
	})
}

func TestProvenanceLocksOutPeopleAndRequests(t *testing.T) {
	onEachProfile(t, func(f fixture, _ standin.Profile) {
		f.seedGroup("a")
		retitle := func(r *standin.AlertRule) { r.Title = "Edited" }
		f.Expect(f.org.EditAlertRule("a", retitle)).To(Succeed())
		f.Expect(f.putGroup(f.rule("a"))).To(answer(http.StatusOK, "Edited"))
		f.Expect(f.org.EditAlertRule("a", retitle)).NotTo(Succeed())

		f.Expect(f.org.ProvisionAlertRule(standin.AlertRule{UID: "filed", FolderUID: "folder", Group: "group"})).To(Succeed())
		f.Expect(f.putGroup(f.rule("a")).Text).To(ContainSubstring("needs 'file'"))

		f.Expect(f.org.ProvisionTemplate("t", "filed")).To(Succeed())
		f.Expect(f.org.SaveTemplate("t", "by hand")).NotTo(Succeed())
		f.Expect(f.do(http.MethodPut, provisioning+"/templates/t", object{"template": "taken"})).To(answer(http.StatusAccepted, `"api"`))
	})
}

func TestRedactedKeepsTheStoredSecret(t *testing.T) {
	f := start(t, standin.Options{})
	hook := standin.Integration{UID: "hook", Type: "pagerduty", Settings: object{"integrationKey": "secret"}}
	f.Expect(f.org.SaveContactPoint(standin.ContactPoint{Name: "team", Integrations: []standin.Integration{hook}})).To(Succeed())
	sent := object{"name": "team", "type": "pagerduty", "settings": object{"integrationKey": "[REDACTED]"}}
	f.Expect(f.do(http.MethodPut, provisioning+"/contact-points/hook", sent)).To(answer(http.StatusAccepted, ""))
	stored, _ := f.org.ContactPoint("team")
	f.Expect(stored.Integrations).To(ConsistOf(HaveField("Settings", hook.Settings)))
}

func TestOverlappingNotificationWritesCollide(t *testing.T) {
	f := start(t, standin.Options{})
	release := f.Inject(standin.Fault{PathPrefix: provisioning + "/templates/slow", Hang: true})
	slow := make(chan response, 1)
	go func() {
		r, _ := f.try(t.Context(), http.MethodPut, f.URL()+provisioning+"/templates/slow", object{"template": "text"})
		slow <- r
	}()
	f.Eventually(f.Requests).Should(HaveLen(1))
	f.Expect(f.do(http.MethodPost, provisioning+"/mute-timings", object{"name": "fast"})).To(answer(http.StatusCreated, ""))
	release()
	f.Expect(<-slow).To(answer(http.StatusInternalServerError, collision))
	f.Expect(f.org.Templates()).To(BeEmpty())
}

func TestCollisionsCanBeForced(t *testing.T) {
	f := start(t, standin.Options{Profile: standin.Grafana14})
	f.org.CollideWrites(1)
	f.Expect(f.org.SaveTemplate("by hand", "text")).To(Succeed())
	write := func() response {
		return f.do(http.MethodPost, "/apis/notifications.alerting.grafana.app/v1beta1/namespaces/default/receivers", object{"spec": object{"title": "team"}})
	}
	f.Expect(write()).To(answer(http.StatusConflict, collision))
	f.Expect(write()).To(answer(http.StatusCreated, "team"))
}

func TestAGroupedRuleKeepsItsIntervalUnderAPIs(t *testing.T) {
	const rules = "/apis/rules.alerting.grafana.app/v1beta1/namespaces/default/alertrules"
	f := start(t, standin.Options{Profile: standin.Grafana14})
	f.seedGroup("a", "b")
	first := f.object(rules + "?limit=1")
	f.Expect(first["items"]).To(HaveLen(1))
	f.Expect(f.object(rules + "?continue=" + first["metadata"].(object)["continue"].(string))["items"]).To(HaveLen(1))

	rule := f.object(rules + "/b")
	rule["spec"].(object)["trigger"] = object{"interval": "5m"}
	f.Expect(f.do(http.MethodPut, rules+"/b", rule)).To(answer(http.StatusOK, `"grafana.com/group-index":"1"`))
	f.Expect(f.do(http.MethodPut, rules+"/b", rule)).To(answer(http.StatusConflict, "modified"))
	f.Expect(f.rule("b").Interval).To(BeEquivalentTo(60))
	f.Expect(f.org.StateResets("b")).To(BeZero())
}

func TestTheTreeAndRulesFollowARenameUnlessAFileHoldsThem(t *testing.T) {
	const notifications = "/apis/notifications.alerting.grafana.app/v1beta1/namespaces/default/"
	f := start(t, standin.Options{Profile: standin.Grafana14})
	f.seedGroup("a")
	f.Expect(f.org.SaveContactPoint(standin.ContactPoint{Name: "team"})).To(Succeed())
	f.Expect(f.org.SaveMuteTiming(standin.MuteTiming{Name: "never"})).To(Succeed())
	f.Expect(f.org.SavePolicyTree(standin.Policy{Receiver: "team"})).To(Succeed())
	f.Expect(f.org.EditAlertRule("a", func(r *standin.AlertRule) {
		r.NotificationSettings = &standin.NotificationSettings{Receiver: "team", MuteTimeIntervals: []string{"never"}}
	})).To(Succeed())
	rename := func(plural, field, from, to string) response {
		path := notifications + plural + "/" + base64.RawURLEncoding.EncodeToString([]byte(from))
		read := f.object(path)
		read["spec"].(object)[field] = to
		return f.do(http.MethodPut, path, read)
	}
	f.Expect(rename("receivers", "title", "team", "crew")).To(answer(http.StatusOK, "crew"))
	f.Expect(rename("timeintervals", "name", "never", "ever")).To(answer(http.StatusOK, "ever"))
	f.Expect(f.rule("a").NotificationSettings).To(Equal(&standin.NotificationSettings{Receiver: "crew", MuteTimeIntervals: []string{"ever"}}))
	f.Expect(f.org.PolicyTree().Receiver).To(Equal("crew"))

	f.Expect(f.org.ProvisionPolicyTree(f.org.PolicyTree())).To(Succeed())
	f.Expect(rename("receivers", "title", "crew", "team")).To(answer(http.StatusConflict, "provisioned"))
	f.Expect(f.rule("a").NotificationSettings.Receiver).To(Equal("crew"))
}

func TestAlertingIsPerOrganisationAndWiped(t *testing.T) {
	f := start(t, standin.Options{})
	f.AddOrg(2)
	f.seedGroup("a")
	f.Expect(f.org.SaveContactPoint(standin.ContactPoint{Name: "team"})).To(Succeed())
	f.Expect(f.org.SavePolicyTree(standin.Policy{Receiver: "team"})).To(Succeed())
	f.Expect(f.org.SaveMuteTiming(standin.MuteTiming{Name: "never"})).To(Succeed())
	expectEmpty := func(org *standin.Org) {
		f.Expect(org.RuleGroups()).To(BeEmpty())
		f.Expect(org.ContactPoints()).To(ConsistOf(HaveField("Name", "empty")))
		f.Expect(org.PolicyTree()).To(Equal(org.DefaultPolicyTree()))
		f.Expect(org.MuteTimings()).To(BeEmpty())
	}
	expectEmpty(f.Org(2))
	f.Wipe()
	expectEmpty(f.org)
}
