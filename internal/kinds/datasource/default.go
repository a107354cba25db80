package datasource

import (
	"context"
	"encoding/json"
	"time"

	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/grafana"
	"hashboard.dev/hashboard/internal/kinds/shared"
	"hashboard.dev/hashboard/internal/ownership"
)

// These are the Binding descriptions of a datasource with isDefault set.
const (
	isDefault  = "default"
	notDefault = "not default"
	// interimDefault is the default only until the resource that asked first
	// restores its own. That resource may be failing, and never do so.
	interimDefault = "interim default"
)

// Binder decides between resources that set isDefault: the first to be written keeps the default.
func (d datasource) Binder() adapter.Binder {
	if !d.want.IsDefault {
		return nil
	}
	return defaultBinder(d.want.UID)
}

// defaultBinder is the uid of a datasource that asks to be the default.
type defaultBinder string

func (b defaultBinder) Bind(ctx context.Context, s *adapter.Session, _ time.Duration, _ adapter.Binding) (adapter.Binding, error) {
	uid := string(b)
	listed, err := shared.ListDatasources(ctx, s, 0)
	// The marks show which resource asked first, even if a person has changed the default since.
	var rival *ownership.Mark
	var markedDefault, rivalIsDefault, otherIsInterim bool
	for _, other := range listed {
		jsonData, _ := json.Marshal(other.JSONData) // it was just decoded
		switch mark := shared.ReadMark(jsonData, other.UID).OrNil(); {
		case mark == nil || mark.Released:
		case mark.Bindings != isDefault:
			otherIsInterim = otherIsInterim || mark.Bindings == interimDefault && other.IsDefault && other.UID != uid
		case other.UID == uid:
			markedDefault = true
		case !rivalIsDefault:
			rival, rivalIsDefault = mark, other.IsDefault
		}
	}
	// If two resources asked at the same time, both are marked as the default, and the one that Grafana saved last keeps it.
	switch {
	case rival == nil, markedDefault && !rivalIsDefault:
		return adapter.Binding{Description: isDefault}, err
	case rivalIsDefault, otherIsInterim:
		return adapter.Binding{Description: notDefault, Note: "not the default, because " + rival.Resource + " asked first"}, nil
	}
	return adapter.Binding{Description: interimDefault, Note: "the default until " + rival.Resource + ", which asked first, takes it back"}, nil
}

// bound returns the settings with IsDefault as the Binder decided for this mark.
func (d datasource) bound(mark ownership.Mark) grafana.Datasource {
	want := d.want
	want.IsDefault = mark.Bindings == isDefault || mark.Bindings == interimDefault
	return want
}
