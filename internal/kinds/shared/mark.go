package shared

import (
	"encoding/json"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/ownership"
	"hashboard.dev/hashboard/internal/render"
)

// VersionedMark is the ownership mark of a datasource or library panel, which is kept in a free-form part of the object.
type VersionedMark struct {
	ownership.Mark
	// Version is the one that Hashboard's write gave the object. Any other means that someone has edited it.
	Version int64 `json:"version"`
}

// ReadMark returns nil if the JSON object has no mark for this uid.
func ReadMark(object []byte, uid string) *VersionedMark {
	var fields struct {
		Mark *VersionedMark `json:"__hashboard"`
	}
	if json.Unmarshal(object, &fields) != nil || fields.Mark == nil || fields.Mark.UID != uid || fields.Mark.Owner == "" {
		return nil
	}
	return fields.Mark
}

// OrNil returns the ownership mark, or nil for a nil receiver.
func (m *VersionedMark) OrNil() *ownership.Mark {
	if m == nil {
		return nil
	}
	return &m.Mark
}

// Unedited reports whether the object is still at the version that Hashboard's write gave it.
func (m *VersionedMark) Unedited(version int64) bool { return m != nil && m.Version == version }

// IgnoreCopiedMark handles a mark that may have been copied from another Grafana along with the object's JSON. That is
// possible if the record describes the object and the mark's version is not the object's. If such a mark names another
// owner it is dropped, so that the status decides who holds the object and the copy counts as an edit.
func IgnoreCopiedMark(s *adapter.Session, live *adapter.Live, found *VersionedMark, version int64, record api.InstanceStatus) {
	switch {
	case found == nil, found.Unedited(version), !record.Held(), record.ID != live.ID:
	case isForeign(s, live.Mark, record):
		live.Mark, live.MarkMayBeLost = nil, true
	default:
		live.Mark.Writer = record.Writer
	}
}

// isForeign reports whether a mark's owner is neither the session's nor the one in the record, which differs after
// spec.ownerID is edited. A session with no owner, as `hashboard diff` may have, takes every mark for its own.
func isForeign(s *adapter.Session, mark *ownership.Mark, record api.InstanceStatus) bool {
	return s.Owner != "" && mark.Owner != s.Owner && mark.Owner != record.OwnerID
}

// ReplaceMark gives an object a new mark. An object that someone has edited still counts as edited afterwards.
func ReplaceMark(object []byte, version int64, mark ownership.Mark) (json.RawMessage, error) {
	next := VersionedMark{Mark: mark}
	if ReadMark(object, mark.UID).Unedited(version) {
		next.Version = version + 1
	}
	return WithMark(object, next)
}

// WithMark adds a mark to a JSON object, which may be empty.
func WithMark[M PanelMark | VersionedMark](object []byte, mark M) (marked json.RawMessage, err error) {
	var fields map[string]json.RawMessage
	if len(object) > 0 {
		if err := json.Unmarshal(object, &fields); err != nil {
			return nil, err
		}
	}
	if fields == nil {
		fields = map[string]json.RawMessage{}
	}
	if fields[render.MarkKey], err = json.Marshal(mark); err != nil {
		return nil, err
	}
	return json.Marshal(fields)
}

// WithoutMark decodes a JSON object and removes its ownership mark. Anything else gives an empty tree.
func WithoutMark(object []byte) map[string]any {
	var tree map[string]any
	if json.Unmarshal(object, &tree) != nil || tree == nil {
		return map[string]any{}
	}
	delete(tree, render.MarkKey)
	return tree
}
