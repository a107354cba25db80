package controllers

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/source"
)

// metadataOf is a core object of which only the metadata is read.
func metadataOf(kind string) *metav1.PartialObjectMetadata {
	return &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: kind}}
}

// watchSources feeds the catalog. It runs before leader election, so a standby
// that takes over has seen the same order of generations.
func (o *operator) watchSources(ctx context.Context, kind string) error {
	informer, err := o.cache.GetInformer(ctx, metadataOf(kind))
	if err != nil {
		return err
	}
	put := func(object any, initial bool) {
		now := source.Describe(kind, object.(metav1.Object))
		if before := o.sources.Catalog.Put(now, !initial); !initial {
			o.wakeReaders(ctx, priorityEdit, &now, before)
		}
	}
	registration, err := informer.AddEventHandler(toolscache.ResourceEventHandlerDetailedFuncs{
		AddFunc:    put,
		UpdateFunc: func(_, object any) { put(object, false) },
		DeleteFunc: func(object any) {
			if name, err := toolscache.DeletionHandlingObjectToName(object); err == nil {
				o.wakeReaders(ctx, priorityEdit, o.sources.Catalog.Remove(kind, name.Namespace, name.Name))
			}
		},
	})
	if err != nil {
		return err
	}
	o.sourcesSynced = append(o.sourcesSynced, registration.HasSynced)
	return nil
}

func (o *operator) sourcesReady() bool {
	return !slices.ContainsFunc(o.sourcesSynced, func(synced func() bool) bool { return !synced() })
}

func (o *operator) checkSourcesSynced(*http.Request) error {
	if !o.sourcesReady() {
		return errors.New("still listing ConfigMaps and Secrets")
	}
	return nil
}

// wakeReaders wakes all that refer to any of these states of an object.
func (o *operator) wakeReaders(ctx context.Context, priority int, states ...*source.Object) {
	for _, object := range states {
		if object == nil {
			continue
		}
		matches := func(ref source.Ref) bool { return ref.Matches(*object) }
		for _, r := range o.resources {
			for _, resource := range r.lookUp(ctx, bySource, o.sourceIndex.Finding(*object)...) {
				if slices.ContainsFunc(r.kind.Declare(resource).Refs(), matches) {
					r.wake(client.ObjectKeyFromObject(resource), priority)
				}
			}
		}
		o.grafanas.wakeReaders(ctx, object.Namespace, matches)
		o.sets.wakeReaders(ctx, *object)
	}
}

// readSource returns the keys of an object.
func (o *operator) readSource(ctx context.Context, object source.Object) (source.Data, error) {
	body, err := o.readBody(ctx, object)
	return body.Data, err
}

// readBody fetches a body from the API server. None is ever cached.
func (o *operator) readBody(ctx context.Context, object source.Object) (source.Body, error) {
	name := types.NamespacedName{Namespace: object.Namespace, Name: object.Name}
	var secret corev1.Secret
	var configMap corev1.ConfigMap
	var into client.Object = &configMap
	if object.Kind == source.Secret {
		into = &secret
	}
	switch err := o.live.Get(ctx, name, into); {
	case apierrors.IsNotFound(err):
		return source.Body{}, fault.New(api.ReasonSourceNotFound, "%s %s is gone", object.Kind, object.Name)
	case err != nil:
		return source.Body{}, fmt.Errorf("reading %s %s: %w", object.Kind, object.Name, err)
	case object.Kind == source.Secret:
		return source.Body{Data: secret.Data}, nil
	}
	return source.Body{Data: source.DataOf(&configMap), Annotations: configMap.Annotations}, nil
}

// mayRead reports whether resources of one namespace may read the ConfigMaps of another.
func (o *operator) mayRead(reader, namespace string) bool {
	return reader == namespace || slices.Contains(o.CrossNamespaceReaders, reader)
}

func notAReader(namespace string) error {
	return fault.New(api.ReasonNamespaceNotAllowed,
		"reading other namespaces needs the operator to run with --cross-namespace-readers=%s", namespace)
}

// choiceFor returns the recorded choice for a reference, and whether there is one.
func choiceFor(choices []api.Choice, ref source.Ref) (api.Choice, bool) {
	if i := slices.IndexFunc(choices, func(c api.Choice) bool { return c.Field == ref.Field }); i >= 0 {
		return choices[i], len(choices[i].Generations) > 0
	}
	return api.Choice{Field: ref.Field}, false
}
