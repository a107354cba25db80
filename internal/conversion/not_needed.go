package conversion

import (
	"slices"
	"strings"
)

var notOnRootRoute = []string{"continue", "match_re", "matchers", "object_matchers", "mute_time_intervals", "active_time_intervals"}

// whyNotNeeded returns why nothing is lost with a field of grafana-operator's that Hashboard lacks, or "" if something may be.
func (c *converter) whyNotNeeded(path string, value any) string {
	switch {
	case path == "spec.datasource.editable", path == "spec.datasource.orgId", path == "spec.jsonnet", path == "spec.configMapRef.optional":
		return "it had no effect"
	case slices.Contains(notOnRootRoute, strings.TrimPrefix(path, "spec.route.")):
		return "it had no effect on the root route"
	case path == "spec.client.tls.certSecretRef.namespace" && value == c.from.namespace():
		return "the Secret is read from this namespace"
	case path == "spec.persistentVolumeClaim.spec.volumeMode" && value == "Filesystem",
		value == false && strings.HasSuffix(path, ".optional"):
		return "that is the default"
	}
	return ""
}

// dropNeedless removes a field of the spec that made no difference, and says why.
func (c *converter) dropNeedless(path, why string) {
	if !blank(take(c.spec, path)) {
		c.noteNeedless("spec."+path, why)
	}
}

func (c *converter) noteNeedless(path, why string) {
	c.addNote(Note{Message: path + " is not needed: " + why, Harmless: true})
}
