package kinds

import (
	"encoding/json"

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
