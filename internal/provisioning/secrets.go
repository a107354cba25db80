package provisioning

import (
	"encoding/json"
	"maps"
	"slices"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/alerting"
)

// More people may read a resource than a Secret. So a setting that comes from a Secret, as a variable or
// because the whole file does, is left blank in the spec, and the spec's valuesFrom fills it in.

// secretSetting is one such setting.
type secretSetting struct {
	path string
	// One of these is set. Only Options.KeepVariables gives a variable.
	variable, value string
}

// settings fills the variables in the settings of a datasource or an integration, and takes the secrets out of them.
// nested names the fields that each hold further settings.
func (r *reader) settings(item *Item, fields map[string]any, nested ...string) (public map[string]any, secrets []secretSetting, _ error) {
	wholeFile := r.document.Secret && !r.KeepVariables
	filled, err := mapTexts("", fields, func(path, text string) (string, error) {
		expanded, variables, err := r.expand(path, text)
		switch {
		case wholeFile:
		case len(variables) == 0:
			if expanded != "" && r.IsSecret != nil && r.IsSecret(item.Noun, path, expanded) {
				secrets, expanded = append(secrets, secretSetting{path: path, value: expanded}), ""
			}
		case r.KeepVariables:
			for _, name := range slices.Compact(slices.Sorted(slices.Values(variables))) {
				secrets = append(secrets, secretSetting{path: path, variable: name})
			}
		default:
			secrets, expanded = append(secrets, secretSetting{path: path, value: expanded}), ""
		}
		return expanded, err
	})
	if err != nil {
		return nil, nil, err
	}
	if public = filled.(map[string]any); wholeFile {
		secrets = takeAll("", public, nested)
	}
	return public, secrets, nil
}

// takeAll blanks every setting but the booleans. A blank keeps its type, which the value then takes.
// An object or a list is taken whole, because a resource has room for only 99 values.
func takeAll(parent string, fields map[string]any, nested []string) (secrets []secretSetting) {
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		path := pathTo(parent, key)
		switch value := fields[key].(type) {
		case string:
			if fields[key] = ""; value != "" {
				secrets = append(secrets, secretSetting{path: path, value: value})
			}
		case json.Number:
			fields[key], secrets = json.Number("0"), append(secrets, secretSetting{path: path, value: value.String()})
		case []any:
			fields[key], secrets = []any{}, append(secrets, secretSetting{path: path, value: string(alerting.Encode(value))})
		case map[string]any:
			if slices.Contains(nested, key) {
				secrets = append(secrets, takeAll(path, value, nil)...)
			} else {
				fields[key], secrets = map[string]any{}, append(secrets, secretSetting{path: path, value: string(alerting.Encode(value))})
			}
		}
	}
	return secrets
}

// valuesFrom returns the references to some secrets, and adds their values to the item.
//
// A key is derived from all that is public about its owner. If an address and its password change together, the
// new password thus gets a new key, and the old address is never sent it.
func (r *reader) valuesFrom(item *Item, owner any, secrets []secretSetting) (values []api.SettingValue) {
	for _, secret := range secrets {
		key := secret.variable
		if key == "" {
			key = alerting.Hash([]any{r.SecretScope, item.Noun, item.Name, owner, secret.path})
			// One file may declare a name twice, with only the secrets differing.
			if r.keyUses[key]++; r.keyUses[key] > 1 {
				key = alerting.Hash([]any{key, r.keyUses[key]})
			}
			if item.Secrets == nil {
				item.Secrets = map[string]string{}
			}
			item.Secrets[key] = secret.value
		}
		ref := &api.ValueRef{SecretKeyRef: api.SecretKeyRef{SecretRef: api.SecretRef{Name: r.SecretName}, Key: key}}
		values = append(values, api.SettingValue{TargetPath: secret.path, ValueFrom: api.ValueSource{SecretKeyRef: ref}})
	}
	return values
}

// SecretKeys returns the keys that one of this package's resources reads from the Secret.
func SecretKeys(resource api.Resource) (keys []string) {
	add := func(from api.ValueSource) {
		if from.SecretKeyRef != nil {
			keys = append(keys, from.SecretKeyRef.Key)
		}
	}
	switch resource := resource.(type) {
	case *api.GrafanaDatasource:
		for _, value := range resource.Spec.ValuesFrom {
			add(value.ValueFrom)
		}
	case *api.GrafanaContactPoint:
		for _, integration := range resource.Spec.Receivers {
			for _, value := range integration.ValuesFrom {
				add(value.ValueFrom)
			}
		}
	}
	return keys
}
