package contactpoint

import (
	"regexp"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/alerting"
	"hashboard.dev/hashboard/internal/kinds/shared"
	"hashboard.dev/hashboard/internal/render"
)

var (
	// accessPath matches further settings that Grafana shows in clear, and that may be or contain a credential.
	accessPath = regexp.MustCompile(`(?i)header|endpoint|proxy`)
	// picturePath matches the addresses that are only shown in a message.
	picturePath = regexp.MustCompile(`(?i)^(icon|avatar)_?url$`)
	loginInURL  = regexp.MustCompile(`://[^/\s@]+@`)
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
	ofType, keys := map[string]int{}, shared.SecretKeys{}
	for _, i := range point.Integrations {
		ofType[i.Type]++
	}
	for _, i := range point.Integrations {
		receiver, prefix := api.Integration{UID: i.UID, Type: i.Type, DisableResolveMessage: i.DisableResolveMessage}, i.Type
		if ofType[i.Type] > 1 {
			prefix += "-" + i.UID
		}
		settings := alerting.AsObject(render.Merge(i.Settings, map[string]any{render.MarkKey: nil}))
		for _, path := range shared.RemoveSecrets(settings, "", IsSecret) {
			from := &api.ValueRef{SecretKeyRef: api.SecretKeyRef{SecretRef: api.SecretRef{Name: secretName}, Key: keys.For(prefix+".", path)}}
			receiver.ValuesFrom = append(receiver.ValuesFrom, api.SettingValue{TargetPath: path, ValueFrom: api.ValueSource{SecretKeyRef: from}})
		}
		if len(settings) > 0 {
			receiver.Settings = &apiextensionsv1.JSON{Raw: alerting.Encode(settings)}
		}
		receivers = append(receivers, receiver)
	}
	return receivers
}
