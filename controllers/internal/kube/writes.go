package kube

import (
	"context"
	"encoding/json"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/source"
)

// PatchMetadata and UpdateStatus ask the API server to reply with metadata only.
// Decoding whole resources would take a tenth of the time of a cold sync.

func newMetadataClient(manager ctrl.Manager) (rest.Interface, error) {
	config := metadata.ConfigFor(manager.GetConfig())
	config.APIPath, config.GroupVersion = "/apis", &api.GroupVersion
	config.AcceptContentTypes = "application/vnd.kubernetes.protobuf;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json"
	return rest.RESTClientForConfigAndClient(config, manager.GetHTTPClient())
}

// PatchMetadata merges fields into a resource's metadata. It fails with a conflict if the resource has changed since it was read.
func (c *Cluster) PatchMetadata(ctx context.Context, mapping *meta.RESTMapping, resource client.Object, fields map[string]any) error {
	fields["resourceVersion"] = resource.GetResourceVersion()
	return write(ctx, c.metadata.Patch(types.MergePatchType), mapping, resource, map[string]any{"metadata": fields})
}

// UpdateStatus writes a resource's status.
func (c *Cluster) UpdateStatus(ctx context.Context, mapping *meta.RESTMapping, resource client.Object) error {
	resource.GetObjectKind().SetGroupVersionKind(mapping.GroupVersionKind)
	return write(ctx, c.metadata.Put().SetHeader("Content-Type", "application/json").SubResource("status"), mapping, resource, resource)
}

// write gives resource the version and the annotations that it has after the request.
func write(ctx context.Context, request *rest.Request, mapping *meta.RESTMapping, resource client.Object, body any) error {
	encoded, err := json.Marshal(body)
	if err != nil {
		return err
	}
	var reply metav1.PartialObjectMetadata
	request.Namespace(resource.GetNamespace()).Resource(mapping.Resource.Resource).Name(resource.GetName())
	if err := request.Param("fieldManager", source.FieldManager).Body(encoded).Do(ctx).Into(&reply); err != nil {
		return err
	}
	resource.SetResourceVersion(reply.ResourceVersion)
	resource.SetAnnotations(reply.Annotations)
	return nil
}
