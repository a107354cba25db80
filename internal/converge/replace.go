package converge

import (
	"context"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
)

// replace saves an edit in one request, if the content is all that has changed. Grafana takes that save only if nobody has
// touched the object since the record was made, so a read would show that the resource still holds it.
//
// After any failure it returns false, and leaves it to an ordinary sync to read the object and to name the cause.
func (s syncer) replace(ctx context.Context) (_ Result, saved bool) {
	record := s.Record
	// A public link may have to be ended before the save, which is for Put to do.
	if s.ResourceVersion == "" || record.Reason != api.ReasonSynced || record.Digest == s.Digest || record.OwnerID != s.session.Owner || record.PublicURL != "" {
		return Result{}, false
	}
	folderUID, folderExists, err := s.session.Folders.Find(ctx, s.Folder, s.ListAge)
	if err != nil || !folderExists || folderUID != record.FolderUID {
		return Result{}, false
	}
	o, err := s.bind(ctx, s.newObservation(folderUID))
	if err != nil {
		return Result{}, false
	}
	model, _ := s.Model(ctx) // it is nil after an error
	replacer, ok := model.(adapter.Replacer)
	if !ok || s.stillWanted() != nil {
		return Result{}, false
	}
	o.want.Adopted = record.Adopted
	live, err := replacer.Replace(ctx, s.session, s.ResourceVersion, o.want, s.Origin)
	if live == nil || err != nil {
		return Result{}, false
	}
	return s.inSync(live, o).lacking(o.missing), true
}
