package standin

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
)

const dashboardGroup = "dashboard.grafana.app"

var errNoResource = httpError(http.StatusNotFound, "the server could not find the requested resource")

// apiVersions returns the served versions, the preferred one first. The preferred one may be a v2 version.
func (t traits) apiVersions() []string {
	switch {
	case t.unified:
		return []string{"v2", "v2beta1", "v2alpha1", "v1", "v1beta1", classicVersion}
	case t.alphaAPIs:
		return []string{classicVersion, "v1alpha1", "v2alpha1"}
	case t.earlyV2:
		return []string{"v1beta1", classicVersion, "v2alpha1"}
	case t.apis:
		return []string{"v1beta1", classicVersion, "v2beta1", "v2alpha1"}
	}
	return nil
}

type typeMeta struct {
	Kind       string `json:"kind"`
	APIVersion string `json:"apiVersion"`
}

type status struct {
	typeMeta
	Status  string `json:"status"`
	Message string `json:"message,omitempty"`
	Reason  string `json:"reason,omitempty"`
	Code    int    `json:"code,omitempty"`
}

// statusReply returns an error as a Kubernetes Status. The reason is Error.Status, or is derived from the code.
func statusReply(err error) reply {
	refused := asError(err)
	reason := cmp.Or(refused.Status, strings.ReplaceAll(http.StatusText(refused.Code), " ", ""))
	return reply{code: refused.Code, value: status{typeMeta{"Status", "v1"}, "Failure", refused.Message, reason, refused.Code}}
}

type groupVersion struct {
	GroupVersion string `json:"groupVersion"`
	Version      string `json:"version"`
}

type apiGroup struct {
	typeMeta
	Name             string         `json:"name"`
	Versions         []groupVersion `json:"versions"`
	PreferredVersion groupVersion   `json:"preferredVersion"`
}

func (st *store) group() apiGroup {
	group := apiGroup{typeMeta: typeMeta{"APIGroup", "v1"}, Name: dashboardGroup}
	for _, version := range st.apiVersions() {
		group.Versions = append(group.Versions, groupVersion{dashboardGroup + "/" + version, version})
	}
	group.PreferredVersion = group.Versions[0]
	return group
}

func (st *store) listGroups(*call) (any, error) {
	groups := []apiGroup{st.group()}
	for _, k := range objectKinds {
		if len(k.versions(st.traits)) > 0 {
			groups = append(groups, k.describeGroup(st))
		}
	}
	if st.onlyAlertingAPIs {
		groups = append(groups, alertingGroup(rulesGroup), alertingGroup(notificationsGroup))
	}
	return struct {
		typeMeta
		Groups []apiGroup `json:"groups"`
	}{typeMeta{"APIGroupList", "v1"}, groups}, nil
}

func (st *store) getGroup(*call) (any, error) { return st.group(), nil }

type apiResource struct {
	Name       string   `json:"name"`
	Kind       string   `json:"kind"`
	Namespaced bool     `json:"namespaced"`
	Verbs      []string `json:"verbs"`
}

var verbs = []string{"create", "delete", "get", "list", "update"}

type apiResourceList struct {
	typeMeta
	GroupVersion string        `json:"groupVersion"`
	Resources    []apiResource `json:"resources"`
}

func (st *store) getGroupVersion(c *call) (any, error) {
	if !slices.Contains(st.apiVersions(), c.params["version"]) {
		return nil, errNoResource
	}
	return apiResourceList{
		typeMeta{"APIResourceList", "v1"}, dashboardGroup + "/" + c.params["version"],
		[]apiResource{{"dashboards", "Dashboard", true, verbs}},
	}, nil
}

// namespaced wraps a handler to refuse unserved versions, and any namespace but that of the caller's organisation.
func namespaced(handle handler) handler {
	return func(st *store, c *call) (any, error) {
		switch {
		case !slices.Contains(st.apiVersions(), c.params["version"]):
			return nil, errNoResource
		case c.params["namespace"] != st.namespace():
			return nil, httpError(http.StatusForbidden, "dashboards."+dashboardGroup+" is forbidden: invalid org")
		}
		return handle(st, c)
	}
}
