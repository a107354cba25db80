package wait

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/source"
	"hashboard.dev/hashboard/internal/tools/manifests"
)

// maxBodyRequests is how many ConfigMaps of a namespace are fetched one by one, before one list fetches them all.
const maxBodyRequests = 20

// body is the content of a ConfigMap or Secret at one resourceVersion.
type body struct {
	source.Body
	version uint64
}

func identityOf(o source.Object) manifests.Identity {
	return manifests.Identity{Kind: o.Kind, Namespace: o.Namespace, Name: o.Name}
}

// readBody asks the API server at most once for each version of an object.
func (c *cluster) readBody(ctx context.Context, o source.Object) (source.Body, error) {
	if known, ok := c.bodies[identityOf(o)]; !ok || known.version < o.Version {
		if err := c.fetch(ctx, o); err != nil && !apierrors.IsNotFound(err) {
			return source.Body{}, requestError{err}
		}
	}
	known, ok := c.bodies[identityOf(o)]
	if !ok || known.version < o.Version {
		return source.Body{}, fault.New(api.ReasonSourceNotFound, "%s %s is gone", o.Kind, o.Name)
	}
	return known.Body, nil
}

func (c *cluster) fetch(ctx context.Context, o source.Object) error {
	name := client.ObjectKey{Namespace: o.Namespace, Name: o.Name}
	if o.Kind == source.Secret {
		var secret corev1.Secret
		if err := c.kube.Get(ctx, name, &secret); err != nil {
			return err
		}
		c.store(o.Kind, &secret, secret.Data)
		return nil
	}

	var list corev1.ConfigMapList
	var err error
	if c.bodyRequests[o.Namespace]++; c.bodyRequests[o.Namespace] == maxBodyRequests {
		err = c.kube.List(ctx, &list, client.InNamespace(o.Namespace))
	} else {
		list.Items = make([]corev1.ConfigMap, 1)
		err = c.kube.Get(ctx, name, &list.Items[0])
	}
	if err != nil {
		return err
	}
	for i := range list.Items {
		c.store(o.Kind, &list.Items[i], source.DataOf(&list.Items[i]))
	}
	return nil
}

func (c *cluster) store(kind string, object client.Object, data source.Data) {
	o, annotations := source.Describe(kind, object), object.GetAnnotations()
	delete(annotations, corev1.LastAppliedConfigAnnotation) // it holds a second copy of the content
	c.bodies[identityOf(o)] = body{source.Body{Data: data, Annotations: annotations}, o.Version}
}
