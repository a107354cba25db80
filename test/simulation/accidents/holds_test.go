package accidents

import (
	"cmp"
	"fmt"
	"regexp"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/test/harness"
)

// holdOf returns the condition in which a Grafana or a set says that it holds a removal, or nil.
func (r *run) holdOf(object *unstructured.Unstructured) *metav1.Condition {
	conditions := r.statusOf(object).Conditions
	if ready := meta.FindStatusCondition(conditions, api.ConditionReady); ready != nil && ready.Reason == api.ReasonRemovalHeld {
		return ready
	}
	return meta.FindStatusCondition(conditions, api.ConditionRemovalHeld)
}

func (r *run) heldOn(grafanas ...*grafana) func() []string {
	return func() (problems []string) {
		for _, g := range grafanas {
			if r.holdOf(r.get(grafanaKind, r.repo.home, g.name)) == nil {
				problems = append(problems, "Grafana "+g.name+" does not say that it holds a removal")
			}
		}
		return problems
	}
}

func (r *run) heldOnSets(sets []*resource) func() []string {
	return func() (problems []string) {
		for _, set := range sets {
			if r.holdOf(r.get(set.kind, set.namespace, set.name)) == nil {
				problems = append(problems, "set "+set.name+" does not say that it holds a removal")
			}
		}
		return problems
	}
}

var confirmation = regexp.MustCompile(regexp.QuoteMeta(api.ConfirmRemovalAnnotation) + `=(\S+)`)

// confirmOn confirms what a Grafana holds, as a careful person would: not while the list has anything that is declared.
func (r *run) confirmOn(g *grafana) {
	object, declared := r.get(grafanaKind, r.repo.home, g.name), r.repo.declaredOn(g.name)
	var typed api.Grafana
	r.must(runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &typed))
	for _, group := range cmp.Or(typed.Status.MassRemoval, &api.MassRemoval{}).Objects {
		for _, uid := range group.UIDs {
			if _, wanted := declared[key{group.Kind, uid}]; wanted {
				return
			}
		}
	}
	r.confirm(object)
}

// confirm sets the annotation that the message of a hold asks for, if there is a hold.
func (r *run) confirm(object *unstructured.Unstructured) {
	hold := r.holdOf(object)
	if hold == nil {
		return
	}
	match := confirmation.FindStringSubmatch(hold.Message)
	if match == nil {
		r.require([]string{describe(object) + " does not say how to confirm: " + hold.Message})
	} else if object.GetAnnotations()[api.ConfirmRemovalAnnotation] != match[1] {
		r.say("confirm on %s: %s", describe(object), hold.Message)
		r.In(object.GetNamespace()).Patch(harness.Ref{Kind: object.GetKind(), Name: object.GetName()},
			fmt.Sprintf("metadata: {annotations: {%s: %q}}", api.ConfirmRemovalAnnotation, match[1]))
	}
}
