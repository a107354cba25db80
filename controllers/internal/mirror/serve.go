package mirror

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/controllers/internal/kube"
	"hashboard.dev/hashboard/controllers/internal/optional"
	"hashboard.dev/hashboard/internal/conversion"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/requeue"
)

// The reasons of the Events on an original.
const (
	reasonNotCarriedOver     = "NotCarriedOver"
	reasonNotNeeded          = "NotNeeded"
	reasonBothOperators      = "BothOperators"
	reasonGrafanasUnreadable = "GrafanasUnreadable"
	reasonRouteNotServed     = "RouteNotServed"
)

// wanted is what a mirror should be.
type wanted struct {
	spec  map[string]any
	notes []conversion.Note
	// url is a Grafana's address, if it is known.
	url string
	// advice is added to the message in the original's status.
	advice string
}

// serve brings the mirror up to date or, if it is, the original. A mirror that can't be updated stays as it is.
func (r *Reconciler) serve(ctx context.Context, s *scope) error {
	contestedUntil := servedByOldOperatorUntil(s.original, recordOf(s.mirror))
	contested := s.now.Before(contestedUntil)
	if contested && s.mirror != nil && kube.MirrorStateOf(s.mirror) != kube.MirrorUnserved {
		s.next.NoLaterThan(contestedUntil)
		r.warnOnce(s, reasonBothOperators, fmt.Sprintf(
			"grafana-operator serves this object too, last at %s, so Hashboard leaves it alone; take it out of one of them", lastResync(s.original)))
		return r.setState(ctx, s, kube.MirrorContested)
	}
	grafanas, known := r.recordingGrafanas(s)
	if !known || r.waitsForRoutes(ctx, s) {
		return nil
	}

	want, problem := r.convert(ctx, s, grafanas)
	if problem == nil {
		var written bool
		if written, problem = r.writeMirror(ctx, s, want); written || kube.LostRace(problem) {
			return problem
		}
	}
	if apierrors.IsInvalid(problem) || apierrors.IsBadRequest(problem) {
		problem = fault.New(api.ReasonInvalidSpec, "the converted resource is refused: %w", problem)
	}
	problem = fault.Stable(problem)

	var err error
	switch {
	case !r.selects(s.original):
		// This is a Grafana whose status and workload are still grafana-operator's.
	case contested && problem != nil:
		// grafana-operator may still be serving the object, and then writes its status.
		s.next.NoLaterThan(contestedUntil)
		r.warnOnce(s, fault.Reason(problem), problem.Error())
	case s.mirror != nil && controllerutil.ContainsFinalizer(s.original, conversion.Finalizer):
		err = r.removeOldFinalizer(ctx, s)
	default:
		err = r.writeStatus(ctx, s, want, problem)
	}
	if fault.Unexpected(problem) {
		return cmp.Or(err, problem)
	}
	return err
}

// recordingGrafanas returns grafana-operator's Grafanas, if this is the first mirror of an object that it has applied.
// Their records are read only this once, so known is false, and the mirror has to wait, until all can be read.
func (r *Reconciler) recordingGrafanas(s *scope) (grafanas []map[string]any, known bool) {
	if s.mirror != nil || s.nameTaken || lastResync(s.original) == "" {
		return nil, true
	}
	grafanas, state := r.originals.grafanas()
	switch state {
	case optional.Known:
		return grafanas, true
	case optional.Unreadable:
		r.warnOnce(s, reasonGrafanasUnreadable,
			"this object is not served until Hashboard can list grafanas."+conversion.V5.Group+" in every namespace that it watches; grant it config/grafana-operator")
		s.next.NoLaterThan(s.now.Add(min(r.Options.Mirrors.Retry, requeue.MaxRetry)))
	default:
		s.next.NoLaterThan(s.now.Add(requeue.FirstRetry))
	}
	return nil, false
}

func (r *Reconciler) convert(ctx context.Context, s *scope, grafanas []map[string]any) (want wanted, err error) {
	// This comes first, so that the data is safe even if there can be no mirror.
	if s.kind == conversion.GrafanaKind && r.selects(s.original) {
		if err := r.freeData(ctx, s); err != nil {
			return want, err
		}
	}
	if err := r.freeTokenSecrets(ctx, s); err != nil {
		return want, err
	}
	if s.nameTaken {
		return want, fault.New(api.ReasonNotOwned,
			"%s.%s/%s exists and is not a mirror, so it is left as it is; delete this object if that resource replaces it, or else rename one of them",
			s.oldKind.Resource, api.GroupVersion.Group, s.Name)
	}
	previous := s.state.deletedSpec
	if s.mirror != nil {
		previous = specOf(s.mirror)
	}
	original := s.original.Object
	if s.kind == conversion.GrafanaKind {
		original = keepClientSettings(s, previous)
	}
	if want.spec, want.notes, err = conversion.Mirror(original, previous, grafanas); err != nil {
		return want, fault.New(api.ReasonInvalidSpec, "it can't be converted: %w", err)
	}
	if s.kind == conversion.GrafanaKind {
		return r.takeOverGrafana(ctx, s, want)
	}
	return want, nil
}

// awaitNextMirror is for a mirror that is being deleted while its original exists. Another is created once it is gone.
func (r *Reconciler) awaitNextMirror(ctx context.Context, s *scope) error {
	s.state.deletedSpec = specOf(s.mirror)
	if kube.OutlivesDeletion(s.mirror) {
		return nil
	}
	return r.setState(ctx, s, kube.MirrorActive) // the original is back before its object was removed
}

func (r *Reconciler) removeOldFinalizer(ctx context.Context, s *scope) error {
	changed := s.original.DeepCopy()
	changed.SetFinalizers(slices.DeleteFunc(changed.GetFinalizers(), func(name string) bool { return name == conversion.Finalizer }))
	return client.IgnoreNotFound(r.Cluster.Client.Patch(ctx, changed, client.MergeFromWithOptions(s.original, client.MergeFromWithOptimisticLock{})))
}

func (r *Reconciler) reportNotes(s *scope, notes []conversion.Note) {
	for _, note := range notes {
		if note.Harmless {
			r.Cluster.Event(s.original, corev1.EventTypeNormal, reasonNotNeeded, note.Message)
		} else {
			r.Cluster.Event(s.original, corev1.EventTypeWarning, reasonNotCarriedOver, note.Message)
		}
	}
}

// warnOnce is for a problem that the original's status can't show.
func (r *Reconciler) warnOnce(s *scope, reason, note string) {
	if s.state.lastWarning != note {
		s.state.lastWarning = note
		r.Cluster.Event(s.original, corev1.EventTypeWarning, reason, note)
	}
}
