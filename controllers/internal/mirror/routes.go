package mirror

import (
	"context"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"hashboard.dev/hashboard/controllers/internal/kube"
	"hashboard.dev/hashboard/internal/requeue"
)

// routePatience is how long a policy waits without a Warning. The routes' mirrors usually come at once.
const routePatience = 5 * time.Second

// waitsForRoutes holds back a policy's first mirror until each route that grafana-operator put in the tree has
// a resource of Hashboard's. The mirror would otherwise write the tree without that route, and misroute its alerts.
func (r *Reconciler) waitsForRoutes(ctx context.Context, s *scope) bool {
	missing := ""
	if s.mirror == nil && !s.nameTaken {
		missing = r.missingRoute(ctx, s.original)
	}
	if missing == "" {
		s.state.routeMissingSince = time.Time{}
		return false
	}
	if s.state.routeMissingSince.IsZero() {
		s.state.routeMissingSince = s.now
	}
	pause := requeue.FirstRetry
	if s.now.Sub(s.state.routeMissingSince) >= routePatience {
		pause = requeue.MaxRetry
		r.warnOnce(s, reasonRouteNotServed, "this policy is not served until its route "+missing+
			" is, or the tree would lose that route; have the flags cover the route, or correct it")
	}
	s.next.NoLaterThan(s.now.Add(pause))
	return true
}

// missingRoute returns the namespace/name of a route in a policy's status that has no resource of Hashboard's, or "".
func (r *Reconciler) missingRoute(ctx context.Context, policy *unstructured.Unstructured) string {
	routes, _, _ := unstructured.NestedStringSlice(policy.Object, "status", "discoveredRoutes") // other kinds have none
	for _, route := range routes {
		namespace, name, _ := strings.Cut(route, "/")
		req := request{routeKind, types.NamespacedName{Namespace: namespace, Name: name}}
		if original, known := r.originals.get(req); known && (original == nil || kube.Terminating(original)) {
			continue // it has been deleted since
		}
		if r.Cluster.Cache.Get(ctx, req.NamespacedName, r.newResource(routeKind), client.UnsafeDisableDeepCopy) != nil {
			return route
		}
	}
	return ""
}
