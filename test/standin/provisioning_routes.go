package standin

import (
	"net/http"
	"strings"
)

const (
	provisioningPath = "/api/v1/provisioning"
	ruleGroupPath    = provisioningPath + "/folder/:uid/rule-groups/:group"
)

var provisioningRoutes = []route{
	on("GET "+ruleGroupPath, (*store).getRuleGroup),
	on("PUT "+ruleGroupPath, (*store).putRuleGroup),
	on("DELETE "+ruleGroupPath, (*store).deleteRuleGroup),
	on("GET "+provisioningPath+"/alert-rules", (*store).listRules),
	on("POST "+provisioningPath+"/alert-rules", (*store).postRule),
	on("GET "+provisioningPath+"/alert-rules/:uid", (*store).getRule),
	on("PUT "+provisioningPath+"/alert-rules/:uid", (*store).putRule),
	on("DELETE "+provisioningPath+"/alert-rules/:uid", (*store).deleteRule),

	on("GET "+provisioningPath+"/contact-points", (*store).listContactPoints),
	on("POST "+provisioningPath+"/contact-points", (*store).postContactPoint),
	on("PUT "+provisioningPath+"/contact-points/:uid", (*store).putContactPoint),
	on("DELETE "+provisioningPath+"/contact-points/:uid", (*store).deleteContactPoint),

	on("GET "+provisioningPath+"/policies", (*store).getPolicies),
	on("PUT "+provisioningPath+"/policies", (*store).putPolicies),
	on("DELETE "+provisioningPath+"/policies", (*store).deletePolicies),

	on("GET "+provisioningPath+"/mute-timings", (*store).listTimings),
	on("POST "+provisioningPath+"/mute-timings", (*store).postTiming),
	on("GET "+provisioningPath+"/mute-timings/:name", (*store).getTiming),
	on("PUT "+provisioningPath+"/mute-timings/:name", (*store).putTiming),
	on("DELETE "+provisioningPath+"/mute-timings/:name", (*store).deleteTiming),

	on("GET "+provisioningPath+"/templates", (*store).listTemplates),
	on("GET "+provisioningPath+"/templates/:name", (*store).getTemplate),
	on("PUT "+provisioningPath+"/templates/:name", (*store).putTemplate),
	on("DELETE "+provisioningPath+"/templates/:name", (*store).deleteTemplate),
}

func isProvisioning(path string) bool { return strings.HasPrefix(path, provisioningPath+"/") }

// deprecationHeaders has the names that Grafana 13 sends. The values are unconfirmed.
var deprecationHeaders = http.Header{
	"Warning":                {`299 - "Deprecated API: use the Grafana App Platform alerting API instead."`},
	"X-Api-Deprecation-Date": {"2026-03-01"},
	"X-Api-Replacement":      {"/apis"},
}
