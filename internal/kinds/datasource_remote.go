package kinds

import (
	"context"
	"encoding/json"
	"time"

	"github.com/grafana/grafana-openapi-client-go/models"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/grafana"
	"hashboard.dev/hashboard/internal/ownership"
)

const sharedDatasources = "datasources"

func listDatasources(ctx context.Context, s *adapter.Session, maxAge time.Duration) ([]*models.DataSourceListItemDTO, error) {
	return adapter.Shared(ctx, s, sharedDatasources, maxAge, s.Grafana.Datasources)
}

func datasourceLink(s *adapter.Session, uid string) string {
	return s.Grafana.Link("connections", "datasources", "edit", uid)
}

type datasources struct{}

func (datasources) Noun() string { return "datasource" }

func (datasources) Exists(ctx context.Context, s *adapter.Session, uid string) (bool, error) {
	found, err := s.Grafana.Datasource(ctx, uid)
	return found != nil, err
}

// Observe gives no Version: an update that names none sets a datasource's back to 1.
func (datasources) Observe(ctx context.Context, s *adapter.Session, record api.InstanceStatus) (*adapter.Live, error) {
	found, err := s.Grafana.Datasource(ctx, record.UID)
	if found == nil {
		return nil, err
	}
	live, err := liveDatasource(s, found)
	forgetCopiedStamp(s, live, readStamp(found.JSONData, found.UID), found.Version, record)
	return live, err
}

func liveDatasource(s *adapter.Session, found *grafana.Datasource) (*adapter.Live, error) {
	body, err := json.Marshal(found)
	return &adapter.Live{
		UID: found.UID, URL: datasourceLink(s, found.UID), Title: found.Name, ID: found.ID, Body: body, Provisioned: found.ReadOnly,
		// An edit may drop the stamp. One that was just created has not been edited.
		Mark: readStamp(found.JSONData, found.UID).mark(), MarkMayBeLost: found.Version > 1,
	}, err
}

func (datasources) SetMark(ctx context.Context, s *adapter.Session, live *adapter.Live, mark ownership.Mark) error {
	return datasource{}.Retitle(ctx, s, live, mark, live.Title)
}

func (datasources) Delete(ctx context.Context, s *adapter.Session, uid string, live *adapter.Live) error {
	if live == nil {
		return nil
	}
	defer s.Unshare(sharedDatasources)
	return s.Grafana.DeleteDatasource(ctx, uid)
}

func saveDatasource(ctx context.Context, s *adapter.Session, datasource grafana.Datasource) error {
	defer s.Unshare(sharedDatasources)
	err := s.Grafana.SaveDatasource(ctx, datasource)
	if grafana.IsConflict(err) {
		return adapter.ErrStale
	}
	// Grafana or a plugin may quote the settings that it refuses, and any of them may be a secret.
	if code, mark := grafana.Code(err), readStamp(datasource.JSONData, datasource.UID).mark(); code != 0 && mark != nil && mark.Seal != "" {
		return fault.New(fault.Reason(err), "saving the datasource: %w; Grafana's log says why, unless a proxy in front of it answered", &grafana.Refusal{Code: code})
	}
	return err
}
