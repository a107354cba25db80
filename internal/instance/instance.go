package instance

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/types"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/folders"
	"hashboard.dev/hashboard/internal/grafana"
)

// epochs counts across all instances, so that an instance's replacement never repeats one of its epochs.
var epochs atomic.Uint64

// State is what the last health check found.
type State struct {
	// Epoch changes whenever everything on the instance has to be synced again, as after
	// an outage or a wipe. It is 0 until the first health check is done.
	Epoch uint64
	// Err is why the instance can't be used.
	Err     error
	Version string
	// ReadySince is when the instance last became usable.
	ReadySince time.Time
	// epochBegan is when the check began that led to this epoch.
	epochBegan time.Time
}

// Ready reports whether the instance answers and accepts the credentials.
func (s State) Ready() bool { return s.Epoch != 0 && s.Err == nil }

// Instance is one Grafana under one set of settings.
type Instance struct {
	name        types.NamespacedName
	settings    Settings
	options     Options
	reconcilers Reconcilers
	stop        context.CancelFunc
	// spawn starts a goroutine that runs until the instance stops.
	spawn func(run func(context.Context))

	// Session is nil if the settings are invalid.
	Session *adapter.Session

	state    atomic.Pointer[State]
	probeNow chan struct{}
	// epochWanted asks for a probe that starts a new epoch whatever it finds.
	epochWanted chan struct{}
	queue       *queue
	wipes       wipeDetector
	home        homeKeeper
	// scanners maps each adapter.Remote to its *driftScanner.
	scanners sync.Map
}

func (p *Pool) start(name types.NamespacedName, settings Settings) *Instance {
	ctx, stop := context.WithCancel(p.ctx)
	i := &Instance{
		name: name, settings: settings, options: p.options, reconcilers: p.reconcilers, stop: stop,
		probeNow: make(chan struct{}, 1), epochWanted: make(chan struct{}, 1), queue: newQueue(), wipes: newWipeDetector(),
		home: homeKeeper{changed: make(chan struct{}, 1)},
	}
	i.spawn = func(run func(context.Context)) { p.running.Go(func() { run(ctx) }) }
	i.state.Store(&State{})
	context.AfterFunc(ctx, i.queue.keys.ShutDown)
	if ctx.Err() != nil {
		return i
	}

	var client *grafana.Client
	invalid := settings.Invalid
	if invalid == nil {
		settings.Client.Name, settings.Client.MaxWrites = name.String(), p.options.Workers
		client, invalid = grafana.New(settings.Client, &p.logins)
	}
	if invalid != nil {
		p.running.Go(func() { i.publish(State{Err: invalid}, true) })
	} else {
		i.Session = adapter.NewSession(client, settings.Owner, folders.NewTree(client, settings.Owner, p.options.IndexLag))
		i.Session.Name, i.Session.Secrets = name, p.options.Secrets
		i.Session.Removed = func(note string) { p.reconcilers.Removed(name, note) }
		i.Session.FolderUsers = func(uid string) []string { return p.reconcilers.FolderUsers(name, uid) }
		i.Session.Cluster, i.Session.Recheck = p.reconcilers, p.reconcilers.RecheckUsers
		i.Session.IsSelectedBy = func(resource api.Resource) bool { return p.reconcilers.Selects(resource, name) }
		i.Session.GrafanaResource = func() (*api.Grafana, error) { return p.reconcilers.Grafana(name) }
		context.AfterFunc(ctx, client.Close)
		i.spawn(i.keepProbing)
		i.spawn(i.sweepFolders)
		i.spawn(i.keepHome)
	}
	for range p.options.Workers {
		i.spawn(i.work)
	}
	return i
}

// State returns what the last check found.
func (i *Instance) State() State { return *i.state.Load() }

// Name is the Grafana resource's namespace/name.
func (i *Instance) Name() string { return i.name.String() }

// Owner is the ID that this instance marks its work with.
func (i *Instance) Owner() string { return i.settings.Owner }

// Endpoint is the same for all instances that write to one organisation of one Grafana. It is empty with invalid settings.
func (i *Instance) Endpoint() string {
	if i.Session == nil {
		return ""
	}
	return i.Session.Grafana.Endpoint()
}

func (i *Instance) sweepFolders(ctx context.Context) {
	i.Session.Folders.RunSweeper(ctx,
		func() bool { return i.State().Ready() },
		func(uid string) bool { return i.reconcilers.FolderInUse(i.name, uid) },
		func(why error) { i.reconcilers.Report(i.name, api.ReasonFolderKept, why.Error()) },
		i.Session.Removed,
	)
}

// publish stores a new state and tells the reconcilers. It needs no lock: only the probe calls it or, with invalid settings, only start.
func (i *Instance) publish(next State, newEpoch bool) {
	last := i.State()
	next.Epoch, next.ReadySince = last.Epoch, last.ReadySince
	if next.Err == nil && !last.Ready() {
		next.ReadySince = time.Now()
	}
	if newEpoch {
		next.Epoch = epochs.Add(1)
	} else {
		next.epochBegan = last.epochBegan
	}
	i.state.Store(&next)
	if newEpoch {
		i.reconcilers.EpochChanged(i.name)
	}
	if newEpoch || message(next.Err) != message(last.Err) || next.Version != last.Version {
		i.reconcilers.HealthChanged(i.name)
	}
}
