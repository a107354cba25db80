package desired

import (
	"context"
	"errors"
	"fmt"
	"slices"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/ownership"
)

// handleMissingFile is for a file in use that is not in the cache, after an eviction or a restart.
// It returns either the inputs to render, or the revision to go on with.
//
// The file is downloaded again. If the server has another by now, taking that would publish content that nobody
// has asked for. So it is taken only if Grafana has lost the object, or if the user has changed how it is rendered.
func (x *load) handleMissingFile(ctx context.Context, in Inputs, settingsHash string) (Inputs, *Revision, error) {
	d := x.state.download.Load()
	if r := x.state.rendering.Load(); r != nil && r.fingerprint == x.fingerprint(in) && !x.MissingFromGrafana {
		return in, nil, nil // the digest is known, and a task that needs the file asks for it
	}
	if d.restoreFile(false) {
		return in, nil, ErrAwaitingDownload
	}
	accepted := x.acceptedRevision(in, settingsHash)
	if accepted != nil && !x.MissingFromGrafana {
		return in, accepted, nil
	}

	err := d.requireFile(false)
	if errors.Is(err, errFileReplaced) {
		other, retryAt := d.replacement()
		if stored := storedSettingsHash(x.Resource); x.MissingFromGrafana || stored != "" && stored != settingsHash {
			replaced := Inputs{Main: Downloaded(d.request, other.Revision), Layers: in.Layers}
			unfit := x.checkReplacement(ctx, replaced)
			if unfit == nil {
				d.switchTo(other)
				x.recheck = true // the new file may render to the same digest
				return replaced, nil, nil
			}
			err = fmt.Errorf("the server's present file won't do (%s), and %w", unfit.Error(), err) // the reason stays that of err
		}
		x.next.NoLaterThan(retryAt)
	}
	if accepted != nil && !errors.Is(err, ErrAwaitingDownload) {
		return in, accepted, nil // only the Grafana that needs the file fails
	}
	return in, nil, err
}

// checkReplacement fails for a file that does not render, or that has another uid, which would have the object deleted.
func (x *load) checkReplacement(ctx context.Context, in Inputs) error {
	model, _, err := x.Render(ctx, x.Declaration, in)
	if err != nil {
		return err
	}
	claims := slices.DeleteFunc(slices.Clone(x.Claims), func(c ownership.Claim) bool { return c.RemovingSince != nil })
	if uid := model.UID(); uid != x.Declaration.UID && len(claims) > 0 && !slices.ContainsFunc(claims, func(c ownership.Claim) bool { return c.UID == uid }) {
		return fmt.Errorf("it has the uid %s in place of %s", uid, claims[0].UID)
	}
	return nil
}

// acceptedRevision returns the revision in the status, if that was rendered from these very inputs.
// It lets a resource whose file is lost go on as before, until something has to be written.
func (x *load) acceptedRevision(in Inputs, settingsHash string) *Revision {
	status, stored := x.Resource.GetSyncStatus(), storedSettingsHash(x.Resource)
	switch {
	case status.Source == nil, *status.Source != in.Main.Status, stored != "" && stored != settingsHash:
		return nil
	case stored == "" && (!isReadyForSpec(x.Resource) || !slices.Equal(status.Layers, layerStatuses(in))):
		return nil // an earlier release's status has no hash, so the generation and the layers' names must do
	}
	// A resource that stands by for another, or borrows an existing object, records no digest for that Grafana.
	i := slices.IndexFunc(status.Instances, func(record api.InstanceStatus) bool {
		return record.Digest == status.Digest || record.Reason == api.ReasonStandby || record.Reason == api.ReasonBorrowed
	})
	if i < 0 {
		return nil
	}
	record := status.Instances[i]
	return &Revision{
		UID: ownership.TargetOf(record).UID, Digest: status.Digest, Seal: record.Seal,
		Source: new(*status.Source), Layers: layerStatuses(in), basis: fileLost,
	}
}
