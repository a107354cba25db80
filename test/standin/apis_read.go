package standin

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	labelInternalID = "grafana.app/deprecatedInternalID"

	annotationFolder      = "grafana.app/folder"
	annotationMessage     = "grafana.app/message"
	annotationCreatedBy   = "grafana.app/createdBy"
	annotationUpdatedBy   = "grafana.app/updatedBy"
	annotationUpdatedAt   = "grafana.app/updatedTimestamp"
	annotationGrant       = "grafana.app/grant-permissions"
	annotationManagedBy   = "grafana.app/managedBy"
	annotationManagerID   = "grafana.app/managerId"
	annotationAllowsEdits = "grafana.app/managerAllowsEdits"

	// maxPageBytes ends a page early, whatever its limit.
	maxPageBytes = 2 << 20
)

type objectMeta struct {
	Name              string            `json:"name"`
	GenerateName      string            `json:"generateName,omitempty"`
	Namespace         string            `json:"namespace"`
	UID               string            `json:"uid"`
	ResourceVersion   string            `json:"resourceVersion"`
	Generation        int64             `json:"generation"`
	CreationTimestamp time.Time         `json:"creationTimestamp"`
	Labels            map[string]string `json:"labels"`
	Annotations       map[string]string `json:"annotations"`
}

type conversion struct {
	Failed        bool   `json:"failed"`
	StoredVersion string `json:"storedVersion"`
}

type resourceStatus struct {
	Conversion *conversion `json:"conversion,omitempty"`
}

type resource struct {
	typeMeta
	Metadata objectMeta      `json:"metadata"`
	Spec     json.RawMessage `json:"spec,omitempty"`
	Status   *resourceStatus `json:"status,omitempty"`
}

// errNoSelectors is a refusal because ignoring a selector would return the wrong items and hide that from a test.
var errNoSelectors = httpError(http.StatusNotImplemented, "the stand-in does not imitate selectors")

func errResourceNotFound(resource, name string) *Error {
	return httpError(http.StatusNotFound, fmt.Sprintf("%s %q not found", resource, name))
}

// resourceVersion equals the dashboard's version in SQL storage. In unified storage it is opaque, so it must differ.
func (st *store) resourceVersion(d *dashboard) string {
	const epochMicros = 1_700_000_000_000_000
	if st.unified {
		return strconv.FormatInt(epochMicros+max(d.serial, d.provisioningSerial), 10)
	}
	return strconv.FormatInt(d.version, 10)
}

func (st *store) metadata(d *dashboard) objectMeta {
	labels := map[string]string{labelInternalID: strconv.FormatInt(d.id, 10)}
	maps.Copy(labels, d.labels)

	annotations := map[string]string{annotationFolder: d.folderUID, annotationCreatedBy: d.created.by.reference()}
	// SQL storage has the message only in the history table.
	if st.unified {
		annotations[annotationMessage] = d.message
	}
	if d.version > 1 {
		annotations[annotationUpdatedBy], annotations[annotationUpdatedAt] = d.by.reference(), d.at.Format(time.RFC3339)
	}
	maps.DeleteFunc(annotations, func(_, value string) bool { return value == "" })
	maps.Copy(annotations, d.annotations)
	if d.provisioned {
		annotations[annotationManagedBy], annotations[annotationManagerID] = "classic-file-provisioning", "default"
	}

	return objectMeta{
		Name: d.uid, Namespace: st.namespace(), UID: fmt.Sprintf("00000000-0000-4000-8000-%012x", d.id),
		ResourceVersion: st.resourceVersion(d), Generation: d.version, CreationTimestamp: d.created.at,
		Labels: labels, Annotations: annotations,
	}
}

func (i identity) reference() string {
	if i.serviceAccount {
		return "service-account:" + i.login
	}
	return "user:" + i.login
}

func (st *store) describeResource(d *dashboard, version string) resource {
	out := resource{
		typeMeta: typeMeta{"Dashboard", dashboardGroup + "/" + version},
		Metadata: st.metadata(d), Spec: d.as(version), Status: &resourceStatus{},
	}
	switch {
	case st.alphaAPIs:
		out.Spec, out.Status = d.spec, nil
	case isV2(d.apiVersion) != isV2(version) && !st.convertsSchemas():
		out.Spec, out.Status.Conversion = json.RawMessage("null"), &conversion{Failed: true, StoredVersion: d.apiVersion}
	case d.staleVersion != "":
		out.Status.Conversion = &conversion{StoredVersion: d.staleVersion}
	case d.apiVersion != version:
		out.Status.Conversion = &conversion{StoredVersion: d.apiVersion}
	}
	return out
}

func (st *store) getResource(c *call) (any, error) {
	d := st.dashboards[c.params["name"]]
	if d == nil {
		return nil, errResourceNotFound("dashboards."+dashboardGroup, c.params["name"])
	}
	return st.describeResource(d, c.params["version"]), nil
}

type resourceList struct {
	typeMeta
	Metadata struct {
		Continue string `json:"continue,omitempty"`
	} `json:"metadata"`
	Items []resource `json:"items"`
}

func (st *store) listResources(c *call) (any, error) {
	after, err := base64.RawURLEncoding.DecodeString(c.query.Get("continue"))
	switch {
	case err != nil:
		return nil, badRequest("invalid continue token")
	case c.query.Get("watch") == "true":
		return nil, httpError(http.StatusMethodNotAllowed, "watch is not supported on dashboards")
	case strings.HasPrefix(c.query.Get("labelSelector"), labelGetHistory+"="):
		return st.listHistory(c, string(after))
	case c.query.Get("labelSelector") != "" || c.query.Get("fieldSelector") != "":
		return nil, errNoSelectors
	}
	limit := c.number("limit", 50)
	if st.unified {
		limit = c.number("limit", 500)
	}
	metadataOnly := strings.Contains(c.Header.Get("Accept"), "as=PartialObjectMetadataList")

	list := resourceList{typeMeta: typeMeta{"DashboardList", dashboardGroup + "/" + c.params["version"]}, Items: []resource{}}
	if metadataOnly {
		list.typeMeta = typeMeta{"PartialObjectMetadataList", "meta.k8s.io/v1"}
	}
	size := 0
	first, found := slices.BinarySearch(st.sortedUIDs, string(after))
	if found {
		first++
	}
	for _, uid := range st.sortedUIDs[first:] {
		if n := len(list.Items); n == limit || size >= maxPageBytes {
			list.Metadata.Continue = base64.RawURLEncoding.EncodeToString([]byte(list.Items[n-1].Metadata.Name))
			break
		}
		d := st.dashboards[uid]
		size += len(d.spec)
		if metadataOnly {
			list.Items = append(list.Items, resource{typeMeta: typeMeta{"PartialObjectMetadata", "meta.k8s.io/v1"}, Metadata: st.metadata(d)})
		} else {
			list.Items = append(list.Items, st.describeResource(d, c.params["version"]))
		}
	}
	return list, nil
}
