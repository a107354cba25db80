package wait

import (
	"context"
	"fmt"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/kinds"
	"hashboard.dev/hashboard/internal/source"
	"hashboard.dev/hashboard/internal/tools/manifests"
	"hashboard.dev/hashboard/internal/workload"
)

// target is a resource to wait for.
type target struct {
	manifests.Identity
	// declared is the resource as the manifests or its set declare it. If it is nil, the cluster's spec is the wanted one.
	declared client.Object
}

func (w *waiter) indexManifests() error {
	w.declared, w.givenSources = map[manifests.Identity]client.Object{}, map[manifests.Identity]*manifests.Manifest{}
	for _, m := range w.Manifests.Manifests {
		id := manifests.Identity{Kind: m.GetKind(), Namespace: m.GetNamespace(), Name: m.GetName()}
		if m.Ours() {
			object, err := w.cluster.kube.Scheme().New(m.GroupVersionKind())
			if err == nil {
				err = runtime.DefaultUnstructuredConverter.FromUnstructured(m.Object, object)
			}
			if err != nil {
				return fmt.Errorf("%s: %s: %s", m.Position, id, fault.Decoding("", err))
			}
			w.declared[id] = object.(client.Object)
		} else if m.Is(id.Kind) && w.given.Catalog.Get(id.Kind, id.Namespace, id.Name) != nil {
			w.givenSources[id] = m
		}
	}
	return nil
}

// targets returns the resources to wait for, without the members of sets.
func (w *waiter) targets(ctx context.Context) (targets []target, err error) {
	ids, err := w.readersOfOtherSources(ctx)
	if err != nil {
		return nil, err
	}
	ids.Insert(slices.Collect(maps.Keys(w.declared))...)
	for _, id := range w.Names {
		if id.Kind == "" {
			if id.Kind, err = w.kindOfName(ctx, id); err != nil {
				return nil, err
			}
		}
		ids.Insert(id)
	}
	if w.AllIn != "" {
		all, err := w.resourcesIn(ctx, w.AllIn)
		if err != nil {
			return nil, err
		}
		ids.Insert(slices.Collect(maps.Keys(all))...)
	}
	for id := range ids {
		targets = append(targets, target{id, w.declared[id]})
	}
	return targets, nil
}

// kindOfName returns the kind of the only resource with this name. A dashboard comes first, and is also the answer if there is none.
func (w *waiter) kindOfName(ctx context.Context, id manifests.Identity) (string, error) {
	id.Kind = kinds.Dashboard.Name
	if dashboard, err := w.cluster.get(ctx, id); dashboard != nil || err != nil {
		return id.Kind, err
	}
	var found []string
	for _, served := range w.Manifests.Served {
		id.Kind = served.Kind
		if object, err := w.cluster.get(ctx, id); err != nil {
			return "", err
		} else if object != nil {
			found = append(found, id.Kind)
		}
	}
	if slices.Sort(found); len(found) > 1 {
		return "", fmt.Errorf("%s is the name of several resources (%s); give it as KIND/NAME", id.Name, fault.List(found))
	}
	return append(found, kinds.Dashboard.Name)[0], nil
}

// resourcesIn returns the resources of a namespace, or of all for "". It leaves out those that are being deleted, and the members of sets.
func (w *waiter) resourcesIn(ctx context.Context, namespace string) (map[manifests.Identity]client.Object, error) {
	found := map[manifests.Identity]client.Object{}
	for _, served := range w.Manifests.Served {
		objects, err := w.cluster.list(ctx, served.Kind, namespace)
		if err != nil {
			return nil, err
		}
		for _, o := range objects {
			isMember := o.GetLabels()[api.SetLabel] != "" && metav1.GetControllerOfNoCopy(o) != nil
			if o.GetDeletionTimestamp() == nil && !isMember {
				found[manifests.Identity{Kind: served.Kind, Namespace: o.GetNamespace(), Name: o.GetName()}] = o
			}
		}
	}
	return found, nil
}

// readersOfOtherSources returns the cluster's resources that read a ConfigMap or Secret
// which is among the manifests, and which no resource among the manifests reads.
func (w *waiter) readersOfOtherSources(ctx context.Context) (sets.Set[manifests.Identity], error) {
	readers, unread := sets.New[manifests.Identity](), sets.KeySet(w.givenSources)
	for _, object := range w.declared {
		read, err := w.givenSourcesOf(ctx, object)
		if err != nil {
			return nil, err
		}
		unread.Delete(read...)
	}
	if unread.Len() == 0 {
		return readers, nil
	}

	// A set in another namespace may select the ConfigMaps.
	candidates, err := w.resourcesIn(ctx, "")
	if apierrors.IsForbidden(err) {
		candidates, err = w.resourcesBeside(ctx, unread)
		w.notes.Insert("you may not list Hashboard's resources in all namespaces, so any that read these ConfigMaps from another namespace are left out")
	}
	if err != nil {
		return nil, err
	}
	for id, object := range candidates {
		read, err := w.givenSourcesOf(ctx, object)
		if err != nil {
			return nil, err
		}
		if unread.HasAny(read...) {
			readers.Insert(id)
		}
	}
	return readers, nil
}

// resourcesBeside returns the resources in the namespaces of some objects.
func (w *waiter) resourcesBeside(ctx context.Context, objects sets.Set[manifests.Identity]) (map[manifests.Identity]client.Object, error) {
	found, namespaces := map[manifests.Identity]client.Object{}, sets.New[string]()
	for id := range objects {
		namespaces.Insert(id.Namespace)
	}
	for namespace := range namespaces {
		some, err := w.resourcesIn(ctx, namespace)
		if err != nil {
			return nil, err
		}
		maps.Copy(found, some)
	}
	return found, nil
}

// givenSourcesOf returns the manifests' ConfigMaps and Secrets that a resource's references match.
func (w *waiter) givenSourcesOf(ctx context.Context, object client.Object) (matched []manifests.Identity, err error) {
	var refs []source.Ref
	switch object := object.(type) {
	case *api.Grafana:
		refs = workload.Refs(object)
	case api.Set:
		refs, err = w.setRefs(ctx, object)
	case api.Resource:
		refs = kinds.Of(object).Declare(object).Refs()
	}
	for _, ref := range refs {
		candidates, _ := w.given.Catalog.Candidates(ref) // an invalid selector matches nothing, and is reported with its resource
		for _, o := range candidates {
			matched = append(matched, identityOf(o))
		}
	}
	return matched, err
}
