package optional

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"k8s.io/apimachinery/pkg/util/wait"
)

const (
	pollInterval = 10 * time.Millisecond
	// maxCatchUp ends the wait for an object that was deleted just after the list.
	maxCatchUp = 10 * time.Second
)

// CatchUp waits until the watch has delivered every object as the API server has it now.
// Watches of two kinds keep no order between them, so either can be ahead of the other.
func (w *Watch[T]) CatchUp(ctx context.Context) error {
	list, err := w.list(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	pending, err := meta.ExtractList(list)
	if err != nil {
		return err
	}
	return wait.PollUntilContextTimeout(ctx, pollInterval, maxCatchUp, true, func(context.Context) (bool, error) {
		w.mu.RLock()
		defer w.mu.RUnlock()
		pending = slices.DeleteFunc(pending, func(item runtime.Object) bool {
			listed := item.(*parsed[T])
			order, err := resourceversion.CompareResourceVersion(w.versions[listed.name], listed.ResourceVersion)
			return !listed.hasValue || err == nil && order >= 0
		})
		return len(pending) == 0, nil
	})
}
