package wait

import (
	"context"

	corev1 "k8s.io/api/core/v1"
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
		if err := c.fetch(ctx, o); err != nil && fault.Reason(err) != api.ReasonSourceNotFound {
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
	if o.Kind == source.ConfigMap {
		if c.bodyRequests[o.Namespace]++; c.bodyRequests[o.Namespace] == maxBodyRequests {
			return c.fetchAllConfigMaps(ctx, o.Namespace)
		}
	}
	content, object, err := source.Fetch(ctx, c.kube, o)
	if err == nil {
		c.store(o.Kind, object, content)
	}
	return err
}

func (c *cluster) fetchAllConfigMaps(ctx context.Context, namespace string) error {
	var list corev1.ConfigMapList
	err := c.kube.List(ctx, &list, client.InNamespace(namespace))
	for i := range list.Items {
		configMap := &list.Items[i]
		delete(configMap.Annotations, corev1.LastAppliedConfigAnnotation) // it holds a second copy of the content
		c.store(source.ConfigMap, configMap, source.Body{Data: source.DataOf(configMap), Annotations: configMap.Annotations})
	}
	return err
}

func (c *cluster) store(kind string, object client.Object, content source.Body) {
	o := source.Describe(kind, object)
	c.bodies[identityOf(o)] = body{content, o.Version}
}
