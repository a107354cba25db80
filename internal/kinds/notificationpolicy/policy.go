// Package notificationpolicy has the adapters for GrafanaNotificationPolicy and GrafanaNotificationPolicyRoute.
//
// Grafana has one tree for each organisation, and only the policy that holds it writes it, with the routes that
// it selects. A route's own sync writes no tree. It finds its route there, and then leaves a mark that
// keeps the route in the tree while the resource is broken or gone, until the rules of removal let it go.
package notificationpolicy

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/alerting"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/grafana"
	"hashboard.dev/hashboard/internal/kinds/shared"
	"hashboard.dev/hashboard/internal/render"
	"hashboard.dev/hashboard/internal/source"
)

const (
	policyKind, routeKind = "GrafanaNotificationPolicy", "GrafanaNotificationPolicyRoute"
	// Each of the two kinds provides its own key. A policy uses routes, and a route is a part of a policy.
	policyKey, routeKey = "notification policy", "notification route"
)

var Kind = adapter.Kind{
	Name:    policyKind,
	After:   []string{"GrafanaContactPoint", "GrafanaMuteTiming"},
	New:     func() api.Resource { return &api.GrafanaNotificationPolicy{} },
	NewList: func() client.ObjectList { return &api.GrafanaNotificationPolicyList{} },
	Declare: adapter.Typed(declarePolicy),
	Lock:    shared.NotificationLock,
	Remote:  treeRemote{},
}

func declarePolicy(p *api.GrafanaNotificationPolicy) adapter.Declaration {
	return adapter.Declaration{
		UID: grafana.TreeName, Provides: []string{policyKey, adapter.Resolving(api.ReasonInUse)}, Uses: []string{routeKey},
		Render: func(source.Content, []source.Content) (adapter.Rendered, error) {
			model, err := readPolicy(p)
			if err != nil {
				return nil, err
			}
			return model, nil
		},
	}
}

// policy is the model. It has only the resource's own routes, and its Binder adds the others.
type policy struct {
	alerting.Policy
	consent  consent
	editable bool
	// linked is set in the CLI, and has the routes among the manifests.
	linked []alerting.Branch
}

func readPolicy(p *api.GrafanaNotificationPolicy) (policy, error) {
	root, err := alerting.ReadRoute("spec.route.", p.Spec.Route)
	consent, consentErr := consentOf(p)
	if err = cmp.Or(err, consentErr); err != nil {
		return policy{}, fault.New(api.ReasonInvalidSpec, "%w", err)
	}
	return policy{
		Policy: alerting.Policy{Root: root, Namespace: p.Namespace, NamespaceLabel: p.Spec.NamespaceLabel}, consent: consent, editable: ptr.Deref(p.Spec.Editable, true),
	}, nil
}

func (p policy) UID() string    { return grafana.TreeName }
func (p policy) Digest() string { return render.Digest(alerting.Encode([]any{p.Root, p.editable})) }
func (p policy) Size() int      { return len(alerting.Encode(p.Root)) }

func (p policy) Binder() adapter.Binder {
	if !p.Root.HasSelector() {
		return nil
	}
	return p
}

// Bind describes the whole tree, so that the tree is written again when a route that it selects changes.
func (p policy) Bind(ctx context.Context, s *adapter.Session, _ time.Duration, past adapter.Binding) (adapter.Binding, error) {
	c, err := p.compose(ctx, s)
	if err != nil {
		return adapter.Binding{}, err
	}
	return c.binding(), c.checkMarks(past)
}

// marksRead is the Inputs of a tree that was composed with the routes' marks.
const marksRead = "marks"

// checkMarks fails if the marks were read for an earlier tree and can't be now. This tree would lack the routes that only a mark keeps.
func (c composition) checkMarks(past adapter.Binding) error {
	if past.Inputs == marksRead && !c.hasMarks {
		return fault.New(api.ReasonGrafanaError, "Grafana's annotations can no longer be read, and the tree's routes have their marks there; check the credentials, and any proxy")
	}
	return nil
}

func (c composition) binding() adapter.Binding {
	binding := adapter.Binding{Description: fmt.Sprintf("%d selected routes, %s", c.Placed.Len(), alerting.Hash(c.Tree)[:12])}
	if c.hasMarks {
		binding.Inputs = marksRead
	}
	if len(c.Refused) > 0 {
		binding.Note = "see the status of these routes, which are not in the tree as declared: " + fault.List(slices.Sorted(maps.Keys(c.Refused)))
	}
	return binding
}

func (p policy) Require(ctx context.Context, s *adapter.Session) error {
	destinations, err := shared.ListDestinations(ctx, s, p.Root)
	if err != nil {
		return err
	}
	return destinations.Check(p.Root)
}

func (p policy) Matches(ctx context.Context, s *adapter.Session, live *adapter.Live) (bool, error) {
	c, err := p.compose(ctx, s)
	return c.Tree.IsStoredAs(treeIn(live).Route), err
}

func (p policy) Put(ctx context.Context, s *adapter.Session, write adapter.Write) (*adapter.Live, error) {
	c, err := p.compose(ctx, s)
	if err = cmp.Or(err, c.checkMarks(adapter.BindingIn(&write.Mark))); err != nil {
		return nil, err
	}
	// The provisioning route has no condition, so the tree is read once more just before the write.
	a, stored, err := readTree(ctx, s)
	if err != nil {
		return nil, err
	} else if write.Live == nil && !isFree(stored) || write.Live != nil && liveTree(s, stored).Fingerprint != write.Live.Fingerprint {
		return nil, adapter.ErrStale
	}
	wanted := grafana.Tree{Route: c.Tree, Provenance: alerting.ProvenanceFor(p.editable), Version: stored.Version}
	err = treeMarks.Around(ctx, s, write, func() error {
		if c.Tree.IsStoredAs(stored.Route) && stored.Provenance == wanted.Provenance {
			return nil
		}
		if err := markNewVersions(ctx, s, c); err != nil {
			return err
		}
		return shared.SaveAs(wanted.Provenance, stored.Provenance, func(provenance alerting.Provenance) error {
			wanted.Provenance = provenance
			return a.SaveTree(ctx, wanted)
		})
	})
	if err == nil {
		_, stored, err = readTree(ctx, s)
	}
	if err != nil {
		return nil, err
	}
	return liveTree(s, stored), nil
}
