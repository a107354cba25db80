package kinds

import (
	"context"
	"net/url"
	"time"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/render"
)

// renderSettings is an adapter.Download's Settings.
type renderSettings struct {
	api.Adjustments
	UID        string `json:"uid,omitempty"`
	DefaultUID string `json:"defaultUID,omitempty"`
	Shared     bool   `json:"shared,omitempty"`
}

// pastBinder confirms the past binding while its datasources are as they were. To choose
// other datasources it would need the types of the inputs, which only the content has.
type pastBinder []api.DatasourceMapping

func (b pastBinder) Bind(ctx context.Context, s *adapter.Session, maxAge time.Duration, past adapter.Binding) (adapter.Binding, error) {
	bound, _ := url.ParseQuery(past.Inputs) // what is mangled counts as never bound
	var inputs inputBinder
	for name := range bound {
		inputs = append(inputs, render.Input{Name: name, MappedTo: mappings(b)[name]})
	}
	if len(inputs) == 0 {
		return past, nil
	}
	now, err := inputs.Bind(ctx, s, maxAge, past)
	if fault.Unfit(err) || err == nil && now.Description != past.Description {
		return adapter.Binding{}, adapter.ErrContentNeeded
	}
	return past, err
}
