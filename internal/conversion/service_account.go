package conversion

import "fmt"

// ServiceAccountKind is the one kind for which grafana-operator makes Secrets that other programs read.
const ServiceAccountKind = "GrafanaServiceAccount"

// serviceAccount keeps the Secret names that v5 generated for a live object, so that a Secret that is deleted comes back under its name.
// A manifest from Git doesn't get them. They have a random end, so in another cluster they would move the token to a new Secret and revoke it.
func (c *converter) serviceAccount() error {
	c.spec["adopt"] = true
	c.dropZero("resyncPeriod")
	tokens := children(c.spec, "tokens")
	for i, token := range tokens {
		switch {
		case !blank(token["secretName"]):
		case c.from.IsLive():
			set(token, "secretName", get(named(c.live, "status.account.tokens", text(token, "name")), "secret.name"))
		default:
			c.addNote(Note{Harmless: true, Message: fmt.Sprintf(
				"spec.tokens[%d] has no secretName, so it keeps the Secret that the old operator generated for it; a new Secret gets another name", i)})
		}
	}
	if len(tokens) > 0 && c.live != nil {
		c.noteManifest("its tokens' Secrets are deleted with the old resource until this one is Ready; delete the old one after that, or with --cascade=orphan")
	}
	return nil
}

// TokenSecrets returns the names of the Secrets that v5 has made for a live service account.
func TokenSecrets(original tree) (names []string) {
	for _, token := range children(original, "status.account.tokens") {
		if name := text(token, "secret.name"); name != "" {
			names = append(names, name)
		}
	}
	return names
}
