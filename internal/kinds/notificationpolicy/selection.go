package notificationpolicy

import (
	"fmt"
	"maps"
	"slices"

	lru "github.com/hashicorp/golang-lru/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/alerting"
	"hashboard.dev/hashboard/internal/fault"
)

// consent says from which namespaces a policy takes routes.
type consent struct {
	own    string
	others *metav1.LabelSelector
}

func consentOf(p *api.GrafanaNotificationPolicy) (consent, error) {
	c := consent{p.Namespace, p.Spec.RouteNamespaces}
	if c.others == nil && p.Spec.AllowCrossNamespaceImport {
		c.others = &metav1.LabelSelector{}
	}
	if _, err := metav1.LabelSelectorAsSelector(c.others); err != nil {
		return c, fmt.Errorf("spec.routeNamespaces: %w", err)
	}
	return c, nil
}

func (c consent) covers(cluster adapter.Cluster, namespace string) bool {
	return namespace == c.own || cluster.SelectsNamespace(c.others, namespace)
}

// readRoutes remembers what each generation of a route resource was read as, since every route's reconcile looks at all of them.
var readRoutes, _ = lru.New[routeVersion, readRoute](4096) // fails only for a size below 1

type routeVersion struct {
	uid        types.UID
	generation int64
}

type readRoute struct {
	route alerting.Route
	err   error
}

// readBranch returns what it could read beside an error, so that the selectors in and above an invalid route still lead somewhere.
func readBranch(r *api.GrafanaNotificationPolicyRoute) (alerting.Branch, error) {
	version := routeVersion{r.UID, r.Generation}
	read, known := readRoutes.Get(version)
	if !known {
		if read.route, read.err = alerting.ReadRoute("spec.", r.Spec.Route); read.err != nil {
			read.err = fault.New(api.ReasonInvalidSpec, "%w", read.err)
		}
		if r.UID != "" { // a manifest has none
			readRoutes.Add(version, read)
		}
	}
	return alerting.Branch{Namespace: r.Namespace, Name: r.Name, Labels: r.Labels, Route: read.route}, read.err
}

// candidates returns the route resources of the namespaces that the policy consents to, and why some are invalid.
func (p policy) candidates(cluster adapter.Cluster, keep func(api.Resource) bool) (branches []alerting.Branch, invalid map[string]error) {
	invalid = map[string]error{}
	for _, resource := range cluster.Resources(routeKind) {
		if p.consent.covers(cluster, resource.GetNamespace()) && keep(resource) {
			branch, err := readBranch(resource.(*api.GrafanaNotificationPolicyRoute))
			if branches = append(branches, branch); err != nil {
				invalid[branch.Key()] = err
			}
		}
	}
	return branches, invalid
}

// selected returns the keys of the branches that a selector leads to, whether or not they can be placed.
func (p policy) selected(branches []alerting.Branch) []string {
	c := p.Compose(branches)
	return slices.AppendSeq(c.Placed.UnsortedList(), maps.Keys(c.Refused))
}

// selects reads the other routes only if none of the policy's own selectors matches the branch.
func (p policy) selects(cluster adapter.Cluster, branch alerting.Branch) bool {
	if slices.Contains(p.selected([]alerting.Branch{branch}), branch.Key()) {
		return true
	}
	branches, _ := p.candidates(cluster, func(api.Resource) bool { return true })
	return slices.Contains(p.selected(branches), branch.Key())
}

// parentsOf implements the route's Kind.Parents.
func parentsOf(route api.Resource, cluster adapter.Cluster) (parents []api.Resource, _ error) {
	own, _ := readBranch(route.(*api.GrafanaNotificationPolicyRoute)) // an invalid route has parents too
	unreadable := ""
	for _, resource := range cluster.Resources(policyKind) {
		p, err := readPolicy(resource.(*api.GrafanaNotificationPolicy))
		if err != nil {
			if c, _ := consentOf(resource.(*api.GrafanaNotificationPolicy)); c.covers(cluster, route.GetNamespace()) {
				unreadable = resource.GetNamespace() + "/" + resource.GetName()
			}
			continue
		}
		if p.consent.covers(cluster, own.Namespace) && p.selects(cluster, own) {
			parents = append(parents, resource)
		}
	}
	switch {
	case len(parents) > 0:
		return parents, nil
	case unreadable != "":
		return nil, fault.New(api.ReasonPolicyNotReady, "the spec of GrafanaNotificationPolicy %s is invalid; see its status", unreadable)
	}
	return nil, fault.New(api.ReasonPolicyNotFound,
		"no GrafanaNotificationPolicy selects this route; check its labels against the policy's routeSelector and, if the policy is in another namespace, that its routeNamespaces includes this one")
}
