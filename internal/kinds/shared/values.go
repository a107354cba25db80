package shared

import (
	"cmp"
	"fmt"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/render"
	"hashboard.dev/hashboard/internal/source"
)

// DeclareLayers returns the references of spec.valuesFrom.
func DeclareLayers(namespace string, layers []api.ValuesLayer) []source.Ref {
	refs := make([]source.Ref, len(layers))
	for i, layer := range layers {
		field := fmt.Sprintf("valuesFrom[%d].", i)
		switch {
		case layer.ConfigMapSelector != nil:
			refs[i] = source.RefBySelector(field+"configMapSelector", namespace, layer.ConfigMapSelector)
		case layer.ConfigMapRef != nil:
			refs[i] = source.RefByName(field+"configMapRef", source.ConfigMap, namespace, layer.ConfigMapRef.Name, layer.ConfigMapRef.Key)
		case layer.SecretRef != nil:
			refs[i] = source.RefByName(field+"secretRef", source.Secret, namespace, layer.SecretRef.Name, layer.SecretRef.Key)
		}
		refs[i].Optional = layer.Optional
	}
	return refs
}

// Layers returns the layers that were read, and then spec.values.
func Layers(read []source.Content, values *apiextensionsv1.JSON) (layers []render.Document) {
	for _, layer := range read {
		layers = append(layers, Document(layer))
	}
	if values != nil {
		layers = append(layers, render.Document{Origin: "spec.values", Bytes: values.Raw})
	}
	return layers
}

// DeclareValue returns the reference to a single value.
func DeclareValue(field, namespace string, value api.ValueSource) source.Ref {
	kind, from := source.Secret, value.SecretKeyRef
	if from == nil {
		kind, from = source.ConfigMap, value.ConfigMapKeyRef
	}
	ref := source.RefByName(field, kind, namespace, from.Name, from.Key)
	ref.Optional = from.Optional
	return ref
}

// DatasourceUID returns the uid that a GrafanaDatasource has in Grafana.
func DatasourceUID(d *api.GrafanaDatasource) string {
	return cmp.Or(d.Spec.UID, d.Spec.Datasource.UID, render.DeriveUID("datasource", d.Namespace, d.Name))
}

// ServiceAccountUID returns the part of an account's login that Grafana makes from its name. Grafana allows each login only once.
func ServiceAccountUID(name string) string {
	return strings.ReplaceAll(strings.ToLower(name), " ", "-")
}
