package provisioning

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/alerting"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/render"
)

// template fills no variable in the text, and neither does Grafana.
func (r *reader) template(fields map[string]any, item *Item) error {
	if err := r.name(fields, item); err != nil {
		return err
	}
	text := scalar(fields["template"])
	if text == "" {
		return errors.New("template is missing, or is not text")
	}
	item.Resource = &api.GrafanaNotificationTemplate{Spec: api.GrafanaNotificationTemplateSpec{Name: item.Name, Template: text}}
	r.ignoreUnknown(item, fields, "name", "template")
	return nil
}

func (r *reader) muteTiming(fields map[string]any, item *Item) error {
	if err := r.name(fields, item); err != nil {
		return err
	}
	spec := api.GrafanaMuteTimingSpec{Name: item.Name}
	if err := render.DecodeStrictly(alerting.Encode(numbersAsText(fields["time_intervals"])), &spec.TimeIntervals); err != nil {
		return errors.New(fault.Decoding("time_intervals", err))
	} else if len(spec.TimeIntervals) == 0 {
		return errors.New("time_intervals is missing")
	}
	item.Resource = &api.GrafanaMuteTiming{Spec: spec}
	r.ignoreUnknown(item, fields, "name", "time_intervals")
	return nil
}

// numbersAsText is for years and days, which people write without quotes.
func numbersAsText(value any) any {
	switch value := value.(type) {
	case json.Number:
		return value.String()
	case []any:
		converted := make([]any, len(value))
		for i, item := range value {
			converted[i] = numbersAsText(item)
		}
		return converted
	case map[string]any:
		converted := make(map[string]any, len(value))
		for key, item := range value {
			converted[key] = numbersAsText(item)
		}
		return converted
	}
	return value
}

func (r *reader) contactPoint(fields map[string]any, item *Item) error {
	if err := r.name(fields, item); err != nil {
		return err
	}
	receivers, isList := fields["receivers"].([]any)
	if !isList || len(receivers) == 0 {
		return errors.New("receivers must be a list of at least one integration")
	}
	spec := api.GrafanaContactPointSpec{Name: item.Name}
	for i, receiver := range receivers {
		own, _ := receiver.(map[string]any)
		integration, err := r.integration(own, item, i)
		if err != nil {
			return fmt.Errorf("receivers[%d]: %w", i, err)
		}
		spec.Receivers = append(spec.Receivers, integration)
	}
	item.Resource = &api.GrafanaContactPoint{Spec: spec}
	r.ignoreUnknown(item, fields, "name", "receivers")
	return nil
}

func (r *reader) integration(fields map[string]any, item *Item, index int) (integration api.Integration, err error) {
	var errs [3]error
	integration.UID, errs[0] = r.text("uid", fields["uid"])
	integration.Type, errs[1] = r.text("type", fields["type"])
	integration.DisableResolveMessage, errs[2] = r.boolean("disableResolveMessage", fields["disableResolveMessage"])
	settings, isObject := fields["settings"].(map[string]any)
	switch err := cmp.Or(errs[:]...); {
	case err != nil:
		return integration, err
	case integration.Type == "":
		return integration, errors.New("type is missing")
	case !isObject:
		return integration, errors.New("settings must be an object")
	}
	public, secrets, err := r.settings(item, settings)
	if err != nil {
		return integration, fmt.Errorf("settings: %w", err)
	}
	integration.Settings = &apiextensionsv1.JSON{Raw: alerting.Encode(public)}
	integration.ValuesFrom = r.valuesFrom(item, []any{index, integration}, secrets)
	r.ignoreUnknown(item, fields, "uid", "type", "settings", "disableResolveMessage")
	return integration, nil
}

func (r *reader) policy(fields map[string]any, item *Item) error {
	item.Name = "default"
	filled, err := mapTexts("", fields, r.public)
	if err != nil {
		return err
	}
	route, err := alerting.ReadRoute("", filled)
	if err != nil {
		return err
	} else if route.Receiver == "" {
		return errors.New("receiver is missing")
	}
	policy := &api.GrafanaNotificationPolicy{}
	if err := render.DecodeStrictly(alerting.Encode(route), &policy.Spec.Route); err != nil {
		return errors.New("the root of a policy takes no matchers, no timings and no continue")
	}
	item.Resource = policy
	return nil
}
