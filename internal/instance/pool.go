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
}

// Observer hears from instances. Its methods must not block.
type Observer interface {
	// HealthChanged is called when State changes.
	HealthChanged(name types.NamespacedName)
	// EpochChanged is called when all that was known of an instance has to be checked again.
	EpochChanged(name types.NamespacedName)
	// Report tells of something that users should know happened.
	Report(name types.NamespacedName, reason, note string)
	// Removed tells of a removal that is no resource's own.
	Removed(name types.NamespacedName, note string)
	// FolderUsers returns the namespaces whose resources are directly in a folder.
	FolderUsers(name types.NamespacedName, uid string) []string
	// FolderInUse reports whether any resource belongs in a folder.
	FolderInUse(name types.NamespacedName, uid string) bool
}

// Settings are what a Grafana resource says about its instance.
type Settings struct {
	Client grafana.Config
	Owner  string
	// Revision changes when another process, which may have started empty, answers at the same address.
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
	options  Options
	observer Observer
	logins   grafana.Logins

	ctx     context.Context
	stop    context.CancelFunc
	running sync.WaitGroup

	mu        sync.RWMutex
	instances map[types.NamespacedName]*Instance
}

// NewPool returns an empty pool.
func NewPool(options Options, observer Observer) *Pool {
	ctx, stop := context.WithCancel(context.Background())
	return &Pool{
		options: options, observer: observer, logins: grafana.Logins{Shared: options.Sharded},
		ctx: ctx, stop: stop, instances: map[types.NamespacedName]*Instance{},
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

	old := p.instances[name]
	if old != nil && (old.settings.equal(settings) || p.ctx.Err() != nil) {
		return old
	}
	if old != nil {
		old.stop()
	}
	p.instances[name] = p.start(name, settings)
	return p.instances[name]
}

// Connect returns a client outside any instance, whose wrong passwords count with theirs. The caller closes it.
func (p *Pool) Connect(config grafana.Config) (*grafana.Client, error) {
	return grafana.New(config, &p.logins)
}

// Remove stops an instance.
func (p *Pool) Remove(name types.NamespacedName) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if old := p.instances[name]; old != nil {
		old.stop()
		delete(p.instances, name)
		metrics.Forget(name.String())
	}
}

// Get returns an instance, or nil if it isn't configured yet.
func (p *Pool) Get(name types.NamespacedName) *Instance {
	p.mu.RLock()
	defer p.mu.RUnlock()
	return p.instances[name]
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
