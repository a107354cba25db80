package kube

import (
	"context"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/pager"
)

// pageSize bounds the memory that a listing takes. Even metadata can hold a whole ConfigMap, as its last-applied annotation.
const pageSize = 100

// ListInPages returns a list function that calls trim on the objects of each page as it arrives. With an API
// server that can't stream the first list, a reflector would hold all of it in memory before transforming any.
func ListInPages(list toolscache.ListWithContextFunc, trim func(metav1.Object)) toolscache.ListWithContextFunc {
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		page, err := list(ctx, options)
		if err != nil {
			return nil, err
		}
		return page, meta.EachListItem(page, func(item runtime.Object) error {
			trim(item.(metav1.Object))
			return nil
		})
	})
	return func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		// Version 0 means any, and has the limit ignored. "1 or later" means the same, and is paged.
		if options.Limit = pageSize; options.ResourceVersion == "0" {
			options.ResourceVersion = "1"
		}
		if options.ResourceVersion != "" {
			options.ResourceVersionMatch = metav1.ResourceVersionMatchNotOlderThan
		}
		all, _, err := pages.ListWithAlloc(ctx, options)
		return all, err
	}
}

// Transform returns trim in the form that a cache takes.
func Transform(trim func(metav1.Object)) toolscache.TransformFunc {
	return func(object any) (any, error) {
		if object, ok := object.(metav1.Object); ok {
			trim(object)
		}
		return object, nil
	}
}
