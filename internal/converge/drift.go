package converge

import (
	"context"
	"fmt"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/ownership"
)

func (w Want) toleratesDrift() bool {
	return w.DriftPolicy == api.DriftReport || w.DriftPolicy == api.DriftIgnore
}

// sameSource reports whether two marks stem from the same declaration.
func sameSource(a, b ownership.Mark) bool {
	return a.UID == b.UID && a.Digest == b.Digest && a.Seal == b.Seal && a.Bindings == b.Bindings && (a.Folder == b.Folder || a.Path != "" && a.Path == b.Path)
}

// recorded reports whether the record is of an object that was written with this mark.
func recorded(record api.InstanceStatus, want ownership.Mark) bool {
	return record.OwnerID == want.Owner && record.Digest == want.Digest && record.Seal == want.Seal &&
		record.Bindings == want.Bindings && record.FolderUID == want.Folder
}

func stampOf(record api.InstanceStatus) adapter.Summary {
	return adapter.Summary{ID: record.ID, Version: record.Version, FolderUID: record.FolderUID}
}

// maintain looks after an object that the resource already holds.
func (y syncing) maintain(ctx context.Context, f facts, folderExists bool) Result {
	if !sameSource(*f.live.Mark, f.want) {
		return y.write(ctx, f)
	}
	drift, err := y.drift(ctx, f, folderExists)
	switch {
	case err != nil:
		return Failed(y.Record, err)
	case drift == "":
		return y.inSync(f.live, f)
	case y.toleratesDrift():
		// The version and the fingerprint stay the last ones known to be equal, so the next visit compares again.
		f.want.Folder = f.live.Mark.Folder
		f.live.Fingerprint = y.Record.Fingerprint
		record := y.held(f.live, f.want)
		if record.Version = y.Record.Version; record.ID != y.Record.ID || y.Record.Digest != f.want.Digest {
			record.Version = 0
		}
		if y.DriftPolicy == api.DriftIgnore {
			return succeeded(record, api.ReasonSynced, "")
		}
		return succeeded(record, api.ReasonDrifted, fmt.Sprintf("%s %s %s; it stays so until the source changes", f.noun, f.live.UID, drift))
	}
	return y.write(ctx, f).telling(api.ReasonDriftCorrected, "%s %s %s; reverted it", f.noun, f.live.UID, drift)
}

// drift says what happened to the object since it was written, and is "" if nothing.
func (y syncing) drift(ctx context.Context, f facts, folderExists bool) (string, error) {
	f.live.Untouched = f.live.Version != 0 && f.live.Version == y.Record.Version && f.live.ID == y.Record.ID && y.Record.Held()
	switch {
	case f.live.FolderUID != f.live.Mark.Folder:
		return "was moved", nil
	case f.live.FolderUID != f.want.Folder, !folderExists:
		return "is in a folder that was renamed or moved", nil
	case f.live.Untouched && len(f.live.Mark.Parts) == 0:
		// Whatever differs now, Grafana did while saving.
		return "", nil
	}
	model, err := y.Model(ctx)
	if err != nil {
		return "", err
	}
	// A mark from the first release lacks this, and the comparison must use the same datasources.
	f.live.Mark.Inputs = f.want.Inputs
	if fingerprinted, ok := model.(adapter.Fingerprinted); ok {
		f.live.Fingerprint, err = fingerprinted.Fingerprint(ctx, y.session, f.live)
		if err != nil || f.live.Fingerprint != "" && f.live.Fingerprint == y.Record.Fingerprint {
			return "", err
		}
	}
	f.live.Unrecorded = y.toleratesDrift() && (y.Record.Version == 0 || !recorded(y.Record, f.want))
	if same, err := model.Matches(ctx, y.session, f.live); same || err != nil {
		return "", err
	}
	return "was edited", nil
}

// guard sets access once the content has been dealt with.
func guard(ctx context.Context, s *adapter.Session, c Request, guard adapter.AccessSetter, outcome Result) Result {
	// Content that is broken or can't be had must not keep anyone from closing access.
	reason := fault.Reason(outcome.Err)
	reachable := outcome.Err == nil || fault.Unfit(outcome.Err) || reason == api.ReasonInvalidContent || reason == api.ReasonDownloadFailed
	if guard == nil || !reachable || !outcome.Record.Held() {
		return outcome
	}
	last := adapter.Access{PublicURL: c.Record.PublicURL, Fingerprint: c.Record.Fingerprint}
	now, changed, err := guard(ctx, s, outcome.Record.UID, last, c.stillWanted)
	if outcome.Record.PublicURL, outcome.Record.Fingerprint = now.PublicURL, now.Fingerprint; err != nil {
		outcome.Record, outcome.Err = Failed(outcome.Record, err).Record, err
		return outcome
	}
	if changed && outcome.Record == c.Record {
		return outcome.telling(api.ReasonDriftCorrected, "access to %s %s differed from what is declared; set it", c.Remote.Noun(), c.uid())
	}
	return outcome
}
