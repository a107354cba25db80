package grafana

import (
	"maps"
	"net/http"
)

const provisioningPath = "/api/v1/provisioning"

// withAlerting adds the routes of alerting to the others.
func withAlerting(others map[string]replies) map[string]replies {
	var (
		noBody = anyOf(exactly(""), exactly(`""`), exactly("null"))
		// Where the provisioning routes are gone, Grafana answers as for any unknown route. Older errors have no id, and name the object.
		notFound  = anyOf(errorWithID, object(fields{"message": exactly(`"Not found"`)}), withMessage(`(^|\s)(rule|rule ?group|contact point|template)\b.* not found`))
		aRule     = object(fields{"uid": isText, "title": isText})
		aGroup    = object(fields{"title": isText, "interval": isNumber})
		aTree     = object(fields{"receiver": isText})
		withName  = object(fields{"name": isText})
		aList     = object(fields{"kind": matching(`List$`)})
		orMissing = func(s shape) replies { return replies{http.StatusOK: s, http.StatusNotFound: notFound} }
		// A missing rule is the one 404 that has no body.
		ruleOrMissing = replies{http.StatusOK: aRule, http.StatusNotFound: anyOf(noBody, notFound)}
		ofResources   = func(s shape) replies { return replies{http.StatusOK: s, http.StatusNotFound: missingResource} }
	)
	all := map[string]replies{
		"GET /api/ruler/grafana/api/v1/rules": optional(everyField(listOf(withName))),

		"GET " + provisioningPath + "/alert-rules":            orMissing(listOf(aRule)),
		"POST " + provisioningPath + "/alert-rules":           success(aRule),
		"GET " + provisioningPath + "/alert-rules/*":          ruleOrMissing,
		"PUT " + provisioningPath + "/alert-rules/*":          ruleOrMissing,
		"DELETE " + provisioningPath + "/alert-rules/*":       {http.StatusNoContent: noBody},
		"GET " + provisioningPath + "/folder/*/rule-groups/*": orMissing(aGroup),
		"PUT " + provisioningPath + "/folder/*/rule-groups/*": success(aGroup),

		"GET " + provisioningPath + "/contact-points":      orMissing(listOf(withName)),
		"POST " + provisioningPath + "/contact-points":     success(withUID),
		"PUT " + provisioningPath + "/contact-points/*":    orMissing(withMessage(`contact ?point updated`)),
		"DELETE " + provisioningPath + "/contact-points/*": success(withMessage(`contact ?point deleted`)),

		"GET " + provisioningPath + "/policies":    success(aTree),
		"PUT " + provisioningPath + "/policies":    success(withMessage(`policies updated`)),
		"DELETE " + provisioningPath + "/policies": success(aTree),

		"GET " + provisioningPath + "/mute-timings":      success(listOf(withName)),
		"POST " + provisioningPath + "/mute-timings":     success(withName),
		"PUT " + provisioningPath + "/mute-timings/*":    orMissing(withName),
		"DELETE " + provisioningPath + "/mute-timings/*": {http.StatusNoContent: noBody},

		"GET " + provisioningPath + "/templates":      orMissing(listOf(withName)),
		"PUT " + provisioningPath + "/templates/*":    orMissing(withName),
		"DELETE " + provisioningPath + "/templates/*": {http.StatusNoContent: noBody},
	}
	for _, group := range []string{rulesGroup, notificationsGroup} {
		collection := "/apis/" + group + "/*/namespaces/*/*"
		maps.Copy(all, map[string]replies{
			"GET " + collection: ofResources(aList), "POST " + collection: ofResources(aResource),
			"GET " + collection + "/*": ofResources(aResource), "PUT " + collection + "/*": ofResources(aResource),
			"DELETE " + collection + "/*": ofResources(object(fields{"kind": isText})),
		})
	}
	maps.Copy(all, others)
	return all
}
