package controllers

import (
	"context"
	"encoding/json"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/source"
)

// The loop's two writes ask for only metadata in reply. Decoding whole resources was a tenth of a cold sync.

func newMetadataClient(manager ctrl.Manager) (rest.Interface, error) {
	config := metadata.ConfigFor(manager.GetConfig())
	config.APIPath, config.GroupVersion = "/apis", &api.GroupVersion
	config.AcceptContentTypes = "application/vnd.kubernetes.protobuf;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json"
	return rest.RESTClientForConfigAndClient(config, manager.GetHTTPClient())
}

// patchMetadata merges fields into the resource's metadata, unless it has changed since it was read.
func (p *pass) patchMetadata(ctx context.Context, fields map[string]any) error {
	fields["resourceVersion"] = p.resource.GetResourceVersion()
	return p.write(ctx, p.brief.Patch(types.MergePatchType), map[string]any{"metadata": fields})
}

func (p *pass) updateStatus(ctx context.Context) error {
	p.resource.GetObjectKind().SetGroupVersionKind(api.GroupVersion.WithKind(p.kind.Name))
	return p.write(ctx, p.brief.Put().SetHeader("Content-Type", "application/json").SubResource("status"), p.resource)
}

func (p *pass) write(ctx context.Context, request *rest.Request, body any) error {
	encoded, err := json.Marshal(body)
	if err != nil {
		return err
	}
	var reply metav1.PartialObjectMetadata
	request.Namespace(p.name.Namespace).Resource(strings.ToLower(p.kind.Name) + "s").Name(p.name.Name)
	if err := request.Param("fieldManager", source.FieldManager).Body(encoded).Do(ctx).Into(&reply); err != nil {
		return err
	}
	p.resource.SetResourceVersion(reply.ResourceVersion)
	p.resource.SetAnnotations(reply.Annotations)
	p.memory.wrote(p.resource)
	return nil
}
