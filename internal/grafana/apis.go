package grafana

import (
	"context"
	"net/http"
	"net/url"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"hashboard.dev/hashboard/internal/alerting"
)

const (
	rulesGroup, notificationsGroup = "rules.alerting.grafana.app", "notifications.alerting.grafana.app"
	alertingVersion                = "v1beta1"
	provenanceAnnotation           = "grafana.com/provenance"
)

// alertingResources are the kinds of one of alerting's API groups under /apis.
type alertingResources struct {
	client           *Client
	group, namespace string
}

func (c *Client) resourcesOf(group string, settings frontendSettings) alertingResources {
	return alertingResources{c, group, c.namespaceIn(settings)}
}

// resourceKind has the two names that a request needs.
type resourceKind struct{ kind, plural string }

func (a alertingResources) link(kind resourceKind, name ...string) string {
	return a.client.Link(append([]string{"apis", a.group, alertingVersion, "namespaces", a.namespace, kind.plural}, name...)...)
}

type resource[Spec any] struct {
	metav1.TypeMeta `json:",inline"`
	Metadata        metav1.ObjectMeta `json:"metadata"`
	Spec            Spec              `json:"spec"`
}

func (r resource[Spec]) provenance() alerting.Provenance { return ProvenanceIn(r.Metadata) }

// ProvenanceIn returns the provenance of an alerting object under /apis.
func ProvenanceIn(metadata metav1.ObjectMeta) alerting.Provenance {
	if provenance := metadata.Annotations[provenanceAnnotation]; provenance != "none" {
		return alerting.Provenance(provenance)
	}
	return ""
}

func metadataFor(name, version string, provenance alerting.Provenance) metav1.ObjectMeta {
	metadata := metav1.ObjectMeta{Name: name, ResourceVersion: version, Annotations: map[string]string{}}
	if provenance.Locked() {
		metadata.Annotations[provenanceAnnotation] = string(provenance)
	}
	return metadata
}

func listAll[Spec, T any](ctx context.Context, a alertingResources, kind resourceKind, convert func(resource[Spec]) T) (all []T, _ error) {
	for query, seen := "", sets.New[string](); ; {
		var page struct {
			Metadata metav1.ListMeta
			Items    []resource[Spec]
		}
		if err := a.client.get(ctx, a.link(kind)+query, &page); err != nil {
			return nil, err
		}
		for _, item := range page.Items {
			all = append(all, convert(item))
		}
		switch {
		case page.Metadata.Continue == "":
			return all, nil
		case seen.Has(page.Metadata.Continue):
			return nil, errNotGrafana
		}
		seen.Insert(page.Metadata.Continue)
		query = "?continue=" + url.QueryEscape(page.Metadata.Continue)
	}
}

// save encodes the body itself, because call would send a json.Number in the settings as text.
func save[Spec any](ctx context.Context, a alertingResources, kind resourceKind, create bool, metadata metav1.ObjectMeta, spec Spec) error {
	sent := resource[Spec]{metav1.TypeMeta{APIVersion: a.group + "/" + alertingVersion, Kind: kind.kind}, metadata, spec}
	if create {
		return a.client.send(ctx, http.MethodPost, a.link(kind), alerting.Encode(sent), nil)
	}
	return a.client.send(ctx, http.MethodPut, a.link(kind, metadata.Name), alerting.Encode(sent), nil)
}

func (a alertingResources) delete(ctx context.Context, kind resourceKind, name string) error {
	return ignoreNotFound(a.client.call(ctx, http.MethodDelete, a.link(kind, name), nil, nil))
}
