package contract

import (
	"net/http"
	"testing"

	. "github.com/onsi/gomega"
)

func TestOfficialClientParsesAlerting(t *testing.T) {
	onEachProvisioning(t, func(g *grafana) {
		api, folder := g.officialClient().Provisioning, g.folder("")
		rule := g.rule(folder, "group")
		g.Expect(api.GetAlertRuleGroup("group", folder)).To(HaveField("Payload.Rules", ConsistOf(HaveField("UID", rule["uid"]))))
		g.Expect(api.GetPolicyTree()).To(HaveField("Payload.Receiver", Not(BeEmpty())))

		_, hook := g.webhook(random())
		g.Expect(api.GetContactpoints(nil)).To(HaveField("Payload", ContainElement(HaveField("UID", hook["uid"]))))

		name, _ := g.newTiming()
		g.Expect(g.post(timingsPath, timing(name, object{"years": []string{"2030"}}))).To(answer(http.StatusCreated))
		g.Expect(api.GetMuteTiming(name)).To(HaveField("Payload.TimeIntervals", HaveLen(1)))
	})
}
