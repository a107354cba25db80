package contactpoint

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/alerting"
	"hashboard.dev/hashboard/internal/render"
)

var (
	// accessPath matches further settings that Grafana shows in clear, and that may be or contain a credential.
	accessPath = regexp.MustCompile(`(?i)header|endpoint|proxy`)
	// picturePath matches the addresses that are only shown in a message.
	picturePath = regexp.MustCompile(`(?i)^(icon|avatar)_?url$`)
	loginInURL  = regexp.MustCompile(`://[^/\s@]+@`)
	plainStep   = regexp.MustCompile(`^[\w-]+$`)
	notInAKey   = regexp.MustCompile(`[^\w-]+`)
)

// HasLogin reports whether text has an address with a login in it.
func HasLogin(text string) bool { return loginInURL.MatchString(text) }

// IsSecret reports whether a setting may be a secret. It takes every address for one, since a token in its path looks like any other path.
func IsSecret(path, value string) bool {
	return value == alerting.Redacted || HasLogin(value) ||
		value != "" && !picturePath.MatchString(path) && (secretKey.MatchString(path) || accessPath.MatchString(path))
}

// Export returns a stored contact point's integrations for a spec. Each setting that may be a secret is left
// out, and comes by valuesFrom from a key of the named Secret.
func Export(point alerting.ContactPoint, secretName string) (receivers []api.Integration) {
	ofType, taken := map[string]int{}, map[string]bool{}
	for _, i := range point.Integrations {
		ofType[i.Type]++
	}
	for _, i := range point.Integrations {
		receiver, prefix := api.Integration{UID: i.UID, Type: i.Type, DisableResolveMessage: i.DisableResolveMessage}, i.Type
		if ofType[i.Type] > 1 {
			prefix += "-" + i.UID
		}
		settings := alerting.AsObject(render.Merge(i.Settings, map[string]any{render.MarkKey: nil}))
		for _, path := range removeSecrets(settings, "") {
			base := prefix + "." + strings.Trim(notInAKey.ReplaceAllString(path, "."), ".")
			key := base
			for n := 2; taken[key]; n++ {
				key = fmt.Sprint(base, "-", n)
			}
			taken[key] = true
			from := &api.ValueRef{SecretKeyRef: api.SecretKeyRef{SecretRef: api.SecretRef{Name: secretName}, Key: key}}
			receiver.ValuesFrom = append(receiver.ValuesFrom, api.SettingValue{TargetPath: path, ValueFrom: api.ValueSource{SecretKeyRef: from}})
		}
		if len(settings) > 0 {
			receiver.Settings = &apiextensionsv1.JSON{Raw: alerting.Encode(settings)}
		}
		receivers = append(receivers, receiver)
	}
	return receivers
}

// removeSecrets returns the targetPaths of the secrets within the value at path. One in a list
// leaves an empty text behind, because valuesFrom can't make a list longer.
func removeSecrets(value any, path string) (removed []string) {
	visit := func(inner any, innerPath string, remove func()) {
		if text, isText := inner.(string); isText && IsSecret(innerPath, text) {
			remove()
			removed = append(removed, innerPath)
		} else {
			removed = append(removed, removeSecrets(inner, innerPath)...)
		}
	}
	switch value := value.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			visit(value[key], pathTo(path, key), func() { delete(value, key) })
		}
	case []any:
		for n, item := range value {
			visit(item, fmt.Sprintf("%s[%d]", path, n), func() { value[n] = "" })
		}
	}
	return removed
}

func pathTo(parent, key string) string {
	switch {
	case plainStep.MatchString(key):
		return strings.TrimPrefix(parent+"."+key, ".")
	case strings.Contains(key, "'"):
		return parent + `["` + key + `"]`
	}
	return parent + "['" + key + "']"
}
