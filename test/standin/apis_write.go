package standin

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
)

func (st *store) postResource(c *call) (any, error) {
	sent, err := st.bindResource(c)
	if err != nil {
		return nil, err
	}
	meta := &sent.Metadata
	switch {
	case meta.Name == "" && meta.GenerateName == "":
		return nil, errInvalid("", "metadata.name: Required value: name or generateName is required")
	case meta.Name == "":
		meta.Name = meta.GenerateName + uidOrNew("")
	case st.dashboards[meta.Name] != nil:
		return nil, errNameTaken(fmt.Sprintf("dashboards.%s %q already exists", dashboardGroup, meta.Name))
	}
	return st.writeResource(c, sent)
}

// putResource creates or replaces, metadata included.
func (st *store) putResource(c *call) (any, error) {
	sent, err := st.bindResource(c)
	if err != nil {
		return nil, err
	}
	meta, old := sent.Metadata, st.dashboards[c.params["name"]]
	switch {
	case meta.Name != c.params["name"]:
		return nil, errOtherName(meta.Name, c.params["name"])
	case old == nil:
	case meta.ResourceVersion != "" && meta.ResourceVersion != st.resourceVersion(old):
		return nil, errConflict(old.uid, "the object has been modified; please apply your changes to the latest version and try again")
	case st.unified && swapsManager(st.metadata(old).Annotations, meta.Annotations):
		return nil, httpError(http.StatusForbidden, "Cannot change resource manager; remove the existing manager first")
	}
	return st.writeResource(c, sent)
}

func errOtherName(inBody, inPath string) *Error {
	return badRequest(fmt.Sprintf("the name of the object (%s) does not match the name on the URL (%s)", inBody, inPath))
}

func swapsManager(old, sent map[string]string) bool {
	if old[annotationManagerID] == "" || sent[annotationManagerID] == "" {
		return false
	}
	return old[annotationManagerID] != sent[annotationManagerID] || old[annotationManagedBy] != sent[annotationManagedBy]
}

func (st *store) bindResource(c *call) (resource, error) {
	var sent resource
	if len(c.body) > maxDashboardBytes {
		return sent, httpError(http.StatusRequestEntityTooLarge, "Request entity too large")
	}
	if err := c.bind(&sent); err != nil {
		return sent, err
	}
	return sent, st.checkEnvelope(sent.APIVersion, dashboardGroup+"/"+c.params["version"], sent.Metadata.Namespace)
}

// checkEnvelope accepts an object that leaves its API version or namespace out.
func (st *store) checkEnvelope(apiVersion, expected, namespace string) error {
	switch {
	case cmp.Or(apiVersion, expected) != expected:
		return badRequest(fmt.Sprintf("the API version in the data (%s) does not match the expected API version (%s)", apiVersion, expected))
	case cmp.Or(namespace, st.namespace()) != st.namespace():
		return badRequest("the namespace of the provided object does not match the namespace sent on the request")
	}
	return nil
}

func (st *store) writeResource(c *call, sent resource) (any, error) {
	m, err := decodeModel(sent.Spec, false)
	if err != nil {
		return nil, err
	}
	meta, version := sent.Metadata, c.params["version"]
	if validation := c.query.Get("fieldValidation"); validation != "Ignore" && validation != "Warn" {
		if problem := schemaProblem(m, version); problem != "" {
			return nil, errInvalid(meta.Name, problem)
		}
	}

	ch := change{
		target: st.dashboards[meta.Name], uid: meta.Name, model: m, apiVersion: version, by: c.user,
		folderUID: rootAsEmpty(meta.Annotations[annotationFolder]), message: meta.Annotations[annotationMessage],
		labels: meta.Labels, annotations: meta.Annotations, noGrants: meta.Annotations[annotationGrant] == "",
	}
	// Grafana does not store these labels and annotations. It computes them, or acts on them and drops them.
	delete(ch.labels, labelInternalID)
	for _, key := range []string{annotationFolder, annotationMessage, annotationCreatedBy, annotationUpdatedBy, annotationUpdatedAt, annotationGrant} {
		delete(ch.annotations, key)
	}

	if err := st.admit(ch); err != nil {
		return nil, err
	}
	switch {
	case !st.folderExists(ch.folderUID):
		return nil, errResourceNotFound("folders.folder.grafana.app", ch.folderUID)
	case !st.unified && st.folders[ch.uid] != nil:
		return nil, errTypeMismatch
	}
	d, err := st.commit(ch)
	if err != nil {
		return nil, err
	}
	if ch.target == nil {
		return reply{code: http.StatusCreated, value: st.describeResource(d, version)}, nil
	}
	return st.describeResource(d, version), nil
}

// schemaProblem validates only the top level of a spec. Grafana validates all of it.
func schemaProblem(m model, version string) string {
	switch {
	case isV1(version) && m["panels"] != nil && m.list("panels") == nil:
		return "spec.panels: Invalid value: must be a list"
	case !isV2(version):
		return ""
	case asModel(m["layout"]) == nil:
		return "spec.layout: Required value"
	}
	for _, key := range slices.Sorted(maps.Keys(m)) {
		if !v2Keys.Has(key) {
			return "spec." + key + ": Invalid value: field not allowed"
		}
	}
	return ""
}

func errInvalid(name, problem string) *Error {
	return &Error{
		Code: http.StatusUnprocessableEntity, Status: "Invalid",
		Message: fmt.Sprintf("Dashboard.%s %q is invalid: %s", dashboardGroup, name, problem),
	}
}

func (st *store) deleteResource(c *call) (any, error) {
	name := c.params["name"]
	if st.dashboards[name] == nil {
		return nil, errResourceNotFound("dashboards."+dashboardGroup, name)
	}
	if _, err := st.dropDashboard(name); err != nil {
		return nil, err
	}
	return status{typeMeta: typeMeta{"Status", "v1"}, Status: "Success"}, nil
}
