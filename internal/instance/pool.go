// Package instance keeps one connection, one health check and one queue of work
// for each Grafana, so that trouble with one never holds up another.
package instance

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/grafana"
	"hashboard.dev/hashboard/internal/metrics"
)

// Options are the same for all instances.
type Options struct {
	// Workers is how many objects are synced at once on one instance.
	Workers int
	// ProbeInterval is how often a healthy instance is checked.
	ProbeInterval time.Duration
	// IndexLag is how long Grafana's index may take to count a write.
	IndexLag time.Duration
	// Sharded means that other operators use the same instances.
	Sharded bool
	// Secrets is for the kinds that write tokens.
	Secrets adapter.Secrets
}

// Reconcilers is how an instance calls the reconcilers; controllers/instances.go implements it. Only RunTask may block.
type Reconcilers interface {
	// RunTask runs the latest task of a key. If down is set, the instance is known to be unusable
	// and the task must send nothing. The error tells the instance how Grafana is doing.
	RunTask(ctx context.Context, i *Instance, key Key, down error) error
	// Recheck is called when the object that was tracked under a key may have changed.
	Recheck(key Key)
	// HealthChanged is called when State changes.
	HealthChanged(name types.NamespacedName)
	// EpochChanged is called when every resource on an instance has to be synced again.
	EpochChanged(name types.NamespacedName)
	// Report emits a Warning about the Grafana.
	Report(name types.NamespacedName, reason, note string)
	// Removed reports the removal of an object that has no resource, such as an empty folder.
	Removed(name types.NamespacedName, note string)
	// FolderUsers returns the namespaces whose resources are directly in a folder.
	FolderUsers(name types.NamespacedName, uid string) []string
	// Cluster has the resources, and Selects reports whether one of them selects the Grafana and may write to it.
	adapter.Cluster
	Selects(resource api.Resource, name types.NamespacedName) bool
	// Grafana returns the Grafana resource, which must not be changed.
	Grafana(name types.NamespacedName) (*api.Grafana, error)
	// RecheckUsers has the resources synced again that use a key.
	RecheckUsers(key string)
	// FolderInUse reports whether any resource belongs in a folder.
	FolderInUse(name types.NamespacedName, uid string) bool
}

// Settings are what a Grafana resource says about its instance.
type Settings struct {
	Client grafana.Config
	Owner  string
	// Revision is the generation of a managed Grafana's Deployment. After a change, a new pod answers at the same address, and may have started empty.
	Revision int64
	// Invalid is why there are no usable settings, if there aren't.
	Invalid error
}

func (s Settings) equal(other Settings) bool {
	return reflect.DeepEqual(s.Client, other.Client) && s.Owner == other.Owner &&
		s.Revision == other.Revision && message(s.Invalid) == message(other.Invalid)
}

// Pool holds the running instances.
type Pool struct {
	options     Options
	reconcilers Reconcilers
	logins      grafana.LoginLimiter

	ctx     context.Context
	stop    context.CancelFunc
	running sync.WaitGroup

	mu        sync.RWMutex
	instances map[string]*Instance
}

// NewPool returns an empty pool.
func NewPool(options Options, reconcilers Reconcilers) *Pool {
	ctx, stop := context.WithCancel(context.Background())
	return &Pool{
		options: options, reconcilers: reconcilers, logins: grafana.LoginLimiter{Shared: options.Sharded},
		ctx: ctx, stop: stop, instances: map[string]*Instance{},
	}
}

// Start waits for ctx to end, then stops every instance.
func (p *Pool) Start(ctx context.Context) error {
	<-ctx.Done()
	p.mu.Lock()
	p.stop()
	p.mu.Unlock()
	p.running.Wait()
	return nil
}

// Configure returns the instance for these settings. New settings replace the
// running instance, and its unfinished work is dropped.
func (p *Pool) Configure(name types.NamespacedName, settings Settings) *Instance {
	p.mu.Lock()
	defer p.mu.Unlock()

	old := p.instances[name.String()]
	if old != nil && (old.settings.equal(settings) || p.ctx.Err() != nil) {
		return old
	}
	if old != nil {
		old.stop()
	}
	p.instances[name.String()] = p.start(name, settings)
	return p.instances[name.String()]
}

// Connect returns a client that belongs to no instance. Its failed logins count together with the instances',
// since Grafana locks a user out after a few. The caller closes it.
func (p *Pool) Connect(config grafana.Config) (*grafana.Client, error) {
	return grafana.New(config, &p.logins)
}

// Remove stops an instance.
func (p *Pool) Remove(name types.NamespacedName) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if old := p.instances[name.String()]; old != nil {
		old.stop()
		delete(p.instances, name.String())
		metrics.Forget(name.String())
	}
}

// Get returns the instance of the Grafana resource namespace/name, or nil if it isn't configured yet.
func (p *Pool) Get(name string) *Instance {
	p.mu.RLock()
	defer p.mu.RUnlock()
	return p.instances[name]
}

// StateOf returns the state of an instance, which is zero if the instance isn't configured yet.
func (p *Pool) StateOf(name string) State {
	if i := p.Get(name); i != nil {
		return i.State()
	}
	return State{}
}

// SameServer reports whether two Grafana resources lead to one organisation of one Grafana.
func (p *Pool) SameServer(a, b string) bool {
	first, second := p.Get(a), p.Get(b)
	return a == b || first != nil && second != nil && first.Endpoint() != "" && first.Endpoint() == second.Endpoint()
}

// All returns every instance.
func (p *Pool) All() []*Instance {
	p.mu.RLock()
	defer p.mu.RUnlock()
	return slices.Collect(maps.Values(p.instances))
}

func message(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}

// sleep returns false if ctx ended first.
func sleep(ctx context.Context, duration time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(duration):
		return true
	}
}

// signal sends on a channel with a buffer of one, unless a signal is waiting there already.
func signal(channel chan<- struct{}) {
	select {
	case channel <- struct{}{}:
	default:
	}
}
