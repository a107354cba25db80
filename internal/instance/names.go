package instance

import (
	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/grafana"
	"hashboard.dev/hashboard/internal/workload"
)

// SettingNames returns the fields that errors tell the owner of a Grafana to change.
func SettingNames(g *api.Grafana) grafana.SettingNames {
	names := grafana.SettingNames{
		URL: "spec.external.url", Org: "spec.client.orgID", Headers: "spec.client.headers or headersFrom", Timeout: "spec.client.timeout",
		CA:                "the key ca.crt of a Secret named by spec." + CertificateField,
		ClientCertificate: "the keys tls.crt and tls.key of a Secret named by spec." + CertificateField,
	}
	switch {
	case g.Managed():
		names.URL, names.Credentials = "spec.service or the server section of the config", "the Secret "+workload.NamesOf(g).Credentials
		if g.Spec.AdminPassword != nil {
			names.Credentials = "spec.adminUser and spec.adminPassword"
		}
	case g.Spec.External.APIKey != nil:
		names.Credentials = "spec." + TokenField
	default:
		names.Credentials = "spec." + UserField + " and adminPassword"
	}
	return names
}
