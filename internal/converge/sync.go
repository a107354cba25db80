package converge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/folders"
	"hashboard.dev/hashboard/internal/grafana"
	"hashboard.dev/hashboard/internal/ownership"
)

// attempts bounds how often a write is retried at once after losing a race.
const attempts = 3

// largeModel is the size from which objects are synced one at a time. Each is copied several times on its way.
const largeModel = 1 << 20

// Request is a resource at one place.
type Request struct {
	Remote adapter.Remote
	Peers  Peers
	// Resource is namespace/name.
	Resource string
	// Writer is what the resource puts in a mark's Writer.
	Writer string
	// Record is what the last visit found. It always names the place.
	Record api.InstanceStatus
	// UnchangedInList means that lists show the object unchanged since Record, so it need not be read.
	UnchangedInList bool
	// Cancelled, if set, reports that the work is no longer wanted, as when another shard has taken the resource.
	Cancelled func() bool
}

// ErrCancelled is the outcome of work that was given up, and says nothing about the place.
var ErrCancelled = errors.New("the work was withdrawn")

// ErrKeepsChanging is the outcome of a sync whose every attempt ended in a conflict.
var ErrKeepsChanging = grafana.LikeRefusal(errors.New("keeps changing while it is being saved; look for another program that writes it"))

// stillWanted is asked after a read, which may already show the work of whoever has taken over.
func (c Request) stillWanted() error {
	if c.Cancelled != nil && c.Cancelled() {
		return ErrCancelled
	}
	return nil
}

func (c Request) uid() string { return ownership.TargetOf(c.Record).UID }

// Want is what a resource declares. The model is loaded only to be written or compared.
type Want struct {
	Digest, Seal      string
	Source, SourceUID string
	Origin            string
	Model             func(context.Context) (adapter.Model, error)
	Size              int
	Binder            adapter.Binder
	SetAccess         adapter.AccessSetter

	Folder folders.Ref
	// ListAge is how old a list of folders or datasources may be.
	ListAge time.Duration

	Adopt       bool
	DriftPolicy api.DriftPolicy
	// Replaces has the records of the places that the resource is leaving on this Grafana.
	Replaces []api.InstanceStatus
	// NoTakeover looks after a place that the resource is leaving. It takes nothing over,
	// or two that are both leaving would take it from each other for ever.
	NoTakeover bool
}

// Result is how a visit went.
type Result struct {
	// Record is the new state, and says why if Err is set.
	Record api.InstanceStatus
	Err    error
	// Exists means that the object was seen or written, and is of use to the resource.
	Exists bool
	// Summary is set if the object is as wanted, and stays so for as long as lists show this.
	Summary adapter.Summary
	// Event and Note tell of something that users should know happened.
	Event, Note string
}

// Failed is the outcome of a visit that learned nothing.
func Failed(record api.InstanceStatus, err error) Result {
	record.Reason, record.Message = fault.Reason(err), err.Error()
	return Result{Record: record, Err: err}
}

// Sync makes the place equal to want, if the resource has the right to.
func Sync(ctx context.Context, s *adapter.Session, c Request, want Want) Result {
	if want.Size > largeModel {
		s.Large.Lock()
		defer s.Large.Unlock()
	}
	defer s.Lock(c.uid())()

	knownConflict := hasUnexplainedTitleConflict(c.Record)
	c.Record.TitleHeldBy = "" // only a try that meets the conflict again says so
	assumeFree := s.ProbablyFree(ctx, c.Remote, c.uid())
	for attempt := 1; ; attempt++ {
		outcome := syncing{s, c, want}.run(ctx, assumeFree && attempt == 1)
		stale := errors.Is(outcome.Err, adapter.ErrStale)
		pathVanished := len(want.Folder.Path) > 0 && fault.Reason(outcome.Err) == api.ReasonFolderNotFound
		// The object in the way may have been renamed before it could be looked for.
		titleMayBeFree := hasUnexplainedTitleConflict(outcome.Record) && !knownConflict
		switch {
		case stale && attempt == attempts:
			return Failed(c.Record, fault.New(api.ReasonGrafanaError, "%s %s %w", c.Remote.Noun(), c.uid(), ErrKeepsChanging))
		case !stale && !pathVanished && !titleMayBeFree, attempt == attempts:
			return guard(ctx, s, c, want.SetAccess, outcome)
		}
	}
}

type syncing struct {
	session *adapter.Session
	Request
	Want
}

func (y syncing) run(ctx context.Context, assumeFree bool) Result {
	folderUID, folderExists, err := y.session.Folders.Find(ctx, y.Folder, y.ListAge)
	if err != nil {
		return Failed(y.Record, err)
	}
	f := y.intend(folderUID)
	if y.UnchangedInList && folderExists {
		if f, err = y.bind(ctx, f); err != nil {
			return Failed(y.Record, err)
		} else if recorded(y.Record, f.want) {
			outcome := succeeded(y.Record, api.ReasonSynced, f.note)
			outcome.Exists, outcome.Summary = false, stampOf(y.Record)
			return warnOfSharedOwner(outcome, f, time.Now())
		}
	}
	f, err = y.gather(ctx, f, assumeFree)
	if err = cmp.Or(err, y.stillWanted()); err != nil {
		return Failed(y.Record, err)
	}
	if f.pauses(time.Now()) {
		return Failed(y.Record, sharedOwnerID(f))
	}
	return warnOfSharedOwner(y.act(ctx, f, folderExists), f, time.Now())
}

// act does what judge allows.
func (y syncing) act(ctx context.Context, f facts, folderExists bool) Result {
	standing, why := judge(f)
	if y.NoTakeover && (standing == adopting || standing == inheriting && f.live.Mark.Resource != y.Resource) {
		standing, why = refused, fault.New(api.ReasonUIDConflict, "uid %s has passed to someone else", y.uid())
	}
	switch standing {
	case refused:
		return Failed(y.describe(f.live, fault.Reason(why) == api.ReasonProvisioned), why)
	case standingBy:
		return succeeded(y.describe(f.live, true), api.ReasonStandby, why.Error())
	case borrowing:
		return succeeded(y.describe(f.live, true), api.ReasonBorrowed,
			fmt.Sprintf("using the existing %s %q (uid %s), which is never changed or removed", f.noun, f.live.Title, f.live.UID))
	case adopting:
		f.want.Adopted = true
		return y.write(ctx, f).telling(api.ReasonAdopted, "took over %s %q (uid %s)", f.noun, f.live.Title, f.live.UID)
	case vacant:
		if y.Record.Held() {
			return y.write(ctx, f).telling(api.ReasonDriftCorrected, "%s %s was deleted; restored it", f.noun, y.Record.UID)
		}
		return y.write(ctx, f)
	case inheriting:
		f.want.Adopted = f.live.Mark.Adopted
		if !y.toleratesDrift() || !sameSource(*f.live.Mark, f.want) {
			return y.write(ctx, f)
		}
		// A new holder is no change of source, so people's edits stay.
		mark := *f.live.Mark
		mark.Owner, mark.Resource, mark.Writer, mark.Released = f.want.Owner, f.want.Resource, f.want.Writer, false
		if err := y.Remote.SetMark(ctx, y.session, f.live, mark); err != nil {
			return Failed(y.Record, err)
		}
		return Failed(y.Record, adapter.ErrStale) // to look again, as its holder
	default:
		f.want.Adopted = f.live.Mark.Adopted
		return y.maintain(ctx, f, folderExists)
	}
}

// intend works out the mark that the resource would write, but for its bindings.
func (y syncing) intend(folderUID string) facts {
	return facts{noun: y.Remote.Noun(), record: y.Record, adopt: y.Adopt, want: ownership.Mark{
		Owner: y.session.Owner, Resource: y.Resource, UID: y.uid(), Writer: y.Writer,
		Digest: y.Digest, Seal: y.Seal, Folder: folderUID, Path: y.Folder.PathHash(), Source: y.Source, SourceUID: y.SourceUID,
	}}
}

// bind adds the bindings. The record remembers the last ones through a wipe, and the mark through a lost status.
func (y syncing) bind(ctx context.Context, f facts) (facts, error) {
	if y.Binder == nil {
		return f, nil
	}
	past := adapter.Binding{Description: y.Record.Bindings, Inputs: y.Record.Inputs}
	if past == (adapter.Binding{}) && f.live != nil {
		past = adapter.BindingIn(f.live.Mark)
	}
	binding, err := y.Binder.Bind(ctx, y.session, y.ListAge, past)
	f.want.Bindings, f.want.Inputs, f.note = binding.Description, binding.Inputs, binding.Note
	return f, err
}

// gather adds what Grafana holds, what the inputs resolve to, and who else wants the object.
func (y syncing) gather(ctx context.Context, f facts, assumeFree bool) (_ facts, err error) {
	s := y.session
	if !assumeFree {
		if f.live, err = y.observe(ctx, f.want.Folder); err != nil {
			return f, err
		}
	}
	if f, err = y.bind(ctx, f); err != nil {
		return f, err
	}
	if f.live != nil && f.live.Mark != nil {
		f.want.PartIDs = f.live.Mark.PartIDs
	}
	if f.live == nil || f.live.Mark == nil || f.live.Mark.Released {
		f.rivals, err = y.Peers.Rivals(ctx, s, y.uid())
		return f, err
	}
	mark := f.live.Mark
	f.localOwner = mark.Owner != s.Owner && y.Peers.IsLocal(s, mark.Owner)
	if mark.Resource != "" && mark.Resource != y.Resource {
		f.holder, err = y.Peers.Holder(ctx, s, mark.Resource, mark.UID)
	}
	return f, err
}

func (y syncing) observe(ctx context.Context, folderUID string) (*adapter.Live, error) {
	live, err := y.Remote.Observe(ctx, y.session, y.Record)
	if live != nil || err != nil {
		restoreMark(live, y.Record, y.Resource)
		return live, err
	}
	model, err := y.Model(ctx)
	if substitutable, ok := model.(adapter.Substitutable); ok {
		return substitutable.Substitute(ctx, y.session, folderUID, y.replaces)
	}
	return nil, err
}

func (y syncing) write(ctx context.Context, f facts) Result {
	model, err := y.Model(ctx)
	if dependent, ok := model.(adapter.Dependent); ok && err == nil {
		err = dependent.Require(ctx, y.session)
	}
	if err != nil {
		return Failed(y.Record, err)
	}
	var written *adapter.Live
	resident := f.live != nil && f.live.Mark != nil && f.live.Mark.Path == f.want.Path
	reached, err := y.session.Folders.Use(ctx, y.Folder, resident, func(folderUID string) (err error) {
		f.want.Folder = folderUID
		written, err = y.put(ctx, model, adapter.Write{Live: f.live, Mark: f.want, Origin: y.Origin, MayDisplace: f.mayTakeFromOthers(), StillWanted: y.stillWanted}, &y.Record)
		return err
	})
	if err == nil {
		return y.inSync(written, f)
	}
	if len(y.Folder.Path) > 0 {
		// Unclaimed, a folder just made for the object would be swept away, and made again by every retry.
		y.Record.PendingFolderUID = reached
	}
	return Failed(y.Record, err)
}

// inSync is the outcome for an object that is equal to what is wanted.
func (y syncing) inSync(live *adapter.Live, f facts) Result {
	outcome := succeeded(y.held(live, f.want), api.ReasonSynced, f.note)
	// Its parts can change while it doesn't.
	if live.Mark != nil && len(live.Mark.Parts) == 0 {
		outcome.Summary = stampOf(outcome.Record)
	}
	return outcome
}

// describe is the record of a place that the resource doesn't hold. It says
// nothing of an object that is none of the resource's business.
func (y syncing) describe(live *adapter.Live, concerned bool) api.InstanceStatus {
	record := api.InstanceStatus{Name: y.Record.Name, UID: y.uid()}
	if live == nil || !concerned {
		return record
	}
	if live.UID != record.UID {
		record.UID, record.DeclaredUID = live.UID, record.UID
	}
	record.ID, record.Created, record.Version = live.ID, live.Created, live.Version
	record.URL, record.FolderUID, record.Provisioned = live.URL, live.FolderUID, live.Provisioned
	return record
}

func (y syncing) held(live *adapter.Live, mark ownership.Mark) api.InstanceStatus {
	record := y.describe(live, true)
	record.OwnerID, record.Digest, record.FolderUID, record.Adopted = mark.Owner, mark.Digest, mark.Folder, mark.Adopted
	record.Bindings, record.Seal, record.PathHash = mark.Bindings, mark.Seal, mark.Path
	record.Inputs, record.Writer, record.Fingerprint = mark.Inputs, cmp.Or(live.Mark, &mark).Writer, live.Fingerprint
	return record
}

func succeeded(record api.InstanceStatus, reason, message string) Result {
	record.Reason, record.Message = reason, message
	return Result{Record: record, Exists: record.URL != ""}
}

func (o Result) telling(event, format string, args ...any) Result {
	if o.Err == nil {
		o.Event, o.Note = event, fmt.Sprintf(format, args...)
	}
	return o
}
