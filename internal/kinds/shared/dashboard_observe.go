package shared

import (
	"cmp"
	"context"
	"encoding/json"
	"strings"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/ownership"
)

// ObserveDashboard reads a dashboard and finds its ownership mark. Folders and library panels use it
// too, to learn which namespace a dashboard belongs to.
func ObserveDashboard(ctx context.Context, s *adapter.Session, record api.InstanceStatus) (*adapter.Live, error) {
	found, err := s.Grafana.Dashboard(ctx, record.UID)
	if found == nil || found.Meta.IsFolder {
		return nil, err
	}
	header := ReadDashboardHeader(found.JSON)
	live := &adapter.Live{
		UID: record.UID, URL: s.Grafana.Link("d", record.UID), Title: header.Title, Body: found.JSON, SavedBy: found.Meta.UpdatedBy,
		ID: header.ID, Version: cmp.Or(found.Meta.Version, header.Version), FolderUID: FolderUID(found.Meta.FolderUID),
		Provisioned: found.Meta.Provisioned || found.Meta.ProvisionedExternalID != "",
		Mark:        header.MarkFor(record.UID),
	}
	switch {
	case live.Provisioned:
	case live.Mark == nil:
		// A v2 dashboard that was deleted between the two reads does not exist.
		if err = observeResource(ctx, s, live, found.V2Only); err == nil && found.V2Only && live.APIVersion == "" {
			return nil, nil
		}
	case record.Provisioned, record.Reason == api.ReasonProvisioned, record.Held() && live.Version != record.Version:
		// Another tool may have taken the dashboard over and kept its mark. The check costs a request, so it is made only in these cases.
		live.Provisioned, err = IsManagedElsewhere(ctx, s, live.UID)
	}
	if err == nil && record.Provisioned && !live.Provisioned {
		live.Untouched, err = savedUnchanged(ctx, s, live, record)
	}
	if err != nil {
		return nil, err
	}
	if mark := live.Mark; mark != nil && !live.Provisioned && (isForeign(s, mark, record) || record.Held() && mark.Writer != record.Writer) {
		if err := ignoreCopiedDashboardMark(ctx, s, live); err != nil {
			return nil, err
		}
	}
	// Restoring an old version in the browser brings its old mark back.
	outdated := live.Mark != nil && record.Held() && live.Version != record.Version && live.Mark.Digest != record.Digest
	if !live.Provisioned && (live.Mark == nil || outdated) {
		err = recoverMark(ctx, s, live, record)
	}
	return live, err
}

// DashboardHeader holds the few fields of a dashboard's JSON that ownership depends on.
type DashboardHeader struct {
	ID      int64           `json:"id"`
	Version int64           `json:"version"`
	Title   string          `json:"title"`
	Mark    *ownership.Mark `json:"__hashboard"`
}

func ReadDashboardHeader(dashboard []byte) (h DashboardHeader) {
	_ = json.Unmarshal(dashboard, &h) // a field of an odd type stays zero, and the rest are read
	return h
}

// MarkFor returns nil unless the dashboard has a valid mark for this uid.
func (h DashboardHeader) MarkFor(uid string) *ownership.Mark {
	if h.Mark == nil || h.Mark.UID != uid || h.Mark.Owner == "" {
		return nil
	}
	return h.Mark
}

// MessagePrefix starts the message of every version that Hashboard saves. A save from the browser
// drops the mark, and the prefix shows which version in the history still has it.
const MessagePrefix = "Hashboard: "

// MarkAnnotation holds the mark of a schema v2 dashboard, whose spec drops unknown keys. Grafana 12
// drops annotations too, so the mark is also put at the end of the version message.
const MarkAnnotation = "hashboard.dev/mark"

func decodeMark(text, uid string) *ownership.Mark {
	var h DashboardHeader
	_ = json.Unmarshal([]byte(text), &h.Mark) // text that is not a mark leaves Mark nil
	return h.MarkFor(uid)
}

// MarkInMessage returns the mark at the end of a version message, or nil.
func MarkInMessage(message, uid string) *ownership.Mark {
	if at := strings.Index(message, `{"owner":`); at >= 0 && strings.HasPrefix(message, MessagePrefix) {
		return decodeMark(message[at:], uid)
	}
	return nil
}
