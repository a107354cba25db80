package kinds

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/converge"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/render"
)

func inputBinder(inputs []render.Input) converge.Binder {
	if len(inputs) == 0 {
		return nil
	}
	return func(ctx context.Context, s *converge.Session, maxAge time.Duration) (string, string, error) {
		bindings, err := resolveInputs(ctx, s, inputs, maxAge)
		if fault.Reason(err) == api.ReasonDatasourceNotFound {
			// It may have been added since the list was read.
			bindings, err = resolveInputs(ctx, s, inputs, time.Second)
		}
		return describe(bindings), "", err
	}
}

// maxDescription leaves a mark room in a version message.
const maxDescription = 64

// describe is stored in marks and in the status.
func describe(bindings render.Bindings) string {
	var described []string
	for _, name := range slices.Sorted(maps.Keys(bindings)) {
		described = append(described, name+"="+bindings[name].Name+" ("+bindings[name].UID+")")
	}
	description := strings.Join(described, ", ")
	if len(description) <= maxDescription {
		return description
	}
	hash := " " + render.DeriveUID(description)[:12]
	return fault.Clip(description, maxDescription-len(hash)) + hash
}

// bind uses the list of datasources that inputBinder has just used.
func bind(ctx context.Context, s *converge.Session, rendered render.Dashboard) (render.Dashboard, error) {
	if len(rendered.Inputs) == 0 {
		return rendered, nil
	}
	bindings, err := resolveInputs(ctx, s, rendered.Inputs, time.Hour)
	if err != nil {
		return render.Dashboard{}, err
	}
	bound, err := rendered.Bind(bindings)
	if err != nil {
		return render.Dashboard{}, fault.New(api.ReasonInvalidContent, "%w", err)
	}
	return bound, nil
}

func resolveInputs(ctx context.Context, s *converge.Session, inputs []render.Input, maxAge time.Duration) (render.Bindings, error) {
	listed, err := listDatasources(ctx, s, maxAge)
	if err != nil {
		return nil, err
	}
	available := make([]render.Datasource, len(listed))
	for i, item := range listed {
		available[i] = render.Datasource{UID: item.UID, Name: item.Name, Type: item.Type, IsDefault: item.IsDefault}
	}
	bindings, err := render.Resolve(inputs, available)
	if err != nil {
		return nil, fault.New(api.ReasonDatasourceNotFound, "%w", err)
	}
	return bindings, nil
}
