package grafana

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
)

const dashboardGroup = "dashboard.grafana.app"

// DashboardAPI is Grafana's Kubernetes-style API for dashboards, the only way in for schema v2.
type DashboardAPI struct {
	// Versions is empty before Grafana 12.
	Versions  []string
	Namespace string
}

// DashboardAPI discovers which versions are served, and under which namespace.
func (c *Client) DashboardAPI(ctx context.Context) (DashboardAPI, error) {
	var group metav1.APIGroup
	switch err := c.get(ctx, c.Link("apis", dashboardGroup), &group); {
	case IsNotFound(err), Code(err) == http.StatusForbidden, Code(err)/100 == 3, errors.Is(err, errNotGrafana):
		// An older Grafana answers as it does for any unknown page.
		return DashboardAPI{}, nil
	case err != nil:
		return DashboardAPI{}, err
	}

	found := DashboardAPI{Namespace: "default"}
	for _, version := range group.Versions {
		found.Versions = append(found.Versions, version.Version)
	}
	if org := c.transport.org.Load(); org != 1 {
		found.Namespace = "org-" + strconv.FormatInt(org, 10)
	}
	// Grafana Cloud names it after the stack.
	var settings struct{ Namespace string }
	if err := c.get(ctx, c.Link("api", "frontend", "settings"), &settings); err != nil && Code(err)/100 != 4 {
		return DashboardAPI{}, err
	}
	found.Namespace = cmp.Or(settings.Namespace, found.Namespace)
	return found, nil
}

// Resource is a dashboard in that API.
type Resource struct {
	metav1.TypeMeta `json:",inline"`
	Metadata        metav1.ObjectMeta `json:"metadata"`
	Spec            json.RawMessage   `json:"spec"`
	Status          struct {
		// StoredVersion is set where the spec was converted from another version.
		Conversion struct{ StoredVersion string }
	} `json:"status,omitzero"`
}

// ID is the dashboard's numeric id.
func (r *Resource) ID() int64 {
	id, _ := strconv.ParseInt(r.Metadata.Labels["grafana.app/deprecatedInternalID"], 10, 64) // 0 if it has none
	return id
}

func (c *Client) resourceLink(api DashboardAPI, version string, name ...string) string {
	return c.Link(append([]string{"apis", dashboardGroup, version, "namespaces", api.Namespace, "dashboards"}, name...)...)
}

// Resource returns a dashboard in the form of one version, or nil.
func (c *Client) Resource(ctx context.Context, api DashboardAPI, version, uid string) (*Resource, error) {
	var resource Resource
	switch err := c.get(ctx, c.resourceLink(api, version, uid), &resource); {
	case IsNotFound(err):
		return nil, nil
	case err != nil:
		return nil, err
	}
	return &resource, nil
}

// ListResources shows each dashboard's metadata to each.
func (c *Client) ListResources(ctx context.Context, api DashboardAPI, each func(*Resource)) error {
	// Any other version has Grafana migrate every dashboard that it lists.
	version := "v0alpha1"
	if !slices.Contains(api.Versions, version) {
		version = api.Versions[0]
	}
	// A page also ends at 2 MiB of dashboards, even where they are left out.
	query := url.Values{"limit": {"500"}}
	for seen := sets.New[string](); ; {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, c.resourceLink(api, version)+"?"+query.Encode(), nil)
		if err != nil {
			return explain(err)
		}
		request.Header.Set("Accept", "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1, application/json")
		var page struct {
			Metadata metav1.ListMeta
			Items    []struct{ Metadata metav1.ObjectMeta }
		}
		if err := c.do(request, &page); err != nil {
			return err
		}
		for _, item := range page.Items {
			each(&Resource{Metadata: item.Metadata})
		}
		switch next := page.Metadata.Continue; {
		case next == "":
			return nil
		case seen.Has(next):
			return errNotGrafana
		default:
			seen.Insert(next)
			query.Set("continue", next)
		}
	}
}

// SaveResource replaces the dashboard at the metadata's resourceVersion or, with none, creates it.
func (c *Client) SaveResource(ctx context.Context, api DashboardAPI, version string, metadata metav1.ObjectMeta, spec json.RawMessage) (*Resource, error) {
	method, address := http.MethodPost, c.resourceLink(api, version)
	if metadata.ResourceVersion != "" {
		method, address = http.MethodPut, c.resourceLink(api, version, metadata.Name)
	}
	sent := Resource{TypeMeta: metav1.TypeMeta{APIVersion: dashboardGroup + "/" + version, Kind: "Dashboard"}, Metadata: metadata, Spec: spec}
	var saved Resource
	// Strict validation refuses some of Grafana's own exports.
	return &saved, c.call(ctx, method, address+"?fieldValidation=Ignore", sent, &saved)
}
