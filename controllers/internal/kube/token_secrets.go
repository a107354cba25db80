package kube

import (
	"context"
	"maps"

	lru "github.com/hashicorp/golang-lru/v2"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/uuid"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/conversion"
	"hashboard.dev/hashboard/internal/source"
)

// TokenSecrets implements adapter.Secrets.
type TokenSecrets struct {
	cluster *Cluster
	catalog *source.Catalog
	// bodies has the Secrets that were read last, since the catalog has only their metadata.
	bodies *lru.Cache[types.NamespacedName, *corev1.Secret]
}

// NewTokenSecrets returns a TokenSecrets that has read nothing yet.
func NewTokenSecrets(cluster *Cluster, catalog *source.Catalog) TokenSecrets {
	bodies, _ := lru.New[types.NamespacedName, *corev1.Secret](4096) // fails only for a size below 1
	return TokenSecrets{cluster, catalog, bodies}
}

// Find implements adapter.Secrets.
func (t TokenSecrets) Find(ctx context.Context, query adapter.SecretQuery) (found []*corev1.Secret, _ error) {
	names := sets.New(query.Names...)
	for _, wanted := range query.Labels {
		labelled, err := t.labelled(ctx, query.Namespace, labels.SelectorFromValidatedSet(wanted), query.Cached)
		if err != nil {
			return nil, err
		}
		names.Insert(labelled...)
	}
	for _, name := range sets.List(names) {
		if secret, err := t.read(ctx, types.NamespacedName{Namespace: query.Namespace, Name: name}, query.Cached); err == nil {
			found = append(found, secret)
		} else if !apierrors.IsNotFound(err) {
			return nil, err
		}
	}
	return found, nil
}

func (t TokenSecrets) labelled(ctx context.Context, namespace string, selector labels.Selector, cached bool) (names []string, _ error) {
	if cached {
		for _, secret := range t.catalog.List(source.Secret, namespace) {
			if selector.Matches(secret.Labels) {
				names = append(names, secret.Name)
			}
		}
		return names, nil
	}
	list := &metav1.PartialObjectMetadataList{}
	list.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("SecretList"))
	err := t.cluster.APIReader.List(ctx, list, client.InNamespace(namespace), client.MatchingLabelsSelector{Selector: selector})
	for _, secret := range list.Items {
		names = append(names, secret.Name)
	}
	return names, err
}

func (t TokenSecrets) read(ctx context.Context, name types.NamespacedName, cached bool) (*corev1.Secret, error) {
	if cached {
		watched := t.catalog.Get(source.Secret, name.Namespace, name.Name)
		if watched == nil {
			return nil, apierrors.NewNotFound(corev1.Resource("secrets"), name.Name)
		}
		if body, known := t.bodies.Get(name); known && Version(body) == watched.Version {
			return body, nil
		}
	}
	body := &corev1.Secret{}
	if err := t.cluster.APIReader.Get(ctx, name, body); err != nil {
		return nil, err
	}
	t.bodies.Add(name, body)
	return body, nil
}

// Save implements adapter.Secrets.
func (t TokenSecrets) Save(ctx context.Context, before, after *corev1.Secret) error {
	if before == nil {
		return t.cluster.Client.Create(ctx, after)
	}
	RemoveTrackingLabels(after)
	return t.cluster.Client.Patch(ctx, after, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
}

// Delete implements adapter.Secrets. The operator's role can't delete Secrets, so this gives the Secret an owner that doesn't exist,
// and the garbage collector deletes it. Where changing an owner takes the right to delete, as on OpenShift, the Secret is only emptied.
func (t TokenSecrets) Delete(ctx context.Context, secret *corev1.Secret) error {
	emptied := secret.DeepCopy()
	emptied.Data = nil
	ownerless := emptied.DeepCopy()
	ownerless.OwnerReferences = []metav1.OwnerReference{{
		APIVersion: api.GroupVersion.String(), Kind: "GrafanaServiceAccount", Name: secret.Name, UID: uuid.NewUUID(),
	}}
	if err := t.Save(ctx, secret, ownerless); !apierrors.IsForbidden(err) {
		return client.IgnoreNotFound(err)
	}
	return client.IgnoreNotFound(t.Save(ctx, secret, emptied))
}

// InstanceLabel is the label by which Argo CD tracks its objects before version 3.
const InstanceLabel = "app.kubernetes.io/instance"

// RemoveTrackingLabels is for an object that grafana-operator made. It copied its resource's labels
// to the object, and Argo CD would prune the object by those once it has no owner.
func RemoveTrackingLabels(object metav1.Object) {
	maps.DeleteFunc(object.GetLabels(), func(key, _ string) bool { return key == InstanceLabel || conversion.IsTrackingLabel(key) })
}
