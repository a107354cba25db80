package accidents

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/test/harness"
)

func newList(kind string) *unstructured.UnstructuredList {
	list := &unstructured.UnstructuredList{}
	list.SetGroupVersionKind(newObject(kind, "", "").GroupVersionKind())
	return list
}

// list returns the objects of a kind in the seed's namespaces. A kind whose CRD is gone has none.
func (r *run) list(kind string) (objects []*unstructured.Unstructured) {
	for _, namespace := range r.namespaces {
		list := newList(kind)
		r.must(client.IgnoreNotFound(harness.Kube.List(r.Ctx, list, client.InNamespace(namespace))))
		for i := range list.Items {
			objects = append(objects, &list.Items[i])
		}
	}
	return objects
}

func (r *run) get(kind, namespace, name string) *unstructured.Unstructured {
	object := newObject(kind, namespace, name)
	r.must(harness.Kube.Get(r.Ctx, client.ObjectKeyFromObject(object), object))
	return object
}

func (r *run) statusOf(object *unstructured.Unstructured) (status api.Status) {
	stored, _ := object.Object["status"].(fields)
	r.must(runtime.DefaultUnstructuredConverter.FromUnstructured(stored, &status))
	return status
}

// loseObjects removes objects without their finalizers running. It is for when the operator is stopped.
func (r *run) loseObjects(kinds []string) {
	for _, kind := range kinds {
		for _, object := range r.list(kind) {
			if len(object.GetFinalizers()) > 0 {
				r.must(client.IgnoreNotFound(harness.Kube.Patch(r.Ctx, object, client.RawPatch(types.MergePatchType, []byte(`{"metadata": {"finalizers": null}}`)))))
			}
			r.must(client.IgnoreNotFound(harness.Kube.Delete(r.Ctx, object)))
		}
	}
}
