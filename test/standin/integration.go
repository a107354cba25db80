package standin

import (
	"fmt"
	"strings"
)

const redacted = "[REDACTED]"

// Integration is one way in which a contact point notifies.
type Integration struct {
	UID  string `json:"uid"`
	Type string `json:"type"`
	// Settings includes the secrets, which no route returns.
	Settings              map[string]any `json:"settings"`
	DisableResolveMessage bool           `json:"disableResolveMessage"`
	Provenance            string         `json:"provenance,omitempty"`
}

// secretSettings has the dotted paths of the secrets of each type. Grafana's lists grow from release to release; the
// stand-in has one, which is unconfirmed except for the four types in settingsProblem.
var secretSettings = map[string][]string{
	"email":     nil,
	"pagerduty": {"integrationKey"},
	"slack":     {"url", "token"},
	"webhook": {"password", "authorization_credentials", "hmacConfig.secret",
		"tlsConfig.caCertificate", "tlsConfig.clientCertificate", "tlsConfig.clientKey"},

	"dingding":                {"url"},
	"discord":                 {"url"},
	"googlechat":              {"url"},
	"jira":                    {"user", "password", "api_token"},
	"kafka":                   {"password"},
	"line":                    {"token"},
	"mqtt":                    {"password"},
	"oncall":                  {"password", "authorization_credentials"},
	"opsgenie":                {"apiKey"},
	"prometheus-alertmanager": {"basicAuthPassword"},
	"pushover":                {"apiToken", "userKey"},
	"sensugo":                 {"apikey"},
	"sns":                     {"sigv4.access_key", "sigv4.secret_key"},
	"teams":                   nil,
	"telegram":                {"bottoken"},
	"threema":                 {"api_secret"},
	"victorops":               {"url"},
	"webex":                   {"bot_token"},
	"wecom":                   {"url", "secret"},
}

func (i Integration) secretPaths() []string { return secretSettings[strings.ToLower(i.Type)] }

// setting returns the object that holds a dotted path, which is nil if there is none, and the last key.
func (i Integration) setting(path string) (holder model, key string) {
	keys := strings.Split(path, ".")
	holder = i.Settings
	for _, key := range keys[:len(keys)-1] {
		holder = asModel(holder[key])
	}
	return holder, keys[len(keys)-1]
}

func (i Integration) secret(path string) string {
	holder, key := i.setting(path)
	return holder.text(key)
}

// redacted returns a copy that shows only which secrets are set.
func (i Integration) redacted() Integration {
	i = deepCopy(i)
	for _, path := range i.secretPaths() {
		if holder, key := i.setting(path); holder.text(key) != "" {
			holder[key] = redacted
		} else {
			delete(holder, key)
		}
	}
	return i
}

// keepRedacted puts the stored value in the place of each redacted secret. A secret that is omitted is lost.
func (i Integration) keepRedacted(stored Integration) {
	for _, path := range i.secretPaths() {
		if holder, key := i.setting(path); holder.text(key) == redacted {
			holder[key] = stored.secret(path)
		}
	}
}

// problem says why Grafana would refuse the integration, or is empty.
func (i Integration) problem() string {
	_, known := secretSettings[strings.ToLower(i.Type)]
	switch {
	case i.Type == "":
		return "type should not be an empty string"
	case i.Settings == nil:
		return "settings should not be empty"
	case !known:
		return fmt.Sprintf("notifier %s is not supported", i.Type)
	case checkUID(i.UID) != nil:
		return fmt.Sprintf("cannot create contact point with UID '%s': %s", i.UID, asError(checkUID(i.UID)).Message)
	}
	if problem := settingsProblem(strings.ToLower(i.Type), i.Settings); problem != "" {
		return fmt.Sprintf("failed to validate integration of type %q: %s", i.Type, problem)
	}
	return ""
}

// settingsProblem checks four types, and accepts any settings for the rest. Grafana checks them all.
func settingsProblem(integrationType string, settings model) string {
	lacks := func(key string) bool { return settings.text(key) == "" }
	switch integrationType {
	case "email":
		if lacks("addresses") {
			return "could not find addresses in settings"
		}
	case "pagerduty":
		if lacks("integrationKey") {
			return "could not find integration key property in settings"
		}
	case "slack":
		if lacks("url") && lacks("recipient") {
			return "recipient must be specified when using the Slack chat API"
		}
		if lacks("url") && lacks("token") {
			return "token must be specified when using the Slack chat API"
		}
	case "webhook":
		if lacks("url") {
			return "required field 'url' is not specified"
		}
		if !lacks("username") && !lacks("password") && !lacks("authorization_credentials") {
			return "both HTTP Basic Authentication and Authorization Header are set, only 1 is permitted"
		}
	}
	return ""
}
