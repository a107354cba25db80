package workload

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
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

// Refs returns all of a Grafana's references that follow hashed names.
func Refs(g *api.Grafana) []source.Ref {
	return slices.Concat(ConnectionRefs(g), LayerRefs(g), AdminRefs(g))
}

// ConnectionRefs returns the references without which nothing can be sent to Grafana.
func ConnectionRefs(g *api.Grafana) (refs []source.Ref) {
	if external := g.Spec.External; external != nil {
		refs = slices.Concat(secretRef(g, TokenField, external.APIKey),
			secretRef(g, UserField, external.AdminUser), secretRef(g, PasswordField, external.AdminPassword))
	}
	if c := g.Spec.Client; c != nil {
		if c.TLS != nil && c.TLS.CertSecretRef != nil {
			refs = append(refs, secretRef(g, CertificateField, &api.SecretKeyRef{SecretRef: *c.TLS.CertSecretRef})...)
		}
		for _, header := range c.HeadersFrom {
			refs = append(refs, secretRef(g, HeaderField(header), &header.SecretKeyRef)...)
		}
	}
	return refs
}

// secretRef returns the reference that a field holds, or none if the field is unset.
func secretRef(g *api.Grafana, field string, ref *api.SecretKeyRef) []source.Ref {
	if ref == nil {
		return nil
	}
	return []source.Ref{source.RefByName(field, source.Secret, g.Namespace, ref.Name, ref.Key)}
}

const (
	adminUserField     = "adminUser"
	adminPasswordField = "adminPassword"
)

// AdminRefs returns the Secret references in spec.adminUser and spec.adminPassword.
func AdminRefs(g *api.Grafana) []source.Ref {
	return slices.Concat(secretRef(g, adminUserField, g.Spec.AdminUser), secretRef(g, adminPasswordField, g.Spec.AdminPassword))
}

// With returns the login with its user or password set to the content that ref, one of AdminRefs, resolved to. Its
// errors never quote the value.
func (a Admin) With(ref source.Ref, content source.Content) (Admin, error) {
	value := content.Credential()
	switch {
	case strings.TrimSpace(value) == "":
		return a, fault.New(api.ReasonKeyNotFound, "%s is empty; give it a value", content.Origin)
	// Environment variables and JSON can only carry valid UTF-8 without NUL bytes.
	case !utf8.ValidString(value) || strings.ContainsRune(value, 0):
		return a, fault.New(api.ReasonInvalidContent, "%s is not text; save it as UTF-8, and encode random bytes as base64", content.Origin)
	case expansion.MatchString(value):
		return a, fault.New(api.ReasonInvalidContent, "%s has a ${...}, which Grafana would expand; choose another value", content.Origin)
	case ref.Field == adminUserField && strings.Contains(value, ":"):
		return a, fault.New(api.ReasonInvalidContent, "%s has a colon, which basic authentication cannot send in a user name; choose another", content.Origin)
	case ref.Field == adminUserField:
		a.User = strings.TrimSpace(value)
	default:
		a.Password = value
	}
	return a, nil
}

// referencesCredentials reports whether spec.adminUser or spec.adminPassword names <name>-admin-credentials, the
// Secret that the operator would otherwise write.
func referencesCredentials(g *api.Grafana) bool {
	return slices.ContainsFunc(AdminRefs(g), func(ref source.Ref) bool { return ref.Name == NamesOf(g).Credentials })
}
