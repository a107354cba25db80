// Package superseded unlabels or deletes the older generations of a ConfigMap,
// for references that ask for it with the field superseded.
package superseded

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/controllers/internal/index"
	"hashboard.dev/hashboard/controllers/internal/kube"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/members"
	"hashboard.dev/hashboard/internal/source"
	"hashboard.dev/hashboard/internal/workload"
)

// Cleaner is shared by the reconcilers of resources and of Grafanas, since one ConfigMap may serve both.
type Cleaner struct {
	Cluster *kube.Cluster
	Sources *kube.Sources
	Kinds   index.Kinds
}

// Clean applies the pick's policy to one of its older generations, and emits an Event on owner.
// The caller first checks with UserOf that nothing else uses the generation.
func (c Cleaner) Clean(ctx context.Context, owner client.Object, pick source.Pick, older source.Object) error {
	switch done, err := c.apply(ctx, pick, older); {
	case err == nil:
		c.Cluster.Event(owner, corev1.EventTypeNormal, api.ReasonSuperseded, fmt.Sprintf("%s %s, superseded by %s", done, older.Name, pick.Winner.Name))
	case apierrors.IsConflict(err), apierrors.IsNotFound(err):
		// The ConfigMap has changed since it was ranked, and that change enqueues the owner again.
	default:
		err = fault.Stable(fmt.Errorf("%s could not be %s: %w", older.Name, done, err))
		c.Cluster.Warn(owner, err)
		return err
	}
	return nil
}

func (c Cleaner) apply(ctx context.Context, pick source.Pick, older source.Object) (done string, err error) {
	object := kube.Metadata(older.Kind)
	object.Namespace, object.Name = older.Namespace, older.Name
	if pick.Ref.Superseded == api.SupersededDelete {
		return "deleted", c.Cluster.Client.Delete(ctx, object, client.Preconditions{
			UID: new(types.UID(older.UID)), ResourceVersion: new(strconv.FormatUint(older.Version, 10)),
		})
	}
	patch, err := pick.UnlabelPatch(older)
	if err == nil {
		err = c.Cluster.Client.Patch(ctx, object, client.RawPatch(types.MergePatchType, patch))
	}
	return "unlabelled", err
}

// UserOf names a resource or a Grafana that still uses a ConfigMap, or returns "". It ignores the resource whose uid is except.
func (c Cleaner) UserOf(ctx context.Context, object source.Object, policy api.SupersededPolicy, except types.UID) string {
	for _, kind := range c.Kinds {
		for _, other := range kind.UsingSource(ctx, object) {
			if other.GetUID() != except && !kube.Terminating(other) && c.resourceUses(ctx, kind, other, object, policy) {
				return kind.Name + " " + other.GetName()
			}
		}
	}
	for _, kind := range members.Kinds {
		for _, set := range c.Cluster.Sets(ctx, kind) {
			// The members of the other sets read their ConfigMaps themselves, and were checked above.
			if kind.Copies && set.GetUID() != except && c.setUses(ctx, set, object) {
				return kind.Name + " " + set.GetName()
			}
		}
	}
	grafanas, _ := c.Cluster.Grafanas(ctx, client.InNamespace(object.Namespace)) // the caller has just read from the same cache
	for i := range grafanas {
		if c.grafanaUses(ctx, &grafanas[i], object) {
			return "Grafana " + grafanas[i].Name
		}
	}
	return ""
}

// resourceUses reports whether a ConfigMap is a resource's current generation, or the source of its last good version.
func (c Cleaner) resourceUses(ctx context.Context, kind index.Kind, resource api.Resource, object source.Object, policy api.SupersededPolicy) bool {
	isLastGood := slices.ContainsFunc(index.AcceptedSources(resource), func(from api.SourceStatus) bool {
		return from.Kind == object.Kind && from.Namespace == object.Namespace && from.Name == object.Name
	})
	for _, ref := range kind.Declare(resource).Refs() {
		if !ref.Matches(object) || c.Sources.Readers.Check(resource.GetNamespace(), ref.Namespace) != nil {
			continue
		}
		switch pick, err := c.Sources.Resolve(ctx, ref, source.RecordedChoice(resource.GetSyncStatus().Choices, ref)); {
		case err != nil:
		case pick.Winner.Name == object.Name:
			return true
		case policy == api.SupersededUnlabel && ref.Superseded == policy && !resource.GetSyncSpec().Suspend:
			// This resource would unlabel the ConfigMap too. If each waited for the other,
			// the label would stay, and the revert of a broken release would go unnoticed.
			isLastGood = false
		}
	}
	return isLastGood
}

// setUses reports whether a ConfigMap is the current generation of a provisioning set's files or variables.
func (c Cleaner) setUses(ctx context.Context, set api.Set, object source.Object) bool {
	refs := members.EnvRefs(set)
	if members.Selects(set, object) {
		refs = append(refs, members.FileRef(set, members.FamilyOf(object)))
	}
	return slices.ContainsFunc(refs, func(ref source.Ref) bool {
		if !ref.Matches(object) {
			return false
		}
		pick, err := c.Sources.Resolve(ctx, ref, source.RecordedChoice(set.GetSetStatus().Choices, ref))
		return err == nil && pick.Winner.Name == object.Name
	})
}

// grafanaUses reports whether a ConfigMap is a current config layer of a Grafana, or goes into its pod.
func (c Cleaner) grafanaUses(ctx context.Context, g *api.Grafana, object source.Object) bool {
	return slices.ContainsFunc(workload.PodRefs(g), func(ref workload.PodRef) bool { return ref.Kind == object.Kind && ref.Name == object.Name }) ||
		slices.ContainsFunc(workload.LayerRefs(g), func(ref source.Ref) bool {
			if !ref.Matches(object) {
				return false
			}
			pick, err := c.Sources.Resolve(ctx, ref, source.RecordedChoice(g.Status.Choices, ref))
			return err != nil || pick.Winner.Name == object.Name
		})
}
