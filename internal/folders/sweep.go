package folders

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/grafana/grafana-openapi-client-go/models"
	"k8s.io/apimachinery/pkg/util/sets"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/grafana"
	"hashboard.dev/hashboard/internal/requeue"
)

// maxSweepBackoff is the longest that a folder that was kept waits for its next check.
const maxSweepBackoff = 10 * time.Minute

// EnqueueSweep requests a sweep, because one of this owner's objects has left a folder.
func (t *Tree) EnqueueSweep(uid string) {
	t.sweeper.forgetCheck(uid)
	t.sweeper.addVacated(sets.New(uid))
	t.sweeper.enqueue()
}

// RunSweeper removes the folders that this owner created and nothing needs any more, until ctx ends. It finds them in Grafana, so none
// is missed after a restart. If ready is false, it waits for the next Reset. inUse says whether a resource belongs in a folder. kept
// is called with the reason that a vacated folder stays, and removed with a message for each removal.
func (t *Tree) RunSweeper(ctx context.Context, ready func() bool, inUse func(uid string) bool, kept func(why error), removed func(message string)) {
	initial := requeue.Backoff(t.sweeper.indexLag, maxSweepBackoff)
	backoff := initial
	var retry <-chan time.Time
	for {
		select {
		case <-ctx.Done():
			return
		case <-retry:
		case <-t.sweeper.queue:
			backoff = initial
		}
		// A folder's second check follows its first without a backoff, and doesn't reset the backoff either.
		outcome := sweepCheckAgain
		for sweeps := 0; sweeps < 2 && outcome == sweepCheckAgain; sweeps++ {
			// This comes before the pause, because Grafana's index may not list a folder that is vacated during the pause.
			vacated := t.sweeper.takeVacated()
			// The pause gathers a burst of deletions into one sweep, and separates a folder's two checks.
			select {
			case <-ctx.Done():
				return
			case <-time.After(t.sweeper.indexLag):
			}
			if !ready() {
				t.sweeper.addVacated(vacated)
				outcome = sweepDone
				break
			}
			outcome = t.sweep(ctx, vacated, inUse, kept, removed)
		}
		if retry = nil; outcome != sweepDone {
			retry = time.After(backoff.Step())
		}
	}
}

// sweepOutcome says how soon another sweep is needed. A higher value means sooner.
type sweepOutcome int

const (
	sweepDone sweepOutcome = iota
	// sweepUnfinished means that a folder was kept, or that a request failed.
	sweepUnfinished
	// sweepCheckAgain means that a folder is waiting for its second check.
	sweepCheckAgain
)

func (t *Tree) sweep(ctx context.Context, vacated sets.Set[string], inUse func(string) bool, kept func(error), removed func(string)) (outcome sweepOutcome) {
	defer t.sweeper.recordDuration(time.Now())
	unneeded, recheck, err := t.unneededFolders(ctx, inUse)
	if err != nil {
		t.sweeper.addVacated(vacated)
		return sweepUnfinished
	} else if recheck {
		outcome = sweepUnfinished
	}
	for _, folder := range unneeded {
		switch err := t.sweepOne(ctx, folder.UID); {
		case err == nil:
			removed(fmt.Sprintf("removed folder %q (uid %s): it is empty, and no resource needs it", folder.Title, folder.UID))
			t.EnqueueSweep(folder.FolderUID)
		case errors.Is(err, errNotSweepable):
		case fault.Reason(err) == api.ReasonFolderKept:
			outcome = max(outcome, sweepUnfinished)
			if vacated.Has(folder.UID) {
				kept(err)
			}
		default:
			outcome = max(outcome, sweepUnfinished)
			if errors.Is(err, ErrCheckAgain) {
				outcome = sweepCheckAgain
			}
			if vacated.Has(folder.UID) {
				t.sweeper.addVacated(sets.New(folder.UID)) // a later sweep may keep the folder, and must then report why
			}
		}
	}
	return outcome
}

// unneededFolders lists this owner's implicit and retired folders that no resource needs, at any depth. recheck means that
// another such folder is needed only as a parent. People may delete its subfolder without any event here.
func (t *Tree) unneededFolders(ctx context.Context, inUse func(string) bool) (unneeded []*models.Hit, recheck bool, err error) {
	all, err := t.grafana.SearchFolders(ctx)
	if err != nil {
		return nil, false, err
	}
	annotations, err := t.marksTagged(ctx, markTag)
	if err != nil {
		return nil, false, err
	}

	parents, retired, needed := map[string]string{}, sets.New[string](), sets.New[string]()
	for _, folder := range all {
		parents[folder.UID] = folder.FolderUID
	}
	for _, annotation := range annotations.All {
		if annotation.retired() && annotation.Mark.Owner == t.owner {
			retired.Insert(annotation.FolderUID)
		}
	}
	for _, folder := range all {
		if inUse(folder.UID) {
			for uid := folder.UID; uid != "" && !needed.Has(uid); uid = parents[uid] {
				needed.Insert(uid)
			}
		}
	}
	for _, folder := range all {
		switch {
		case !t.IsImplicit(folder.UID) && !retired.Has(folder.UID):
		case !needed.Has(folder.UID):
			unneeded = append(unneeded, folder)
		case !inUse(folder.UID):
			recheck = true
		}
	}
	return unneeded, recheck, nil
}

// errNotSweepable means that a folder turned out to be gone, or to belong to a GrafanaFolder or another owner.
var errNotSweepable = errors.New("not to be swept")

func (t *Tree) sweepOne(ctx context.Context, uid string) error {
	if err := grafana.Acquire(ctx, t.removals, allWriters); err != nil {
		return err
	}
	defer t.removals.Release(allWriters)

	// A GrafanaFolder may have taken the folder since it was listed.
	folder, annotation, err := t.FolderWithMark(ctx, uid)
	switch {
	case err != nil:
		return err
	case folder == nil, annotation == nil && !t.IsImplicit(uid), annotation != nil && (!annotation.retired() || annotation.Mark.Owner != t.owner):
		return errNotSweepable
	}
	// Only an implicit folder is kept for its permissions. Deleting a retired folder's GrafanaFolder asked for the removal.
	if annotation == nil {
		if err := t.CheckDefaultPermissions(ctx, folder); err != nil {
			return err
		}
	}
	return t.removeIfEmpty(ctx, uid, folder.ID, folder.Title)
}
