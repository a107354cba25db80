package shared

import (
	"cmp"
	"context"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/grafana/grafana-openapi-client-go/models"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/render"
)

// BinderOf returns nil if there are no inputs.
func BinderOf(inputs []render.Input) adapter.Binder {
	if len(inputs) == 0 {
		return nil
	}
	return inputBinder(inputs)
}

type inputBinder []render.Input

func (inputs inputBinder) Bind(ctx context.Context, s *adapter.Session, maxAge time.Duration, past adapter.Binding) (adapter.Binding, error) {
	resolve := func(maxAge time.Duration) (binding adapter.Binding, err error) {
		available, err := AvailableDatasources(ctx, s, maxAge)
		if err == nil {
			_, binding, err = resolveInputs(inputs, available, past)
		}
		return binding, err
	}
	binding, err := resolve(maxAge)
	if fault.Reason(err) == api.ReasonDatasourceNotFound {
		// The datasource may have been added since the list was read.
		return resolve(time.Second)
	}
	return binding, err
}

// pastBinder confirms the past binding while its datasources are unchanged. To choose other
// datasources it would need the types of the inputs, which only the content has.
type pastBinder []api.DatasourceMapping

func (b pastBinder) Bind(ctx context.Context, s *adapter.Session, maxAge time.Duration, past adapter.Binding) (adapter.Binding, error) {
	bound, _ := url.ParseQuery(past.Inputs) // an input that cannot be parsed counts as never bound
	var inputs inputBinder
	for name := range bound {
		inputs = append(inputs, render.Input{Name: name, MappedTo: Mappings(b)[name]})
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

// maxDescription keeps a mark short enough for a version message.
const maxDescription = 64

// describe returns a Binding's Description, which is stored in marks and in the status.
func describe(bindings render.Bindings) string {
	var described []string
	for _, name := range slices.Sorted(maps.Keys(bindings)) {
		described = append(described, describeOne(name, bindings[name]))
	}
	description := strings.Join(described, ", ")
	if len(description) <= maxDescription {
		return description
	}
	hash := " " + render.DeriveUID(description)[:12]
	return fault.Clip(description, maxDescription-len(hash)) + hash
}

func describeOne(input string, d render.Datasource) string {
	return input + "=" + d.Name + " (" + d.UID + ")"
}

// BindInputs fills in the inputs as chosen says. It reuses the list of datasources that the Binder has just read.
func BindInputs(ctx context.Context, s *adapter.Session, rendered render.Dashboard, chosen adapter.Binding) (render.Dashboard, error) {
	if len(rendered.Inputs) == 0 {
		return rendered, nil
	}
	available, err := AvailableDatasources(ctx, s, time.Hour)
	if err != nil {
		return rendered, err
	}
	bound, _, err := BindTo(rendered, available, chosen)
	return bound, err
}

// BindTo fills in the inputs from these datasources. Beside an error, it returns rendered unchanged.
func BindTo(rendered render.Dashboard, available []render.Datasource, past adapter.Binding) (render.Dashboard, adapter.Binding, error) {
	bindings, binding, err := resolveInputs(rendered.Inputs, available, past)
	if err != nil {
		return rendered, binding, err
	}
	bound, err := rendered.Bind(bindings)
	if err != nil {
		return rendered, binding, fault.New(api.ReasonInvalidContent, "%w", err)
	}
	return bound, binding, nil
}

// resolveInputs keeps each unmapped input on the datasource that it had, so that a new default datasource changes no dashboard.
//
// An input whose datasource is gone gets another, and the binding records both. The input returns to the first if
// that reappears, as it does after a revert, or when an emptied Grafana is refilled in another order.
func resolveInputs(inputs []render.Input, available []render.Datasource, past adapter.Binding) (render.Bindings, adapter.Binding, error) {
	earlier, _ := url.ParseQuery(past.Inputs) // an input that cannot be parsed counts as never bound
	pinned := slices.Clone(inputs)
	for i, input := range inputs {
		fitting := slices.DeleteFunc(slices.Clone(available), func(d render.Datasource) bool { return !input.Accepts(d) })
		// The first release stored only the description.
		for _, d := range fitting {
			if past.Inputs == "" && strings.Contains(", "+past.Description, ", "+describeOne(input.Name, d)) {
				earlier.Set(input.Name, d.UID)
			}
		}
		for _, uid := range earlier[input.Name] {
			if at := slices.IndexFunc(fitting, func(d render.Datasource) bool { return d.UID == uid }); at >= 0 && pinned[i].MappedTo == "" {
				pinned[i].MappedTo = fitting[at].Name
			}
		}
	}
	bindings, err := render.Resolve(pinned, available)
	if err != nil {
		return nil, adapter.Binding{}, fault.New(api.ReasonDatasourceNotFound, "%w", err)
	}

	remembered := url.Values{}
	for _, input := range inputs {
		switch first, uid := earlier.Get(input.Name), bindings[input.Name].UID; {
		case input.MappedTo != "":
			remembered.Set(input.Name, "") // once the mapping is removed, the choice is made afresh
		case first == "" || first == uid:
			remembered.Set(input.Name, uid)
		default:
			remembered[input.Name] = []string{first, uid}
		}
	}
	return bindings, adapter.Binding{Description: describe(bindings), Inputs: remembered.Encode()}, nil
}

// DatasourceList is the name under which the session caches the list of datasources.
const DatasourceList = "datasources"

// ListDatasources returns a list that is no older than maxAge.
func ListDatasources(ctx context.Context, s *adapter.Session, maxAge time.Duration) ([]*models.DataSourceListItemDTO, error) {
	return adapter.Cached(ctx, s, DatasourceList, maxAge, s.Grafana.Datasources)
}

// AvailableDatasources is ListDatasources in the form that package render takes.
func AvailableDatasources(ctx context.Context, s *adapter.Session, maxAge time.Duration) ([]render.Datasource, error) {
	listed, err := ListDatasources(ctx, s, maxAge)
	available := make([]render.Datasource, len(listed))
	for i, item := range listed {
		available[i] = render.Datasource{UID: item.UID, Name: item.Name, Type: item.Type, IsDefault: item.IsDefault}
	}
	return available, err
}

// DescribeInputs says how each input gets its datasource.
func DescribeInputs(inputs []render.Input) map[string]any {
	described := map[string]any{}
	for _, input := range inputs {
		described[input.Name] = cmp.Or(input.MappedTo, "a datasource of type "+input.PluginID)
	}
	return described
}
