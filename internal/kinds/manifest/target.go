package manifest

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/grafana"
)

const (
	notificationsGroup = "notifications.alerting.grafana.app"
	rulesGroup         = "rules.alerting.grafana.app"
)

var (
	dashboardKind = schema.GroupKind{Group: "dashboard.grafana.app", Kind: "Dashboard"}
	folderKind    = schema.GroupKind{Group: "folder.grafana.app", Kind: "Folder"}
)

// target identifies an object. It leaves out the version, so that a change of apiVersion updates the object in place.
type target struct {
	schema.GroupKind
	// name is metadata.name or, if the kind has a nameField, the text in that field.
	name string
}

// uid is what claims, marks and the status know the object by, such as Playlist.playlist.grafana.app/lobby.
func (t target) uid() string { return t.String() + "/" + t.name }

func parseUID(uid string) target {
	kind, name, _ := strings.Cut(uid, "/")
	return target{schema.ParseGroupKind(kind), name}
}

func (t target) label() string { return fmt.Sprintf("%s %q", t.Kind, t.name) }

// nameField returns the field of the spec from which Grafana derives metadata.name, or "" for most kinds.
func (t target) nameField() string {
	if t.Group != notificationsGroup {
		return ""
	}
	return counterparts[t.GroupKind].field
}

// textIn returns a top-level field of a spec, or "" if that is not text.
func textIn(spec []byte, field string) (text string) {
	var fields map[string]json.RawMessage
	if json.Unmarshal(spec, &fields) == nil {
		_ = json.Unmarshal(fields[field], &text)
	}
	return text
}

// of returns the target of an object of the same kind.
func (t target) of(object *grafana.Resource) target {
	if field := t.nameField(); field != "" {
		return target{t.GroupKind, textIn(object.Spec, field)}
	}
	return target{t.GroupKind, object.Metadata.Name}
}

// read returns nil if there is no such object.
func (t target) read(ctx context.Context, objects grafana.Objects) (*grafana.Resource, error) {
	if t.nameField() != "" {
		return objects.Find(ctx, func(object *grafana.Resource) bool { return t.of(object) == t })
	}
	return objects.Get(ctx, t.name)
}

// Discovery is repeated sooner for a kind or version that it did not show, because a plugin or a toggle may add that.
const discoveryAge, missingAge = 10 * time.Minute, 10 * time.Second

func (t target) discoveryName() string { return "kinds of " + t.Group }

// versions returns the served versions of the kind, with the wanted one first if it is among them.
func (t target) versions(ctx context.Context, s *adapter.Session, wanted string) (versions []grafana.ServedKind, _ error) {
	for _, maxAge := range []time.Duration{discoveryAge, missingAge} {
		served, err := adapter.Cached(ctx, s, t.discoveryName(), maxAge, func(ctx context.Context) ([]grafana.ServedKind, error) {
			return s.Grafana.ServedKinds(ctx, t.Group)
		})
		if err != nil {
			return nil, err
		}
		versions = slices.DeleteFunc(slices.Clone(served), func(kind grafana.ServedKind) bool { return kind.Kind != t.Kind })
		if i := slices.IndexFunc(versions, func(kind grafana.ServedKind) bool { return wanted == "" || kind.Version == wanted }); i >= 0 {
			versions[0], versions[i] = versions[i], versions[0]
			break
		}
	}
	return versions, nil
}

// objects returns the kind's routes in the wanted version if that is served, and otherwise in another.
// It fails with Unsupported if a manifest can't have an object of this kind.
func (t target) objects(ctx context.Context, s *adapter.Session, wanted string) (grafana.Objects, error) {
	versions, err := t.versions(ctx, s, wanted)
	switch {
	case err != nil:
		return grafana.Objects{}, err
	case len(versions) == 0:
		return grafana.Objects{}, fault.New(api.ReasonUnsupported,
			"this Grafana serves no kind %s in %s; check spec.template.kind and apiVersion, the plugin or feature toggle that adds it, and that any proxy passes on /apis", t.Kind, t.Group)
	case !versions[0].Namespaced:
		return grafana.Objects{}, fault.New(api.ReasonUnsupported, "a %s belongs to the whole server, and a manifest writes only to its organisation", t.Kind)
	}
	namespace, err := namespaceOf(ctx, s)
	return s.Grafana.Objects(versions[0], namespace), err
}

// namespaceOf returns the one namespace that a Grafana resource's manifests are in. Grafana would let an admin's
// password into every organisation's, but the marks and the checks on folders are in the client's organisation.
func namespaceOf(ctx context.Context, s *adapter.Session) (string, error) {
	g, err := s.GrafanaResource()
	if err != nil {
		return "", err
	}
	reported, err := adapter.Cached(ctx, s, "namespace", discoveryAge, s.Grafana.Namespace)
	if err != nil || g.Spec.External == nil || g.Spec.External.TenantNamespace == "" {
		return reported, err
	}
	tenant := g.Spec.External.TenantNamespace
	// A stack's namespace is another name for the first organisation of its server.
	isOrg := func(namespace string) bool { return namespace == "default" || strings.HasPrefix(namespace, "org-") }
	if tenant != reported && (isOrg(tenant) || reported != "default") {
		return "", fault.New(api.ReasonNotAllowed,
			"the Grafana's spec.external.tenantNamespace is %s, but its organisation's namespace is %s; remove that field, and choose an organisation with spec.client.orgID", tenant, reported)
	}
	return tenant, nil
}
