package accidents

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"hashboard.dev/hashboard/test/harness"
)

// step is a change to one object, or to one object and its replacement.
type step struct {
	text string
	do   func(context.Context) error
}

func describe(object *unstructured.Unstructured) string {
	return fmt.Sprintf("%s %s/%s", object.GetKind(), object.GetNamespace(), object.GetName())
}

func applying(object *unstructured.Unstructured) step {
	return step{"apply " + describe(object), func(ctx context.Context) error {
		return harness.Kube.Apply(ctx, client.ApplyConfigurationFromUnstructured(object.DeepCopy()), client.FieldOwner("gitops"), client.ForceOwnership)
	}}
}

func deleting(object *unstructured.Unstructured) step {
	return step{"delete " + describe(object), func(ctx context.Context) error { return harness.Kube.Delete(ctx, object.DeepCopy()) }}
}

func (s step) then(pause time.Duration, next step) step {
	return step{fmt.Sprintf("%s, and after %s %s", s.text, pause, next.text), func(ctx context.Context) error {
		if err := s.do(ctx); err != nil {
			return err
		}
		time.Sleep(pause)
		return next.do(ctx)
	}}
}

// diff returns the steps from one commit to another, in random order. A ConfigMap is pruned
// after its next generation is applied, and a renamed resource before its successor is.
func (r *run) diff(from, to *repo) (steps []step) {
	before, after := from.manifests(), to.manifests()
	for _, id := range slices.Sorted(maps.Keys(after)) {
		switch was, is := before[id], after[id]; {
		case reflect.DeepEqual(was, is):
		case was == nil, was.GetName() == is.GetName():
			steps = append(steps, applying(is))
		case is.GetKind() == configMapKind:
			steps = append(steps, applying(is).then(0, deleting(was)))
		default:
			steps = append(steps, deleting(was).then(pick(r.dice, pauses), applying(is)))
		}
	}
	for _, id := range slices.Sorted(maps.Keys(before)) {
		if after[id] == nil {
			steps = append(steps, deleting(before[id]))
		}
	}
	return shuffled(r.dice, steps)
}
