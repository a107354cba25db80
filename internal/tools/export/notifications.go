package export

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"unicode/utf8"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/alerting"
	"hashboard.dev/hashboard/internal/grafana"
	"hashboard.dev/hashboard/internal/kinds/contactpoint"
	"hashboard.dev/hashboard/internal/kinds/mutetiming"
	"hashboard.dev/hashboard/internal/kinds/notificationpolicy"
	"hashboard.dev/hashboard/internal/kinds/notificationtemplate"
)

const (
	// notificationsDir has the manifests of the objects that are in no folder of Grafana's.
	notificationsDir = "alerting"
	// maxName is the longest spec.name that the kinds of alerting accept.
	maxName = 190
)

var errControlCharacter = errors.New("it has a control character that kustomize would refuse or change; remove that in Grafana")

// isFree observes an object as the operator would, to find its mark. If the object is not to be exported, it notes why.
func (e *exporter) isFree(ctx context.Context, kind adapter.Kind, object Object) (bool, error) {
	live, err := kind.Remote.Observe(ctx, e.session, api.InstanceStatus{UID: object.UID})
	return live != nil && err == nil && !e.skip(object, live.Provisioned, holderOf(live)), err
}

// addNotification adds a resource whose content is all in its spec, unless there is a problem with that.
func (e *exporter) addNotification(object Object, spec any, problem error) error {
	switch {
	case problem != nil:
		problem = fmt.Errorf("the operator would refuse it: %w", problem)
	case utf8.RuneCountInString(object.UID) > maxName:
		problem = fmt.Errorf("its name is longer than %d characters", maxName)
	case notInYAML.Match(alerting.Encode(spec)):
		problem = errControlCharacter
	default:
		return e.add(object, path.Join(notificationsDir, nameFor(object)), spec, nil)
	}
	object.Secret = nil
	e.note(object, Failed, problem.Error())
	return nil
}

func (e *exporter) addContactPoints(ctx context.Context, a grafana.Alerting) error {
	points, err := a.ContactPoints(ctx)
	for _, point := range points {
		if err == nil {
			err = e.addContactPoint(ctx, point)
		}
	}
	return err
}

func (e *exporter) addContactPoint(ctx context.Context, point alerting.ContactPoint) error {
	object := Object{Kind: contactpoint.Kind.Name, UID: point.Name, Title: point.Name}
	if free, err := e.isFree(ctx, contactpoint.Kind, object); !free {
		return err
	}
	switch {
	case len(point.Integrations) == 0:
		e.note(object, Skipped, "it has no integration, and a GrafanaContactPoint needs one")
		return nil
	case slices.ContainsFunc(point.Integrations, func(i alerting.Integration) bool { return i.UID == "" }):
		e.note(object, Skipped, "it is Grafana's own, and the API can't change it until it has been saved once in the browser")
		return nil
	}

	var parts provenances
	for _, i := range point.Integrations {
		parts = append(parts, i.Provenance)
	}
	secret := Secret{Name: nameFor(object)}
	spec := api.GrafanaContactPointSpec{SyncSpec: e.syncSpec, Name: point.Name, Editable: parts.editable(), Receivers: contactpoint.Export(point, secret.Name)}
	for _, receiver := range spec.Receivers {
		for _, value := range receiver.ValuesFrom {
			secret.Keys = append(secret.Keys, value.ValueFrom.SecretKeyRef.Key)
		}
	}
	object = object.needing(secret)
	object.Message = joinMessages(object.Message, parts.warning("integrations"))
	return e.addNotification(object, spec, nil)
}

// addPolicy adds nothing for Grafana's default tree, which the operator observes as absent.
func (e *exporter) addPolicy(ctx context.Context, a grafana.Alerting) error {
	object := Object{Kind: notificationpolicy.Kind.Name, UID: "user-defined", Title: "Notification policy"}
	if free, err := e.isFree(ctx, notificationpolicy.Kind, object); !free {
		return err
	}
	tree, err := a.Tree(ctx)
	if err != nil {
		return err
	}
	spec := api.GrafanaNotificationPolicySpec{SyncSpec: e.syncSpec, Editable: new(!tree.Provenance.Locked())}
	if err := json.Unmarshal(alerting.Encode(tree.Route), &spec.Route); err != nil {
		return err
	}
	_, problem := alerting.ReadRoute("spec.route.", spec.Route)
	return e.addNotification(object, spec, problem)
}

func (e *exporter) addTimings(ctx context.Context, a grafana.Alerting) error {
	timings, err := a.Timings(ctx)
	for _, timing := range timings {
		if err == nil {
			err = e.addTiming(ctx, timing)
		}
	}
	return err
}

func (e *exporter) addTiming(ctx context.Context, timing alerting.Timing) error {
	object := Object{Kind: mutetiming.Kind.Name, UID: timing.Name, Title: timing.Name}
	if free, err := e.isFree(ctx, mutetiming.Kind, object); !free {
		return err
	}
	_, problem := alerting.NormalizeIntervals(timing.Intervals)
	if len(timing.Intervals) == 0 {
		problem = errors.New("it has no time interval")
	}
	spec := api.GrafanaMuteTimingSpec{SyncSpec: e.syncSpec, Name: timing.Name, TimeIntervals: timing.Intervals, Editable: new(!timing.Provenance.Locked())}
	return e.addNotification(object, spec, problem)
}

func (e *exporter) addTemplates(ctx context.Context, a grafana.Alerting) error {
	templates, err := a.Templates(ctx)
	for _, template := range templates {
		if err == nil {
			err = e.addTemplate(ctx, template)
		}
	}
	return err
}

func (e *exporter) addTemplate(ctx context.Context, template alerting.Template) error {
	object := Object{Kind: notificationtemplate.Kind.Name, UID: template.Name, Title: template.Name}
	if free, err := e.isFree(ctx, notificationtemplate.Kind, object); !free {
		return err
	}
	text := notificationtemplate.Export(template)
	normalized, problem := alerting.NormalizeTemplate(template.Name, text)
	if normalized != text {
		object.Message = "the operator saves it with other line ends or spacing, which diff shows"
	}
	spec := api.GrafanaNotificationTemplateSpec{SyncSpec: e.syncSpec, Name: template.Name, Template: text, Editable: new(!template.Provenance.Locked())}
	return e.addNotification(object, spec, problem)
}
