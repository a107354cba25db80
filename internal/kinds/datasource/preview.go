package datasource

import (
	"context"
	"encoding/json"
	"maps"
	"slices"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/grafana"
	"hashboard.dev/hashboard/internal/kinds/shared"
	"hashboard.dev/hashboard/internal/render"
)

var _ interface {
	adapter.DatasourceProvider
	adapter.Checker
} = datasource{}

func (d datasource) Datasource() render.Datasource {
	return render.Datasource{UID: d.want.UID, Name: d.want.Name, Type: d.want.Type, IsDefault: d.want.IsDefault}
}

func (d datasource) Preview([]render.Datasource, adapter.Binding) (adapter.Preview, error) {
	encoded, err := render.Canonical(withoutSecrets(d.want))
	return adapter.Preview{Title: d.want.Name, JSON: encoded, Diff: d.diff}, err
}

func (d datasource) diff(_ context.Context, _ *adapter.Session, plan adapter.Plan) (adapter.Diff, error) {
	found := datasourceIn(plan.Live)
	want := withoutSecrets(asStored(d.bound(plan.Mark), found))
	// Some servers go on listing a secret that was cleared, so only a missing secret counts as a difference.
	found.SecureJSONData = maps.Clone(want.SecureJSONData)
	maps.DeleteFunc(found.SecureJSONData, func(key, _ string) bool { return !found.SecureJSONFields[key] })
	return adapter.Diff{Before: datasourceTree(found), After: datasourceTree(want), SecretFields: d.secretFields}, nil
}

func withoutSecrets(d grafana.Datasource) grafana.Datasource {
	d.SecureJSONData = maps.Clone(d.SecureJSONData)
	for key := range d.SecureJSONData {
		d.SecureJSONData[key] = adapter.Withheld
	}
	return d
}

func datasourceTree(d grafana.Datasource) map[string]any {
	settings, _ := json.Marshal(d.DatasourceSettings) // text and booleans
	tree, secrets := shared.WithoutMark(settings), map[string]any{}
	for key, withheld := range d.SecureJSONData {
		secrets[key] = withheld
	}
	tree["jsonData"], tree["secureJsonData"] = shared.WithoutMark(d.JSONData), secrets
	return tree
}

// Check fails if another datasource has the name, unless the resource is replacing that datasource.
func (d datasource) Check(ctx context.Context, s *adapter.Session, plan adapter.Plan, applied adapter.Applied) error {
	name := d.want.Name
	if name == adapter.Withheld || plan.Live != nil && plan.Live.Title == name {
		return nil
	}
	available, err := applied.Datasources()
	i := slices.IndexFunc(available, func(other render.Datasource) bool { return other.Name == name && other.UID != d.UID() })
	if i < 0 {
		return err
	}
	other, err := remote{}.Observe(ctx, s, api.InstanceStatus{UID: available[i].UID})
	if err != nil || other != nil && other.Mark != nil && other.Mark.Resource == plan.Mark.Resource {
		return err
	}
	return fault.New(api.ReasonTitleConflict,
		"datasource %s has the same name; to take it over, set spec.uid to that and spec.adopt: true", available[i].UID)
}
