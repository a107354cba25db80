package converge

import (
	"context"
	"fmt"
	"strings"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/ownership"
)

// sameSource reports whether two marks were made from the same content, secrets, bindings and folder.
func sameSource(a, b ownership.Mark) bool {
	return a.UID == b.UID && a.Digest == b.Digest && a.Seal == b.Seal && a.Bindings == b.Bindings && (a.Folder == b.Folder || a.Path != "" && a.Path == b.Path)
}

// recorded reports whether the record is of an object that was written with this mark.
func recorded(record api.InstanceStatus, want ownership.Mark) bool {
	return record.OwnerID == want.Owner && record.Digest == want.Digest && record.Seal == want.Seal &&
		record.Bindings == want.Bindings && record.FolderUID == want.Folder
}

// maintain updates an object that the resource already holds, and applies the drift policy to it.
func (s syncer) maintain(ctx context.Context, o observation, folderExists bool) Result {
	if !sameSource(*o.live.Mark, o.want) {
		return s.write(ctx, o)
	}
	drift, err := s.drift(ctx, o, folderExists)
	switch {
	case err != nil:
		return Failed(s.Record, err)
	case drift == "":
		return s.inSync(o.live, o)
	case s.toleratesDrift():
		// The record keeps the last version and fingerprint that were known to match, so the next sync compares again.
		o.want.Folder = o.live.Mark.Folder
		o.live.Fingerprint = s.Record.Fingerprint
		record := s.heldRecord(o.live, o.want)
		if record.Version = s.Record.Version; record.ID != s.Record.ID || s.Record.Digest != o.want.Digest {
			record.Version = 0
		}
		if s.DriftPolicy == api.DriftIgnore {
			return succeeded(record, api.ReasonSynced, o.note)
		}
		return succeeded(record, api.ReasonDrifted, s.describeDrift(ctx, o, drift)+staysSo)
	}
	what := s.describeDrift(ctx, o, drift)
	return s.write(ctx, o).withEvent(api.ReasonDriftCorrected, "%s; reverted it%s", what, s.howToRecover(drift, o.live))
}

// howToRecover ends the note about a reverted edit that Grafana still has.
func (s syncer) howToRecover(drift string, live *adapter.Live) string {
	historian, ok := s.Remote.(adapter.Historian)
	if !ok || drift != wasEdited || !historian.KeepsEdit(live, s.Record) {
		return ""
	}
	namespace, name, _ := strings.Cut(s.Resource, "/")
	return fmt.Sprintf("; the edit is version %d in its history, and `hashboard pull DIR %s --reverted -n %s` writes it to Git", live.Version, name, namespace)
}

// drift describes what has happened to the object since it was written, or returns "".
func (s syncer) drift(ctx context.Context, o observation, folderExists bool) (string, error) {
	o.live.Untouched = !o.live.Edited && o.live.Version != 0 && o.live.Version == s.Record.Version && o.live.ID == s.Record.ID && s.Record.Held()
	switch {
	case o.live.FolderUID != o.live.Mark.Folder:
		return "was moved", nil
	case o.live.FolderUID != o.want.Folder, !folderExists:
		return "is in a folder that was renamed or moved", nil
	case o.live.Untouched && len(o.live.Mark.Parts) == 0:
		// Nobody has saved the object since, so any difference is a rewrite that Grafana made while saving.
		return "", nil
	case o.live.Fingerprint != "" && o.live.Fingerprint == s.Record.Fingerprint:
		return "", nil
	}
	model, err := s.Model(ctx)
	if err != nil {
		return "", err
	}
	// A mark from the first release has no Inputs, and the comparison must use the datasources that the write used.
	o.live.Mark.Inputs = o.want.Inputs
	if fingerprinted, ok := model.(adapter.Fingerprinted); ok {
		o.live.Fingerprint, err = fingerprinted.Fingerprint(ctx, s.session, o.live)
		if err != nil || o.live.Fingerprint != "" && o.live.Fingerprint == s.Record.Fingerprint {
			return "", err
		}
	}
	o.live.Unrecorded = s.toleratesDrift() && (s.Record.Version == 0 || !recorded(s.Record, o.want))
	if same, err := model.Matches(ctx, s.session, o.live); same || err != nil {
		return "", err
	}
	return wasEdited, nil
}
