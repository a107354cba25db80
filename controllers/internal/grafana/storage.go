package grafana

import (
	"cmp"
	"context"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	corev1ac "k8s.io/client-go/applyconfigurations/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/controllers/internal/kube"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/workload"
)

// storageResult is what the StorageReady condition is made from.
type storageResult struct {
	workload.StorageCondition
	// checked is false if the reconcile did not get as far as the PVC.
	checked bool
	// retainedPVCs describes the PVCs of deleted Grafanas that may hold this Grafana's data.
	retainedPVCs string
	// stopPod means that the PVC is being replaced, and can't go while a pod mounts it.
	stopPod bool
}

func (s storageResult) failing() bool { return s.Reason != "" && !s.Ready }

// reconcileStorage fails only if a request does, or if there is no PVC to
// mount. A rollout would then replace a working pod with one that can't start.
func (r *Reconciler) reconcileStorage(ctx context.Context, s *scope) (result storageResult, err error) {
	switch name, pvc := workload.MountedPVC(s.grafana), s.live.pvc; {
	case workload.GeneratesPVC(s.grafana):
		result, err = r.reconcileGeneratedPVC(ctx, s)
	case name != "":
		result.StorageCondition, err = r.checkUsersPVC(ctx, s, name)
	case pvc != nil && pvc.Labels[api.GrafanaLabel] == s.grafana.Name:
		result.StorageCondition = workload.Unmounted(pvc.Name)
	}
	if fault.Unexpected(err) {
		return storageResult{}, err // the result would describe a step that did not happen
	}
	result.checked = true
	return result, err
}

func (r *Reconciler) checkUsersPVC(ctx context.Context, s *scope, name string) (workload.StorageCondition, error) {
	pvc, err := getOrNil(ctx, r.Cluster.APIReader, s.key(name), &corev1.PersistentVolumeClaim{})
	if pvc != nil {
		condition := workload.PlanPVC(s.grafana, pvc).Condition
		return condition, condition.Unmountable()
	}
	others := pvcList()
	if err == nil {
		err = r.Cluster.APIReader.List(ctx, others, client.InNamespace(s.grafana.Namespace))
	}
	condition := workload.MissingPVC(name, others.Items)
	return condition, cmp.Or(err, condition.Unmountable())
}

func (r *Reconciler) reconcileGeneratedPVC(ctx context.Context, s *scope) (result storageResult, err error) {
	pvc := s.live.pvc
	plan := workload.PlanPVC(s.grafana, pvc)
	result.StorageCondition = plan.Condition
	switch plan.Action {
	case workload.Untouched:
	case workload.Create:
		err = r.applyPVC(ctx, s, workload.NewPVC(s.grafana))
	case workload.Replace:
		err = r.deletePVC(ctx, s, pvc)
		result.stopPod = err == nil
	case workload.Grow:
		// A Role can't read StorageClasses, so it is left to admission to say whether the class can expand.
		patch := workload.GrowthPatch(s.grafana, pvc)
		err = r.write(s, "the size", patch, func() error { return r.Cluster.Client.Patch(ctx, pvc, client.RawPatch(types.MergePatchType, patch)) })
		if fault.Reason(err) == api.ReasonRejected {
			result.StorageCondition, err = workload.CannotExpand(pvc, err), nil
		}
		if err == nil {
			err = r.updatePVCMetadata(ctx, s, pvc)
		}
	case workload.Keep:
		err = r.updatePVCMetadata(ctx, s, pvc)
	}
	if fault.Reason(err) == api.ReasonRejected {
		result.StorageCondition = workload.StorageCondition{Reason: api.ReasonRejected, Message: err.Error()}
		if pvc != nil {
			err = nil // a pod can still mount the PVC as it is
		}
	}
	if err == nil && pvc != nil {
		result.retainedPVCs, err = r.findRetainedPVCs(ctx, pvc)
	}
	return result, cmp.Or(err, plan.Condition.Unmountable())
}

func (r *Reconciler) applyPVC(ctx context.Context, s *scope, pvc *corev1ac.PersistentVolumeClaimApplyConfiguration) error {
	return r.write(s, "claim "+*pvc.Name, pvc, func() error { return r.Cluster.Client.Apply(ctx, pvc, client.ForceOwnership) })
}

func (r *Reconciler) updatePVCMetadata(ctx context.Context, s *scope, pvc *corev1.PersistentVolumeClaim) error {
	update, err := workload.PVCMetadataUpdate(s.grafana, pvc)
	if update == nil {
		return err
	}
	return r.applyPVC(ctx, s, update)
}

// deletePVC first creates the replacement in a dry run, so that no data is lost for a PVC that can't be made.
func (r *Reconciler) deletePVC(ctx context.Context, s *scope, pvc *corev1.PersistentVolumeClaim) error {
	if kube.Terminating(pvc) {
		return nil
	}
	replacement := workload.NewPVC(s.grafana).WithName(pvc.Name + "-" + string(pvc.UID))
	return r.write(s, "the replacement of claim "+pvc.Name, replacement, func() error {
		// An exceeded quota proves nothing, since the old PVC still counts towards it.
		if err := r.Cluster.Client.Apply(ctx, replacement, client.DryRunAll); err != nil && !exceedsQuota(err) {
			return err
		}
		if err := r.Cluster.Client.Delete(ctx, pvc, client.Preconditions{UID: &pvc.UID, ResourceVersion: &pvc.ResourceVersion}); err != nil {
			return err
		}
		r.Cluster.Event(s.grafana, corev1.EventTypeWarning, api.ReasonClaimReplaced, "deleted claim "+pvc.Name+" with uid "+string(pvc.UID)+", as replaceClaimUID asks")
		return nil
	})
}

// exceedsQuota goes by the text, as a LimitRange or a policy answers with the same status.
func exceedsQuota(err error) bool {
	return apierrors.IsForbidden(err) && strings.Contains(err.Error(), "exceeded quota")
}

func (r *Reconciler) findRetainedPVCs(ctx context.Context, own *corev1.PersistentVolumeClaim) (string, error) {
	pvcs := pvcList()
	if err := r.Cluster.Cache.List(ctx, pvcs, client.InNamespace(own.Namespace)); err != nil {
		return "", err
	}
	grafanas, err := r.Cluster.Grafanas(ctx, client.InNamespace(own.Namespace))
	return workload.OrphanedPVCsMessage(own, pvcs.Items, grafanas), err
}

func pvcList() *metav1.PartialObjectMetadataList {
	return &metav1.PartialObjectMetadataList{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: pvcKind.Kind + "List"}}
}

// protectData removes the Grafana's owner reference from the PVC and the admin Secrets, unless the spec says to delete
// them with the Grafana. It is the first write, so that neither spec.suspend nor a mistake in the spec can prevent it.
func (r *Reconciler) protectData(ctx context.Context, s *scope) error {
	if !s.dataOutlivesGrafana() {
		return nil
	}
	var objects []client.Object
	for _, secret := range []*corev1.Secret{s.live.credentials.Wanted, s.live.credentials.Applied} {
		if secret != nil {
			objects = append(objects, secret)
		}
	}
	if s.live.pvc != nil {
		objects = append(objects, s.live.pvc)
	}
	for _, object := range objects {
		if workload.OwnedBy(s.grafana, object) {
			patch := client.MergeFromWithOptions(object.DeepCopyObject().(client.Object), client.MergeFromWithOptimisticLock{})
			workload.SetOwned(s.grafana, object, false)
			if err := r.Cluster.Client.Patch(ctx, object, patch); err != nil {
				return err
			}
		}
	}
	return nil
}

// dataOutlivesGrafana reports whether a PVC stays when the Grafana is deleted. The admin login for its database must then stay too.
func (s *scope) dataOutlivesGrafana() bool {
	return workload.PVCOutlives(s.grafana, s.live.pvc) || workload.MountedPVC(s.grafana) != "" && !workload.DeletesPVC(s.grafana)
}
