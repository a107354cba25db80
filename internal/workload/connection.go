package workload

import (
	"fmt"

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

// HeaderField is the field that names the Secret for a header.
func HeaderField(header api.HeaderFrom) string {
	return fmt.Sprintf("client.headersFrom[%s].secretKeyRef", header.Name)
}

// ConnectionRefs returns the references without which nothing can be sent to Grafana.
func ConnectionRefs(g *api.Grafana) []source.Ref {
	var refs []source.Ref
	add := func(field string, ref *api.SecretKeyRef) {
		if ref != nil {
			refs = append(refs, source.RefByName(field, source.Secret, g.Namespace, ref.Name, ref.Key))
		}
	}
	if external := g.Spec.External; external != nil {
		add(TokenField, external.APIKey)
		add(UserField, external.AdminUser)
		add(PasswordField, external.AdminPassword)
	}
	if c := g.Spec.Client; c != nil {
		if c.TLS != nil && c.TLS.CertSecretRef != nil {
			add(CertificateField, &api.SecretKeyRef{SecretRef: *c.TLS.CertSecretRef})
		}
		for _, header := range c.HeadersFrom {
			add(HeaderField(header), &header.SecretKeyRef)
		}
	}
	return refs
}
