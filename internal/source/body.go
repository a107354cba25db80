package source

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
)

// Data is the body of a ConfigMap or Secret, by key.
type Data map[string][]byte

// DataOf returns a ConfigMap's text and binary keys together.
func DataOf(configMap *corev1.ConfigMap) Data {
	data := make(Data, len(configMap.Data)+len(configMap.BinaryData))
	maps.Copy(data, configMap.BinaryData)
	for key, text := range configMap.Data {
		data[key] = []byte(text)
	}
	return data
}

// RulesOf returns the body of a PrometheusRule.
func RulesOf(rule *unstructured.Unstructured) Data {
	groups, _, _ := unstructured.NestedFieldNoCopy(rule.Object, "spec", "groups")
	encoded, _ := json.Marshal(map[string]any{"groups": groups}) // it was decoded from JSON
	return Data{RulesKey: encoded}
}

// Body is the part of an object that the catalog does not keep.
type Body struct {
	Data        Data
	Annotations map[string]string
}

// Fetch reads an object from the API server, and also returns its metadata. For one that is gone it fails with the reason SourceNotFound.
func Fetch(ctx context.Context, server client.Reader, o Object, options ...client.GetOption) (Body, client.Object, error) {
	var into client.Object
	var data func() Data
	switch o.Kind {
	case Secret:
		secret := &corev1.Secret{}
		into, data = secret, func() Data { return secret.Data }
	case PrometheusRule:
		rule := &unstructured.Unstructured{}
		rule.SetGroupVersionKind(GroupVersionKind(o.Kind))
		into, data = rule, func() Data { return RulesOf(rule) }
	default:
		configMap := &corev1.ConfigMap{}
		into, data = configMap, func() Data { return DataOf(configMap) }
	}
	switch err := server.Get(ctx, client.ObjectKey{Namespace: o.Namespace, Name: o.Name}, into, options...); {
	case apierrors.IsNotFound(err):
		return Body{}, nil, fault.New(api.ReasonSourceNotFound, "%s %s is gone", o.Kind, o.Name)
	case err != nil:
		return Body{}, nil, fmt.Errorf("reading %s %s: %w", o.Kind, o.Name, err)
	}
	annotations := into.GetAnnotations()
	delete(annotations, corev1.LastAppliedConfigAnnotation) // it holds a second copy of the content
	return Body{Data: data(), Annotations: annotations}, into, nil
}

// TrimValue drops the line end that an editor adds to a single line, and leaves a certificate as it is.
func TrimValue(content []byte) string {
	text := strings.TrimPrefix(string(content), "\uFEFF")
	if line := strings.TrimRight(text, "\r\n"); !strings.Contains(line, "\n") {
		return line
	}
	return text
}
