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
)

// attempts bounds how often a write is retried at once after losing a race.
const attempts = 3

// Sync makes the place equal to want, if the resource has the right to.
func Sync(ctx context.Context, s *adapter.Session, req Request, want Want) Result {
	knownConflict := hasUnexplainedTitleConflict(req.Record)
	req.Record.TitleHeldBy = "" // only a try that meets the conflict again says so
	assumeFree := s.ProbablyFree(ctx, req.Remote, req.uid())
	for attempt := 1; ; attempt++ {
		result := syncer{s, req, want}.run(ctx, assumeFree && attempt == 1)
		stale := errors.Is(result.Err, adapter.ErrStale)
		pathDeleted := len(want.Folder.Path) > 0 && fault.Reason(result.Err) == api.ReasonFolderNotFound
		// The object in the way may have been renamed before it could be looked for.
		titleMayBeFree := hasUnexplainedTitleConflict(result.Record) && !knownConflict
		switch {
		case stale && attempt == attempts:
			return Failed(req.Record, fault.New(api.ReasonGrafanaError, "%s %s %w", req.Remote.Noun(), req.uid(), ErrKeepsChanging))
		case !stale && !pathDeleted && !titleMayBeFree, attempt == attempts:
			return setAccess(ctx, s, req, want.SetAccess, result)
		}
	}
}

type syncer struct {
	session *adapter.Session
	Request
	Want
}

func (s syncer) run(ctx context.Context, assumeFree bool) Result {
	folderUID, folderExists, err := s.session.Folders.Find(ctx, s.Folder, s.ListAge)
	if err != nil {
		return Failed(s.Record, err)
	}
	o := s.newObservation(folderUID)
	if s.UnchangedInList && folderExists {
		if o, err = s.bind(ctx, o); err != nil {
			return Failed(s.Record, err)
		} else if recorded(s.Record, o.want) {
			result := succeeded(s.Record, api.ReasonSynced, o.note)
			result.Exists, result.Summary = false, summaryOf(s.Record)
			return warnOfSharedOwner(result, o, time.Now())
		}
	}
	o, err = s.observe(ctx, o, assumeFree)
	if err = cmp.Or(err, s.stillWanted()); err != nil {
		return Failed(s.Record, err)
	}
	if o.pausesWrite(time.Now()) {
		return Failed(s.Record, sharedOwnerError(o))
	}
	return warnOfSharedOwner(s.act(ctx, o, folderExists), o, time.Now())
}

// act does what judge allows.
func (s syncer) act(ctx context.Context, o observation, folderExists bool) Result {
	decided, why := decide(o)
	if s.NoTakeover && (decided == adopt || decided == inherit && o.live.Mark.Resource != s.Resource) {
		decided, why = refuse, fault.New(api.ReasonUIDConflict, "uid %s has passed to someone else", s.uid())
	}
	switch decided {
	case refuse:
		return Failed(s.unheldRecord(o.live, fault.Reason(why) == api.ReasonProvisioned), why)
	case standBy:
		result := succeeded(s.unheldRecord(o.live, true), api.ReasonStandby, why.Error())
		result.Exists = o.live != nil // the holder may have yet to restore the object
		return result
	case borrow:
		return succeeded(s.unheldRecord(o.live, true), api.ReasonBorrowed,
			fmt.Sprintf("using the existing %s %q (uid %s), which is never changed or removed", o.noun, o.live.Title, o.live.UID))
	case adopt:
		o.want.Adopted = true
		return s.write(ctx, o).withEvent(api.ReasonAdopted, "took over %s %q (uid %s)", o.noun, o.live.Title, o.live.UID)
	case create:
		if s.Record.Held() {
			return s.write(ctx, o).withEvent(api.ReasonDriftCorrected, "%s %s was deleted; restored it", o.noun, s.Record.UID)
		}
		return s.write(ctx, o)
	case inherit:
		o.want.Adopted = o.live.Mark.Adopted
		if !s.toleratesDrift() || !sameSource(*o.live.Mark, o.want) {
			return s.write(ctx, o)
		}
		// A new holder is no change of source, so people's edits stay.
		mark := *o.live.Mark
		mark.Owner, mark.Resource, mark.Writer, mark.Released = o.want.Owner, o.want.Resource, o.want.Writer, false
		if err := s.Remote.SetMark(ctx, s.session, o.live, mark); err != nil {
			return Failed(s.Record, err)
		}
		return Failed(s.Record, adapter.ErrStale) // to look again, as its holder
	default:
		o.want.Adopted = o.live.Mark.Adopted
		return s.maintain(ctx, o, folderExists)
	}
}

func (s syncer) write(ctx context.Context, o observation) Result {
	model, err := s.Model(ctx)
	if dependent, ok := model.(adapter.Dependent); ok && err == nil {
		err = dependent.Require(ctx, s.session)
	}
	if err != nil {
		return Failed(s.Record, err)
	}
	var written *adapter.Live
	alreadyInPath := o.live != nil && o.live.Mark != nil && o.live.Mark.Path == o.want.Path
	reached, err := s.session.Folders.Use(ctx, s.Folder, alreadyInPath, func(folderUID string) (err error) {
		o.want.Folder = folderUID
		written, err = s.put(ctx, model, adapter.Write{Live: o.live, Mark: o.want, Origin: s.Origin, MayDisplace: o.mayTakeFromOthers(), StillWanted: s.stillWanted}, &s.Record)
		return err
	})
	if err == nil {
		return s.inSync(written, o)
	}
	if len(s.Folder.Path) > 0 {
		// Unclaimed, a folder just made for the object would be swept away, and made again by every retry.
		s.Record.PendingFolderUID = reached
	}
	return Failed(s.Record, err)
}

// setAccess sets access once the content has been dealt with.
func setAccess(ctx context.Context, s *adapter.Session, req Request, set adapter.AccessSetter, result Result) Result {
	// Content that is broken or can't be had must not keep anyone from closing access.
	reason := fault.Reason(result.Err)
	reachable := result.Err == nil || fault.Unfit(result.Err) || reason == api.ReasonInvalidContent || reason == api.ReasonDownloadFailed
	if set == nil || !reachable || !result.Record.Held() {
		return result
	}
	last := adapter.Access{PublicURL: req.Record.PublicURL, Fingerprint: req.Record.Fingerprint}
	now, changed, err := set(ctx, s, result.Record.UID, last, req.stillWanted)
	if result.Record.PublicURL, result.Record.Fingerprint = now.PublicURL, now.Fingerprint; err != nil {
		result.Record, result.Err = Failed(result.Record, err).Record, err
		return result
	}
	if changed && result.Record == req.Record {
		return result.withEvent(api.ReasonDriftCorrected, "access to %s %s differed from what is declared; set it", req.Remote.Noun(), req.uid())
	}
	return result
}
