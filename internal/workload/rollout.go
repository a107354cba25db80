package workload

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
)

// Replicas returns the number of pods that a Deployment asks for, or 0 if d is nil.
func Replicas(d *appsv1.Deployment) int32 {
	if d == nil {
		return 0
	}
	return ptr.Deref(d.Spec.Replicas, 0)
}

// Available reports whether any pod serves. d may be nil.
func Available(d *appsv1.Deployment) bool { return Replicas(d) > 0 && d.Status.AvailableReplicas > 0 }

// CheckRollout returns nil once every pod has the current template and is available, and otherwise says why not.
func CheckRollout(d *appsv1.Deployment) error {
	if d == nil {
		return fault.New(api.ReasonProgressing, "the Deployment does not exist yet")
	}
	if Replicas(d) == 0 {
		return fault.New(api.ReasonProgressing, "Deployment %s is scaled to zero", d.Name)
	}
	if status := d.Status; status.ObservedGeneration >= d.Generation {
		if status.UpdatedReplicas == status.Replicas && status.AvailableReplicas >= Replicas(d) {
			return nil
		}
		for _, c := range status.Conditions {
			if c.Type == appsv1.DeploymentProgressing && c.Status == corev1.ConditionFalse ||
				c.Type == appsv1.DeploymentReplicaFailure && c.Status == corev1.ConditionTrue {
				return fault.New(api.ReasonRolloutFailed, "Deployment %s: %s", d.Name, c.Message)
			}
		}
	}
	return fault.New(api.ReasonProgressing, "waiting for the pod of Deployment %s", d.Name)
}
