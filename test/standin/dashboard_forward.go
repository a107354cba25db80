package standin

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
)

var (
	errSpecNeedsTitle = badRequest("Dashboard spec is missing required title property")
	errAlreadyExists  = httpError(http.StatusConflict, "Dashboard already exists. Use overwrite flag to update.")
)

// unwrap extracts the spec from a Kubernetes-style resource that was posted to the save route.
func (st *store) unwrap(ch *change) error {
	wrapper := ch.model
	group, version, _ := strings.Cut(wrapper.text("apiVersion"), "/")
	switch {
	case group == "":
		return badRequest("Dashboard appears to be a k8s style resource, but is missing an explicit apiVersion.")
	case group != dashboardGroup:
		return badRequest("The dashboard payload references a non dashboard apiVersion.  This should be sent to the requested api directly")
	case wrapper.has("id"):
		return badRequest("The k8s style dashboard must not include an id on the root element")
	case !wrapper.has("spec"):
		return badRequest("The k8s style dashboard must include the dashboard contents in the spec property")
	case !slices.Contains(st.apiVersions(), version):
		return errNoResource
	}
	ch.model, ch.apiVersion = asModel(wrapper["spec"]), version
	if ch.uid = wrapper.text("uid"); ch.uid == "" {
		ch.uid = asModel(wrapper["metadata"]).text("name")
	}
	return nil
}

// saveForwarded imitates the save route when Grafana forwards it to /apis. It does not normalise its input.
func (st *store) saveForwarded(ch change, overwrite bool) (*dashboard, error) {
	if ch.model.text("title") == "" {
		return nil, errSpecNeedsTitle
	}
	if ch.uid == "" {
		ch.uid = ch.model.text("uid")
	}
	if err := st.resolveID(&ch); err != nil {
		return nil, err
	}
	if ch.target = st.dashboards[ch.uid]; ch.target != nil {
		if ch.target.forbidsEdits() {
			return nil, errSaveProvisioned
		}
		if !overwrite && ch.model.number("version") != ch.target.version {
			return nil, errAlreadyExists
		}
	}
	if err := st.admit(ch); err != nil {
		return nil, err
	}
	if !st.folderExists(ch.folderUID) {
		return nil, errNoSuchFolder
	}
	return st.commit(ch)
}

// resolveID handles a numeric id. An unknown one that comes with a uid is given to the new dashboard.
func (st *store) resolveID(ch *change) error {
	id := ch.model.number("id")
	byID := st.dashboardsByID[id]
	switch {
	case id <= 0:
	case byID == nil && ch.uid == "":
		return errDashboardNotFound
	case byID == nil:
		ch.id = id
	case ch.uid == "" || ch.uid == byID.uid:
		ch.uid = byID.uid
	case st.dashboards[ch.uid] != nil:
		return errUIDTaken
	default:
		return errConflict(ch.uid, fmt.Sprintf("deprecatedInternalID=%d is already in use", id))
	}
	return nil
}

func errConflict(uid, cause string) *Error {
	return httpError(http.StatusConflict, fmt.Sprintf("Operation cannot be fulfilled on dashboards.%s %q: %s", dashboardGroup, uid, cause))
}

// admit imitates the validation of /apis, whose errors have a message and no status field.
func (st *store) admit(ch change) error {
	if err := st.validate(ch); err != nil {
		return badRequest(asError(err).Message)
	}
	refresh := ch.model.text("refresh")
	if isV2(ch.apiVersion) {
		refresh = asModel(ch.model["timeSettings"]).text("autoRefresh")
	}
	if err := checkRefresh(refresh, cmp.Or(st.ownMinRefresh, minRefresh)); err != nil {
		return err
	}
	if isV2(ch.apiVersion) {
		// Grafana decodes a v2 spec into a struct, which drops unknown keys.
		maps.DeleteFunc(ch.model, func(key string, _ any) bool { return !v2Keys.Has(key) })
	}
	migrate(ch.model, ch.apiVersion)
	return nil
}

func (d *dashboard) forbidsEdits() bool {
	return d.provisioned || (d.annotations[annotationManagerID] != "" && d.annotations[annotationAllowsEdits] != "true")
}
