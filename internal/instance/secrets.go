package instance

import (
	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/source"
)

// The fields of a Grafana that name a Secret to connect with. All but the certificate name one key.
const (
	TokenField       = "external.apiKey"
	UserField        = "external.adminUser"
	PasswordField    = "external.adminPassword"
	CertificateField = "client.tls.certSecretRef"
)

// SecretRefs returns the references in those fields.
func SecretRefs(g *api.Grafana) []source.Ref {
	var refs []source.Ref
	add := func(field string, ref *api.SecretKeyRef) {
		if ref != nil {
			refs = append(refs, source.Naming(field, source.Secret, g.Namespace, ref.Name, ref.Key))
		}
	}
	if external := g.Spec.External; external != nil {
		add(TokenField, external.APIKey)
		add(UserField, external.AdminUser)
		add(PasswordField, external.AdminPassword)
	}
	if c := g.Spec.Client; c != nil && c.TLS != nil && c.TLS.CertSecretRef != nil {
		add(CertificateField, &api.SecretKeyRef{SecretRef: *c.TLS.CertSecretRef})
	}
	return refs
}
