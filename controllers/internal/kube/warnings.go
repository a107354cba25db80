package kube

import (
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
)

// WarnOfNewProblems emits a Warning for each failure, drift or doubt that after has and before did not.
func (c *Cluster) WarnOfNewProblems(about client.Object, before, after []metav1.Condition) {
	for _, now := range after {
		if was := meta.FindStatusCondition(before, now.Type); was != nil && was.Message == now.Message {
			continue
		}
		switch now.Type {
		case api.ConditionReady:
			c.warnIfNotReady(about, now)
		case api.ConditionDrifted, api.ConditionSourceInDoubt:
			c.Event(about, corev1.EventTypeWarning, now.Reason, now.Message)
		}
	}
}

// warnIfNotReady is given each new Ready condition. An applier that prunes first leaves a source missing for a moment
// in every edit, so the Warning for that waits as long as an apply may take, and the next condition cancels it.
func (c *Cluster) warnIfNotReady(about client.Object, ready metav1.Condition) {
	uid := about.GetUID()
	c.delayedWarnings.Delete(uid)
	switch {
	case ready.Status != metav1.ConditionFalse, ready.Reason == api.ReasonProgressing, ready.Reason == api.ReasonRemoving:
	case ready.Reason == api.ReasonSourceNotFound && c.applyTime > 0:
		copied := about.DeepCopyObject()
		c.delayedWarnings.Store(uid, copied)
		time.AfterFunc(c.applyTime, func() {
			if c.delayedWarnings.CompareAndDelete(uid, copied) && c.isLive(copied.(client.Object)) {
				c.Event(copied, corev1.EventTypeWarning, ready.Reason, ready.Message)
			}
		})
	default:
		c.Event(about, corev1.EventTypeWarning, ready.Reason, ready.Message)
	}
}

// isLive is false for a resource that was pruned together with its source.
func (c *Cluster) isLive(resource client.Object) bool {
	cached := resource.DeepCopyObject().(client.Object)
	return c.Cache.Get(c.lifetime, client.ObjectKeyFromObject(resource), cached) == nil && !Terminating(cached)
}
