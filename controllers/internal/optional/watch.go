// Package optional watches the kinds of other projects, whose CRDs may come and go while the operator runs. The
// manager's cache can't do that: it would keep the operator from starting if a CRD or a permission is missing.
package optional

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	ctrl "sigs.k8s.io/controller-runtime"

	"hashboard.dev/hashboard/internal/requeue"
)

// State says how much a Watch knows.
type State int

const (
	NotStarted State = iota
	// Listing lasts until the first list has succeeded or failed.
	Listing
	// Known means that the watch has every object. A kind without a CRD has none.
	Known
	// Unreadable means that objects may exist which the watch doesn't have.
	Unreadable
)

// Watch keeps the objects of one kind, each reduced to a T.
type Watch[T any] struct {
	// Client comes from NewClient.
	Client   rest.Interface
	Resource schema.GroupVersionResource
	// Namespace is empty for all namespaces.
	Namespace string
	// Retry is how often a missing CRD or permission is checked for.
	Retry  time.Duration
	Logger logr.Logger

	// Parse reads an object's JSON. An object that it refuses counts as absent.
	Parse func(encoded []byte) (T, error)
	// Changed is called for each object that is listed, changed or deleted. It gets the zero T for one that is gone.
	Changed func(types.NamespacedName, T)
	// BecameKnown, if set, is called whenever the state changes to Known.
	BecameKnown func()
	// After, if set, is a watch whose first list comes before this one's.
	After *Watch[T]

	mu      sync.RWMutex
	state   State
	objects map[types.NamespacedName]T
	// versions has each object's resourceVersion, once Changed has returned for it.
	versions map[types.NamespacedName]string
}

// NewClient returns a client that needs no discovery.
func NewClient(manager ctrl.Manager) (rest.Interface, error) {
	return rest.UnversionedRESTClientForConfigAndClient(dynamic.ConfigFor(manager.GetConfig()), manager.GetHTTPClient())
}

// Start watches until ctx ends. It does nothing after its first call.
func (w *Watch[T]) Start(ctx context.Context) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.state == NotStarted {
		w.state, w.objects, w.versions = Listing, map[types.NamespacedName]T{}, map[types.NamespacedName]string{}
		go w.run(ctx)
	}
}

// State returns the current state.
func (w *Watch[T]) State() State {
	w.mu.RLock()
	defer w.mu.RUnlock()
	return w.state
}

// Get returns an object, or the zero T. The object is shared and must not be changed.
func (w *Watch[T]) Get(name types.NamespacedName) (T, State) {
	w.mu.RLock()
	defer w.mu.RUnlock()
	return w.objects[name], w.state
}

// Names lists the objects.
func (w *Watch[T]) Names() []types.NamespacedName {
	w.mu.RLock()
	defer w.mu.RUnlock()
	return slices.Collect(maps.Keys(w.objects))
}

func (w *Watch[T]) run(ctx context.Context) {
	if w.After != nil {
		// The only error is the end of ctx, which the loop below sees too.
		_ = wait.PollUntilContextCancel(ctx, pollInterval, true, func(context.Context) (bool, error) { return w.After.State() != Listing, nil })
	}
	logger := w.Logger.WithValues("resource", w.Resource.GroupResource().String())
	// The reflector's own log would repeat on every attempt that the CRD is missing.
	quiet := logr.NewContext(ctx, logr.Discard())
	reflector := toolscache.NewReflector(&toolscache.ListWatch{ListWithContextFunc: w.list, WatchFuncWithContext: w.watch}, &parsed[T]{}, store[T]{w}, 0)
	var lastProblem metav1.StatusReason
	for {
		err := reflector.ListAndWatchWithContext(quiet)
		pause, problem := requeue.FirstRetry, apierrors.ReasonForError(err)
		switch {
		case ctx.Err() != nil:
			return
		case apierrors.IsNotFound(err):
			w.replace(nil)
			pause = w.Retry
		case apierrors.IsForbidden(err):
			w.setState(Unreadable)
			w.dropAllBut(nil)
			pause = w.Retry
		case err != nil:
			w.setState(Unreadable)
			pause = min(w.Retry, requeue.MaxRetry)
			logger.Error(err, "Cannot watch this kind")
		}
		if problem != lastProblem && (problem == metav1.StatusReasonNotFound || problem == metav1.StatusReasonForbidden) {
			logger.Info("Not watching this kind until it can be read", "reason", problem)
		}
		lastProblem = problem
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
	}
}

func (w *Watch[T]) setState(state State) {
	w.mu.Lock()
	changed := w.state != state
	w.state = state
	w.mu.Unlock()
	if changed && state == Known && w.BecameKnown != nil {
		w.BecameKnown()
	}
}

// set stores an object, or removes it if it has no value.
func (w *Watch[T]) set(p *parsed[T]) {
	w.mu.Lock()
	if p.hasValue {
		w.objects[p.name] = p.value
	} else {
		delete(w.objects, p.name)
	}
	w.mu.Unlock()
	w.Changed(p.name, p.value)

	w.mu.Lock()
	defer w.mu.Unlock()
	if w.versions[p.name] = p.ResourceVersion; !p.hasValue {
		delete(w.versions, p.name)
	}
}

func (w *Watch[T]) replace(objects []any) {
	listed := sets.New[types.NamespacedName]()
	for _, object := range objects {
		w.set(object.(*parsed[T]))
		listed.Insert(object.(*parsed[T]).name)
	}
	w.dropAllBut(listed)
	w.setState(Known)
}

func (w *Watch[T]) dropAllBut(kept sets.Set[types.NamespacedName]) {
	for _, name := range w.Names() {
		if !kept.Has(name) {
			w.set(&parsed[T]{name: name})
		}
	}
}

// store implements toolscache.ReflectorStore.
type store[T any] struct{ watch *Watch[T] }

func (s store[T]) Add(object any) error {
	s.watch.set(object.(*parsed[T]))
	return nil
}

func (s store[T]) Update(object any) error { return s.Add(object) }

func (s store[T]) Delete(object any) error { return s.Add(&parsed[T]{name: object.(*parsed[T]).name}) }

func (s store[T]) Replace(objects []any, _ string) error {
	s.watch.replace(objects)
	return nil
}

func (s store[T]) Resync() error { return nil }
