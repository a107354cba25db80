package alerting

// Redacted is what Grafana returns in place of a secret setting. Sent back, it keeps the stored value.
const Redacted = "[REDACTED]"

// Integration is one destination of a contact point, which is all the integrations that have one name.
type Integration struct {
	UID                   string         `json:"uid,omitempty"`
	Name                  string         `json:"name"`
	Type                  string         `json:"type"`
	Settings              map[string]any `json:"settings"`
	DisableResolveMessage bool           `json:"disableResolveMessage,omitempty"`
	Provenance            Provenance     `json:"provenance,omitempty"`
}

// ContactPoint has no integrations if it is one that only Grafana's browser or /apis can make.
type ContactPoint struct {
	Name         string
	Integrations []Integration
	// ID and Version are those of /apis, and empty for the provisioning routes.
	ID, Version string
}
