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
)

// keptRecheck is the longest that a kept folder waits to be looked at again.
const keptRecheck = 10 * time.Minute

// Vacated says that one of our objects has left a folder.
func (t *Tree) Vacated(uid string) {
	t.sweeping.mu.Lock()
	t.sweeping.vacated.Insert(uid)
	delete(t.sweeping.looks, uid)
	t.sweeping.mu.Unlock()
	t.sweeping.soon()
}

// KeepTidy removes the folders that this owner made and nothing needs any more,
// until ctx ends. It finds them in Grafana, so a restart loses none. While ready
// is false it waits for a Reset. inUse says whether a resource belongs in a
// folder; kept is told why a vacated one stays, and removed of each that goes.
func (t *Tree) KeepTidy(ctx context.Context, ready func() bool, inUse func(uid string) bool, kept func(why error), removed func(note string)) {
	settle := t.sweeping.settle
	var again <-chan time.Time
	for wait := settle; ; wait = min(2*wait, keptRecheck) {
		select {
		case <-ctx.Done():
			return
		case <-again:
		case <-t.sweeping.wake:
			wait = settle
		}
		// The second look at a folder follows the first at once, and is no reason to start the backoff anew.
		outcome := sweepSettling
		for looks := 0; looks < 2 && outcome == sweepSettling; looks++ {
			// Taken first: the listing may not show a folder yet that was made and vacated during the pause.
			vacated := t.sweeping.takeVacated()
			// The pause gathers a burst of deletions into one sweep, and parts the two looks.
			select {
			case <-ctx.Done():
				return
			case <-time.After(settle):
			}
			if !ready() {
				t.sweeping.putBack(vacated)
				outcome = sweepDone
				break
			}
			outcome = t.sweep(ctx, vacated, inUse, kept, removed)
		}
		if again = nil; outcome != sweepDone {
			again = time.After(wait)
		}
	}
}

// sweepOutcome says how soon another sweep is needed. A later value is a sooner one.
type sweepOutcome int

const (
	sweepDone sweepOutcome = iota
	// sweepUnfinished means that a folder was kept, or that a request failed.
	sweepUnfinished
	// sweepSettling means that a folder awaits its second look.
	sweepSettling
)

func (t *Tree) sweep(ctx context.Context, vacated sets.Set[string], inUse func(string) bool, kept func(error), removed func(string)) (outcome sweepOutcome) {
	defer t.sweeping.noteLength(time.Now())
	unexplained := sets.New[string]()
	idle, propped, err := t.idleFolders(ctx, inUse)
	if err != nil {
		t.sweeping.putBack(vacated)
		return sweepUnfinished
	} else if propped {
		outcome = sweepUnfinished
	}
	defer t.sweeping.putBack(unexplained)
	for _, folder := range idle {
		switch err := t.sweepOne(ctx, folder.UID); {
		case err == nil:
			removed(fmt.Sprintf("removed folder %q (uid %s): it is empty, and no resource needs it", folder.Title, folder.UID))
			t.Vacated(folder.FolderUID)
			continue
		case errors.Is(err, errWanted):
			continue
		case fault.Reason(err) == api.ReasonFolderKept:
			outcome = max(outcome, sweepUnfinished)
			if vacated.Has(folder.UID) {
				kept(err)
			}
			continue
		case errors.Is(err, ErrSettling):
			outcome = sweepSettling
		default:
			outcome = max(outcome, sweepUnfinished)
		}
		if vacated.Has(folder.UID) {
			unexplained.Insert(folder.UID)
		}
	}
	return outcome
}

// idleFolders lists our implicit and retired folders that no resource needs, at any depth.
// propped means that another is needed only for a folder inside it, which people may delete unseen.
func (t *Tree) idleFolders(ctx context.Context, inUse func(string) bool) (idle []*models.Hit, propped bool, err error) {
	all, err := t.grafana.SearchFolders(ctx)
	if err != nil {
		return nil, false, err
	}
	notes, err := t.notesTagged(ctx, noteTag)
	if err != nil {
		return nil, false, err
	}

	parents, retired, needed := map[string]string{}, sets.New[string](), sets.New[string]()
	for _, folder := range all {
		parents[folder.UID] = folder.FolderUID
	}
	for _, note := range notes.All {
		if note.retired() && note.Mark.Owner == t.owner {
			retired.Insert(note.FolderUID)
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
		case !t.Implicit(folder.UID) && !retired.Has(folder.UID):
		case !needed.Has(folder.UID):
			idle = append(idle, folder)
		case !inUse(folder.UID):
			propped = true
		}
	}
	return idle, propped, nil
}

// errWanted means that a folder turned out not to be the sweep's to remove.
var errWanted = errors.New("not to be swept")

func (t *Tree) sweepOne(ctx context.Context, uid string) error {
	t.gate.Lock()
	defer t.gate.Unlock()

	// A GrafanaFolder may have taken it since it was listed.
	folder, note, err := t.Inspect(ctx, uid)
	switch {
	case err != nil:
		return err
	case folder == nil, note == nil && !t.Implicit(uid), note != nil && (!note.retired() || note.Mark.Owner != t.owner):
		return errWanted
	}
	// A retired folder had a GrafanaFolder, whose deletion asked for the removal.
	if note == nil {
		if err := t.CheckDefaultPermissions(ctx, folder); err != nil {
			return err
		}
	}
	return t.removeIfEmpty(ctx, uid, folder.ID, folder.Title)
}
