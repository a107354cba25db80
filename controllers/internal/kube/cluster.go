// Package kube has what every reconciler needs from Kubernetes: clients, Events, conditions,
// the shard filter, the watch on ConfigMaps and Secrets, and a way to enqueue from outside a watch.
package kube

import (
	"context"
	"encoding/json"
	"fmt"
	"hash/crc32"
	"slices"
	"sync"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/events"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/members"
	"hashboard.dev/hashboard/internal/tuning"
)

// Cluster is the operator's access to the API server.
type Cluster struct {
	// Cache reads the watched objects, APIReader reads from the API server, and Client writes.
	// Cache has no ConfigMaps and no Secrets. Their metadata is in the catalog of Sources.
	Cache     cache.Cache
	APIReader client.Reader
	Client    client.Client
	// Namespaces is empty if the operator watches the whole cluster.
	Namespaces []string
	// Shard selects the resources that this operator reconciles.
	Shard labels.Selector

	recorder events.EventRecorder
	logger   logr.Logger
	// metadata makes requests whose replies hold only an object's metadata.
	metadata rest.Interface
	// listMetadata lists and watches the metadata of kinds that the manager's cache doesn't have.
	listMetadata metadata.Interface

	// lifetime ends when the operator stops.
	lifetime context.Context
	// applyTime is how long an applier may take between a prune and the apply that follows it.
	applyTime time.Duration
	// delayedWarnings maps the uid of each resource whose Warning is waiting to a copy of that resource.
	delayedWarnings sync.Map
}

// NewCluster takes the clients from a manager.
func NewCluster(ctx context.Context, manager ctrl.Manager, options tuning.Options) (*Cluster, error) {
	core, err := corev1client.NewForConfigAndClient(manager.GetConfig(), manager.GetHTTPClient())
	if err != nil {
		return nil, err
	}
	c := &Cluster{
		Cache: manager.GetCache(), APIReader: configMapReader{manager.GetAPIReader(), core.RESTClient()}, Client: manager.GetClient(),
		Namespaces: options.Namespaces, Shard: options.Shard, lifetime: ctx, applyTime: options.SuccessorWait,
		recorder: manager.GetEventRecorder("hashboard"), logger: manager.GetLogger(),
	}
	// The cache refuses to read a kind that has no informer yet, and these kinds are read by all reconcilers.
	shared := []client.Object{&api.Grafana{}}
	for _, kind := range members.Kinds {
		shared = append(shared, kind.New())
	}
	if c.WatchesNamespaces() {
		shared = append(shared, Metadata("Namespace"))
	}
	for _, kind := range shared {
		if _, err := c.Cache.GetInformer(ctx, kind); err != nil {
			return nil, err
		}
	}
	if c.listMetadata, err = metadata.NewForConfigAndClient(manager.GetConfig(), manager.GetHTTPClient()); err != nil {
		return nil, err
	}
	c.metadata, err = newMetadataClient(manager)
	return c, err
}

// Event emits an Event about an object. It emits no Warning once the operator is stopping, as that fails every open request.
func (c *Cluster) Event(about runtime.Object, eventType, reason, note string) {
	if eventType == corev1.EventTypeWarning && c.lifetime.Err() != nil {
		return
	}
	const maxNote = 1024
	// The recorder merges Events that differ only in their note, and drops the later notes. So the action differs too.
	action := fmt.Sprintf("Reconcile-%08x", crc32.ChecksumIEEE([]byte(note)))
	c.recorder.Eventf(about, nil, eventType, reason, action, "%s", fault.Clip(note, maxNote))
}

// Warn emits a Warning with an error's reason and text.
func (c *Cluster) Warn(about runtime.Object, err error) {
	c.Event(about, corev1.EventTypeWarning, fault.Reason(err), err.Error())
}

// Uninstalling reports whether the CRD of any of these kinds of Hashboard's is being deleted, or is gone.
func (c *Cluster) Uninstalling(ctx context.Context, kinds ...string) (bool, error) {
	return c.CRDIsDeleted(ctx, api.GroupVersion, kinds...)
}

// CRDIsDeleted reports whether the CRD of any of these kinds is being deleted, or is gone.
//
// It asks discovery, which stops offering "create" for a CRD that is being deleted. Reading
// the CRD itself would take a ClusterRole, and the operator may have only Roles.
func (c *Cluster) CRDIsDeleted(ctx context.Context, version schema.GroupVersion, kinds ...string) (bool, error) {
	if len(kinds) == 0 {
		return false, nil
	}
	var served metav1.APIResourceList
	body, err := c.metadata.Get().AbsPath("/apis", version.String()).SetHeader("Accept", runtime.ContentTypeJSON).DoRaw(ctx)
	if err == nil {
		err = json.Unmarshal(body, &served)
	}
	if err != nil && !apierrors.IsNotFound(err) {
		return false, fmt.Errorf("asking whether a CRD of %s is being deleted: %w", version.Group, err)
	}
	return slices.ContainsFunc(kinds, func(kind string) bool {
		return !slices.ContainsFunc(served.APIResources, func(r metav1.APIResource) bool {
			return r.Kind == kind && slices.Contains(r.Verbs, "create")
		})
	}), nil
}
