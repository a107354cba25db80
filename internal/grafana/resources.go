package grafana

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
)

const dashboardGroup = "dashboard.grafana.app"

// ClassicVersion is the API version that stores and returns a classic dashboard as it is.
const ClassicVersion = "v0alpha1"

// DashboardAPI describes Grafana's Kubernetes-style API for dashboards, which is the only API that accepts schema v2.
type DashboardAPI struct {
	// Versions is empty before Grafana 12.
	Versions  []string
	Namespace string
	// BrowserSavesV2 means that a save in the browser may turn a classic dashboard into a v2 one.
	BrowserSavesV2 bool
}

// UnmigratedVersion returns the API version to read metadata in. In any version but v0alpha1, Grafana migrates each
// classic dashboard that it reads.
func (a DashboardAPI) UnmigratedVersion() string {
	if slices.Contains(a.Versions, ClassicVersion) {
		return ClassicVersion
	}
	return a.Versions[0]
}

// DashboardAPI discovers which versions are served, and under which namespace.
func (c *Client) DashboardAPI(ctx context.Context) (DashboardAPI, error) {
	var group metav1.APIGroup
	switch err := c.get(ctx, c.Link("apis", dashboardGroup), &group); {
	case isNotServed(err):
		return DashboardAPI{}, nil
	case err != nil:
		return DashboardAPI{}, err
	}

	var found DashboardAPI
	for _, version := range group.Versions {
		found.Versions = append(found.Versions, version.Version)
	}
	// Grafana 11.5 and 11.6 serve alpha versions only, and 11.5's v2alpha1 is classic JSON under another name.
	if !slices.ContainsFunc(found.Versions, func(version string) bool { return !strings.Contains(version, "alpha") }) {
		return DashboardAPI{}, nil
	}
	settings, err := c.settings(ctx)
	if err != nil && StatusCode(err)/100 != 4 {
		return DashboardAPI{}, err
	}
	found.Namespace = c.namespaceIn(settings)
	found.BrowserSavesV2 = settings.FeatureToggles.DashboardNewLayouts || slices.Contains(found.Versions, "v2")
	return found, nil
}

// Resource is an object under /apis, such as a dashboard in the DashboardAPI.
type Resource struct {
	metav1.TypeMeta `json:",inline"`
	Metadata        metav1.ObjectMeta `json:"metadata"`
	Spec            json.RawMessage   `json:"spec"`
	Status          struct {
		// Conversion is set if Grafana converted the spec from another version, for this read or for an earlier save.
		Conversion struct {
			StoredVersion string
			Failed        bool
		}
	} `json:"status,omitzero"`
}

// ID is the object's numeric id.
func (r *Resource) ID() int64 {
	id, _ := strconv.ParseInt(r.Metadata.Labels["grafana.app/deprecatedInternalID"], 10, 64) // 0 if it has none
	return id
}

func (c *Client) resourceLink(api DashboardAPI, version string, name ...string) string {
	return c.Link(append([]string{"apis", dashboardGroup, version, "namespaces", api.Namespace, "dashboards"}, name...)...)
}

// Resource returns a dashboard converted to an API version, or nil if it doesn't exist.
func (c *Client) Resource(ctx context.Context, api DashboardAPI, version, uid string) (*Resource, error) {
	return getOrNil[Resource](ctx, c, c.resourceLink(api, version, uid))
}

// ListResources calls each with the metadata of every dashboard.
func (c *Client) ListResources(ctx context.Context, api DashboardAPI, each func(*Resource)) error {
	const metadataOnly = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1, application/json"
	// Grafana also ends a page at 2 MiB of dashboards, even when it sends only their metadata.
	return c.listResources(ctx, api, url.Values{"limit": {"500"}}, metadataOnly, func(r *Resource) bool { each(r); return true })
}

// listResources reads page after page until each returns false.
func (c *Client) listResources(ctx context.Context, api DashboardAPI, query url.Values, accept string, each func(*Resource) bool) error {
	type metadataOnly struct{ Metadata metav1.ObjectMeta }
	return listPages(ctx, c, c.resourceLink(api, api.UnmigratedVersion()), query, accept, func(item metadataOnly) bool {
		return each(&Resource{Metadata: item.Metadata})
	})
}

// listPages decodes each item of a list under /apis as a T, until each returns false.
func listPages[T any](ctx context.Context, c *Client, address string, query url.Values, accept string, each func(T) bool) error {
	for seen := sets.New[string](); ; {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, address+"?"+query.Encode(), nil)
		if err != nil {
			return cleanError(err)
		}
		request.Header.Set("Accept", accept)
		var page struct {
			Metadata metav1.ListMeta
			Items    []T
		}
		if err := c.do(request, &page); err != nil {
			return err
		}
		for _, item := range page.Items {
			if !each(item) {
				return nil
			}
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

// SaveResource updates the dashboard if metadata's resourceVersion is current, or creates it if there is no resourceVersion.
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
