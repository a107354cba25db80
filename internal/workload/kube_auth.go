package workload

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
)

const (
	// JWTSection is the section of grafana.ini that says which tokens Grafana accepts.
	JWTSection = "auth.jwt"
	// podTokenFolder is where Kubernetes mounts the token of the pod's own ServiceAccount.
	podTokenFolder = "/var/run/secrets/kubernetes.io/serviceaccount/"
)

// Audience is the audience of the tokens for client.useKubeAuth. It names the resource and not the address, because
// any tenant can put another's address in a Grafana of their own, and would then act with a token that is valid there.
func Audience(g *api.Grafana) string {
	return api.GroupVersion.Group + "/" + g.Namespace + "/" + g.Name
}

// withKubeAuth returns the config with which Grafana accepts the operator's tokens, and makes their user an Admin.
func withKubeAuth(g *api.Grafana, in Inputs) (Config, error) {
	if !g.UsesKubeAuth() {
		return in.Config, nil
	}
	given := in.Config[JWTSection]
	settings := map[string]string{
		"enabled": "true", "header_name": "Authorization", "username_claim": "sub", "email_claim": "sub",
		"auto_sign_up": "true", "role_attribute_strict": "true",
	}
	// Grafana doesn't start with more than one source of keys.
	if !slices.ContainsFunc([]string{"key_file", "jwk_set_file", "jwk_set_url"}, func(key string) bool { return setting(g, in, JWTSection, key) != "" }) {
		settings["jwk_set_url"] = "https://kubernetes.default.svc/openid/v1/jwks"
		settings["jwk_set_bearer_token_file"], settings["tls_client_ca"] = podTokenFolder+"token", podTokenFolder+"ca.crt"
	}
	maps.Copy(settings, given)
	if !strings.EqualFold(settings["header_name"], "Authorization") {
		return nil, fault.New(api.ReasonInvalidSpec, "the setting auth.jwt.header_name must be Authorization, where spec.client.useKubeAuth sends its token")
	}

	var err error
	if settings["expect_claims"], err = withAudience(given["expect_claims"], Audience(g)); err != nil {
		return nil, err
	}
	// Anyone can get a token with this audience for an account of their own, so the role depends on the account too. Each
	// shard has its own account, and whoever can get a token for one account of a namespace can usually get one for all.
	settings["role_attribute_path"] = fmt.Sprintf("starts_with(sub, 'system:serviceaccount:%s:') && contains(aud, '%s') && 'Admin'", in.KubeAuthNamespace, Audience(g))
	if others := given["role_attribute_path"]; others != "" {
		settings["role_attribute_path"] += " || (" + others + ")"
	}

	config := Config{}
	maps.Copy(config, in.Config)
	config[JWTSection] = settings
	return config, nil
}

// withAudience adds an audience to the value of expect_claims. An empty list accepts every audience, and stays empty.
func withAudience(expected, audience string) (string, error) {
	claims, audiences, err := ExpectedClaims(expected)
	if err != nil {
		return "", err
	}
	if acceptsAll := claims["aud"] != nil && len(audiences) == 0; !acceptsAll && !slices.Contains(audiences, any(audience)) {
		claims["aud"] = append(audiences, audience)
	}
	return string(encode(claims)), nil
}

// ExpectedClaims decodes the value of expect_claims, whose aud is one audience or a list.
func ExpectedClaims(expected string) (claims map[string]any, audiences []any, err error) {
	if json.Unmarshal([]byte(cmp.Or(expected, "{}")), &claims) != nil || claims == nil {
		return nil, nil, fault.New(api.ReasonInvalidSpec, `the setting auth.jwt.expect_claims must be a JSON object, such as {"aud": ["grafana"]}`)
	}
	audiences, isList := claims["aud"].([]any)
	if !isList && claims["aud"] != nil {
		audiences = []any{claims["aud"]}
	}
	return claims, audiences, nil
}

// readsClusterKeys reports whether Grafana needs its pod's token, to ask the API server for the keys that sign the operator's.
func readsClusterKeys(g *api.Grafana, config Config) bool {
	return g.UsesKubeAuth() && strings.HasPrefix(config[JWTSection]["jwk_set_bearer_token_file"], podTokenFolder)
}
