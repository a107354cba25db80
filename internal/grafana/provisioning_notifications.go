package grafana

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"

	"hashboard.dev/hashboard/internal/alerting"
)

// provisionedNotifications implements NotificationAPI with the provisioning routes.
type provisionedNotifications struct{ *Client }

// ContactPoints lists all, because the filter by name is unreliable in Grafana 10.4.
func (p provisionedNotifications) ContactPoints(ctx context.Context) (points []alerting.ContactPoint, _ error) {
	var integrations []alerting.Integration
	err := p.get(ctx, p.provisioningLink("contact-points"), &integrations)
	for _, integration := range integrations {
		i := slices.IndexFunc(points, func(point alerting.ContactPoint) bool { return point.Name == integration.Name })
		if i < 0 {
			i, points = len(points), append(points, alerting.ContactPoint{Name: integration.Name})
		}
		points[i].Integrations = append(points[i].Integrations, integration)
	}
	return points, err
}

// ChangeContactPoint removes last, so that the contact point always has an integration.
func (p provisionedNotifications) ChangeContactPoint(ctx context.Context, change ContactPointChange) error {
	for _, integration := range change.Add {
		if err := p.provision(ctx, http.MethodPost, p.provisioningLink("contact-points"), integration, integration.Provenance); err != nil {
			return err
		}
	}
	for _, integration := range change.Update {
		if err := p.provision(ctx, http.MethodPut, p.provisioningLink("contact-points", integration.UID), integration, integration.Provenance); err != nil {
			return err
		}
	}
	for _, uid := range change.Remove {
		if err := p.call(ctx, http.MethodDelete, p.provisioningLink("contact-points", uid), nil, nil); err != nil {
			return err
		}
	}
	return nil
}

func (p provisionedNotifications) Tree(ctx context.Context) (tree Tree, err error) {
	var encoded json.RawMessage
	if err := p.get(ctx, p.provisioningLink("policies"), &encoded); err != nil {
		return tree, err
	}
	var root struct{ Provenance alerting.Provenance }
	if tree.Route, err = alerting.ReadStoredRoute(encoded); err == nil {
		err = json.Unmarshal(encoded, &root)
	}
	tree.Provenance = root.Provenance
	return tree, cleanError(err)
}

func (p provisionedNotifications) SaveTree(ctx context.Context, tree Tree) error {
	return p.provision(ctx, http.MethodPut, p.provisioningLink("policies"), tree.Route, tree.Provenance)
}

func (p provisionedNotifications) ResetTree(ctx context.Context) error {
	return p.call(ctx, http.MethodDelete, p.provisioningLink("policies"), nil, nil)
}

func (p provisionedNotifications) Timings(ctx context.Context) (timings []alerting.Timing, err error) {
	err = p.get(ctx, p.provisioningLink("mute-timings"), &timings)
	return timings, err
}

func (p provisionedNotifications) SaveTiming(ctx context.Context, timing alerting.Timing, create bool) error {
	if create {
		return p.provision(ctx, http.MethodPost, p.provisioningLink("mute-timings"), timing, timing.Provenance)
	}
	return p.provision(ctx, http.MethodPut, p.provisioningLink("mute-timings", timing.Name), timing, timing.Provenance)
}

func (p provisionedNotifications) DeleteTiming(ctx context.Context, timing alerting.Timing) error {
	return p.call(ctx, http.MethodDelete, p.provisioningLink("mute-timings", timing.Name), nil, nil)
}

// Templates takes a 404 for an empty list, as Grafana 10 answers so.
func (p provisionedNotifications) Templates(ctx context.Context) (templates []alerting.Template, err error) {
	err = p.get(ctx, p.provisioningLink("templates"), &templates)
	return templates, ignoreNotFound(err)
}

func (p provisionedNotifications) SaveTemplate(ctx context.Context, template alerting.Template) error {
	return p.provision(ctx, http.MethodPut, p.provisioningLink("templates", template.Name), template, template.Provenance)
}

func (p provisionedNotifications) DeleteTemplate(ctx context.Context, template alerting.Template) error {
	return p.call(ctx, http.MethodDelete, p.provisioningLink("templates", template.Name), nil, nil)
}
