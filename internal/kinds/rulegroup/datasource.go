package rulegroup

import (
	"context"
	"slices"
	"strings"
	"time"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/alerting"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/kinds/shared"
	"hashboard.dev/hashboard/internal/render"
)

// datasourceBinder finds the datasource for the queries that name none. The group waits for it, because Grafana
// would save the rules without it, and a converted rule that can't query counts as OK.
type datasourceBinder struct {
	namespace string
	// Either name is that of a GrafanaDatasource, or uid is set.
	name, uid string
}

func (g group) Binder() adapter.Binder {
	if !g.HasInputs() {
		return nil
	}
	return g.datasource
}

func (g group) HasInputs() bool { return g.datasource != datasourceBinder{} }

// resolve replaces a resource's name by its uid.
func (b datasourceBinder) resolve(cluster adapter.Cluster) (datasourceBinder, error) {
	if b.name == "" {
		return b, nil
	}
	for _, resource := range cluster.Resources("GrafanaDatasource") {
		if resource.GetNamespace() == b.namespace && resource.GetName() == b.name {
			return datasourceBinder{uid: shared.DatasourceUID(resource.(*api.GrafanaDatasource))}, nil
		}
	}
	return b, fault.New(api.ReasonDatasourceNotFound, "spec.datasourceRef: no GrafanaDatasource named %s; declare it beside this resource, or set spec.datasourceUID instead", b.name)
}

func (b datasourceBinder) Bind(ctx context.Context, s *adapter.Session, maxAge time.Duration, _ adapter.Binding) (binding adapter.Binding, err error) {
	if b, err = b.resolve(s.Cluster); err != nil {
		return binding, err
	}
	// The datasource may have been added since the first list was read.
	for _, age := range []time.Duration{maxAge, time.Second} {
		var available []render.Datasource
		if available, err = shared.AvailableDatasources(ctx, s, age); err != nil {
			break
		}
		if binding, err = b.bindTo(available); err == nil {
			break
		}
	}
	return binding, err
}

func (b datasourceBinder) bindTo(available []render.Datasource) (adapter.Binding, error) {
	i := slices.IndexFunc(available, func(d render.Datasource) bool { return d.UID == b.uid })
	if i < 0 {
		return adapter.Binding{}, fault.New(api.ReasonDatasourceNotFound, "waiting for the datasource with uid %s", b.uid)
	}
	return adapter.Binding{Description: available[i].Type + " " + b.uid}, nil
}

// bound returns the group with the datasource that a Binding describes.
func (g group) bound(description string) alerting.Group {
	if pluginID, uid, found := strings.Cut(description, " "); found {
		return g.declared.WithDatasource(uid, pluginID)
	}
	return g.declared
}
