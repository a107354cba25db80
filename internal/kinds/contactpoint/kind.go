// Package contactpoint is the adapter for GrafanaContactPoint.
package contactpoint

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/alerting"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/kinds/shared"
	"hashboard.dev/hashboard/internal/render"
	"hashboard.dev/hashboard/internal/source"
)

var Kind = adapter.Kind{
	Name:    "GrafanaContactPoint",
	After:   []string{"GrafanaNotificationTemplate"},
	New:     func() api.Resource { return &api.GrafanaContactPoint{} },
	NewList: func() client.ObjectList { return &api.GrafanaContactPointList{} },
	Declare: adapter.Typed(declare),
	Lock:    shared.NotificationLock,
	Remote:  remote{},
}

// pathOf returns where the spec has an integration, as the prefix of its fields.
func pathOf(c *api.GrafanaContactPoint, i int) string {
	if len(c.Spec.Receivers) == 0 {
		return ""
	}
	return fmt.Sprintf("receivers[%d].", i)
}

func valueField(path string, j int) string { return fmt.Sprintf("%svaluesFrom[%d]", path, j) }

func declare(c *api.GrafanaContactPoint) adapter.Declaration {
	name := cmp.Or(c.Spec.Name, c.Name)
	declaration := adapter.Declaration{
		UID: name, LayersAreValues: true, Grace: api.DefaultGracePeriod,
		Provides: []string{adapter.ContactPointNamed(name), adapter.Resolving(api.ReasonContactPointNotFound), adapter.Resolving(api.ReasonInUse)},
	}
	for i, declared := range c.Spec.Integrations() {
		for j, value := range declared.ValuesFrom {
			declaration.Layers = append(declaration.Layers, shared.DeclareValue(valueField(pathOf(c, i), j), c.Namespace, value.ValueFrom))
		}
	}
	declaration.Render = func(_ source.Content, values []source.Content) (adapter.Rendered, error) {
		model := contactPoint{name: name}
		for i, declared := range c.Spec.Integrations() {
			rendered, err := renderIntegration(declared, pathOf(c, i), values)
			if err == nil && rendered.UID != "" && slices.ContainsFunc(model.integrations, func(other integration) bool { return other.UID == rendered.UID }) {
				err = fmt.Errorf("uid: another integration has %s too", rendered.UID)
			}
			if err != nil {
				return nil, fault.New(api.ReasonInvalidSpec, "spec.%s%w", pathOf(c, i), err)
			}
			rendered.Name, rendered.Provenance = name, alerting.ProvenanceFor(c.Spec.Editable)
			model.integrations = append(model.integrations, rendered)
		}
		return model, nil
	}
	return declaration
}

// integration has every value in its settings. Its UID is empty if the spec gives none.
type integration struct {
	alerting.Integration
	// public has adapter.Withheld in place of each value from a Secret.
	public map[string]any
	// salt is known only to those who can read those Secrets. It is empty if there are none.
	salt string
}

func (i integration) digest() string {
	i.Settings = i.public
	return alerting.Hash(i.Integration)
}

// seal is empty if no value comes from a Secret, and no setting may be a secret by its name.
func (i integration) seal() string {
	if i.salt == "" && alerting.Hash(withhold(i.Settings)) == alerting.Hash(i.Settings) {
		return ""
	}
	return keyedHash(i.salt, alerting.Encode(i.Settings))
}

func keyedHash(key string, content []byte) string {
	keyed := hmac.New(sha256.New, []byte(key))
	keyed.Write(content)
	return hex.EncodeToString(keyed.Sum(nil)[:16])
}

func renderIntegration(declared api.Integration, path string, values []source.Content) (rendered integration, err error) {
	rendered.Integration = alerting.Integration{UID: declared.UID, Type: declared.Type, DisableResolveMessage: declared.DisableResolveMessage}
	if declared.Type == "" {
		return rendered, errors.New("type is missing")
	}
	var whole, public []render.Insertion
	for j, value := range declared.ValuesFrom {
		insertion := render.Insertion{Path: value.TargetPath, Key: cmp.Or(value.ValueFrom.SecretKeyRef, value.ValueFrom.ConfigMapKeyRef).Key, Absent: true}
		at := slices.IndexFunc(values, func(read source.Content) bool { return read.Field == valueField(path, j) })
		if at >= 0 {
			insertion.Value, insertion.Absent = source.TrimValue(values[at].Bytes), false
		}
		if whole = append(whole, insertion); at >= 0 && values[at].Secret {
			insertion.Value, rendered.salt = adapter.Withheld, rendered.salt+values[at].Salt
		}
		public = append(public, insertion)
	}
	if rendered.Settings, err = fill(declared, whole); err == nil {
		rendered.public, err = fill(declared, public)
	}
	if err == nil && strings.Contains(string(alerting.Encode(rendered.public)), strconv.Quote(alerting.Redacted)) {
		err = fmt.Errorf("settings has %s, which an export shows in place of a secret; give the secret with valuesFrom", alerting.Redacted)
	}
	return rendered, err
}

func fill(declared api.Integration, insertions []render.Insertion) (settings map[string]any, err error) {
	if settings = map[string]any{}; declared.Settings != nil {
		if settings, err = render.ParseJSON(declared.Settings.Raw); err != nil {
			return nil, fmt.Errorf("settings: %w", err)
		}
	}
	delete(settings, render.MarkKey) // the settings may have been copied from Grafana
	if err := render.Insert(settings, insertions); err != nil {
		return nil, fmt.Errorf("valuesFrom: %w", err)
	}
	return settings, nil
}
