package desired

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"
	"time"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/ownership"
	"hashboard.dev/hashboard/internal/requeue"
	"hashboard.dev/hashboard/internal/source"
)

// Loader loads the content of resources in the operator. One Loader serves all kinds.
type Loader struct {
	Reader
	Readers source.CrossNamespaceReaders
	// ContestAfter is how long two generations may keep replacing each other.
	ContestAfter time.Duration
	// Lifetime ends when the operator stops. A download or an evaluation outlives the reconcile that starts it.
	Lifetime context.Context

	models  modelCache
	results resultCache
	turns   turns
}

// State is what the Loader remembers about one resource between reconciles.
type State struct {
	// Choices is the order observed among generations. The caller starts it from status.choices.
	Choices []api.Choice
	// FreshDownload asks the next Load that gets as far as the download or the program to bypass the caches.
	FreshDownload bool

	// settings keeps the result of hashSettings, so that an unchanged reconcile reads no layer.
	settings struct{ fingerprint, hash string }
	// refreshes counts how often FreshDownload has had a program evaluated again. followTags is true until that has ended.
	refreshes   int
	followTags  bool
	evaluations evaluations
	// firstProgram is the fingerprint of the first inputs that this process has evaluated.
	firstProgram string
	// These two are atomic because workers read them through Model. download is nil if the resource has none.
	rendering atomic.Pointer[rendering]
	download  atomic.Pointer[downloadState]
}

// Request is what Load needs to know about a resource.
type Request struct {
	Resource    api.Resource
	Declaration adapter.Declaration
	Now         time.Time
	// Claims are the resource's stored claims.
	Claims []ownership.Claim
	// OfMember and FolderAnnotation are for the main reference of a set's member. See source.Ref.
	OfMember         bool
	FolderAnnotation string
	// Invalid is a problem that the caller has found in the spec. It keeps the content from being rendered.
	Invalid error

	// Grafanas is asked which generation is current if no order is recorded.
	Grafanas Grafanas
	// MissingFromGrafana means that a Grafana has lost the object, and that the last sync lacked the file to restore it.
	MissingFromGrafana bool
	// OnBackgroundWork is called when a request to the download's server or an evaluation has ended, and when a task starts an evaluation.
	// With recheck, the resource has to be synced again.
	OnBackgroundWork func(recheck bool)
}

// Content is what a resource's sources amount to in one reconcile.
type Content struct {
	// Picks has the references that resolved, whether or not they rendered.
	Picks []source.Pick
	// Current is nil if Err is set. LastGood is the revision that Grafana last accepted, if that is another.
	Current, LastGood *Revision
	Err               error
	// Undecided means that it is too early to say: Grafana has yet to tell which generation it holds, or a first download or an evaluation is under way.
	Undecided bool
	// Evaluating means that this Load or a task waits for an evaluation.
	Evaluating bool
	// Recheck means that the resource has to be synced again even if the digest is the same.
	Recheck bool
	// RequeueAt is when the content has to be loaded again, or zero.
	RequeueAt time.Time

	// download is nil if Load has learnt nothing about the download.
	download *downloadReport
}

// Wanted is the revision that Grafana should hold, or nil.
func (c Content) Wanted() *Revision { return cmp.Or(c.Current, c.LastGood) }

// load is one call of Load.
type load struct {
	*Loader
	Request
	state *State
	// next and recheck become the Content's RequeueAt and Recheck.
	next    requeue.Deadline
	recheck bool
	// awaited is the evaluation whose result this Load has lacked, or zero.
	awaited evaluation
}

// Load resolves a resource's references and renders its content. If no input has changed since the
// last call, it reads nothing. Calls for one resource must not overlap.
func (l *Loader) Load(ctx context.Context, state *State, request Request) Content {
	x := &load{Loader: l, Request: request, state: state}
	c, choices := x.resolve(ctx)
	in, credentials := InputsOf(x.Resource.GetNamespace(), x.Declaration, c.Picks)
	if c.Err = cmp.Or(c.Err, request.Invalid); c.Err == nil {
		c.Current, c.Undecided, c.Err = x.current(ctx, in, credentials)
	}
	c.Evaluating = x.stopReplaced(in)
	c.RequeueAt, c.Recheck = x.next.At, x.recheck
	if c.Undecided {
		return c
	}

	// Content that is merely invalid was read, so each family is known to have the key.
	if c.Err == nil || fault.Reason(c.Err) == api.ReasonInvalidContent {
		for _, pick := range c.Picks {
			pick.RecordKeyHolder()
			choices[slices.IndexFunc(choices, func(c api.Choice) bool { return c.Field == pick.Ref.Field })] = pick.Choice
		}
	}
	state.Choices, c.download = choices, x.reportDownload()
	if good := x.lastGood(c.Picks); good != nil && (c.Current == nil || c.Current.Digest != good.Digest || c.Current.Seal != good.Seal) {
		c.LastGood = good
	}
	return c
}

// current returns the revision that the inputs render to.
func (x *load) current(ctx context.Context, in Inputs, credentials []source.Pick) (_ *Revision, undecided bool, err error) {
	if x.Declaration.Download != nil {
		return x.currentDownload(ctx, in, credentials)
	}
	x.state.download.Store(nil)
	return x.currentOfSource(ctx, in)
}
