package standin

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
)

// objectKind is a kind under /apis that has its API group to itself.
type objectKind struct {
	group, plural, kind string
	// versions returns those that are served, the preferred one first.
	versions func(traits) []string
	// read returns the object without its type and namespace.
	read func(st *store, name string) (_ resource, found bool)
	// checkVersion refuses an update by its resourceVersion.
	checkVersion func(k objectKind, st *store, old, sent objectMeta) error
	// save creates or replaces the object, and returns its name.
	save   func(st *store, sent resource, by identity) (name string, err error)
	remove func(st *store, name string) error
}

var objectKinds = []objectKind{playlistKind, folderKind}

var objectRoutes = func() (table []route) {
	for _, k := range objectKinds {
		collection := "/apis/" + k.group + "/:version/namespaces/:namespace/" + k.plural
		table = append(table,
			on("GET /apis/"+k.group, func(st *store, _ *call) (any, error) { return k.describeGroup(st), nil }),
			on("GET /apis/"+k.group+"/:version", k.getGroupVersion),
			on("POST "+collection, k.namespaced(k.post)),
			on("GET "+collection+"/:name", k.namespaced(k.get)),
			on("PUT "+collection+"/:name", k.namespaced(k.put)),
			on("DELETE "+collection+"/:name", k.namespaced(k.delete)),
		)
	}
	return table
}()

// servesObjectsAt reports whether a path is in the group of one of objectKinds, and this release serves that group.
func (t traits) servesObjectsAt(path string) bool {
	parts := segments(path)
	return len(parts) > 1 && parts[0] == "apis" &&
		slices.ContainsFunc(objectKinds, func(k objectKind) bool { return k.group == parts[1] && len(k.versions(t)) > 0 })
}

func (k objectKind) resource() string { return k.plural + "." + k.group }

func (k objectKind) describeGroup(st *store) apiGroup {
	group := apiGroup{typeMeta: typeMeta{"APIGroup", "v1"}, Name: k.group}
	for _, version := range k.versions(st.traits) {
		group.Versions = append(group.Versions, groupVersion{k.group + "/" + version, version})
	}
	group.PreferredVersion = group.Versions[0]
	return group
}

// getGroupVersion lists a subresource too. It has the kind of the object that it is part of.
func (k objectKind) getGroupVersion(st *store, c *call) (any, error) {
	if !slices.Contains(k.versions(st.traits), c.params["version"]) {
		return nil, errNoResource
	}
	return apiResourceList{
		typeMeta{"APIResourceList", "v1"}, k.group + "/" + c.params["version"],
		[]apiResource{{k.plural, k.kind, true, verbs}, {k.plural + "/status", k.kind, true, []string{"get", "update"}}},
	}, nil
}

// namespaced wraps a handler to check the path. Grafana lets a server admin into the namespace of every
// organisation, whichever one the request's header names.
func (k objectKind) namespaced(handle handler) handler {
	return func(st *store, c *call) (any, error) {
		if !slices.Contains(k.versions(st.traits), c.params["version"]) {
			return nil, errNoResource
		}
		for _, org := range st.allOrgs {
			if org.namespace() == c.params["namespace"] && (org == st || c.user.login == st.accounts.login) {
				return handle(org, c)
			}
		}
		return nil, httpError(http.StatusForbidden, k.resource()+" is forbidden: invalid org")
	}
}

func (k objectKind) find(st *store, c *call, name string) (resource, error) {
	found, exists := k.read(st, name)
	if !exists {
		return found, errResourceNotFound(k.resource(), name)
	}
	found.typeMeta, found.Metadata.Namespace = typeMeta{k.kind, k.group + "/" + c.params["version"]}, st.namespace()
	return found, nil
}

func (k objectKind) get(st *store, c *call) (any, error) { return k.find(st, c, c.params["name"]) }

func (k objectKind) bind(st *store, c *call) (sent resource, err error) {
	if err := c.bind(&sent); err != nil {
		return sent, err
	}
	return sent, st.checkEnvelope(sent.APIVersion, k.group+"/"+c.params["version"], sent.Metadata.Namespace)
}

func (k objectKind) post(st *store, c *call) (any, error) {
	sent, err := k.bind(st, c)
	if err != nil {
		return nil, err
	}
	if st.opts.ChoosesNames {
		sent.Metadata.Name = uidOrNew("")
	}
	if _, taken := k.read(st, sent.Metadata.Name); taken {
		return nil, errNameTaken(fmt.Sprintf("%s %q already exists", k.resource(), sent.Metadata.Name))
	}
	name, err := k.save(st, sent, c.user)
	if err != nil {
		return nil, err
	}
	created, err := k.find(st, c, name)
	return reply{code: http.StatusCreated, value: created}, err
}

func (k objectKind) put(st *store, c *call) (any, error) {
	sent, err := k.bind(st, c)
	if err != nil {
		return nil, err
	}
	if sent.Metadata.Name != c.params["name"] {
		return nil, errOtherName(sent.Metadata.Name, c.params["name"])
	}
	old, err := k.find(st, c, c.params["name"])
	if err == nil {
		err = k.checkVersion(k, st, old.Metadata, sent.Metadata)
	}
	if err == nil {
		_, err = k.save(st, sent, c.user)
	}
	if err != nil {
		return nil, err
	}
	return k.find(st, c, c.params["name"])
}

// refuseStale accepts an update that has no resourceVersion. SQL storage compares none.
func refuseStale(k objectKind, st *store, old, sent objectMeta) error {
	if st.unified && sent.ResourceVersion != "" && sent.ResourceVersion != old.ResourceVersion {
		return httpError(http.StatusConflict, fmt.Sprintf("Operation cannot be fulfilled on %s %q: the object has been modified", k.resource(), old.Name))
	}
	return nil
}

// delete answers with the object.
func (k objectKind) delete(st *store, c *call) (any, error) {
	var options struct {
		Preconditions objectMeta `json:"preconditions"`
	}
	if len(c.body) > 0 && json.Unmarshal(c.body, &options) != nil {
		return nil, errBadRequestData
	}
	old, err := k.find(st, c, c.params["name"])
	if err == nil {
		err = refuseStale(k, st, old.Metadata, options.Preconditions)
	}
	if err != nil {
		return nil, err
	}
	return old, k.remove(st, old.Metadata.Name)
}
