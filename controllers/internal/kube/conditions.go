package kube

import (
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
)

const maxMessage = 2048

// Condition is the value of a condition, without its type and times.
type Condition struct {
	Status          metav1.ConditionStatus
	Reason, Message string
}

// Suspended is the Ready condition of a resource with spec.suspend.
var Suspended = Condition{metav1.ConditionUnknown, api.ReasonSuspended, "spec.suspend is true, so nothing is written or checked"}

// Succeeded is a true condition.
func Succeeded(reason, message string) Condition {
	return Condition{metav1.ConditionTrue, reason, message}
}

// Failed is a false condition with an error's reason and text.
func Failed(err error) Condition {
	return Condition{metav1.ConditionFalse, fault.Reason(err), fault.Stable(err).Error()}
}

// SetCondition sets a condition for the status's observed generation.
func SetCondition(status *api.Status, conditionType string, c Condition) {
	meta.SetStatusCondition(&status.Conditions, metav1.Condition{
		Type: conditionType, Status: c.Status, ObservedGeneration: status.ObservedGeneration,
		Reason: c.Reason, Message: fault.Clip(c.Message, maxMessage),
	})
}

// SetWhileTrue sets a condition that is present only while it is true, as kstatus expects of Reconciling and Stalled.
func SetWhileTrue(status *api.Status, conditionType string, isTrue bool, reason, message string) {
	if isTrue {
		SetCondition(status, conditionType, Succeeded(reason, message))
	} else {
		meta.RemoveStatusCondition(&status.Conditions, conditionType)
	}
}

// SetReady sets the observed generation and Ready. It derives Reconciling and Stalled from Ready, and SourceInDoubt from the choices.
func SetReady(status *api.Status, generation int64, ready Condition) {
	status.ObservedGeneration = generation
	SetCondition(status, api.ConditionReady, ready)
	failing, transient := ready.Status == metav1.ConditionFalse, fault.Transient(ready.Reason)
	SetWhileTrue(status, api.ConditionReconciling, failing && transient, ready.Reason, ready.Message)
	SetWhileTrue(status, api.ConditionStalled, failing && !transient, ready.Reason, ready.Message)

	var doubts []string
	for _, choice := range status.Choices {
		if choice.Doubt != "" {
			doubts = append(doubts, choice.Doubt)
		}
	}
	SetWhileTrue(status, api.ConditionSourceInDoubt, len(doubts) > 0, api.ReasonApplierDiffers, strings.Join(doubts, "; "))
}
