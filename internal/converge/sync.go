// Package converge makes one target in one Grafana equal to what a resource declares. It has
// the rules that every kind shares: ownership, adoption, drift and hand-over.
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

// attempts is how many times one sync tries to write when it loses a race.
const attempts = 3

// Sync makes the target equal to want, if the resource may write to it.
//
// The caller must let only one Sync or Remove work on a uid of a Grafana at a time, because a delete cannot be made conditional.
func Sync(ctx context.Context, s *adapter.Session, req Request, want Want) Result {
	knownConflict := hasUnexplainedTitleConflict(req.Record)
	req.Record.TitleHeldBy = "" // it is set again if this sync meets the conflict too
	assumeFree := s.ProbablyFree(ctx, req.Remote, req.uid())
	for attempt := 1; ; attempt++ {
		result := syncer{s, req, want}.run(ctx, assumeFree && attempt == 1)
		req.ResourceVersion = "" // every further attempt reads the object
		stale := errors.Is(result.Err, adapter.ErrStale)
		pathDeleted := len(want.Folder.Path) > 0 && fault.Reason(result.Err) == api.ReasonFolderNotFound
		// The object that had the title may have been renamed before the search for it.
		titleMayBeFree := hasUnexplainedTitleConflict(result.Record) && !knownConflict
		switch {
		case stale && attempt == attempts:
			return Failed(req.Record, fault.New(api.ReasonGrafanaError, "%s %s %w", req.Remote.Noun(), req.uid(), adapter.ErrKeepsChanging))
		case !stale && !pathDeleted && !titleMayBeFree, attempt == attempts:
			return setAccess(ctx, s, req, want, result)
		}
	}
}

// syncer makes one attempt at a sync.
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
			return warnOfSharedOwner(result.lacking(o.missing), o, time.Now())
		}
	}
	if folderExists && s.changesOnlyContent(folderUID) {
		if result, saved := s.replace(ctx, o); saved {
			return result
		}
	}
	o, err = s.observe(ctx, o, assumeFree)
	if err = cmp.Or(err, s.stillWanted()); err != nil {
		return Failed(s.Record, err)
	}
	if o.pausesWrite(time.Now()) {
		return Failed(s.Record, sharedOwnerError(o))
	}
	return warnOfSharedOwner(s.act(ctx, o, folderExists).lacking(o.missing), o, time.Now())
}

// act carries out what decide returns.
func (s syncer) act(ctx context.Context, o observation, folderExists bool) Result {
	decided, why := decide(o)
	if s.NoTakeover && (decided == adopt || decided == inherit && o.live.Mark.Resource != s.Resource) {
		decided, why = refuse, fault.New(api.ReasonUIDConflict, "uid %s has passed to someone else", s.uid())
	}
	switch decided {
	case refuse:
		record := s.unheldRecord(o.live, fault.Reason(why) == api.ReasonProvisioned)
		if fault.Reason(why) == api.ReasonUIDConflict && o.live != nil && o.live.UID != s.uid() {
			record.TitleHeldBy = o.live.UID // this resource is then synced again as soon as that one changes
		}
		return Failed(record, why)
	case standBy:
		result := succeeded(s.unheldRecord(o.live, true), api.ReasonStandby, why.Error())
		result.Exists = o.live != nil // the holder may have yet to restore the object
		if replaced, ok := errors.AsType[replacedError](why); ok {
			result.Record.ReplacedBy = replaced.by
		}
		return result
	case borrow:
		return succeeded(s.unheldRecord(o.live, true), api.ReasonBorrowed,
			fmt.Sprintf("using the existing %s %q (uid %s), which is never changed or removed", o.noun, o.live.Title, o.live.UID))
	case adopt:
		o.want.Adopted = true
		return s.write(ctx, o).withEvent(api.ReasonAdopted, "took over %s", o.description())
	case create:
		if s.Record.Held() {
			return s.restored(s.write(ctx, o))
		}
		return s.write(ctx, o)
	case inherit:
		o.want.Adopted = o.live.Mark.Adopted
		if !s.toleratesDrift() || !sameSource(*o.live.Mark, o.want) {
			return s.write(ctx, o)
		}
		// A change of holder is not a change of source, so only the mark is rewritten and people's edits stay.
		mark := *o.live.Mark
		mark.Owner, mark.Resource, mark.Writer, mark.Released = o.want.Owner, o.want.Resource, o.want.Writer, false
		if err := s.Remote.SetMark(ctx, s.session, o.live, mark); err != nil {
			return Failed(s.Record, err)
		}
		return Failed(s.Record, adapter.ErrStale) // Sync then reads the object again, as its holder
	default:
		o.want.Adopted = o.live.Mark.Adopted
		return s.maintain(ctx, o, folderExists)
	}
}

// restored adds the Event for a write that has created the resource's object again.
func (s syncer) restored(result Result) Result {
	return result.withEvent(api.ReasonDriftCorrected, "%s %s was deleted; restored it", s.Remote.Noun(), s.Record.UID)
}

// require fails if Grafana lacks something that the model needs.
func (s syncer) require(ctx context.Context, model adapter.Model) error {
	if dependent, ok := model.(adapter.Dependent); ok {
		return dependent.Require(ctx, s.session)
	}
	return nil
}

func (s syncer) write(ctx context.Context, o observation) Result {
	model, err := s.Model(ctx)
	if err == nil {
		err = s.require(ctx, model)
	}
	if err != nil {
		return Failed(s.Record, err)
	}
	var written *adapter.Live
	alreadyInPath := o.live != nil && o.live.Mark != nil && o.live.Mark.Path == o.want.Path
	reached, err := s.session.Folders.WithFolder(ctx, s.Folder, alreadyInPath, func(folderUID string) (err error) {
		o.want.Folder = folderUID
		written, err = s.put(ctx, model, adapter.Write{
			Live: o.live, Mark: o.want, Origin: s.Origin, MayDisplace: o.mayTakeFromOthers(), MayTake: s.mayTake(o), StillWanted: s.stillWanted,
		}, &s.Record)
		return err
	})
	if err == nil {
		return s.inSync(written, o)
	}
	if len(s.Folder.Path) > 0 {
		// The status records the folder that was just made for the object. Otherwise the empty
		// folder would be deleted, and every retry would create it again.
		s.Record.PendingFolderUID = reached
	}
	return Failed(s.Record, err)
}

// setAccess runs after the content has been synced, and adds its own result to that of the content.
func setAccess(ctx context.Context, s *adapter.Session, req Request, want Want, result Result) Result {
	// Access is set even if the content is invalid or cannot be downloaded, so that a user can always revoke it.
	reason := fault.Reason(result.Err)
	reachable := result.Err == nil || fault.Unfit(result.Err) || reason == api.ReasonInvalidContent || reason == api.ReasonDownloadFailed
	if want.SetAccess == nil || !reachable || !result.Record.Held() {
		return result
	}
	last := adapter.Access{PublicURL: req.Record.PublicURL, Fingerprint: req.Record.Fingerprint}
	now, changed, err := want.SetAccess(ctx, s, result.Record.UID, last, want.ListAge, req.stillWanted)
	if result.Record.PublicURL, result.Record.Fingerprint = now.PublicURL, now.Fingerprint; err != nil {
		result.Record, result.Err = Failed(result.Record, err).Record, err
		return result
	}
	result = result.withNote(now.Note).lacking(now.Missing)
	if changed && result.Record == req.Record {
		return result.withEvent(api.ReasonDriftCorrected, "access to %s %s differed from what is declared; set it", req.Remote.Noun(), req.uid())
	}
	return result
}
