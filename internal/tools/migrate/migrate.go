// Package migrate converts the manifests of grafana-operator v4 and v5 to Hashboard's. It does no I/O.
//
// The rules edit decoded values. The printer then makes the same changes to the YAML text, keeping its comments.
package migrate

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/tools/manifests"
)

const (
	v5 = "grafana.integreatly.org/v1beta1"
	v4 = "integreatly.org/v1alpha1"
)

type Result struct {
	// Converted is the number of old resources that were converted.
	Converted int `json:"converted"`
	// Notes say what was not carried over, and what the user has to do.
	Notes []manifests.Finding `json:"notes"`
	// Manifests is a YAML stream.
	Manifests string `json:"manifests"`
}

// rules holds the conversion for each old apiVersion and kind. A rule returns an error if it cannot convert the object.
var rules = map[[2]string]func(*conversion) error{
	{v5, "Grafana"}:             (*conversion).grafana,
	{v5, "GrafanaDashboard"}:    (*conversion).dashboard,
	{v5, "GrafanaDatasource"}:   (*conversion).datasource,
	{v5, "GrafanaFolder"}:       (*conversion).folder,
	{v5, "GrafanaLibraryPanel"}: (*conversion).content,
	{v4, "Grafana"}:             (*conversion).grafanaV4,
	{v4, "GrafanaDashboard"}:    (*conversion).dashboardV4,
	{v4, "GrafanaDataSource"}:   (*conversion).datasourcesV4,
	{v4, "GrafanaFolder"}:       (*conversion).folderV4,

	{v5, "GrafanaAlertRuleGroup"}:          (*conversion).ruleGroup,
	{v5, "GrafanaContactPoint"}:            (*conversion).contactPoint,
	{v5, "GrafanaMuteTiming"}:              (*conversion).timingOrTemplate,
	{v5, "GrafanaNotificationPolicy"}:      (*conversion).policy,
	{v5, "GrafanaNotificationPolicyRoute"}: (*conversion).policyRoute,
	{v5, "GrafanaNotificationTemplate"}:    (*conversion).timingOrTemplate,
}

// Convert converts files. The objects in live supply uids and other values, and are not converted themselves.
func Convert(files, live []manifests.File) (Result, error) {
	result := Result{Notes: []manifests.Finding{}}
	documents, err := readAll(files, &result.Notes)
	liveDocuments, liveErr := readAll(live, new([]manifests.Finding))
	if err := errors.Join(err, liveErr); err != nil {
		return Result{}, err
	}
	// Empty input is an error, because it usually comes from a failed command earlier in a pipe.
	if !slices.ContainsFunc(documents, func(d *document) bool { return len(d.objects) > 0 }) {
		return Result{}, errors.New("the input has no manifest")
	}
	all := newInventory(documents, liveDocuments)

	var stream strings.Builder
	for _, d := range documents {
		texts, err := result.convertDocument(d, all)
		if err != nil {
			return Result{}, fmt.Errorf("%s:%d: %w", d.File, d.Line, err)
		}
		for _, text := range texts {
			// kubectl reads a stream that starts with a brace as JSON.
			if !documentStart.MatchString(firstLine(text)) && (stream.Len() > 0 || strings.HasPrefix(strings.TrimSpace(text), "{")) {
				stream.WriteString("---" + d.lineEnd)
			}
			stream.WriteString(text)
		}
	}
	result.Manifests = stream.String()
	return result, nil
}

// convertDocument returns the documents that replace d. A List that changes is split into its items.
func (r *Result) convertDocument(d *document, all *inventory) (texts []string, err error) {
	outcomes, changed := make([][]tree, len(d.objects)), false
	for i, o := range d.objects {
		outcomes[i] = r.convertObject(o, all)
		changed = changed || len(outcomes[i]) != 1 || !equal(outcomes[i][0], o.value)
	}
	if !changed {
		return []string{d.text}, nil
	}
	for i, o := range d.objects {
		for _, value := range outcomes[i] {
			text, err := d.print(o, value)
			if err != nil {
				return nil, err
			}
			texts = append(texts, text)
			o = &object{} // only the first result reuses the original text
		}
	}
	if len(texts) > 0 {
		texts[len(texts)-1] += lostComments(d.node, strings.Join(texts, ""))
	}
	for i := range texts {
		texts[i] = strings.ReplaceAll(texts[i], "\n", d.lineEnd)
	}
	return texts, nil
}

func (r *Result) convertObject(o *object, all *inventory) []tree {
	switch {
	case o.hasManifest:
		return nil
	case !o.isOld():
		if mentionsOldGroup(o.value) {
			r.Notes = append(r.Notes, o.note("is unchanged, but names the old API group; update it by hand"))
		}
		return []tree{o.value}
	}

	c := &conversion{from: o, live: o.live, all: all, object: runtime.DeepCopyJSON(o.value)}
	if err := c.run(); err != nil {
		if o.isLive() {
			r.Notes = append(r.Notes, o.note("left out: "+err.Error()))
			return nil
		}
		r.Notes = append(r.Notes, o.note("not converted: "+err.Error()))
		return []tree{o.value}
	}
	r.Converted++
	r.Notes = append(r.Notes, c.notes...)
	return append([]tree{c.object}, c.extra...)
}

// mentionsOldGroup reports whether an object, such as an RBAC rule or a kustomize patch, names the old API group.
// It skips metadata and status, where live objects name their owners.
func mentionsOldGroup(value tree) (found bool) {
	for key, field := range value {
		if key != "metadata" && key != "status" {
			mapStrings(field, func(s string) string {
				found = found || strings.Contains(s, "integreatly.org")
				return s
			})
		}
	}
	return found
}

// conversion holds the state for converting one old object.
type conversion struct {
	from *object
	// live is from's counterpart in the cluster, or nil.
	live tree
	all  *inventory

	object, spec tree
	// extra holds the objects that the conversion adds to the output.
	extra []tree
	notes []manifests.Finding
}

func (c *conversion) run() error {
	rule := rules[[2]string{c.from.apiVersion(), c.from.kind()}]
	switch {
	case rule == nil:
		return fmt.Errorf("there is no such kind in Hashboard (%s); what it made stays in Grafana, unmanaged", c.from.apiVersion())
	case c.object["$patch"] != nil:
		return errors.New("it is a kustomize patch; update it by hand")
	case get(c.object, "metadata.deletionTimestamp") != nil:
		return errors.New("it is being deleted")
	case c.object["spec"] == nil:
		c.object["spec"] = tree{}
	}
	if c.spec = child(c.object, "spec"); c.spec == nil {
		return errors.New("its spec is not a map")
	}
	c.object["apiVersion"] = api.GroupVersion.String()
	c.cleanMetadata()
	if c.from.isLive() && c.all.hasManifests {
		c.note("only the cluster has it; have whatever applied it apply this instead, or Argo CD may prune it by its labels")
	}
	if err := rule(c); err != nil {
		return err
	}
	c.listNamespaces()
	for _, converted := range append([]tree{c.object}, c.extra...) {
		if converted["apiVersion"] == api.GroupVersion.String() {
			c.dropUnknownFields(converted)
		}
	}
	return nil
}

func (c *conversion) note(format string, args ...any) {
	if note := c.from.note(fmt.Sprintf(format, args...)); !slices.Contains(c.notes, note) {
		c.notes = append(c.notes, note)
	}
}

// drop removes a field of the spec and says why, if it is there.
func (c *conversion) drop(path, why string) {
	if !blank(take(c.spec, path)) {
		c.note("spec.%s is not carried over: %s", path, why)
	}
}

// addObject adds a new object in the same namespace to the output, and returns it.
func (c *conversion) addObject(apiVersion, kind, name string) tree {
	converted := tree{"apiVersion": apiVersion, "kind": kind, "metadata": tree{"name": name}}
	set(converted, "metadata.namespace", get(c.object, "metadata.namespace"))
	c.extra = append(c.extra, converted)
	return converted
}

// cleanMetadata removes the status, and the metadata that the cluster or the old operator added.
func (c *conversion) cleanMetadata() {
	delete(c.object, "status")
	metadata := child(c.object, "metadata")
	for _, key := range []string{"uid", "resourceVersion", "generation", "creationTimestamp", "managedFields", "selfLink"} {
		delete(metadata, key)
	}
	for _, owner := range children(metadata, "ownerReferences") {
		c.note("its owner reference to %s %s is not carried over; have that stop creating the old resource", text(owner, "kind"), text(owner, "name"))
	}
	delete(metadata, "ownerReferences")
	finalizers, _ := take(metadata, "finalizers").([]any)
	for _, finalizer := range finalizers {
		if finalizer != "operator.grafana.com/finalizer" {
			c.note("the finalizer %v is not carried over", finalizer)
		}
	}
	annotations := child(metadata, "annotations")
	for key := range annotations {
		if key == "kubectl.kubernetes.io/last-applied-configuration" || key == "argocd.argoproj.io/tracking-id" || strings.HasPrefix(key, "operator.grafana.com/") {
			if delete(annotations, key); len(annotations) == 0 {
				delete(metadata, "annotations")
			}
		}
	}
}
