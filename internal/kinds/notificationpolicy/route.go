package notificationpolicy

import (
	"context"
	"encoding/json"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/alerting"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/kinds/shared"
	"hashboard.dev/hashboard/internal/ownership"
	"hashboard.dev/hashboard/internal/render"
	"hashboard.dev/hashboard/internal/source"
)

var RouteKind = adapter.Kind{
	Name:    routeKind,
	After:   []string{"GrafanaContactPoint", "GrafanaMuteTiming", policyKind},
	New:     func() api.Resource { return &api.GrafanaNotificationPolicyRoute{} },
	NewList: func() client.ObjectList { return &api.GrafanaNotificationPolicyRouteList{} },
	Declare: adapter.Typed(declareRoute),
	Lock:    shared.NotificationLock,
	Parents: parentsOf,
	Remote:  routeRemote{},
}

const routeMarks = shared.AnnotatedMarks("hashboard-route")

func declareRoute(r *api.GrafanaNotificationPolicyRoute) adapter.Declaration {
	return adapter.Declaration{
		UID: r.Namespace + "/" + r.Name, Provides: []string{routeKey}, PartOf: []string{policyKey},
		Render: func(source.Content, []source.Content) (adapter.Rendered, error) {
			branch, err := readBranch(r)
			if err != nil {
				return nil, err
			}
			return route{branch}, nil
		},
	}
}

// route is the model. Its labels may be out of date, because a change to them renders nothing again.
type route struct{ alerting.Branch }

func (r route) UID() string    { return r.Key() }
func (r route) Digest() string { return render.Digest(alerting.Encode(r.Route)) }
func (r route) Size() int      { return len(alerting.Encode(r.Route)) }

// Matches is true because Observe has found the route that the mark has, and the mark has this digest.
func (route) Matches(context.Context, *adapter.Session, *adapter.Live) (bool, error) {
	return true, nil
}

// Put marks the route once the policy has put it in the tree, and until then says what it waits for.
func (r route) Put(ctx context.Context, s *adapter.Session, write adapter.Write) (*adapter.Live, error) {
	holder, record := holderOf(s)
	if holder == nil {
		return nil, fault.New(api.ReasonPolicyNotReady, "waiting for a GrafanaNotificationPolicy to hold this Grafana's tree")
	}
	name := holder.Namespace + "/" + holder.Name
	p, err := readPolicy(holder)
	if err != nil {
		return nil, fault.New(api.ReasonPolicyNotReady, "the spec of GrafanaNotificationPolicy %s is invalid; see its status", name)
	}
	c, err := p.compose(ctx, s)
	if err != nil {
		return nil, err
	}
	_, tree, err := readTree(ctx, s)
	switch {
	case err != nil:
		return nil, err
	case c.Refused[r.Key()] != nil:
		return nil, c.Refused[r.Key()]
	case !c.Placed.Has(r.Key()):
		return nil, fault.New(api.ReasonPolicyNotFound, "GrafanaNotificationPolicy %s holds this Grafana's tree, and doesn't select this route, or does so through a route that has failed", name)
	case r.IsIn(tree.Route):
		branch := currentLabels(s, r.Branch)
		return liveRoute(s, branch), routeMarks.Write(ctx, s, shared.AnnotatedMark{Mark: write.Mark, Branch: &branch})
	case keepsEdits(holder) && record.Bindings == c.binding().Description:
		return nil, fault.New(api.ReasonPolicyNotReady, "someone has edited this route in Grafana, and the driftPolicy of GrafanaNotificationPolicy %s keeps that", name)
	case !meta.IsStatusConditionTrue(holder.Status.Conditions, api.ConditionReady):
		return nil, fault.New(api.ReasonPolicyNotReady, "waiting for GrafanaNotificationPolicy %s to write the tree; see its status", name)
	}
	s.Recheck(routeKey)
	return nil, fault.New(api.ReasonProgressing, "waiting for GrafanaNotificationPolicy %s to write the tree", name)
}

// markNewVersions adds a mark for each marked route that the tree is about to get in another version. The route's own sync
// may never see that version, and a route that then breaks would have no mark that matches the tree, and would leave it.
func markNewVersions(ctx context.Context, s *adapter.Session, c composition) error {
	if c.Placed.Len() == 0 {
		return nil
	}
	marks, _, err := routeMarks.All(ctx, s)
	if err != nil {
		return err
	}
	newest, isMarked := map[string]ownership.Mark{}, map[string]bool{}
	for _, mark := range slices.Backward(marks) {
		if b := mark.Branch; b != nil && c.Placed.Has(b.Key()) {
			newest[b.Key()] = mark.Mark
			isMarked[b.Key()] = isMarked[b.Key()] || alerting.Hash(b.Route) == alerting.Hash(c.branches[b.Key()].Route)
		}
	}
	for key, mark := range newest {
		if isMarked[key] {
			continue
		}
		// With no digest, the route's own sync replaces its marks by one.
		mark.Digest = ""
		if err := routeMarks.Add(ctx, s, shared.AnnotatedMark{Mark: mark, Branch: new(c.branches[key])}); err != nil {
			return err
		}
	}
	return nil
}

// holderOf returns the policy that holds the session's tree, or nil, and its record of the tree.
func holderOf(s *adapter.Session) (*api.GrafanaNotificationPolicy, api.InstanceStatus) {
	for _, resource := range s.Cluster.Resources(policyKind) {
		for _, record := range resource.GetSyncStatus().Instances {
			if record.OwnerID == s.Owner && record.URL == treeURL(s) {
				return resource.(*api.GrafanaNotificationPolicy), record
			}
		}
	}
	return nil, api.InstanceStatus{}
}

func keepsEdits(p *api.GrafanaNotificationPolicy) bool {
	return p != nil && (p.Spec.DriftPolicy == api.DriftReport || p.Spec.DriftPolicy == api.DriftIgnore)
}

// currentLabels returns the branch with the labels that its resource has now, if that exists.
func currentLabels(s *adapter.Session, branch alerting.Branch) alerting.Branch {
	for _, resource := range s.Cluster.Resources(routeKind) {
		if resource.GetNamespace() == branch.Namespace && resource.GetName() == branch.Name {
			branch.Labels = resource.GetLabels()
		}
	}
	return branch
}

type routeRemote struct{}

func (routeRemote) Noun() string { return "route" }

// List returns nothing, because a route is a part of the policy, which is listed.
func (routeRemote) List(context.Context, *adapter.Session) ([]string, error) {
	return nil, nil
}

func liveRoute(s *adapter.Session, branch alerting.Branch) *adapter.Live {
	return &adapter.Live{
		UID: branch.Key(), URL: treeURL(s), Body: alerting.Encode(branch), Fingerprint: alerting.Hash(branch.Route),
		Label: "route " + branch.Key(), Remedy: "give this resource another name",
	}
}

func branchIn(live *adapter.Live) (branch alerting.Branch) {
	_ = json.Unmarshal(live.Body, &branch) // liveRoute encoded it from the same type
	return branch
}

// Observe returns the route that the mark has. If the tree lacks that, or the resource has other labels by now, the mark
// loses its digest, so that the route is marked again. Drift is the policy's to report, or to keep.
func (routeRemote) Observe(ctx context.Context, s *adapter.Session, record api.InstanceStatus) (*adapter.Live, error) {
	found, available, err := routeMarks.Find(ctx, s, record.UID)
	switch {
	case err != nil:
		return nil, err
	case !available && record.Held():
		mark := &ownership.Mark{Owner: record.OwnerID, Resource: record.UID, UID: record.UID, Writer: record.Writer}
		// A proxy that answers 404 to everything looks like a Grafana with no annotations, until the tree is read.
		_, _, err := readTree(ctx, s)
		return &adapter.Live{UID: record.UID, URL: treeURL(s), Body: []byte("{}"), Mark: mark}, err
	case found == nil || found.Branch == nil:
		return nil, nil
	}
	_, tree, err := readTree(ctx, s)
	live := liveRoute(s, *found.Branch)
	holder, _ := holderOf(s)
	if live.Mark = &found.Mark; !found.Branch.IsIn(tree.Route) && !keepsEdits(holder) || alerting.Hash(currentLabels(s, *found.Branch)) != alerting.Hash(found.Branch) {
		live.Mark.Digest = ""
	}
	return live, err
}

func (routeRemote) Exists(ctx context.Context, s *adapter.Session, uid string) (bool, error) {
	found, available, err := routeMarks.Find(ctx, s, uid)
	return found != nil || !available, err
}

func (routeRemote) SetMark(ctx context.Context, s *adapter.Session, live *adapter.Live, mark ownership.Mark) error {
	return routeMarks.Write(ctx, s, shared.AnnotatedMark{Mark: mark, Branch: new(branchIn(live))})
}

// Delete drops the mark, and the policy then writes the tree without the route.
func (routeRemote) Delete(ctx context.Context, s *adapter.Session, uid string, _ *adapter.Live) error {
	defer s.Recheck(routeKey)
	return routeMarks.Delete(ctx, s, uid)
}
