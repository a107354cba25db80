package specs

import (
	"fmt"
	"io"
	"net/http"
	"strings"

	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

const provisioningRoutes = "/api/v1/provisioning/"

// writeAsAnotherTool sends a request to the stand-in's API. Unlike its accessors, that can lock an object or use /apis.
func writeAsAnotherTool(env *Env, method, path, body string, editable bool) error {
	const token = "of-another-tool"
	env.Grafana.AddToken(token, 1)
	request, err := http.NewRequestWithContext(env.Ctx, method, env.Grafana.URL()+path, strings.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+token)
	request.Header.Set("Content-Type", "application/json")
	if editable {
		request.Header.Set("X-Disable-Provenance", "true")
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if reply, _ := io.ReadAll(response.Body); response.StatusCode/100 != 2 {
		return fmt.Errorf("%s %s: %s: %s", method, path, response.Status, reply)
	}
	return nil
}

// alertingContents is all of alerting but the ownership marks, with each rule's id and how often its alerts have started again.
func alertingContents(org *standin.Org) map[string]any {
	seen := map[string]any{"tree": org.PolicyTree()}
	for _, r := range org.AlertRules() {
		annotations := map[string]string{}
		for key, value := range r.Annotations {
			if !strings.HasPrefix(key, "__hashboard") {
				annotations[key] = value
			}
		}
		for _, q := range r.Data {
			delete(q.Model, "__hashboard_annotations")
		}
		seen["rule "+r.UID] = []any{
			r.ID, r.FolderUID, r.Group, r.Interval, r.Title, r.Condition, r.Data, r.For, r.KeepFiringFor, r.NoDataState, r.ExecErrState,
			r.IsPaused, fmt.Sprint(r.Labels), annotations, r.NotificationSettings, r.Record, r.Provenance,
		}
		seen["resets "+r.UID] = org.StateResets(r.UID)
	}
	for _, point := range org.ContactPoints() {
		for _, i := range point.Integrations {
			delete(i.Settings, "__hashboard")
		}
		seen["contact point "+point.Name] = point.Integrations
	}
	for _, t := range org.MuteTimings() {
		seen["timing "+t.Name] = t
	}
	for _, t := range org.Templates() {
		if strings.HasPrefix(t.Template, "{{/* hashboard ") {
			_, t.Template, _ = strings.Cut(t.Template, "\n")
		}
		seen["template "+t.Name] = t
	}
	return seen
}
