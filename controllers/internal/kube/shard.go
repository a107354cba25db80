package kube

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
)

// SetKind is the kind of the resources that own other resources, their members.
const SetKind = "GrafanaDashboardSet"

// SetOf returns the name of the set that owns a resource, if one does.
func SetOf(member client.Object) (name types.NamespacedName, isMember bool) {
	owner := metav1.GetControllerOfNoCopy(member)
	if owner == nil || owner.Kind != SetKind {
		return name, false
	}
	return types.NamespacedName{Namespace: member.GetNamespace(), Name: owner.Name}, true
}

// InShard reports whether this operator reconciles an object. A set's member belongs to the set's shard.
//
// Every shard still watches all resources. It must see the others' to hand an object over,
// and to know which folders and ConfigMaps they use.
func (c *Cluster) InShard(ctx context.Context, object client.Object) bool {
	if c.Shard.Empty() {
		return true
	}
	var set api.GrafanaDashboardSet
	if name, isMember := SetOf(object); isMember && c.Cache.Get(ctx, name, &set, client.UnsafeDisableDeepCopy) == nil {
		object = &set
	} else if isMember && Terminating(object) {
		return true // the set is gone, so any shard may remove the member's finalizer
	}
	return c.Shard.Matches(labels.Set(object.GetLabels()))
}
