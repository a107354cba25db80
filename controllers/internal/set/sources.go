package set

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/controllers/internal/kube"
	"hashboard.dev/hashboard/internal/members"
	"hashboard.dev/hashboard/internal/source"
)

// notTheAuthors are the reasons that the author of a ConfigMap can do nothing about. Most of them hit all members at once.
var notTheAuthors = []string{
	api.ReasonNoMatchingInstance, api.ReasonNamespaceNotAllowed, api.ReasonUnreachable, api.ReasonRateLimited, api.ReasonUnauthorized, api.ReasonForbidden,
	api.ReasonGrafanaError, api.ReasonKubernetesError, api.ReasonInternalError, api.ReasonSourceNotFound, api.ReasonKeyNotFound, api.ReasonProvisioned,
}

// warnSources emits a Warning on the object that each new failure comes from, and a Normal Event once an object has no failure left.
// Its author may have no right to see the set. reported has the failures in the status before this reconcile, which an earlier process may have warned of.
func (r *Reconciler) warnSources(set api.Set, plan members.Plan, failures, reported []api.MemberFailure, st *state) {
	before, failing := st.warned.Union(sets.New(reported...)), sets.New[string]()
	st.warned = sets.New[api.MemberFailure]()
	for _, f := range failures {
		if failing.Insert(f.Source); !slices.Contains(notTheAuthors, f.Reason) {
			if st.warned.Insert(f); !before.Has(f) {
				r.eventOnSource(set, f.Source, corev1.EventTypeWarning, f.Reason, f.Message)
			}
		}
	}
	// A member that has been edited may well fail again, so its failure has not ended until it reports.
	if len(before) > 0 {
		awaited := awaitedMembers(plan)
		for f := range before {
			if awaited.Has(f.Name) && !slices.Contains(notTheAuthors, f.Reason) {
				failing.Insert(f.Source)
				st.warned.Insert(f)
			}
		}
	}
	for f := range before {
		if !failing.Has(f.Source) && !slices.Contains(notTheAuthors, f.Reason) {
			failing.Insert(f.Source)
			r.eventOnSource(set, f.Source, corev1.EventTypeNormal, api.ReasonRecovered, "nothing from this object is failing any more")
		}
	}
}

// awaitedMembers returns the names of the members that have yet to report on what the set now declares.
func awaitedMembers(plan members.Plan) sets.Set[string] {
	names, updating := sets.New[string](), uidsOf(plan.Update)
	for _, member := range slices.Concat(plan.Declared, plan.Create) {
		if currentReady(member) == nil || updating.Has(member.GetUID()) {
			names.Insert(member.GetName())
		}
	}
	return names
}

// eventOnSource does nothing if the object is gone. name is as in api.MemberFailure.Source.
func (r *Reconciler) eventOnSource(set api.Set, name, eventType, reason, message string) {
	kind, qualified, _ := strings.Cut(name, " ")
	key := kube.ParseName(qualified)
	object := r.Sources.Catalog.Get(kind, key.Namespace, key.Name)
	if object == nil {
		return
	}
	// Without the version, the recorder would take a failure that returns after an edit for a repeat, and hold it back.
	about := kube.Metadata(kind)
	about.Namespace, about.Name, about.ResourceVersion = object.Namespace, object.Name, fmt.Sprint(object.Version)
	// A Secret's uid is the key of the seals in statuses, so only its readers may know it.
	if kind != source.Secret {
		about.UID = types.UID(object.UID)
	}
	r.Cluster.Event(about, eventType, reason, fmt.Sprintf("%s %s/%s: %s", r.Kind.Name, set.GetNamespace(), set.GetName(), message))
}

// cleanSuperseded unlabels or deletes the older generations of a provisioning set's ConfigMaps, and returns
// false if that has to be tried again. A dashboard set has no picks, because its members do this themselves.
func (r *Reconciler) cleanSuperseded(ctx context.Context, set api.Set, families members.Families) (done bool) {
	done = true
	ready := meta.IsStatusConditionTrue(set.GetSetStatus().Conditions, api.ConditionReady)
	for _, family := range families {
		for _, pick := range family.Picks {
			for _, older := range pick.Superseded() {
				if (ready || pick.Ref.Superseded == api.SupersededUnlabel) && r.Cleaner.UserOf(ctx, older, pick.Ref.Superseded, set.GetUID()) == "" {
					done = r.Cleaner.Clean(ctx, set, pick, older) == nil && done
				}
			}
		}
	}
	return done
}
