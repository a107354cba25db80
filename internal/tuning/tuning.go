// Package tuning holds the operator's options. It is internal so that they can change: the flags are the interface.
package tuning

import (
	"net"
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"hashboard.dev/hashboard/internal/download"
	"hashboard.dev/hashboard/internal/grafana"
	"hashboard.dev/hashboard/internal/workload"
)

// Options tune the operator. Start from Defaults.
type Options struct {
	// Namespaces limits the operator to these, so that Roles are enough. Empty is the whole cluster.
	Namespaces []string
	// Shard limits the operator to the resources with these labels.
	Shard labels.Selector
	// CrossNamespaceReaders lists the namespaces whose resources may read ConfigMaps in others.
	CrossNamespaceReaders []string
	// Appliers says how Argo CD and Flux are followed.
	Appliers Appliers
	// Mirrors says which objects of grafana-operator's are served.
	Mirrors Mirrors
	// Downloads says where content may be downloaded from.
	Downloads download.Options
	// Workers is how many resources of a kind are reconciled at once, and how many objects are synced at once on each Grafana.
	Workers int
	// ResyncPeriod is for resources that set none.
	ResyncPeriod time.Duration
	// ProbeInterval is how often a healthy Grafana is checked.
	ProbeInterval time.Duration
	// SuccessorWait is how long an object outlives its resource, in case a renamed one takes it over.
	SuccessorWait time.Duration
	// WaitForOthers is the longest that a removal waits for resources that may take its object over, or that must be removed first.
	WaitForOthers time.Duration
	// MassRemovalDelay is how long a mass removal that nobody asked for waits.
	MassRemovalDelay time.Duration
	// CleanupTimeout is how long a removal is retried before the object is left behind.
	CleanupTimeout time.Duration
	// IndexLag is how long Grafana's index may take to count a write.
	IndexLag time.Duration
	// ContestAfter is how long two generations may keep replacing each other before the operator stays with one.
	ContestAfter time.Duration
	// Plugins says how long a change in the plugins that resources need waits before it rolls a pod.
	Plugins workload.PluginDelays
	// KubeAuthAccount is the ServiceAccount whose tokens a Grafana with client.useKubeAuth gets.
	KubeAuthAccount types.NamespacedName
	// ServiceDialer connects to the Services and public hosts of the Grafanas that the operator runs. Only tests replace it.
	ServiceDialer grafana.Dialer
}

// Appliers are the options for reading Argo CD's Applications and Flux's Kustomizations.
type Appliers struct {
	Follow bool
	// ArgoCDClusterNames has the names and addresses by which Argo CD knows this cluster, beside its built-in ones.
	ArgoCDClusterNames []string
	// Retry is how often a missing CRD or permission is checked for.
	Retry time.Duration
}

// Mirrors are the options for serving grafana-operator's objects.
type Mirrors struct {
	// Kinds has the names of the kinds that are served. Without any, nothing of grafana-operator's is watched.
	Kinds []string
	// Namespaces and Selector narrow what is served. Empty is everything that the operator watches.
	Namespaces []string
	Selector   labels.Selector
	// Retry is how often a missing CRD or permission is checked for.
	Retry time.Duration
}

// Defaults returns the options that the flags default to.
func Defaults() Options {
	return Options{
		Shard:            labels.Everything(),
		Appliers:         Appliers{Follow: true, Retry: 30 * time.Second},
		Mirrors:          Mirrors{Selector: labels.Everything(), Retry: 30 * time.Second},
		Workers:          8,
		ResyncPeriod:     10 * time.Minute,
		ProbeInterval:    10 * time.Second,
		SuccessorWait:    5 * time.Second,
		WaitForOthers:    30 * time.Second,
		MassRemovalDelay: 10 * time.Minute,
		CleanupTimeout:   time.Hour,
		IndexLag:         2 * time.Second,
		ContestAfter:     2 * time.Minute,
		Plugins:          workload.PluginDelays{Settle: 3 * time.Second, Grace: 10 * time.Minute},
		KubeAuthAccount:  types.NamespacedName{Namespace: "hashboard-system", Name: "hashboard-kube-auth"},
		ServiceDialer:    &net.Dialer{},
	}
}
