package mirror

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/controllers/internal/kube"
	"hashboard.dev/hashboard/internal/conversion"
	"hashboard.dev/hashboard/internal/fault"
)

// An original gets only conditions of grafana-operator's own types. Argo CD takes any false condition
// for a failure, and after an undo grafana-operator would never remove one of a type that it doesn't know.
const (
	conditionSuspended   = "Suspended"
	conditionNoInstance  = "NoMatchingInstance"
	conditionUIDMismatch = "FolderUIDMismatch"

	// messagePrefix starts each message, and so shows who wrote a status.
	messagePrefix = "Hashboard: "
	maxMessage    = 2048
)

// outcome is what an original's status is made from.
type outcome struct {
	ready kube.Condition
	// held is the mirror's object on the first Grafana that has it, or zero.
	held api.InstanceStatus
	// These are only for a Grafana.
	url, version, advice string
}

// outcomeOf returns false while the mirror has no outcome for its current spec. The original then keeps its status.
func outcomeOf(mirror client.Object, problem error) (o outcome, concluded bool) {
	var status api.Status
	switch mirror := mirror.(type) {
	case *api.Grafana:
		status, o.version = mirror.Status.Status, mirror.Status.Version
	case api.Resource:
		status = mirror.GetSyncStatus().Status
		if i := slices.IndexFunc(mirror.GetSyncStatus().Instances, api.InstanceStatus.Held); i >= 0 {
			o.held = mirror.GetSyncStatus().Instances[i]
		}
	}
	if problem != nil {
		o.ready = kube.Failed(problem)
	} else if ready := meta.FindStatusCondition(status.Conditions, api.ConditionReady); ready != nil && status.ObservedGeneration == mirror.GetGeneration() {
		o.ready = kube.Condition{Status: ready.Status, Reason: ready.Reason, Message: ready.Message}
	}
	return o, o.ready.Reason != "" && o.ready.Reason != api.ReasonProgressing
}

func (o outcome) message() string {
	message := messagePrefix + o.ready.Reason + ": " + o.ready.Message
	if o.ready.Reason == api.ReasonNamespaceNotAllowed {
		message += "; a field that only Hashboard has goes in the annotation " + conversion.SpecAnnotation
	}
	if o.advice != "" {
		message += "; " + o.advice
	}
	return fault.Clip(message, maxMessage)
}

// writeStatus writes the original's status if it has changed. A problem that the mirror can't show also gets a Warning.
func (r *Reconciler) writeStatus(ctx context.Context, s *scope, want wanted, problem error) error {
	result, concluded := outcomeOf(s.mirror, problem)
	if !concluded {
		return nil
	}
	// grafana-operator writes nothing to a Grafana whose status is not a success, and may still be serving other objects.
	if s.kind == conversion.GrafanaKind && result.ready.Status != metav1.ConditionTrue && hasOldSuccess(s.original, s.oldKind) {
		if result.ready.Status == metav1.ConditionFalse {
			r.warnOnce(s, result.ready.Reason, result.ready.Message)
		}
		return nil
	}
	result.url, result.advice = want.url, want.advice
	changed := withStatus(s.original, s.oldKind, result)
	if equality.Semantic.DeepEqual(changed.Object["status"], s.original.Object["status"]) {
		return nil
	}
	if err := r.Cluster.Client.Status().Patch(ctx, changed, client.MergeFromWithOptions(s.original, client.MergeFromWithOptimisticLock{})); err != nil {
		if r.Cluster.IsGone(ctx, s.original, err) {
			return nil
		}
		return err
	}
	if problem != nil {
		r.Cluster.Event(s.original, corev1.EventTypeWarning, result.ready.Reason, result.ready.Message)
	}
	return nil
}

// hasOldSuccess reports that grafana-operator was the last to write a Grafana's status, and found it ready.
func hasOldSuccess(grafana *unstructured.Unstructured, kind conversion.Kind) bool {
	condition := meta.FindStatusCondition(conditionsOf(grafana), kind.Condition)
	return textAt(grafana, "status", "stageStatus") == "success" && (condition == nil || !strings.HasPrefix(condition.Message, messagePrefix))
}

// withStatus returns a copy of an original with the status that grafana-operator would give it for this outcome.
// The fields that only grafana-operator's own work could fill, such as lastResync, stay as they are.
func withStatus(original *unstructured.Unstructured, kind conversion.Kind, o outcome) *unstructured.Unstructured {
	changed := original.DeepCopy()
	status, _ := changed.Object["status"].(map[string]any)
	if status == nil {
		status = map[string]any{}
	}
	changed.Object["status"] = status
	setOrDelete := func(field string, value any, present bool) {
		if delete(status, field); present {
			status[field] = value
		}
	}
	failed := o.ready.Status == metav1.ConditionFalse

	encoded, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(&api.Status{Conditions: conditionsFor(original, kind, o)}) // conditions always convert
	status["conditions"] = encoded["conditions"]
	if slices.Contains(kind.StatusFields, "NoMatchingInstances") {
		setOrDelete("NoMatchingInstances", true, o.ready.Reason == api.ReasonNoMatchingInstance)
	}
	if slices.Contains(kind.StatusFields, "uid") && o.held.UID != "" {
		status["uid"] = o.held.UID
	}

	switch kind.Name {
	case "GrafanaDatasource":
		// Argo CD's check of a datasource reads no condition. An empty uid is all that keeps a failed one from being healthy.
		if failed {
			status["uid"] = ""
		}
	case "GrafanaDashboard":
		setOrDelete("publicSharingPath", "/public-dashboards/"+path.Base(o.held.PublicURL), o.held.PublicURL != "")
	case conversion.GrafanaKind:
		status["stage"], status["stageStatus"] = "complete", "success"
		if failed && fault.Transient(o.ready.Reason) {
			status["stageStatus"] = "in progress"
		} else if failed {
			status["stageStatus"] = "failed"
		}
		setOrDelete("lastMessage", o.message(), failed)
		for field, value := range map[string]string{"adminUrl": o.url, "version": o.version} {
			if value != "" {
				status[field] = value
			}
		}
	}
	return changed
}

func conditionsFor(original *unstructured.Unstructured, kind conversion.Kind, o outcome) (conditions []metav1.Condition) {
	before := conditionsOf(original)
	add := func(conditionType string, status metav1.ConditionStatus, reason, message string) {
		if was := meta.FindStatusCondition(before, conditionType); was != nil {
			conditions = append(conditions, *was) // for its time of transition
		}
		meta.SetStatusCondition(&conditions, metav1.Condition{
			Type: conditionType, Status: status, Reason: reason, Message: message, ObservedGeneration: original.GetGeneration(),
		})
	}
	switch {
	case o.ready.Reason == api.ReasonSuspended:
		add(conditionSuspended, metav1.ConditionTrue, "ApplySuspended", o.message())
	case o.ready.Status == metav1.ConditionTrue && kind.Name == conversion.GrafanaKind:
		add(kind.Condition, metav1.ConditionTrue, "GrafanaReady", o.message())
	case o.ready.Status == metav1.ConditionTrue:
		add(kind.Condition, metav1.ConditionTrue, "ApplySuccessful", o.message())
	default:
		add(kind.Condition, metav1.ConditionFalse, "ApplyFailed", o.message())
	}
	if o.ready.Reason == api.ReasonNoMatchingInstance {
		add(conditionNoInstance, metav1.ConditionTrue, "EmptyAPIReply", o.message())
	}
	// The command migrate reads this condition, and would otherwise give the folder the original's metadata.uid.
	foundByTitle := o.held.UID != cmp.Or(textAt(original, "spec", "uid"), string(original.GetUID()))
	if o.held.UID == "" {
		foundByTitle = meta.IsStatusConditionTrue(before, conditionUIDMismatch)
	}
	if kind.Name == "GrafanaFolder" && foundByTitle {
		add(conditionUIDMismatch, metav1.ConditionTrue, "FolderUIDInferred", messagePrefix+"the folder is found by its title, and its uid is not this object's")
	}
	return conditions
}

func conditionsOf(original *unstructured.Unstructured) []metav1.Condition {
	var status api.Status
	conditions, _, _ := unstructured.NestedFieldNoCopy(original.Object, "status", "conditions")
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(map[string]any{"conditions": conditions}, &status) // malformed conditions are replaced
	return status.Conditions
}
