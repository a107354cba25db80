package index

import (
	"reflect"
	"sync"

	"k8s.io/apimachinery/pkg/runtime"
	toolscache "k8s.io/client-go/tools/cache"
)

// Informers has the informers of a cache: one for each kind and watched namespace. The zero value is empty.
//
// Lookups use them directly. The cache's own field indexes store each key twice, and copy every resource that they find.
type Informers struct {
	mu     sync.Mutex
	byType map[reflect.Type][]toolscache.SharedIndexInformer
}

// Add is called with each informer that the cache makes.
func (i *Informers) Add(kind runtime.Object, informer toolscache.SharedIndexInformer) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.byType == nil {
		i.byType = map[reflect.Type][]toolscache.SharedIndexInformer{}
	}
	i.byType[reflect.TypeOf(kind)] = append(i.byType[reflect.TypeOf(kind)], informer)
}

func (i *Informers) of(kind runtime.Object) []toolscache.SharedIndexInformer {
	i.mu.Lock()
	defer i.mu.Unlock()
	return i.byType[reflect.TypeOf(kind)]
}
