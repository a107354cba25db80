package contactpoint

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/alerting"
	"hashboard.dev/hashboard/internal/render"
)

var _ interface {
	adapter.Checker
	adapter.Composite
	adapter.Warner
} = contactPoint{}

// secretKey matches the settings that Grafana encrypts for some type, and so may be secrets even if the spec has them.
var secretKey = regexp.MustCompile(`(?i)token|password|secret|key|credential|certificate|url|webhook`)

// shown returns an integration as the CLI prints it.
func shown(i alerting.Integration) map[string]any {
	return map[string]any{"type": i.Type, "settings": withhold(i.Settings), "disableResolveMessage": i.DisableResolveMessage, "editable": !i.Provenance.Locked()}
}

func withhold(settings map[string]any) map[string]any {
	settings = alerting.AsObject(render.Merge(settings, map[string]any{render.MarkKey: nil}))
	for key, value := range settings {
		if nested, isObject := value.(map[string]any); isObject {
			settings[key] = withhold(nested)
		} else if _, isText := value.(string); isText && secretKey.MatchString(key) {
			settings[key] = adapter.Withheld
		}
	}
	return settings
}

func (i integration) shown() map[string]any {
	i.Settings = i.public
	return shown(i.Integration)
}

func (c contactPoint) Preview([]render.Datasource, adapter.Binding) (adapter.Preview, error) {
	var receivers []map[string]any
	for _, i := range c.integrations {
		receivers = append(receivers, i.shown())
	}
	return adapter.Preview{Title: c.name, JSON: alerting.Encode(map[string]any{"name": c.name, "receivers": receivers}), Diff: c.diff}, nil
}

// diff names each integration by its type and uid.
func (c contactPoint) diff(_ context.Context, _ *adapter.Session, plan adapter.Plan) (adapter.Diff, error) {
	found, before, after := storedIn(plan.Live).Integrations, map[string]any{}, map[string]any{}
	pairs := c.pairWith(found)
	for _, p := range pairs {
		wanted := p.shown()
		if after[p.Type+" "+p.uid] = wanted; p.old != nil {
			old := *p.old
			// What Grafana redacts can't be compared.
			old.Settings, wanted["settings"] = withhold(old.Settings), redactLike(withhold(p.public), withhold(old.Settings))
			before[old.Type+" "+old.UID] = shown(old)
		}
	}
	for _, old := range found {
		if !slices.ContainsFunc(pairs, func(p pair) bool { return p.uid == old.UID }) {
			before[old.Type+" "+old.UID] = shown(old)
		}
	}
	return adapter.Diff{Before: map[string]any{"receivers": before}, After: map[string]any{"receivers": after}}, nil
}

func (c contactPoint) Check(ctx context.Context, s *adapter.Session, plan adapter.Plan, _ adapter.Applied) error {
	_, err := c.plan(ctx, s, plan.Live, plan.Mark, plan.MayTake)
	return err
}

// knownTypes are Grafana's types of integration, in lower case. A later release may have more, so another is no error.
var knownTypes = strings.Fields(`dingding discord email googlechat jira kafka line mqtt oncall opsgenie pagerduty
	prometheus-alertmanager pushover sensugo slack sns teams telegram threema victorops webex webhook wecom`)

func (c contactPoint) Warnings() (warnings []string) {
	for _, i := range c.integrations {
		if !slices.Contains(knownTypes, strings.ToLower(i.Type)) {
			warnings = append(warnings, fmt.Sprintf("Grafana may refuse the type %.40q; the known types are %s", i.Type, strings.Join(knownTypes, ", ")))
		}
	}
	return warnings
}

func (c contactPoint) UniqueParts() (parts []string) {
	for _, i := range c.integrations {
		if i.UID != "" {
			parts = append(parts, "the integration uid "+i.UID)
		}
	}
	return parts
}
