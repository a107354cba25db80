package provisioning

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/alerting"
	"hashboard.dev/hashboard/internal/fault"
)

// olderNames are the fields of a file that has no apiVersion.
var olderNames = map[string]string{
	"basic_auth": "basicAuth", "basic_auth_user": "basicAuthUser", "with_credentials": "withCredentials",
	"is_default": "isDefault", "json_data": "jsonData", "secure_json_data": "secureJsonData",
}

// DatasourceUID returns the uid that Grafana gives a provisioned datasource that has none. Dashboards refer to it.
func DatasourceUID(name string) string {
	return fmt.Sprintf("P%.8X", sha256.Sum256([]byte(name)))
}

func (r *reader) datasource(fields map[string]any, item *Item) error {
	if !r.versioned {
		escaped, _ := mapTexts("", fields, func(_, text string) (string, error) { return strings.ReplaceAll(text, "$", "$$"), nil })
		fields = escaped.(map[string]any)
	}
	for older, current := range olderNames {
		if value, present := fields[older]; present {
			fields[current] = value
			delete(fields, older)
		}
	}
	if err := r.name(fields, item); err != nil {
		return err
	}

	d := api.Datasource{Name: item.Name}
	var errs [6]error
	d.Type, errs[0] = r.text("type", fields["type"])
	d.UID, errs[1] = r.text("uid", fields["uid"])
	d.Access, errs[2] = r.text("access", fields["access"])
	d.IsDefault, errs[3] = r.boolean("isDefault", fields["isDefault"])
	d.BasicAuth, errs[4] = r.boolean("basicAuth", fields["basicAuth"])
	d.WithCredentials, errs[5] = r.boolean("withCredentials", fields["withCredentials"])
	if err := cmp.Or(errs[:]...); err != nil {
		return err
	} else if d.Type == "" {
		return errors.New("type is missing")
	}
	if d.UID = cmp.Or(d.UID, DatasourceUID(d.Name)); d.Access != "direct" {
		d.Access = "proxy" // Grafana does the same with any other value
	}

	settings := datasourceSettings(fields)
	public, secrets, err := r.settings(item, settings, "jsonData", "secureJsonData")
	if err != nil {
		return err
	}
	if err := json.Unmarshal(alerting.Encode(public), &d); err != nil {
		return errors.New(fault.Decoding("", err))
	} else if _, isObject := public["jsonData"].(map[string]any); !isObject && d.JSONData != nil {
		return errors.New("jsonData must be an object")
	}
	resource := &api.GrafanaDatasource{Spec: api.GrafanaDatasourceSpec{Datasource: d}}
	for _, value := range r.valuesFrom(item, d, secrets) {
		resource.Spec.ValuesFrom = append(resource.Spec.ValuesFrom, api.DatasourceValue(value))
	}
	item.Resource = resource

	// Only a file can lock a datasource or give it a version.
	r.ignoreUnknown(item, fields, slices.Concat(settingNames, []string{"name", "type", "uid", "access", "isDefault", "basicAuth", "withCredentials", "editable", "version"})...)
	return nil
}

// settingNames are the fields of a datasource that may hold a secret.
var settingNames = []string{"url", "user", "database", "basicAuthUser", "jsonData", "secureJsonData"}

// datasourceSettings returns those fields. A number or a boolean becomes text where Grafana takes it so.
func datasourceSettings(fields map[string]any) map[string]any {
	asText := func(object map[string]any) map[string]any {
		object = maps.Clone(object)
		maps.DeleteFunc(object, func(_ string, value any) bool { return value == nil })
		for key, value := range object {
			if text := scalar(value); text != "" {
				object[key] = text
			}
		}
		return object
	}
	settings := asText(fields)
	maps.DeleteFunc(settings, func(key string, _ any) bool { return !slices.Contains(settingNames, key) })
	if secure, isObject := settings["secureJsonData"].(map[string]any); isObject {
		settings["secureJsonData"] = asText(secure)
	}
	return settings
}
