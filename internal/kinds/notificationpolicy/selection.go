package notificationpolicy

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/alerting"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/kinds/shared"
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

// readBranch also returns a branch beside an error, so that a selector can still be matched against its labels.
func readBranch(r *api.GrafanaNotificationPolicyRoute) (alerting.Branch, error) {
	branch := alerting.Branch{Namespace: r.Namespace, Name: r.Name, Labels: r.Labels}
	route, err := alerting.ReadRoute("spec.", r.Spec)
	if err != nil {
		return branch, fault.New(api.ReasonInvalidSpec, "%w", err)
	}
	branch.Route = route
	return branch, nil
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

// parentsOf implements the route's Kind.Parents.
func parentsOf(route api.Resource, cluster adapter.Cluster) (parents []api.Resource, _ error) {
	key, unreadable := route.GetNamespace()+"/"+route.GetName(), ""
	for _, resource := range cluster.Resources(policyKind) {
		p, err := readPolicy(resource.(*api.GrafanaNotificationPolicy))
		if err != nil {
			if c, _ := consentOf(resource.(*api.GrafanaNotificationPolicy)); c.covers(cluster, route.GetNamespace()) {
				unreadable = resource.GetNamespace() + "/" + resource.GetName()
			}
			continue
		}
		if branches, _ := p.candidates(cluster, func(api.Resource) bool { return true }); slices.Contains(p.selected(branches), key) {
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
		"no GrafanaNotificationPolicy selects this route; a routeSelector must match its labels and, in another namespace, the policy's routeNamespaces this one")
}

// composition is a tree, and the version of each route that went into it, by key.
type composition struct {
	alerting.Composed
	branches map[string]alerting.Branch
}

// compose returns the tree for the session's Grafana. A route that this Grafana can't take is refused by itself. Like a
// route whose resource is being deleted or is gone, it keeps the version that its mark has, as long as the tree still has that.
func (p policy) compose(ctx context.Context, s *adapter.Session) (composition, error) {
	if !p.Root.HasSelector() {
		return composition{Composed: p.Compose(nil)}, nil
	}
	declared, problems := p.candidates(s.Cluster, func(r api.Resource) bool { return s.Admits(r.GetNamespace()) && r.GetDeletionTimestamp() == nil })
	marked, err := p.markedBranches(ctx, s)
	if err != nil {
		return composition{}, err
	}
	var routes []alerting.Route
	for _, branch := range declared {
		routes = append(routes, branch.Route)
		// The resource's labels decide whether it is selected, whichever version of it is used.
		if lastGood, found := marked[branch.Key()]; found {
			lastGood.Labels = branch.Labels
			marked[branch.Key()] = lastGood
		}
	}
	destinations, err := shared.ListDestinations(ctx, s, routes...)
	if err != nil {
		return composition{}, err
	}

	refused, selected := map[string]error{}, p.selected(slices.Concat(declared, slices.Collect(maps.Values(marked))))
	maps.Copy(problems, p.Compose(declared).Refused)
	for _, branch := range declared {
		key := branch.Key()
		if problem := cmp.Or(problems[key], destinations.Check(branch.Route)); problem == nil {
			marked[key] = branch
		} else if slices.Contains(selected, key) {
			refused[key] = problem
		}
	}
	c := p.Compose(slices.Collect(maps.Values(marked)))
	maps.Copy(c.Refused, refused)
	return composition{c, marked}, nil
}

// markedBranches returns the routes that have a mark, by key. Anyone who may edit dashboards can write
// such an annotation, so a mark counts only for a route that the tree has already.
func (p policy) markedBranches(ctx context.Context, s *adapter.Session) (map[string]alerting.Branch, error) {
	marks, err := routeMarks.All(ctx, s)
	if err != nil {
		return nil, err
	}
	_, tree, err := readTree(ctx, s)
	branches := map[string]alerting.Branch{}
	for _, mark := range slices.Backward(marks) {
		if b := mark.Branch; b != nil && b.IsIn(tree.Route) && p.consent.covers(s.Cluster, b.Namespace) && s.Admits(b.Namespace) {
			branches[b.Key()] = *b
		}
	}
	return branches, err
}
