package notificationpolicy

import (
	"cmp"
	"context"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/alerting"
	"hashboard.dev/hashboard/internal/kinds/shared"
)

// composition is a tree, and the version of each route that went into it, by key.
type composition struct {
	alerting.Composed
	branches map[string]alerting.Branch
	// hasMarks means that the routes' marks could be read.
	hasMarks bool
}

// compose returns the tree for the session's Grafana. A route that this Grafana can't take is refused by itself. Like a
// route whose resource is being deleted or is gone, it keeps the version that its mark has.
func (p policy) compose(ctx context.Context, s *adapter.Session) (composition, error) {
	if !p.Root.HasSelector() {
		return composition{Composed: p.Compose(nil)}, nil
	}
	declared, problems := p.candidates(s.Cluster, func(r api.Resource) bool { return s.IsSelectedBy(r) && r.GetDeletionTimestamp() == nil })
	marked, hasMarks, err := p.markedBranches(ctx, s)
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
	return composition{c, marked, hasMarks}, nil
}

// markedBranches returns the routes that have a mark and may still be in the tree, by key. Anyone who may edit dashboards
// can write such an annotation, so a mark counts only for a route that the tree has, or that its resource's status vouches for.
func (p policy) markedBranches(ctx context.Context, s *adapter.Session) (_ map[string]alerting.Branch, available bool, _ error) {
	marks, available, err := routeMarks.All(ctx, s)
	if err != nil {
		return nil, false, err
	}
	_, tree, err := readTree(ctx, s)
	resources := map[string]api.Resource{}
	for _, r := range s.Cluster.Resources(routeKind) {
		resources[r.GetNamespace()+"/"+r.GetName()] = r
	}
	inTree, vouchedFor := map[string]alerting.Branch{}, map[string]alerting.Branch{}
	for _, mark := range slices.Backward(marks) {
		b := mark.Branch
		if b == nil {
			continue
		}
		switch resource := resources[b.Key()]; {
		case !p.isAllowed(s, *b, resource):
		case b.IsIn(tree.Route):
			inTree[b.Key()] = *b
		case resource != nil && slices.ContainsFunc(resource.GetSyncStatus().Instances, func(record api.InstanceStatus) bool {
			return record.URL == treeURL(s) && record.Digest == route{*b}.Digest()
		}):
			b.Labels = resource.GetLabels()
			vouchedFor[b.Key()] = *b
		}
	}
	maps.Copy(vouchedFor, inTree)
	return vouchedFor, available, err
}

// isAllowed reports whether the policy and the Grafana still take a marked route, whose resource may be nil. A namespace
// that was pruned has no labels to be judged by, so its routes stay until the rules of removal let them go.
func (p policy) isAllowed(s *adapter.Session, b alerting.Branch, resource api.Resource) bool {
	if resource == nil {
		resource = &api.GrafanaNotificationPolicyRoute{ObjectMeta: metav1.ObjectMeta{Namespace: b.Namespace, Name: b.Name}}
	}
	return s.Cluster.NamespaceIsGone(b.Namespace) && p.consent.others != nil || p.consent.covers(s.Cluster, b.Namespace) && s.IsSelectedBy(resource)
}
