package converge

import (
	"context"
	"time"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
)

// replace saves an edit in one request, if the content is all that has changed. Grafana refuses that save if anyone has
// changed the object since the record was made, so no read is needed to know that the resource still holds it.
//
// After any failure it returns false, and leaves it to an ordinary sync to read the object and to name the cause.
func (s syncer) replace(ctx context.Context) (_ Result, saved bool) {
	o, ok := s.observeFromRecord(ctx)
	if !ok {
		return Result{}, false
	}
	model, err := s.writableModel(ctx)
	replacer, ok := model.(adapter.Replacer)
	if !ok || err != nil || s.stillWanted() != nil {
		return Result{}, false
	}
	live, err := replacer.Replace(ctx, s.session, s.ResourceVersion, o.want, s.Origin)
	if live == nil || err != nil {
		return Result{}, false
	}
	result := s.inSync(live, o)
	if live.ID != s.Record.ID {
		result = s.restored(result)
	}
	return warnOfSharedOwner(result.lacking(o.missing), o, time.Now()), true
}

// observeFromRecord is observe without the read. It returns false if the sync may have more to do than to save other content.
func (s syncer) observeFromRecord(ctx context.Context) (_ observation, ok bool) {
	record := s.Record
	// A public link may have to be ended before the save, which is for Put to do.
	if s.ResourceVersion == "" || record.Reason != api.ReasonSynced || record.Digest == s.Digest || record.OwnerID != s.session.Owner || record.PublicURL != "" {
		return observation{}, false
	}
	folderUID, folderExists, err := s.session.Folders.Find(ctx, s.Folder, s.ListAge)
	if err != nil || !folderExists || folderUID != record.FolderUID {
		return observation{}, false
	}
	// The save may create an object that has been deleted, and a rival may have the better claim to that.
	o, err := s.observe(ctx, s.newObservation(folderUID), true)
	o.want.Adopted = record.Adopted
	return o, err == nil && len(o.rivals) == 0
}
