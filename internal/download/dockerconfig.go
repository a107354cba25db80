package download

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
)

// credentials picks the most specific entry of a .dockerconfigjson. It reads only "auths", because a credential helper
// would run with the operator's identity.
func credentials(dockerConfig string, repo name.Repository) (authn.Authenticator, error) {
	if dockerConfig == "" {
		return authn.Anonymous, nil
	}
	var config struct {
		Auths map[string]authn.AuthConfig `json:"auths"`
	}
	if json.Unmarshal([]byte(dockerConfig), &config) != nil {
		return nil, safeError("the pull secret is not a valid .dockerconfigjson")
	}
	target := scopeOf(repo.RegistryStr()) + repo.RepositoryStr() + "/"
	best, auth := "", authn.Anonymous
	for _, key := range slices.Sorted(maps.Keys(config.Auths)) {
		if scope := scopeOf(key); strings.HasPrefix(target, scope) && len(scope) > len(best) {
			best, auth = scope, authn.FromConfig(config.Auths[key])
		}
	}
	return auth, nil
}

// scopeOf turns a key such as https://index.docker.io/v1/ into host/ or host/path/.
func scopeOf(key string) string {
	key = strings.TrimPrefix(strings.TrimPrefix(strings.ToLower(key), "https://"), "http://")
	host, path, _ := strings.Cut(strings.TrimSuffix(key, "/"), "/")
	if host == "docker.io" || host == "registry-1.docker.io" {
		host = name.DefaultRegistry
	}
	if path == "" || path == "v1" || path == "v2" {
		return host + "/"
	}
	return host + "/" + path + "/"
}
