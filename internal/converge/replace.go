package converge

import (
	"context"
	"time"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
)

// changesOnlyContent reports whether a sync has nothing more to do than to save other content over an object with a known resourceVersion.
func (s syncer) changesOnlyContent(folderUID string) bool {
	record := s.Record
	unchanged := record.Reason == api.ReasonSynced && record.OwnerID == s.session.Owner && record.FolderUID == folderUID
	// A public link may have to be ended before the save, which is for Put to do.
	return s.ResourceVersion != "" && record.Digest != s.Digest && unchanged && record.PublicURL == ""
}

// replace saves an edit in one request. Grafana refuses that save if anyone has changed the object
// since the record was made, so no read is needed to know that the resource still holds it.
//
// After any failure it returns false, and leaves it to the rest of the sync to read the object and to name the cause.
func (s syncer) replace(ctx context.Context, o observation) (_ Result, saved bool) {
	model, err := s.Model(ctx)
	replacer, ok := model.(adapter.Replacer)
	if err != nil || !ok || !replacer.CanReplace() || s.require(ctx, model) != nil {
		return Result{}, false
	}
	// The save may create an object that has been deleted. So this observes as for a free uid, which
	// reads nothing from Grafana and finds the rivals, any of which may have the better claim.
	if o, err = s.observe(ctx, o, true); err != nil || len(o.rivals) > 0 || s.stillWanted() != nil {
		return Result{}, false
	}
	o.want.Adopted = s.Record.Adopted
	live, err := replacer.Replace(ctx, s.session, s.ResourceVersion, o.want, s.Origin)
	if err != nil {
		return Result{}, false
	}
	result := s.inSync(live, o)
	if live.ID != s.Record.ID {
		result = s.restored(result)
	}
	return warnOfSharedOwner(result.lacking(o.missing), o, time.Now()), true
}
