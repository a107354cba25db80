package grafana

import (
	"net/http"
	"slices"
	"strings"
)

// replies holds, by status, the shape of what Grafana 10 to 13 answers on one route. A proxy can answer with the same
// status, so only the body shows that an object was saved, deleted or is missing. The shapes require few fields, because
// rejecting a real reply would stop a sync.
//
// The entry for 200 covers every 2xx that has none of its own. A 404 must match missingObject unless it has an entry. Any other status without an
// entry is only ever reported as a failure, so its body is not checked.
type replies map[int]shape

func success(s shape) replies { return replies{http.StatusOK: s} }

// optional is for a route that callers can do without, so it doesn't matter who answers 404.
func optional(s shape) replies { return replies{http.StatusOK: s, http.StatusNotFound: anything} }

var (
	// Grafana's newer errors carry an id, and their message may be no more than "Not found".
	errorWithID = object(fields{"messageId": isText, "statusCode": isNumber})

	// Grafana names the kind of object that is missing. A proxy names a route or a host, or nothing.
	missingObject = anyOf(
		errorWithID,
		withMessage(`(^|\s)(dashboard|folder|data ?source|library (element|panel)|annotation)( version)? (not|could not be) found`),
		withMessage(`\.grafana\.app ".*" not found|^no versions found|activate nested folder`),
	)
	// Under /apis Grafana answers with a Status. So does the Kubernetes API server, when it proxies to a Service or pod that is gone.
	missingResource = anyOf(
		missingObject,
		object(fields{"kind": exactly(`"Status"`), "details": not(object(fields{"kind": matching(`^(services|endpoints|pods)$`)}))}),
	)
	// Grafana has no routes for public links while the feature is off, and then answers as for any unknown route.
	missingShare = anyOf(missingObject, object(fields{"message": exactly(`"Not found"`)}))
	missingTeam  = anyOf(errorWithID, withMessage(`^team( member)? not found|^failed to delete team`))
	// Grafana may answer 403 for a folder that doesn't exist, so this reply is treated as a missing folder.
	deniedFolder = anyOf(errorWithID, withMessage(`access denied|additional permissions|\.grafana\.app`))

	withUID          = object(fields{"uid": isText})
	aFolder          = object(fields{"uid": isText, "title": isText})
	aTeam            = object(fields{"id": isNumber, "name": isText, "email": isText})
	aUser            = object(fields{"userId": isNumber, "login": isText})
	aDashboard       = anyOf(object(fields{"dashboard": isAnObject}), object(fields{"meta": object(fields{"isFolder": exactly("true")})}))
	aShare           = object(fields{"uid": isText, "accessToken": isText})
	anAccount        = object(fields{"id": isNumber, "login": isText})
	aLibraryPanel    = object(fields{"result": withUID})
	aConnection      = anyOf(object(fields{"connectionUid": isText}), object(fields{"connectionId": isNumber}))
	aResource        = object(fields{"metadata": object(fields{"name": isText}), "spec": present})
	savedDatasource  = object(fields{"id": isNumber, "datasource": isAnObject})
	permissions      = listOf(object(fields{"permission": isNumber}))
	savedPermissions = withMessage(`permissions updated`)
	versions         = listOf(object(fields{"version": isNumber}))
)

const resourcesPath = "/apis/" + dashboardGroup + "/*/namespaces/*/dashboards"

// routes has every route that the client calls, apart from objectRoutes. A * stands for one segment of the path.
var routes = withAlerting(map[string]replies{
	// A proxy may answer health checks itself.
	"GET " + healthPath:          optional(isAnObject),
	"GET /api/frontend/settings": success(object(fields{"buildInfo": isAnObject})),
	"GET /api/org":               success(object(fields{"id": isNumber, "name": isText})),
	// Every preference is optional, so this reply is recognised only by the fields that it lacks.
	"GET /api/org/preferences":   success(object(fields{"message": absent, "status": absent, "error": absent})),
	"PATCH /api/org/preferences": success(withMessage(`preferences updated`)),
	"PUT /api/user/password":     success(withMessage(`password changed`)),
	"GET /api/search":            success(listOf(withUID)),

	"POST /api/dashboards/db":                success(object(fields{"uid": isText, "version": isNumber})),
	"GET /api/dashboards/uid/*":              {http.StatusOK: aDashboard, http.StatusNotAcceptable: withMessage(`api version not supported`)},
	"DELETE /api/dashboards/uid/*":           success(withMessage(`dashboard.*deleted`)),
	"GET /api/dashboards/uid/*/versions":     success(anyOf(versions, object(fields{"versions": versions}))),
	"GET /api/dashboards/uid/*/versions/*":   success(object(fields{"version": isNumber, "data": present})),
	"GET /api/dashboards/uid/*/permissions":  success(permissions),
	"POST /api/dashboards/uid/*/permissions": success(savedPermissions),

	// Grafana 10.0 can answer null for a dashboard that has no public link.
	"GET /api/dashboards/uid/*/public-dashboards":     {http.StatusOK: anyOf(aShare, exactly("null")), http.StatusNotFound: missingShare},
	"POST /api/dashboards/uid/*/public-dashboards":    {http.StatusOK: aShare, http.StatusNotFound: missingShare},
	"PATCH /api/dashboards/uid/*/public-dashboards/*": success(aShare),
	// A proxy could send this reply too, so DeleteShare reads the link again.
	"DELETE /api/dashboards/uid/*/public-dashboards/*": success(anyOf(exactly(""), exactly("null"))),
	"GET /api/public/dashboards/*":                     {http.StatusOK: object(fields{"dashboard": present}), http.StatusForbidden: errorWithID, http.StatusNotFound: errorWithID},

	"GET /api/folders":   success(listOf(withUID)),
	"POST /api/folders":  success(aFolder),
	"GET /api/folders/*": {http.StatusOK: aFolder, http.StatusForbidden: deniedFolder},
	"PUT /api/folders/*": success(aFolder),
	// Grafana 11 answers with an empty string where a feature toggle sends this route to /apis.
	"DELETE /api/folders/*":           success(anyOf(withMessage(`folder.*deleted`), exactly(`""`))),
	"POST /api/folders/*/move":        success(aFolder),
	"GET /api/folders/*/counts":       success(anyOf(withCount("dashboard"), withCount("dashboards"), withCount("folder"), withCount("folders"))),
	"GET /api/folders/*/permissions":  success(permissions),
	"POST /api/folders/*/permissions": success(savedPermissions),

	"GET /api/org/users": success(listOf(aUser)),
	// The * also stands for "search", whose reply is a list.
	"GET /api/teams/*":              {http.StatusOK: anyOf(aTeam, object(fields{"totalCount": isNumber, "teams": listOf(object(fields{"name": isText}))})), http.StatusNotFound: missingTeam},
	"POST /api/teams":               success(object(fields{"teamId": isNumber})),
	"PUT /api/teams/*":              {http.StatusOK: withMessage(`team updated`), http.StatusNotFound: missingTeam},
	"DELETE /api/teams/*":           {http.StatusOK: withMessage(`team deleted`), http.StatusNotFound: missingTeam},
	"GET /api/teams/*/members":      {http.StatusOK: listOf(aUser), http.StatusNotFound: missingTeam},
	"POST /api/teams/*/members":     {http.StatusOK: withMessage(`member added`), http.StatusNotFound: missingTeam},
	"PUT /api/teams/*/members/*":    {http.StatusOK: withMessage(`member updated`), http.StatusNotFound: missingTeam},
	"DELETE /api/teams/*/members/*": {http.StatusOK: withMessage(`member removed`), http.StatusNotFound: missingTeam},

	"GET /api/ruler/grafana/api/v1/rules/*": optional(everyField(listOf(object(fields{"name": isText})))),

	"GET /api/user": optional(object(fields{"login": isText})),
	// The search's path, /api/serviceaccounts/search, has the same form as an account's.
	"GET /api/serviceaccounts/*":             success(anyOf(anAccount, object(fields{"serviceAccounts": listOf(anAccount)}))),
	"POST /api/serviceaccounts":              success(anAccount),
	"PATCH /api/serviceaccounts/*":           success(withMessage(`service account updated`)),
	"DELETE /api/serviceaccounts/*":          success(withMessage(`service account deleted`)),
	"GET /api/serviceaccounts/*/tokens":      success(listOf(object(fields{"id": isNumber, "name": isText}))),
	"POST /api/serviceaccounts/*/tokens":     success(object(fields{"id": isNumber, "key": isText})),
	"DELETE /api/serviceaccounts/*/tokens/*": success(withMessage(`token deleted`)),

	"GET /api/annotations":      optional(listOf(anyOf(object(fields{"id": isNumber}), object(fields{"text": isText})))),
	"POST /api/annotations":     optional(object(fields{"id": isNumber, "message": matching(`annotation`)})),
	"DELETE /api/annotations/*": success(withMessage(`annotation.*deleted`)),

	"GET /api/datasources":          success(listOf(withUID)),
	"POST /api/datasources":         success(savedDatasource),
	"GET /api/datasources/uid/*":    success(object(fields{"uid": isText, "type": isText})),
	"PUT /api/datasources/uid/*":    success(savedDatasource),
	"DELETE /api/datasources/uid/*": success(withMessage(`data ?source.*deleted`)),

	"GET /api/library-elements":               success(object(fields{"result": object(fields{"elements": listOf(withUID)})})),
	"POST /api/library-elements":              success(aLibraryPanel),
	"GET /api/library-elements/*":             success(aLibraryPanel),
	"PATCH /api/library-elements/*":           success(aLibraryPanel),
	"DELETE /api/library-elements/*":          success(withMessage(`library.*deleted`)),
	"GET /api/library-elements/*/connections": success(object(fields{"result": listOf(aConnection)})),

	"GET /apis/" + dashboardGroup: optional(object(fields{"versions": listOf(object(fields{"version": isText}))})),
	// An empty list may have no items at all.
	"GET " + resourcesPath:        {http.StatusOK: object(fields{"kind": matching(`List$`)}), http.StatusNotFound: missingResource},
	"POST " + resourcesPath:       {http.StatusOK: aResource, http.StatusNotFound: missingResource},
	"GET " + resourcesPath + "/*": {http.StatusOK: aResource, http.StatusNotFound: missingResource},
	"PUT " + resourcesPath + "/*": {http.StatusOK: aResource, http.StatusNotFound: missingResource},
})

// withCount accepts a folder's counts, which list a kind even if its count is zero.
func withCount(kind string) shape { return object(fields{kind: isNumber}) }

// isFromGrafana reports whether Grafana could have sent this reply to the request. On a route that is missing from routes,
// every success is rejected.
func isFromGrafana(request *http.Request, code int, body []byte) bool {
	known := repliesTo(request)
	if code < http.StatusMultipleChoices && known[code] == nil {
		code = http.StatusOK
	}
	switch s := known[code]; {
	case s != nil:
		return s(body)
	case code == http.StatusNotFound:
		return missingObject(body)
	}
	return code != http.StatusOK
}

func repliesTo(request *http.Request) replies {
	if known := repliesIn(routes, request); known != nil {
		return known
	}
	return repliesIn(objectRoutes, request)
}

// repliesIn compares the end of the path, because Grafana may be served under a sub-path.
func repliesIn(routes map[string]replies, request *http.Request) replies {
	path := strings.Split(request.URL.EscapedPath(), "/")
	for route, known := range routes {
		pattern, sameMethod := strings.CutPrefix(route, request.Method+" /")
		if start := len(path) - 1 - strings.Count(pattern, "/"); sameMethod && start > 0 &&
			slices.EqualFunc(strings.Split(pattern, "/"), path[start:], func(want, got string) bool { return want == got || want == "*" }) {
			return known
		}
	}
	return nil
}
