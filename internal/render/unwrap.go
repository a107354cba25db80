package render

import (
	"errors"
	"strings"
)

// The API groups of the resources that wrap a dashboard.
const (
	resourceGroup = "dashboard.grafana.app/"
	grizzlyGroup  = "grizzly.grafana.com/"
)

// IsDashboardResource reports whether a document that looks like a Kubernetes manifest is meant for Grafana or grizzly, and holds a dashboard.
func IsDashboardResource(apiVersion, kind string) bool {
	return strings.HasPrefix(apiVersion, resourceGroup) || strings.HasPrefix(apiVersion, grizzlyGroup) && strings.EqualFold(kind, "Dashboard")
}

// exportKeys are what "export for sharing" adds to a dashboard.
var exportKeys = []string{"__inputs", "__requires", "__elements"}

// unwrapped is a dashboard without the API reply or resource that it came in.
type unwrapped struct {
	tree       map[string]any
	v2         bool
	apiVersion string
}

func unwrap(tree map[string]any) (unwrapped, error) {
	// A wrapper has no title, which distinguishes it from a dashboard that has a stray "dashboard" or "apiVersion" key.
	if inner := objectAt(tree, "dashboard"); inner != nil && tree["title"] == nil {
		tree = inner
	}
	if tree["apiVersion"] != nil && tree["title"] == nil {
		return unwrapResource(tree)
	}
	return unwrapped{tree: tree, v2: isV2Spec(tree)}, nil
}

// DashboardPath returns the keys that lead through a document's wrappers to its dashboard.
func DashboardPath(document map[string]any) (keys []string) {
	if inner := objectAt(document, "dashboard"); inner != nil && document["title"] == nil {
		document, keys = inner, []string{"dashboard"}
	}
	if document["apiVersion"] != nil && document["title"] == nil {
		return append(keys, "spec")
	}
	return keys
}

// IsV2Spec reports whether a dashboard without a wrapper is in schema v2.
func IsV2Spec(dashboard map[string]any) bool { return isV2Spec(dashboard) }

func isV2Spec(tree map[string]any) bool {
	return (objectAt(tree, "elements") != nil || objectAt(tree, "layout") != nil) && tree["panels"] == nil && tree["rows"] == nil
}

func unwrapResource(resource map[string]any) (unwrapped, error) {
	apiVersion, kind := textAt(resource, "apiVersion"), textAt(resource, "kind")
	// DashboardWithAccessInfo is the kind that Grafana's frontend fetches.
	if !IsDashboardResource(apiVersion, kind) || kind != "" && kind != "Dashboard" && kind != "DashboardWithAccessInfo" {
		return unwrapped{}, errors.New(`it has an "apiVersion" but is not a Dashboard of dashboard.grafana.app or grizzly.grafana.com; give the dashboard without what wraps it`)
	}
	u := unwrapped{tree: objectAt(resource, "spec")}
	if u.tree == nil {
		return unwrapped{}, errors.New(`a Dashboard resource needs a "spec" object`)
	}
	switch version := strings.TrimPrefix(apiVersion, resourceGroup); version {
	case grizzlyGroup + "v1alpha1", "v0alpha1", "v1alpha1", "v1beta1", "v1":
		if isV2Spec(u.tree) {
			return unwrapped{}, errors.New(`its "spec" is schema v2, but its "apiVersion" is not`)
		}
	case "v2alpha1", "v2beta1", "v2":
		if u.tree["panels"] != nil {
			return unwrapped{}, errors.New(`its "apiVersion" is schema v2, but its "spec" is not`)
		}
		u.v2, u.apiVersion = true, version
	default:
		return unwrapped{}, errors.New(`its "apiVersion" is none of v0alpha1, v1alpha1, v1beta1, v1, v2alpha1, v2beta1 and v2`)
	}
	if name := objectAt(resource, "metadata")["name"]; name != nil && name != "" {
		u.tree["uid"] = name
	}
	for _, key := range exportKeys {
		if u.tree[key] == nil && resource[key] != nil {
			u.tree[key] = resource[key]
		}
	}
	return u, nil
}
