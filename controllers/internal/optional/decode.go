package optional

import (
	"context"
	"errors"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/pager"
)

// pageSize bounds the memory that a listing takes. One object can be several hundred kilobytes of JSON.
const pageSize = 20

func (w *Watch[T]) request(options metav1.ListOptions) *rest.Request {
	return w.Client.Get().AbsPath("/apis", w.Resource.Group, w.Resource.Version).NamespaceIfScoped(w.Namespace, w.Namespace != "").Resource(w.Resource.Resource).
		SpecificallyVersionedParams(&options, metav1.ParameterCodec, metav1.SchemeGroupVersion)
}

// list asks for the newest version, because the API server ignores the page size of a list at version 0.
func (w *Watch[T]) list(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		var page struct {
			Metadata metav1.ListMeta  `json:"metadata"`
			Items    []jsontext.Value `json:"items"`
		}
		body, err := w.request(options).DoRaw(ctx)
		if err == nil {
			err = json.Unmarshal(body, &page)
		}
		list := &metav1.List{ListMeta: page.Metadata}
		for _, item := range page.Items {
			list.Items = append(list.Items, runtime.RawExtension{Object: w.parse(item)})
		}
		return list, err
	})
	pages.FullListIfExpired = false
	list, _, err := pages.List(ctx, metav1.ListOptions{Limit: pageSize})
	return list, err
}

func (w *Watch[T]) watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	options.Watch = true
	body, err := w.request(options).Stream(ctx)
	if err != nil {
		return nil, err
	}
	return watch.NewStreamWatcher(eventDecoder[T]{w, body, jsontext.NewDecoder(body)}, apierrors.NewClientErrorReporter(0, "GET", "")), nil
}

// parsed is an object of which only the metadata that a reflector needs, and the result of Parse, are kept.
type parsed[T any] struct {
	metav1.PartialObjectMetadata
	name  types.NamespacedName
	value T
	// hasValue is false for an object that is gone or can't be read.
	hasValue bool
}

// DeepCopyObject shares the value, which never changes.
func (p *parsed[T]) DeepCopyObject() runtime.Object {
	return &parsed[T]{*p.DeepCopy(), p.name, p.value, p.hasValue}
}

func (w *Watch[T]) parse(encoded []byte) *parsed[T] {
	var object struct {
		Metadata struct {
			Namespace       string `json:"namespace"`
			Name            string `json:"name"`
			ResourceVersion string `json:"resourceVersion"`
			Annotations     struct {
				InitialEventsEnd string `json:"k8s.io/initial-events-end"`
			} `json:"annotations"`
		} `json:"metadata"`
	}
	metadataErr := json.Unmarshal(encoded, &object)
	metadata := object.Metadata
	p := &parsed[T]{name: types.NamespacedName{Namespace: metadata.Namespace, Name: metadata.Name}}
	p.Namespace, p.Name, p.ResourceVersion = metadata.Namespace, metadata.Name, metadata.ResourceVersion
	if end := metadata.Annotations.InitialEventsEnd; end != "" {
		p.Annotations = map[string]string{metav1.InitialEventsAnnotationKey: end}
	}
	value, err := w.Parse(encoded)
	if err = errors.Join(metadataErr, err); err != nil {
		w.Logger.Error(err, "Ignoring an object that can't be read", "resource", w.Resource.GroupResource().String(), "object", p.name.String())
	} else {
		p.value, p.hasValue = value, true
	}
	return p
}

// eventDecoder implements watch.Decoder.
type eventDecoder[T any] struct {
	*Watch[T]
	body   io.Closer
	stream *jsontext.Decoder
}

func (d eventDecoder[T]) Decode() (watch.EventType, runtime.Object, error) {
	var event struct {
		Type   watch.EventType `json:"type"`
		Object jsontext.Value  `json:"object"`
	}
	if err := json.UnmarshalDecode(d.stream, &event); err != nil {
		return "", nil, io.EOF // the reflector watches again from the last version that it has seen
	}
	if event.Type == watch.Error {
		status := &metav1.Status{}
		return event.Type, status, json.Unmarshal(event.Object, status)
	}
	return event.Type, d.parse(event.Object), nil
}

func (d eventDecoder[T]) Close() { _ = d.body.Close() }
