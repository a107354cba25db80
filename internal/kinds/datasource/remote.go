package datasource

import (
	"context"
	"encoding/json"

	"github.com/grafana/grafana-openapi-client-go/models"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/grafana"
	"hashboard.dev/hashboard/internal/kinds/shared"
	"hashboard.dev/hashboard/internal/ownership"
)

type remote struct{}

func (remote) Noun() string { return "datasource" }

func (remote) List(ctx context.Context, s *adapter.Session) ([]string, error) {
	all, err := s.Grafana.Datasources(ctx)
	return shared.UIDs(all, func(item *models.DataSourceListItemDTO) string { return item.UID }), err
}

func (remote) Exists(ctx context.Context, s *adapter.Session, uid string) (bool, error) {
	found, err := s.Grafana.Datasource(ctx, uid)
	return found != nil, err
}

// Observe sets no Version, because an update that sends none sets a datasource's version back to 1.
func (remote) Observe(ctx context.Context, s *adapter.Session, record api.InstanceStatus) (*adapter.Live, error) {
	found, err := s.Grafana.Datasource(ctx, record.UID)
	if found == nil {
		return nil, err
	}
	live, err := liveDatasource(s, found)
	shared.IgnoreCopiedMark(s, live, shared.ReadMark(found.JSONData, found.UID), found.Version, record)
	return live, err
}

func liveDatasource(s *adapter.Session, found *grafana.Datasource) (*adapter.Live, error) {
	body, err := json.Marshal(found)
	return &adapter.Live{
		UID: found.UID, URL: s.Grafana.Link("connections", "datasources", "edit", found.UID),
		Title: found.Name, ID: found.ID, Body: body, Provisioned: found.ReadOnly,
		// An edit may drop the mark, and a datasource at version 1 has not been edited.
		Mark: shared.ReadMark(found.JSONData, found.UID).OrNil(), MarkMayBeLost: found.Version > 1,
	}, err
}

func datasourceIn(live *adapter.Live) (found grafana.Datasource) {
	_ = json.Unmarshal(live.Body, &found) // liveDatasource encoded Body from the same type
	return found
}

func (remote) SetMark(ctx context.Context, s *adapter.Session, live *adapter.Live, mark ownership.Mark) error {
	return datasource{}.Retitle(ctx, s, live, mark, live.Title)
}

func (remote) Delete(ctx context.Context, s *adapter.Session, uid string, live *adapter.Live) error {
	if live == nil {
		return nil
	}
	defer s.Invalidate(shared.DatasourceList)
	return s.Grafana.DeleteDatasource(ctx, uid)
}

func saveDatasource(ctx context.Context, s *adapter.Session, datasource grafana.Datasource) error {
	defer s.Invalidate(shared.DatasourceList)
	err := s.Grafana.SaveDatasource(ctx, datasource)
	if grafana.IsConflict(err) {
		return adapter.ErrStale
	}
	// Grafana or a plugin may quote the settings that it refuses, and any of them may be a secret.
	if code, mark := grafana.StatusCode(err), shared.ReadMark(datasource.JSONData, datasource.UID).OrNil(); code != 0 && mark != nil && mark.Seal != "" {
		return fault.New(fault.Reason(err), "saving the datasource: %w; Grafana's log says why, unless a proxy in front of it answered", &grafana.StatusError{Code: code})
	}
	return err
}
