package kinds

import (
	"encoding/json"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/ownership"
	"hashboard.dev/hashboard/internal/render"
)

// stamp is the mark of a kind that keeps it in a free-form part of the object.
type stamp struct {
	ownership.Mark
	// Version is the one that our write gave the object. Any other means that someone has edited it.
	Version int64 `json:"version"`
}

// readStamp returns nil if the JSON object has no stamp for this uid.
func readStamp(object []byte, uid string) *stamp {
	var fields struct {
		Stamp *stamp `json:"__hashboard"`
	}
	if json.Unmarshal(object, &fields) != nil || fields.Stamp == nil || fields.Stamp.UID != uid || fields.Stamp.Owner == "" {
		return nil
	}
	return fields.Stamp
}

func (s *stamp) mark() *ownership.Mark {
	if s == nil {
		return nil
	}
	return &s.Mark
}

// unedited reports whether the object is at the version that we gave it.
func (s *stamp) unedited(version int64) bool { return s != nil && s.Version == version }

// forgetCopiedStamp is for an object that the record describes. The write that made a stamp left the object
// at the stamp's version, so any other stamp may have come with JSON from another Grafana. If that one names
// another owner it is dropped, so that the record vouches for the object and the copy counts as an edit.
func forgetCopiedStamp(s *adapter.Session, live *adapter.Live, found *stamp, version int64, record api.InstanceStatus) {
	switch {
	case found == nil, found.unedited(version), !record.Held(), record.ID != live.ID:
	case isForeign(s, live.Mark, record):
		live.Mark, live.MarkMayBeLost = nil, true
	default:
		live.Mark.Writer = record.Writer
	}
}

// isForeign reports whether a mark names an owner other than this one, under its present or its last ID.
// A session with no owner, as diff may have, takes every mark for its own.
func isForeign(s *adapter.Session, mark *ownership.Mark, record api.InstanceStatus) bool {
	return s.Owner != "" && mark.Owner != s.Owner && mark.Owner != record.OwnerID
}

// restamp gives an object a new mark, without vouching for an edit that someone made.
func restamp(object []byte, version int64, mark ownership.Mark) (json.RawMessage, error) {
	next := stamp{Mark: mark}
	if readStamp(object, mark.UID).unedited(version) {
		next.Version = version + 1
	}
	return withMark(object, next)
}

// withMark adds a mark to a JSON object, which may be empty.
func withMark[M panelMark | stamp](object []byte, mark M) (marked json.RawMessage, err error) {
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
