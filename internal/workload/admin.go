package workload

import (
	"slices"
	"strings"
	"unicode/utf8"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/source"
)

const (
	adminUserField     = "adminUser"
	adminPasswordField = "adminPassword"
)

// AdminRefs returns the Secret references in spec.adminUser and spec.adminPassword.
func AdminRefs(g *api.Grafana) (refs []source.Ref) {
	add := func(field string, ref *api.SecretKeyRef) {
		if ref != nil {
			refs = append(refs, source.RefByName(field, source.Secret, g.Namespace, ref.Name, ref.Key))
		}
	}
	add(adminUserField, g.Spec.AdminUser)
	add(adminPasswordField, g.Spec.AdminPassword)
	return refs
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
