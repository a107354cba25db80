package kube

import (
	"context"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/members"
)

// Sets returns the cached sets of one kind. They must not be changed.
func (c *Cluster) Sets(ctx context.Context, kind members.Kind) (sets []api.Set) {
	// The cache fails only while the operator is stopping.
	list := kind.NewList()
	_ = c.Cache.List(ctx, list, client.UnsafeDisableDeepCopy)
	_ = meta.EachListItem(list, func(item runtime.Object) error {
		sets = append(sets, item.(api.Set))
		return nil
	})
	return sets
}

// SetOf returns the cached set that owns a resource. It is nil if there is none, or if that is gone. It must not be changed.
func (c *Cluster) SetOf(ctx context.Context, member client.Object) (_ api.Set, isMember bool) {
	kind, name, isMember := members.SetOf(member)
	if !isMember {
		return nil, false
	}
	if set := kind.New(); c.Cache.Get(ctx, name, set, client.UnsafeDisableDeepCopy) == nil {
		return set, true
	}
	return nil, true
}
