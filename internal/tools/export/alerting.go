package export

import (
	"context"
	"fmt"
	"slices"

	"hashboard.dev/hashboard/internal/alerting"
	"hashboard.dev/hashboard/internal/grafana"
	"hashboard.dev/hashboard/internal/kinds/shared"
)

// addAlerting returns an error only if Grafana fails.
func (e *exporter) addAlerting(ctx context.Context) error {
	a, err := shared.Alerting(ctx, e.session)
	if err != nil {
		return fmt.Errorf("reading alerting: %w", err)
	}
	for _, step := range []struct {
		what string
		add  func(context.Context, grafana.Alerting) error
	}{
		{"rules", e.addRuleGroups}, {"contact points", e.addContactPoints}, {"the notification policy", e.addPolicy},
		{"mute timings", e.addTimings}, {"templates", e.addTemplates},
	} {
		if err := step.add(ctx, a); err != nil {
			return fmt.Errorf("reading %s: %w", step.what, err)
		}
	}
	return nil
}

// skip notes an object that is declared somewhere else, and reports whether it is.
func (e *exporter) skip(object Object, provisioned bool, holder string) bool {
	switch {
	case holder != "":
		e.note(object, Skipped, "it is held by Hashboard, for "+holder)
	case provisioned:
		e.note(object, Skipped, "it is provisioned from a file, or by Grafana itself")
	}
	return provisioned || holder != ""
}

// provenances has one entry for each rule of a group, or each integration of a contact point.
type provenances []alerting.Provenance

func (p provenances) anyProvisioned() bool {
	return slices.ContainsFunc(p, alerting.Provenance.Provisioned)
}

// editable is false if any part is locked, because Grafana may refuse to unlock one.
func (p provenances) editable() bool { return !slices.ContainsFunc(p, alerting.Provenance.Locked) }

func (p provenances) warning(parts string) string {
	if p.editable() || !slices.Contains(p, alerting.ProvenanceFor(true)) {
		return ""
	}
	return "only some of its " + parts + " are locked, and applying it locks them all"
}
