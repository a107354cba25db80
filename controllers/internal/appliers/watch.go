package appliers

import (
	"context"
	"errors"
	"io"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/pager"

	"hashboard.dev/hashboard/internal/applier"
	"hashboard.dev/hashboard/internal/requeue"
)

// pageSize bounds the memory that a listing takes. One Application can be several hundred kilobytes of JSON.
const pageSize = 20

// resourceWatch keeps one of the appliers' kinds in the registry. It doesn't use the manager's
// cache, which would keep the operator from starting if the CRD or the permission is missing.
type resourceWatch struct {
	*Watcher
	resource applier.Resource

	once sync.Once
	// listing is true from the start until the first list has succeeded or failed.
	listing atomic.Bool
}

// start does nothing after its first call.
func (w *resourceWatch) start(ctx context.Context) {
	w.once.Do(func() {
		w.listing.Store(true)
		go w.run(ctx)
	})
}

func (w *resourceWatch) run(ctx context.Context) {
	logger := w.logger.WithValues("resource", w.resource.GroupResource().String())
	// The reflector's own log would repeat on every attempt that the CRD is missing.
	quiet := logr.NewContext(ctx, logr.Discard())
	reflector := toolscache.NewReflector(&toolscache.ListWatch{ListWithContextFunc: w.list, WatchFuncWithContext: w.watch}, &parsed{}, w, 0)
	var lastProblem metav1.StatusReason
	for {
		err := reflector.ListAndWatchWithContext(quiet)
		pause, problem := requeue.FirstRetry, apierrors.ReasonForError(err)
		switch {
		case ctx.Err() != nil:
			return
		case apierrors.IsNotFound(err), apierrors.IsForbidden(err):
			_ = w.Replace(nil, "") // it never fails
			if pause = w.retry; problem != lastProblem {
				logger.Info("Not following this kind of applier until it can be read", "reason", problem)
			}
		case err != nil:
			pause = min(w.retry, requeue.MaxRetry)
			logger.Error(err, "Cannot watch this kind of applier")
		}
		w.listing.Store(false)
		lastProblem = problem
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
	}
}

func (w *resourceWatch) request(options metav1.ListOptions) *rest.Request {
	return w.client.Get().AbsPath("/apis", w.resource.Group, w.resource.Version, w.resource.Resource).
		SpecificallyVersionedParams(&options, metav1.ParameterCodec, metav1.SchemeGroupVersion)
}

// list asks for the newest version, because the API server ignores the page size of a list at version 0.
func (w *resourceWatch) list(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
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

func (w *resourceWatch) watch(ctx context.Context, options metav1.ListOptions) (watch.Interface, error) {
	options.Watch = true
	body, err := w.request(options).Stream(ctx)
	if err != nil {
		return nil, err
	}
	return watch.NewStreamWatcher(eventDecoder{w, body, jsontext.NewDecoder(body)}, apierrors.NewClientErrorReporter(0, "GET", "")), nil
}

// parsed is an object of which only the metadata that a reflector needs, and the record, are kept.
type parsed struct {
	metav1.PartialObjectMetadata
	record applier.Record
}

// DeepCopyObject shares the record, which never changes.
func (p *parsed) DeepCopyObject() runtime.Object { return &parsed{*p.DeepCopy(), p.record} }

// parse gives no record to an object that can't be read, which then counts as absent.
func (w *resourceWatch) parse(encoded []byte) *parsed {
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
	p, metadata := &parsed{}, object.Metadata
	p.Namespace, p.Name, p.ResourceVersion = metadata.Namespace, metadata.Name, metadata.ResourceVersion
	if end := metadata.Annotations.InitialEventsEnd; end != "" {
		p.Annotations = map[string]string{metav1.InitialEventsAnnotationKey: end}
	}
	record, err := w.resource.Parse(encoded)
	if err = errors.Join(metadataErr, err); err != nil {
		w.logger.Error(err, "Ignoring an applier that can't be read", "applier", w.nameOf(p).String())
	} else {
		p.record = record
	}
	return p
}

func (w *resourceWatch) nameOf(p *parsed) applier.Name {
	return applier.Name{Kind: w.resource.Kind, Namespace: p.Namespace, Name: p.Name}
}

// eventDecoder implements watch.Decoder.
type eventDecoder struct {
	*resourceWatch
	body   io.Closer
	stream *jsontext.Decoder
}

func (d eventDecoder) Decode() (watch.EventType, runtime.Object, error) {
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

func (d eventDecoder) Close() { _ = d.body.Close() }

// The remaining methods implement toolscache.ReflectorStore.

func (w *resourceWatch) Add(object any) error {
	w.set(w.nameOf(object.(*parsed)), object.(*parsed).record)
	return nil
}

func (w *resourceWatch) Update(object any) error { return w.Add(object) }

func (w *resourceWatch) Delete(object any) error {
	w.set(w.nameOf(object.(*parsed)), nil)
	return nil
}

func (w *resourceWatch) Replace(objects []any, _ string) error {
	gone := sets.New(w.registry.Names(w.resource.Kind)...)
	for _, object := range objects {
		name := w.nameOf(object.(*parsed))
		gone.Delete(name)
		w.set(name, object.(*parsed).record)
	}
	for name := range gone {
		w.set(name, nil)
	}
	w.listing.Store(false)
	return nil
}

func (w *resourceWatch) Resync() error { return nil }
