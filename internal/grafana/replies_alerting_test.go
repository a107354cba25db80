package grafana

import (
	"context"
	"net/http"
	"testing"

	. "github.com/onsi/gomega"

	"hashboard.dev/hashboard/internal/alerting"
	"hashboard.dev/hashboard/test/standin"
)

// callAlertingRoutes calls each method for the objects named "a".
func callAlertingRoutes(ctx context.Context, rules RuleAPI, n NotificationAPI) map[string]error {
	rule := alerting.Rule{UID: "a", FolderUID: "a", Group: "a"}
	point, hooks := alerting.ContactPoint{Name: "a"}, []alerting.Integration{{UID: "a", Name: "a", Type: "webhook"}}
	return map[string]error{
		"Rules":      errorOf(rules.Rules(ctx)),
		"Groups":     errorOf(rules.Groups(ctx)),
		"Group":      errorOf(rules.Group(ctx, "a", "a", []alerting.Rule{rule})),
		"HasRule":    errorOf(rules.HasRule(ctx, rule)),
		"SaveGroup":  rules.SaveGroup(ctx, alerting.Group{Name: "a", FolderUID: "a", Rules: []alerting.Rule{rule}}, nil, ""),
		"UpdateRule": rules.UpdateRule(ctx, rule),
		"DeleteRule": rules.DeleteRule(ctx, rule),

		"ContactPoints":              errorOf(n.ContactPoints(ctx)),
		"ChangeContactPoint, add":    n.ChangeContactPoint(ctx, ContactPointChange{Stored: point, Add: hooks}),
		"ChangeContactPoint, update": n.ChangeContactPoint(ctx, ContactPointChange{Stored: point, Update: hooks}),
		"ChangeContactPoint, remove": n.ChangeContactPoint(ctx, ContactPointChange{Stored: point, Remove: []string{"a"}}),
		"Tree":                       errorOf(n.Tree(ctx)),
		"SaveTree":                   n.SaveTree(ctx, Tree{}),
		"ResetTree":                  n.ResetTree(ctx),
		"Timings":                    errorOf(n.Timings(ctx)),
		"SaveTiming, new":            n.SaveTiming(ctx, alerting.Timing{Name: "a"}, true),
		"SaveTiming":                 n.SaveTiming(ctx, alerting.Timing{Name: "a"}, false),
		"DeleteTiming":               n.DeleteTiming(ctx, alerting.Timing{Name: "a"}),
		"Templates":                  errorOf(n.Templates(ctx)),
		"SaveTemplate":               n.SaveTemplate(ctx, alerting.Template{Name: "a"}),
		"DeleteTemplate":             n.DeleteTemplate(ctx, alerting.Template{Name: "a"}),
	}
}

func callProvisioningRoutes(ctx context.Context, c *Client) map[string]error {
	return callAlertingRoutes(ctx, provisionedRules{c, true, true}, provisionedNotifications{c})
}

func TestASuccessFromAProxyIsRejectedOnEveryProvisioningRoute(t *testing.T) {
	for _, body := range []string{``, `OK`, `<html>{"uid":"a","title":"A"}`, `{}`, `{"message":"ok"}`, `{"status":200,"version":2,"id":7}`} {
		t.Run(body, func(t *testing.T) {
			NewWithT(t).Expect(acceptedBy(callProvisioningRoutes(t.Context(), answeredWith(t, http.StatusOK, body)))).To(BeEmpty())
		})
	}
}

func TestA404FromAProxyMeansNoMissingGroupOrTemplate(t *testing.T) {
	// The ruler's route, which Groups calls, is optional. Grafana itself sends no body for a missing rule.
	for body, tolerated := range map[string][]string{
		``:                        {"Groups", "HasRule", "UpdateRule"},
		`404 page not found`:      {"Groups"},
		`{}`:                      {"Groups"},
		`{"message":"Not Found"}`: {"Groups"},
		`{"message":"host rules.example.com not found"}`:                   {"Groups"},
		`{"message":"Route GET:/api/v1/provisioning/templates not found"}`: {"Groups"},
	} {
		t.Run(body, func(t *testing.T) {
			NewWithT(t).Expect(acceptedBy(callProvisioningRoutes(t.Context(), answeredWith(t, http.StatusNotFound, body)))).To(Equal(tolerated))
		})
	}
}

func TestGrafana10sReplyForAMissingGroupIsAccepted(t *testing.T) {
	NewWithT(t).Expect(callProvisioningRoutes(t.Context(), answeredWith(t, http.StatusNotFound, `{"message":"rulegroup not found"}`))).To(
		HaveKeyWithValue("Group", Succeed()))
}

func TestTheStandInsAlertingErrorsAreRecognisedOnEveryProfile(t *testing.T) {
	for _, profile := range append([]standin.Profile{standin.Grafana14}, standin.Profiles...) {
		g := NewWithT(t)
		a, err := connect(t, Config{URL: start(t, standin.Options{Profile: profile}).URL(), Token: standin.Token}).Alerting(t.Context())
		g.Expect(err).NotTo(HaveOccurred())
		for method, err := range callAlertingRoutes(t.Context(), a.RuleAPI, a.NotificationAPI) {
			g.Expect(err).To(Or(Succeed(), Not(MatchError(ContainSubstring("proxy")))), "%s on %s", method, profile)
		}
	}
}
