package status

import (
	"context"
	"fmt"
	"slices"

	"github.com/grafana/grafana-openapi-client-go/models"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/util/sets"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/alerting"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/folders"
	"hashboard.dev/hashboard/internal/grafana"
	"hashboard.dev/hashboard/internal/kinds"
	"hashboard.dev/hashboard/internal/kinds/shared"
	"hashboard.dev/hashboard/internal/ownership"
)

const workers = 8

// markedObjects returns every object in Grafana that a resource holds, by its mark. notes name the kinds that could not be read.
func markedObjects(ctx context.Context, client *grafana.Client) (marked []Leftover, notes []string, _ error) {
	// A session without an owner accepts the marks of every owner.
	s := adapter.NewSession(client, "", folders.NewTree(client, "", 0))
	for _, kind := range kinds.All {
		found, err := markedOfKind(ctx, s, kind)
		switch fault.Reason(err) {
		case api.ReasonForbidden, api.ReasonUnsupported:
			notes = append(notes, fmt.Sprintf("No %s was looked at: %v", kind.Remote.Noun(), err))
		default:
			if marked = append(marked, found...); err != nil {
				return nil, nil, fmt.Errorf("reading each %s in Grafana: %w", kind.Remote.Noun(), err)
			}
		}
	}
	return marked, notes, nil
}

func markedOfKind(ctx context.Context, s *adapter.Session, kind adapter.Kind) ([]Leftover, error) {
	listed, err := uidsOf(ctx, s, kind)
	if err != nil {
		return nil, err
	}
	uids := sets.List(sets.New(listed...))
	found := make([]Leftover, len(uids))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(workers)
	for i, uid := range uids {
		group.Go(func() error {
			live, err := kind.Remote.Observe(ctx, s, api.InstanceStatus{UID: uid})
			if live != nil && live.Mark != nil && !live.Mark.Released {
				found[i] = Leftover{Kind: kind.Name, UID: uid, Title: live.Title, URL: live.URL, Resource: live.Mark.Resource, Owner: live.Mark.Owner}
			}
			return err
		})
	}
	err = group.Wait()
	return slices.DeleteFunc(found, func(object Leftover) bool { return object.Resource == "" }), err
}

// uidsOf lists a kind's objects. It lists no routes, which are parts of the policy and have no marks of their own.
func uidsOf(ctx context.Context, s *adapter.Session, kind adapter.Kind) ([]string, error) {
	if lister, ok := kind.Remote.(adapter.Lister); ok {
		return lister.List(ctx, s)
	}
	switch kind.New().(type) {
	case *api.GrafanaDatasource:
		all, err := s.Grafana.Datasources(ctx)
		return each(all, func(item *models.DataSourceListItemDTO) string { return item.UID }), err
	case *api.GrafanaFolder:
		all, err := s.Grafana.SearchFolders(ctx)
		return each(all, func(hit *models.Hit) string { return hit.UID }), err
	case *api.GrafanaLibraryPanel:
		all, err := s.Grafana.SearchLibraryPanels(ctx, "")
		return each(all, func(panel *grafana.LibraryPanel) string { return panel.UID }), err
	case *api.GrafanaContactPoint:
		return namesOf(ctx, s, grafana.Alerting.ContactPoints, func(point alerting.ContactPoint) string { return point.Name })
	case *api.GrafanaMuteTiming:
		return namesOf(ctx, s, grafana.Alerting.Timings, func(timing alerting.Timing) string { return timing.Name })
	case *api.GrafanaNotificationTemplate:
		return namesOf(ctx, s, grafana.Alerting.Templates, func(template alerting.Template) string { return template.Name })
	case *api.GrafanaNotificationPolicy:
		return []string{grafana.TreeName}, nil
	}
	return nil, nil
}

func namesOf[T any](ctx context.Context, s *adapter.Session, list func(grafana.Alerting, context.Context) ([]T, error), name func(T) string) ([]string, error) {
	served, err := shared.Alerting(ctx, s)
	if err != nil {
		return nil, err
	}
	all, err := list(served, ctx)
	return each(all, name), err
}

func each[T any](items []T, name func(T) string) (names []string) {
	for _, item := range items {
		names = append(names, name(item))
	}
	return names
}

// accountsFor reports whether an object's resource exists, or would be in a namespace that was not read.
func (s *survey) accountsFor(object Leftover) bool {
	return s.resources.Has([2]string{object.Kind, object.Resource}) || s.namespace != "" && ownership.NamespaceOf(object.Resource) != s.namespace
}
