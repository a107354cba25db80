package standin

import (
	"encoding/json"
	"mime"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// handler returns the body of a 200, or a reply for any other success.
type handler func(*store, *call) (any, error)

type route struct {
	pattern  string
	method   string
	segments []string
	handle   handler
}

func on(pattern string, handle handler) route {
	method, path, _ := strings.Cut(pattern, " ")
	return route{pattern: pattern, method: method, segments: segments(path), handle: handle}
}

var routes = []route{
	on("GET /api/frontend/settings", (*store).getSettings),
	on("GET /api/login/ping", (*store).pingLogin),
	on("GET /api/org", (*store).getOrg),
	on("GET /api/org/preferences", (*store).getPreferences),
	on("PATCH /api/org/preferences", (*store).patchPreferences),
	on("PUT /api/user/password", (*store).putPassword),
	on("GET /api/search", (*store).search),

	on("POST /api/dashboards/db", (*store).postDashboard),
	on("GET /api/dashboards/uid/:uid", (*store).getDashboard),
	on("DELETE /api/dashboards/uid/:uid", (*store).deleteDashboard),
	on("GET /api/dashboards/uid/:uid/versions", (*store).listVersions),
	on("GET /api/dashboards/uid/:uid/versions/:n", (*store).getVersion),
	on("GET /api/dashboards/uid/:uid/permissions", (*store).getDashboardPermissions),
	on("POST /api/dashboards/uid/:uid/permissions", (*store).postDashboardPermissions),
	on("GET /api/dashboards/uid/:uid/public-dashboards", (*store).getShare),
	on("POST /api/dashboards/uid/:uid/public-dashboards", (*store).postShare),
	on("PATCH /api/dashboards/uid/:uid/public-dashboards/:shareUid", (*store).patchShare),
	on("DELETE /api/dashboards/uid/:uid/public-dashboards/:shareUid", (*store).deleteShare),
	on("GET /api/public/dashboards/:accessToken", (*store).viewShare),

	on("GET /api/folders", (*store).listFolders),
	on("POST /api/folders", (*store).postFolder),
	on("GET /api/folders/:uid", (*store).getFolder),
	on("PUT /api/folders/:uid", (*store).putFolder),
	on("DELETE /api/folders/:uid", (*store).deleteFolder),
	on("POST /api/folders/:uid/move", (*store).postFolderMove),
	on("GET /api/folders/:uid/counts", (*store).getFolderCounts),
	on("GET /api/folders/:uid/permissions", (*store).getPermissions),
	on("POST /api/folders/:uid/permissions", (*store).postPermissions),

	on("GET /api/org/users", (*store).listUsers),
	on("GET /api/teams/search", (*store).searchTeams),
	on("POST /api/teams", (*store).postTeam),
	on("GET /api/teams/:teamId", (*store).getTeam),
	on("PUT /api/teams/:teamId", (*store).putTeam),
	on("DELETE /api/teams/:teamId", (*store).deleteTeam),
	on("GET /api/teams/:teamId/members", (*store).listTeamMembers),
	on("POST /api/teams/:teamId/members", (*store).postTeamMember),
	on("PUT /api/teams/:teamId/members/:userId", (*store).putTeamMember),
	on("DELETE /api/teams/:teamId/members/:userId", (*store).deleteTeamMember),

	on("GET /api/ruler/grafana/api/v1/rules", (*store).listRulerRules),
	on("GET /api/ruler/grafana/api/v1/rules/:uid", (*store).listFolderRules),

	on("GET /api/user", (*store).getSignedInUser),
	on("GET /api/serviceaccounts/search", managingAccounts((*store).searchServiceAccounts)),
	on("POST /api/serviceaccounts", managingAccounts((*store).postServiceAccount)),
	on("GET /api/serviceaccounts/:id", onAccount((*store).getServiceAccount)),
	on("PATCH /api/serviceaccounts/:id", onAccount((*store).patchServiceAccount)),
	on("DELETE /api/serviceaccounts/:id", onAccount((*store).deleteServiceAccount)),
	on("GET /api/serviceaccounts/:id/tokens", managingAccounts((*store).listTokens)),
	on("POST /api/serviceaccounts/:id/tokens", onAccount((*store).postToken)),
	on("DELETE /api/serviceaccounts/:id/tokens/:tokenId", onAccount((*store).deleteToken)),

	on("GET /api/annotations", (*store).listAnnotations),
	on("POST /api/annotations", (*store).postAnnotation),
	on("GET /api/annotations/:id", (*store).getAnnotation),
	on("PUT /api/annotations/:id", (*store).updateAnnotation),
	on("PATCH /api/annotations/:id", (*store).updateAnnotation),
	on("DELETE /api/annotations/:id", (*store).deleteAnnotation),

	on("GET /api/datasources", (*store).listDatasources),
	on("POST /api/datasources", (*store).postDatasource),
	on("GET /api/datasources/uid/:uid", (*store).getDatasource),
	on("PUT /api/datasources/uid/:uid", (*store).putDatasource),
	on("DELETE /api/datasources/uid/:uid", (*store).deleteDatasource),
	on("GET /api/datasources/name/:name", (*store).getDatasource),
	on("DELETE /api/datasources/name/:name", (*store).deleteDatasource),

	on("GET /api/library-elements", (*store).listLibraryPanels),
	on("POST /api/library-elements", (*store).postLibraryPanel),
	on("GET /api/library-elements/:uid", (*store).getLibraryPanel),
	on("PATCH /api/library-elements/:uid", (*store).updateLibraryPanel),
	on("DELETE /api/library-elements/:uid", (*store).deleteLibraryPanel),
	on("GET /api/library-elements/:uid/connections", (*store).listConnections),
}

const collectionPath = "/apis/" + dashboardGroup + "/:version/namespaces/:namespace/dashboards"

var resourceRoutes = []route{
	on("GET /apis", (*store).listGroups),
	on("GET /apis/"+dashboardGroup, (*store).getGroup),
	on("GET /apis/"+dashboardGroup+"/:version", (*store).getGroupVersion),
	on("GET "+collectionPath, namespaced((*store).listResources)),
	on("POST "+collectionPath, namespaced((*store).postResource)),
	on("GET "+collectionPath+"/:name", namespaced((*store).getResource)),
	on("PUT "+collectionPath+"/:name", namespaced((*store).putResource)),
	on("DELETE "+collectionPath+"/:name", namespaced((*store).deleteResource)),
}

// call is a request with its parsed path, query, body and user.
type call struct {
	*http.Request
	path   string
	query  url.Values
	params map[string]string
	body   []byte
	user   identity
	// readHashes holds the hash of each organisation's notifications when a write to them arrived.
	readHashes map[int64]string
}

// segments splits the path before it unescapes it, so a name may have a slash.
func (c *call) segments() []string {
	subPath := len(segments(c.URL.Path)) - len(segments(c.path))
	parts := segments(c.URL.EscapedPath())
	for i, part := range parts {
		// EscapedPath returns only valid escapes.
		parts[i], _ = url.PathUnescape(part)
	}
	return parts[min(subPath, len(parts)):]
}

func (s *Server) dispatch(c *call) reply {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch c.Method + " " + c.path {
	case "GET /api/health":
		return s.health()
	case "GET /healthz":
		return reply{code: http.StatusOK, text: "Ok"}
	}

	var err error
	if c.user, err = s.authenticate(c.Request); err != nil {
		return errorReply(err)
	}
	switch {
	case isAlertingResource(c.path) && s.onlyAlertingAPIs:
		return s.answer(alertingResourceRoutes, c, statusReply)
	case s.servesObjectsAt(c.path):
		return s.answer(objectRoutes, c, statusReply)
	case s.apis && segments(c.path)[0] == "apis":
		return s.answer(resourceRoutes, c, statusReply)
	case isProvisioning(c.path) && !s.onlyAlertingAPIs:
		out := s.answer(provisioningRoutes, c, errorReply)
		if s.deprecatesProvisioning {
			out.header = deprecationHeaders
		}
		return out
	}
	return s.answer(routes, c, errorReply)
}

func (s *Server) answer(table []route, c *call, refuse func(error) reply) reply {
	value, err := s.route(table, c)
	if err != nil {
		return refuse(err)
	}
	if out, ok := value.(reply); ok {
		return out
	}
	return reply{code: http.StatusOK, value: value}
}

func (s *Server) route(table []route, c *call) (any, error) {
	path := c.segments()
	for _, r := range table {
		if !r.match(c, path) {
			continue
		}
		if err := s.authorize(c); err != nil {
			return nil, err
		}
		if s.databaseDown {
			if slices.Contains(r.segments, "public-dashboards") {
				return nil, errShareDatabaseDown
			}
			// Grafana reports any failure to look a dashboard up as its absence.
			if strings.HasPrefix(c.path, "/api/dashboards/uid/") {
				return nil, errDashboardNotFound
			}
			return nil, errInternal
		}
		if s.opts.Rewrites {
			rewrite(c)
		}
		return r.handle(s.orgs[c.user.org], c)
	}
	return nil, errNoRoute
}

// routeOf returns the pattern of the route that serves a request, or else its method and path.
func routeOf(r *http.Request, path string) string {
	c := &call{Request: r, path: path}
	parts := c.segments()
	for _, table := range [][]route{routes, provisioningRoutes, resourceRoutes, alertingResourceRoutes, objectRoutes} {
		if i := slices.IndexFunc(table, func(candidate route) bool { return candidate.match(c, parts) }); i >= 0 {
			return table[i].pattern
		}
	}
	return r.Method + " " + path
}

func segments(path string) []string { return strings.Split(strings.Trim(path, "/"), "/") }

func (r route) match(c *call, path []string) bool {
	if r.method != c.Method || len(r.segments) != len(path) {
		return false
	}
	params := map[string]string{}
	for i, want := range r.segments {
		if name, variable := strings.CutPrefix(want, ":"); variable {
			params[name] = path[i]
		} else if want != path[i] {
			return false
		}
	}
	c.params = params
	return true
}

// bind decodes the body. Like Grafana, it requires the JSON content type.
func (c *call) bind(into any) error {
	mediaType, _, _ := mime.ParseMediaType(c.Header.Get("Content-Type"))
	if mediaType != "application/json" || json.Unmarshal(c.body, into) != nil {
		return errBadRequestData
	}
	return nil
}

// number reads a positive integer from the query. Like Grafana, it treats an invalid value as absent.
func (c *call) number(name string, fallback int) int {
	if n, err := strconv.Atoi(c.query.Get(name)); err == nil && n > 0 {
		return n
	}
	return fallback
}

// page returns one page of items. Pages start at 1.
func page[T any](items []T, size, number int) []T {
	if number-1 > len(items)/size {
		return items[:0]
	}
	rest := items[(number-1)*size:]
	return rest[:min(size, len(rest))]
}
