package controllers

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
)

const maxMessage = 2048

// verdict is the Ready condition, from which Reconciling and Stalled follow.
type verdict struct {
	ready           metav1.ConditionStatus
	reason, message string
}

var suspended = verdict{metav1.ConditionUnknown, api.ReasonSuspended, "spec.suspend is true, so nothing is written or checked"}

func succeeded(reason, message string) verdict { return verdict{metav1.ConditionTrue, reason, message} }
func failed(err error) verdict {
	return verdict{metav1.ConditionFalse, fault.Reason(err), fault.Stable(err).Error()}
}

func (v verdict) applyTo(status *api.Status, generation int64) {
	status.ObservedGeneration = generation
	meta.SetStatusCondition(&status.Conditions, metav1.Condition{
		Type: api.ConditionReady, Status: v.ready, ObservedGeneration: generation,
		Reason: v.reason, Message: fault.Clip(v.message, maxMessage),
	})
	failing := v.ready == metav1.ConditionFalse
	flag(status, api.ConditionReconciling, failing && fault.Transient(v.reason), v.reason, v.message)
	flag(status, api.ConditionStalled, failing && !fault.Transient(v.reason), v.reason, v.message)
}

// flag keeps a condition that is present only while it is true.
func flag(status *api.Status, condition string, raised bool, reason, message string) {
	if !raised {
		meta.RemoveStatusCondition(&status.Conditions, condition)
		return
	}
	meta.SetStatusCondition(&status.Conditions, metav1.Condition{
		Type: condition, Status: metav1.ConditionTrue, ObservedGeneration: status.ObservedGeneration,
		Reason: reason, Message: fault.Clip(message, maxMessage),
	})
}

// announce emits a Warning for each failure or drift that is new.
func (o *operator) announce(about runtime.Object, before, after []metav1.Condition) {
	for _, now := range after {
		alarming := now.Type == api.ConditionDrifted ||
			now.Type == api.ConditionReady && now.Status == metav1.ConditionFalse &&
				now.Reason != api.ReasonProgressing && now.Reason != api.ReasonRemoving
		if was := meta.FindStatusCondition(before, now.Type); alarming && (was == nil || was.Message != now.Message) {
			o.event(about, corev1.EventTypeWarning, now.Reason, now.Message)
		}
	}
}
