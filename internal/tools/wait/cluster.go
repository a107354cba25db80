package wait

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/source"
	"hashboard.dev/hashboard/internal/tools/manifests"
)

const (
	namespaceKind = "Namespace"
	// relistDelay is how long after a watch has ended, or was refused, its objects are listed again.
	relistDelay = 2 * time.Second
)

// cluster is a copy of the objects that the checks have asked for. Each kind is listed once for a namespace, and then watched.
//
// An informer would retry a forbidden list for ever, and change the objects in the middle of a check.
// Here the caller gets the refusal, and events are applied only between checks.
type cluster struct {
	kube     client.WithWatch
	listings map[listKey]*listing
	events   chan event
	// catalog has the listed ConfigMaps and Secrets.
	catalog *source.Catalog
	bodies  map[manifests.Identity]body
	// bodyRequests counts the ConfigMaps that were fetched one by one, by namespace.
	bodyRequests map[string]int
}

// listKey has no namespace for a list across all namespaces.
type listKey struct{ kind, namespace string }

type listing struct {
	listKey
	objects map[types.NamespacedName]client.Object
	// forbidden is the API server's refusal of the list, which is not asked for again.
	forbidden error
	stopWatch context.CancelFunc
}

// event has no Type if the listing's watch has ended.
type event struct {
	listing *listing
	watch.Event
}

// requestError is a failure to read from the API server, which says nothing about a resource.
type requestError struct{ error }

func (e requestError) Unwrap() error { return e.error }

func mayRecover(err error) bool {
	return errors.As(err, new(requestError)) && !apierrors.IsForbidden(err) && !apierrors.IsUnauthorized(err)
}

func newCluster(config *rest.Config) (*cluster, error) {
	scheme := runtime.NewScheme()
	if err := (&runtime.SchemeBuilder{corev1.AddToScheme, api.AddToScheme}).AddToScheme(scheme); err != nil {
		return nil, err
	}
	kube, err := client.NewWithWatch(config, client.Options{Scheme: scheme})
	return &cluster{
		kube: kube, listings: map[listKey]*listing{}, events: make(chan event), catalog: &source.Catalog{},
		bodies: map[manifests.Identity]body{}, bodyRequests: map[string]int{},
	}, err
}

// get returns nil if the object doesn't exist.
func (c *cluster) get(ctx context.Context, id manifests.Identity) (client.Object, error) {
	l, err := c.ensureListed(ctx, id.Kind, id.Namespace)
	if err != nil {
		return nil, err
	}
	return l.objects[types.NamespacedName{Namespace: id.Namespace, Name: id.Name}], nil
}

// list returns the objects of one namespace, or of all for "", in no order.
func (c *cluster) list(ctx context.Context, kind, namespace string) (found []client.Object, _ error) {
	l, err := c.ensureListed(ctx, kind, namespace)
	if err != nil {
		return nil, err
	}
	for name, object := range l.objects {
		if namespace == "" || name.Namespace == namespace {
			found = append(found, object)
		}
	}
	return found, nil
}

// ensureListed returns a listing that covers the namespace.
func (c *cluster) ensureListed(ctx context.Context, kind, namespace string) (*listing, error) {
	if all := c.listings[listKey{kind, ""}]; all != nil && all.forbidden == nil {
		return all, nil
	}
	key := listKey{kind, namespace}
	if known := c.listings[key]; known != nil {
		return known, known.forbidden
	}

	list, l := c.newList(kind), &listing{listKey: key, objects: map[types.NamespacedName]client.Object{}, stopWatch: func() {}}
	switch err := c.kube.List(ctx, list, client.InNamespace(namespace)); {
	case apierrors.IsForbidden(err):
		l.forbidden, c.listings[key] = requestError{err}, l
		return l, l.forbidden
	case meta.IsNoMatchError(err) && kind == source.PrometheusRule:
		return nil, requestError{errors.New("this cluster has no CRD for PrometheusRules")}
	case meta.IsNoMatchError(err):
		return nil, requestError{errors.New("this cluster doesn't have Hashboard's CRDs; check --context")}
	case err != nil:
		return nil, requestError{err}
	}
	for _, covered := range c.listings {
		if covered.kind == kind && namespace == "" {
			c.drop(covered)
		}
	}
	c.listings[key] = l
	err := meta.EachListItem(list, func(item runtime.Object) error {
		c.put(l, item.(client.Object), false)
		return nil
	})
	ctx, l.stopWatch = context.WithCancel(ctx)
	go c.watch(ctx, l, list.GetResourceVersion())
	return l, err
}

// newList returns a list of whole objects for Hashboard's kinds, and of metadata for the others.
func (c *cluster) newList(kind string) client.ObjectList {
	if list, err := c.kube.Scheme().New(api.GroupVersion.WithKind(kind + "List")); err == nil {
		return list.(client.ObjectList)
	}
	return &metav1.PartialObjectMetadataList{TypeMeta: metav1.TypeMeta{APIVersion: source.GroupVersionKind(kind).GroupVersion().String(), Kind: kind + "List"}}
}

// watch sends a listing's events until the watch ends. A user who may list and not watch thus gets a list every relistDelay.
func (c *cluster) watch(ctx context.Context, l *listing, from string) {
	send := func(e watch.Event) {
		select {
		case c.events <- event{l, e}:
		case <-ctx.Done():
		}
	}
	options := &client.ListOptions{Namespace: l.namespace, Raw: &metav1.ListOptions{ResourceVersion: from}}
	if watcher, err := c.kube.Watch(ctx, c.newList(l.kind), options); err == nil {
		for e := range watcher.ResultChan() {
			if e.Type == watch.Error {
				break
			}
			send(e)
		}
		watcher.Stop()
	}
	select {
	case <-time.After(relistDelay):
		send(watch.Event{})
	case <-ctx.Done():
	}
}

// awaitChanges applies events until pause has passed since the first of them, and for no longer than limit.
func (c *cluster) awaitChanges(ctx context.Context, pause, limit time.Duration) error {
	var paused <-chan time.Time
	for over := time.After(limit); ; {
		select {
		case e := <-c.events:
			if c.apply(e); paused == nil {
				paused = time.After(pause)
			}
		case <-paused:
			return nil
		case <-over:
			return nil
		case <-ctx.Done():
			return fmt.Errorf("waiting for changes: %w", ctx.Err())
		}
	}
}

func (c *cluster) apply(e event) {
	if c.listings[e.listing.listKey] != e.listing {
		return
	}
	switch e.Type {
	case watch.Added, watch.Modified:
		c.put(e.listing, e.Object.(client.Object), true)
	case watch.Deleted:
		c.remove(e.listing, client.ObjectKeyFromObject(e.Object.(client.Object)))
	case "":
		c.drop(e.listing)
	}
}

func (c *cluster) put(l *listing, object client.Object, watched bool) {
	l.objects[client.ObjectKeyFromObject(object)] = object
	if l.kind == source.ConfigMap || l.kind == source.Secret || l.kind == source.PrometheusRule {
		source.TrimAnnotations(object)
		c.catalog.Put(source.Describe(l.kind, object), watched)
	}
}

func (c *cluster) remove(l *listing, name types.NamespacedName) {
	delete(l.objects, name)
	c.catalog.Remove(l.kind, name.Namespace, name.Name)
}

// drop forgets a listing, so that the next check lists its objects again.
func (c *cluster) drop(l *listing) {
	l.stopWatch()
	for name := range l.objects {
		c.remove(l, name)
	}
	delete(c.listings, l.listKey)
}
