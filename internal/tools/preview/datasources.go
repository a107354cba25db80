package preview

import (
	"context"
	"fmt"
	"slices"

	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/grafana"
	"hashboard.dev/hashboard/internal/render"
	"hashboard.dev/hashboard/internal/tools/manifests"
)

// Datasources returns the datasources that Grafana will have once the resources are
// applied. If client is nil, it returns only the resources' own.
func Datasources(ctx context.Context, client *grafana.Client, resources []*manifests.Resource) (all []render.Datasource, err error) {
	if client != nil {
		listed, err := client.Datasources(ctx)
		if err != nil {
			return nil, fmt.Errorf("listing datasources: %w", err)
		}
		for _, item := range listed {
			all = append(all, render.Datasource{UID: item.UID, Name: item.Name, Type: item.Type, IsDefault: item.IsDefault})
		}
	}
	var declared []render.Datasource
	for _, r := range resources {
		if provider, ok := r.Model.(adapter.DatasourceProvider); ok && !r.Object.GetSyncSpec().Suspend {
			declared = append(declared, provider.Datasource())
		}
	}
	// If several resources set isDefault, the datasource that is the default now stays the default.
	newDefault := ""
	for _, d := range declared {
		isNow := slices.ContainsFunc(all, func(live render.Datasource) bool { return live.UID == d.UID && live.IsDefault })
		if d.IsDefault && (newDefault == "" || isNow) {
			newDefault = d.UID
		}
		all = append(slices.DeleteFunc(all, func(live render.Datasource) bool { return live.UID == d.UID }), d)
	}
	for i := range all {
		all[i].IsDefault = all[i].IsDefault && (newDefault == "" || all[i].UID == newDefault)
	}
	return all, nil
}
