package standin

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

const (
	rulesGroup         = "rules.alerting.grafana.app"
	notificationsGroup = "notifications.alerting.grafana.app"
	alertingVersion    = "v1beta1"

	annotationProvenance = "grafana.com/provenance"
)

// alertingObject is an alerting kind on the wire. Grafana builds its metadata anew for each read, so a client's own
// labels and annotations are lost.
type alertingObject struct {
	typeMeta
	Metadata alertingMeta    `json:"metadata"`
	Spec     json.RawMessage `json:"spec"`
}

type alertingMeta struct {
	Name            string            `json:"name"`
	Namespace       string            `json:"namespace"`
	UID             string            `json:"uid"`
	ResourceVersion string            `json:"resourceVersion"`
	Labels          map[string]string `json:"labels,omitempty"`
	Annotations     map[string]string `json:"annotations,omitempty"`
}

// alertingKind maps one kind to the data that the provisioning routes use.
type alertingKind struct {
	group, plural, kind string
	// paged means that a list honours limit and continue.
	paged bool
	// needsVersion means that an update without a resourceVersion is a conflict.
	needsVersion bool
	// list returns the objects with their spec and the kind's own metadata. With a name, it need return no other.
	list func(st *store, name string) []alertingObject
	// save returns the name that the object then has. For a create, old is nil.
	save   func(st *store, c *call, old *alertingObject, sent alertingObject) (name string, err error)
	remove func(st *store, c *call, old alertingObject) error
}

var alertingKinds = []alertingKind{alertRuleKind, recordingRuleKind, receiverKind, routingTreeKind, timeIntervalKind, templateGroupKind}

var alertingResourceRoutes = func() []route {
	var table []route
	for _, group := range []string{rulesGroup, notificationsGroup} {
		table = append(table,
			on("GET /apis/"+group, func(*store, *call) (any, error) { return alertingGroup(group), nil }),
			on("GET /apis/"+group+"/"+alertingVersion, func(*store, *call) (any, error) { return alertingResources(group), nil }),
		)
	}
	for _, k := range alertingKinds {
		collection := "/apis/" + k.apiVersion() + "/namespaces/:namespace/" + k.plural
		table = append(table,
			on("GET "+collection, k.namespaced(k.getList)),
			on("POST "+collection, k.namespaced(k.post)),
			on("GET "+collection+"/:name", k.namespaced(k.get)),
			on("PUT "+collection+"/:name", k.namespaced(k.put)),
			on("DELETE "+collection+"/:name", k.namespaced(k.delete)),
		)
	}
	return table
}()

func isAlertingResource(path string) bool {
	parts := segments(path)
	return len(parts) > 1 && parts[0] == "apis" && (parts[1] == rulesGroup || parts[1] == notificationsGroup)
}

func alertingGroup(name string) apiGroup {
	version := groupVersion{name + "/" + alertingVersion, alertingVersion}
	return apiGroup{typeMeta: typeMeta{"APIGroup", "v1"}, Name: name, Versions: []groupVersion{version}, PreferredVersion: version}
}

func alertingResources(group string) apiResourceList {
	list := apiResourceList{typeMeta: typeMeta{"APIResourceList", "v1"}, GroupVersion: group + "/" + alertingVersion}
	for _, k := range alertingKinds {
		if k.group == group {
			list.Resources = append(list.Resources, apiResource{k.plural, k.kind, true, verbs})
		}
	}
	return list
}

func (k alertingKind) apiVersion() string { return k.group + "/" + alertingVersion }

func (k alertingKind) resource() string { return k.plural + "." + k.group }

func (k alertingKind) namespaced(handle handler) handler {
	return func(st *store, c *call) (any, error) {
		if c.params["namespace"] != st.namespace() {
			return nil, httpError(http.StatusForbidden, k.resource()+" is forbidden: invalid org")
		}
		return handle(st, c)
	}
}

func (k alertingKind) complete(st *store, o alertingObject) alertingObject {
	o.typeMeta, o.Metadata.Namespace = typeMeta{k.kind, k.apiVersion()}, st.namespace()
	o.Metadata.UID = cmp.Or(o.Metadata.UID, fingerprint(k.kind, st.org, o.Metadata.Name))
	return o
}

func (k alertingKind) find(st *store, name string) (alertingObject, error) {
	if o := find(k.list(st, name), func(o alertingObject) bool { return o.Metadata.Name == name }); o != nil {
		return k.complete(st, *o), nil
	}
	return alertingObject{}, errResourceNotFound(k.resource(), name)
}

func (k alertingKind) get(st *store, c *call) (any, error) { return k.find(st, c.params["name"]) }

func (k alertingKind) getList(st *store, c *call) (any, error) {
	after, err := base64.RawURLEncoding.DecodeString(c.query.Get("continue"))
	switch {
	case err != nil:
		return nil, badRequest("invalid continue token")
	case c.query.Get("labelSelector") != "" || c.query.Get("fieldSelector") != "":
		return nil, errNoSelectors
	}
	list := struct {
		typeMeta
		Metadata map[string]string `json:"metadata"`
		Items    []alertingObject  `json:"items"`
	}{typeMeta{k.kind + "List", k.apiVersion()}, map[string]string{}, []alertingObject{}}
	for _, o := range k.list(st, "") {
		list.Items = append(list.Items, k.complete(st, o))
	}
	if !k.paged {
		return list, nil
	}
	list.Items = slices.DeleteFunc(list.Items, func(o alertingObject) bool { return o.Metadata.Name <= string(after) })
	slices.SortFunc(list.Items, func(a, b alertingObject) int { return strings.Compare(a.Metadata.Name, b.Metadata.Name) })
	if limit := c.number("limit", len(list.Items)); limit < len(list.Items) {
		list.Items = list.Items[:limit]
		list.Metadata["continue"] = base64.RawURLEncoding.EncodeToString([]byte(list.Items[limit-1].Metadata.Name))
	}
	return list, nil
}

func (k alertingKind) bind(st *store, c *call) (alertingObject, error) {
	var sent alertingObject
	if err := c.bind(&sent); err != nil {
		return sent, err
	}
	if cmp.Or(sent.Kind, k.kind) != k.kind {
		return sent, badRequest(fmt.Sprintf("%s in version %q cannot be handled as a %s", sent.Kind, alertingVersion, k.kind))
	}
	return sent, st.checkEnvelope(sent.APIVersion, k.apiVersion(), sent.Metadata.Namespace)
}

func decodeSpec[Spec any](o alertingObject) (Spec, error) {
	var spec Spec
	if err := json.Unmarshal(o.Spec, &spec); err != nil {
		return spec, badRequest("spec: " + err.Error())
	}
	return spec, nil
}

func (k alertingKind) post(st *store, c *call) (any, error) {
	sent, err := k.bind(st, c)
	if err != nil {
		return nil, err
	}
	name, err := k.save(st, c, nil, sent)
	if err != nil {
		return nil, err
	}
	created, err := k.find(st, name)
	return reply{code: http.StatusCreated, value: created}, err
}

// put never creates. That a rule's stale version is refused is an assumption: the source seen doesn't compare it.
func (k alertingKind) put(st *store, c *call) (any, error) {
	sent, err := k.bind(st, c)
	if err != nil {
		return nil, err
	}
	if sent.Metadata.Name != c.params["name"] {
		return nil, errOtherName(sent.Metadata.Name, c.params["name"])
	}
	old, err := k.find(st, c.params["name"])
	if err != nil {
		return nil, err
	}
	if version := sent.Metadata.ResourceVersion; version != old.Metadata.ResourceVersion && (version != "" || k.needsVersion) {
		return nil, k.errModified(old)
	}
	name, err := k.save(st, c, &old, sent)
	if err != nil {
		return nil, err
	}
	return k.find(st, name)
}

func (k alertingKind) errModified(o alertingObject) *Error {
	return httpError(http.StatusConflict, fmt.Sprintf(
		"Operation cannot be fulfilled on %s %q: the object has been modified", k.resource(), o.Metadata.Name))
}

// delete answers with the object. No provenance protects it, since Grafana deletes in the name of the stored one.
func (k alertingKind) delete(st *store, c *call) (any, error) {
	var options struct {
		Preconditions struct {
			ResourceVersion string `json:"resourceVersion"`
		} `json:"preconditions"`
	}
	if len(c.body) > 0 && c.bind(&options) != nil {
		return nil, errBadRequestData
	}
	old, err := k.find(st, c.params["name"])
	if err != nil {
		return nil, err
	}
	if version := options.Preconditions.ResourceVersion; version != "" && version != old.Metadata.ResourceVersion {
		return nil, k.errModified(old)
	}
	return old, k.remove(st, c, old)
}

func errNameTaken(message string) *Error {
	return &Error{Code: http.StatusConflict, Status: "AlreadyExists", Message: message}
}

func knownProvenance(provenance string) bool {
	return slices.Contains([]string{ProvenanceNone, ProvenanceAPI, ProvenanceFile, "converted_prometheus"}, provenance)
}
