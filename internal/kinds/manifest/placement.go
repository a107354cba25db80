package manifest

import (
	"context"
	"slices"
	"strings"
	"time"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/grafana"
)

// defaultGroups grant no access, hold no credentials and send no notifications.
var defaultGroups = []string{dashboardKind.Group, folderKind.Group, "playlist.grafana.app"}

// placement is the part of a manifest that each Grafana may refuse or fill in differently. It is the model's Binder.
type placement struct {
	target
	version string
	// namespace is the template's, and may be empty. resourceNamespace is the GrafanaManifest's own.
	namespace, resourceNamespace string
	// fieldPaths has the path of each grafanaRef.
	fieldPaths []string
	// note is for the Ready message.
	note string
}

// checkGroup fails unless a Grafana's owner allows the object's API group.
func (t target) checkGroup(g *api.Grafana) error {
	allowed := g.Spec.AllowedAPIGroups
	if allowed == nil {
		allowed = defaultGroups
	}
	if slices.ContainsFunc(allowed, func(pattern string) bool {
		suffix, isWildcard := strings.CutPrefix(pattern, "*")
		return pattern == t.Group || isWildcard && strings.HasSuffix(t.Group, suffix)
	}) {
		return nil
	}
	return fault.New(api.ReasonNotAllowed, "the API group %s is not allowed; the owner of Grafana %s can add it to spec.allowedAPIGroups there", t.Group, g.Name)
}

// destination returns the routes that the object is written to, or why it may not be written to this Grafana.
func (p placement) destination(ctx context.Context, s *adapter.Session) (grafana.Objects, error) {
	objects, err := p.objects(ctx, s, p.version)
	switch {
	case err != nil:
		return objects, err
	case objects.Version != p.version:
		return objects, fault.New(api.ReasonUnsupported,
			"this Grafana serves no %s in version %s; upgrade it, or use a version that it has in spec.template.apiVersion, such as %s", p.Kind, p.version, objects.Version)
	case p.namespace != "" && p.namespace != objects.Namespace:
		return objects, fault.New(api.ReasonNotAllowed,
			"spec.template.metadata.namespace is %s, but this Grafana resource writes to %s; remove that field, or select a Grafana resource for that organisation or stack", p.namespace, objects.Namespace)
	}
	return objects, nil
}

// Bind runs in every sync, so it also reports a kind that is no longer served.
func (p placement) Bind(ctx context.Context, s *adapter.Session, _ time.Duration, _ adapter.Binding) (adapter.Binding, error) {
	if _, err := p.destination(ctx, s); err != nil {
		return adapter.Binding{}, err
	}
	fields, err := p.readFields(ctx, s)
	return adapter.Binding{Description: fields.hash(), Note: p.note}, err
}
