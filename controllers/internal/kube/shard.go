package kube

import (
	"context"

	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"hashboard.dev/hashboard/internal/members"
)

// InShard reports whether this operator reconciles an object. A set's member belongs to the set's shard.
//
// Every shard still watches all resources. It must see the others' to hand an object over,
// and to know which folders and ConfigMaps they use.
func (c *Cluster) InShard(ctx context.Context, object client.Object) bool {
	if c.Shard.Empty() {
		return true
	}
	if set, isMember := c.SetOf(ctx, object); set != nil {
		object = set
	} else if isMember && Terminating(object) {
		return true // the set is gone, so any shard may remove the member's finalizer
	}
	return c.Shard.Matches(labels.Set(object.GetLabels()))
}

// InOtherShardByLabels reports that an object is not this shard's, and can become so only by a change to the object itself.
func InOtherShardByLabels(shard labels.Selector, object client.Object) bool {
	_, _, isMember := members.SetOf(object)
	return !isMember && !shard.Matches(labels.Set(object.GetLabels()))
}
