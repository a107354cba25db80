package mirror

import (
	"context"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"hashboard.dev/hashboard/controllers/internal/kube"
	"hashboard.dev/hashboard/internal/conversion"
	"hashboard.dev/hashboard/internal/requeue"
)

// reconcileDelete deletes the mirror of a deleted original, and then takes grafana-operator's finalizer off the original.
func (r *Reconciler) reconcileDelete(ctx context.Context, s *scope) error {
	if s.state.missingSince.IsZero() {
		s.state.missingSince = s.now
	}
	// An applier that prunes first gets time to apply the converted manifest, and discovery to show that a CRD is being deleted.
	// A mirror that is being deleted already can't wait, because its removal is decided within that time.
	due := s.state.missingSince.Add(max(r.Options.SuccessorWait, time.Second))
	if s.now.Before(due) {
		if s.next.NoLaterThan(due); s.mirror == nil || !kube.Terminating(s.mirror) {
			return nil
		}
	}
	if s.mirror != nil {
		if err := r.deleteMirror(ctx, s); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	if s.original != nil && !s.now.Before(due) && controllerutil.ContainsFinalizer(s.original, conversion.Finalizer) {
		return r.removeOldFinalizer(ctx, s)
	}
	return nil
}

// deleteMirror keeps a mirror whose original has gone with its CRD. The state of any other decides whether its object leaves Grafana.
func (r *Reconciler) deleteMirror(ctx context.Context, s *scope) error {
	state := kube.MirrorStateOf(s.mirror)
	if state == kube.MirrorKept || kube.Terminating(s.mirror) && state != kube.MirrorActive {
		return nil
	}
	// The watch may be behind. The CRD is read second, so that its deletion shows if it is what has deleted the original.
	live := &metav1.PartialObjectMetadata{}
	live.SetGroupVersionKind(conversion.V5.WithKind(s.kind))
	switch err := r.Cluster.APIReader.Get(ctx, s.NamespacedName, live); {
	case err == nil && !kube.Terminating(live):
		s.next.NoLaterThan(s.now.Add(requeue.MaxPoll))
		return nil
	case !isAbsent(err) && err != nil:
		return err
	}
	switch lost, err := r.lostWithCRD(ctx, s); {
	case err != nil:
		return err
	case lost && (isSuspended(state) || kube.Terminating(s.mirror)):
		return nil
	case lost:
		return r.setState(ctx, s, kube.MirrorKept)
	case state == kube.MirrorActive:
		if err := r.setState(ctx, s, kube.MirrorRemoved); err != nil {
			return err
		}
	}
	// The precondition keeps a mirror to which a manifest has just been applied.
	return r.Cluster.Client.Delete(ctx, s.mirror.DeepCopyObject().(client.Object), client.Preconditions{ResourceVersion: new(s.mirror.GetResourceVersion())})
}

// isAbsent reports that an object doesn't exist, which is also so if its kind doesn't.
func isAbsent(err error) bool { return apierrors.IsNotFound(err) || meta.IsNoMatchError(err) }

// lostWithCRD reports that a missing original may never have been deleted by itself: its
// CRD is gone, is being deleted, has been installed again, or no longer serves this version.
func (r *Reconciler) lostWithCRD(ctx context.Context, s *scope) (bool, error) {
	crd, err := r.readCRD(ctx, s.oldKind)
	if err != nil {
		return apierrors.IsNotFound(err), client.IgnoreNotFound(err)
	}
	if recorded := recordOf(s.mirror).CRD; kube.Terminating(crd) || crd.UID != "" && recorded != "" && crd.UID != recorded {
		return true, nil
	}
	// Only discovery shows which versions are served. It is also all that an operator with only Roles can ask.
	return r.Cluster.CRDIsDeleted(ctx, conversion.V5, s.kind)
}

// readCRD returns the metadata of a kind's CRD. It is empty if the operator may not read CRDs.
func (r *Reconciler) readCRD(ctx context.Context, kind conversion.Kind) (*metav1.PartialObjectMetadata, error) {
	crd := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "apiextensions.k8s.io/v1", Kind: "CustomResourceDefinition"}}
	err := r.Cluster.APIReader.Get(ctx, client.ObjectKey{Name: kind.Resource + "." + conversion.V5.Group}, crd)
	if apierrors.IsForbidden(err) {
		return crd, nil
	}
	return crd, err
}
