package datasource

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/kinds/shared"
	"hashboard.dev/hashboard/internal/render"
)

var (
	// secretName matches the settings that some plugins keep in clear, although they are credentials.
	secretName = regexp.MustCompile(`(?i)(password|passwd|secret|token|api_?key|access_?key|private_?key|credentials?|httpHeaderValue\d*|connectionString)['"\]]*$`)
	// secretText matches a login or a credential within an address.
	secretText = regexp.MustCompile(`(?i)://[^/\s@]+@|(?:^|[?&;])[\w-]*(?:password|pwd|secret|token|key)=`)
)

func isSecret(path, value string) bool {
	return value != "" && secretName.MatchString(path) || secretText.MatchString(value)
}

// Export returns a stored datasource's settings for a spec. Each secret is left out, and comes by valuesFrom from a key of the named Secret.
func Export(live *adapter.Live, secret string) (api.Datasource, []api.DatasourceValue, error) {
	found := datasourceIn(live)
	settings := api.Datasource{
		Name: found.Name, Type: found.Type, URL: found.URL, Access: found.Access, Database: found.Database, User: found.User,
		IsDefault: found.IsDefault, BasicAuth: found.BasicAuth, BasicAuthUser: found.BasicAuthUser, WithCredentials: found.WithCredentials,
	}
	var paths []string
	for _, key := range slices.Sorted(maps.Keys(found.SecureJSONFields)) {
		if found.SecureJSONFields[key] {
			paths = append(paths, shared.PathTo("secureJsonData", key))
		}
	}
	if isSecret("url", settings.URL) {
		settings.URL, paths = "", append(paths, "url")
	}
	jsonData, _ := render.ParseJSON(found.JSONData) // a datasource may have none
	delete(jsonData, render.MarkKey)
	paths = append(paths, shared.RemoveSecrets(jsonData, "jsonData", isSecret)...)

	var values []api.DatasourceValue
	keys := shared.SecretKeys{}
	for _, path := range paths {
		from := &api.ValueRef{SecretKeyRef: api.SecretKeyRef{SecretRef: api.SecretRef{Name: secret}, Key: keys.For("", strings.TrimPrefix(path, "secureJsonData"))}}
		values = append(values, api.DatasourceValue{TargetPath: path, ValueFrom: api.ValueSource{SecretKeyRef: from}})
	}
	encoded, err := render.Canonical(jsonData)
	if len(jsonData) > 0 {
		settings.JSONData = &apiextensionsv1.JSON{Raw: encoded}
	}
	return settings, values, err
}
