package download

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
)

// registry reads one repository. go-containerregistry is used only to log in, because its remote package reads
// manifests of 100 MiB, follows a layer's own URLs, and refuses redirects to addresses that the admin has allowed.
type registry struct {
	client *http.Client
	base   *url.URL
}

func login(ctx context.Context, network *guardedTransport, repo name.Repository, base *url.URL, auth authn.Authenticator) (registry, error) {
	guarded := schemeGuard{network, base}
	challenge, err := transport.Ping(ctx, repo.Registry, guarded)
	if err != nil {
		return registry{}, err
	}
	token := &transport.Token{}
	if strings.EqualFold(challenge.Scheme, "bearer") {
		if err := checkRealm(network.dialer.policy, challenge.Parameters["realm"]); err != nil {
			return registry{}, err
		}
		token, err = transport.Exchange(ctx, repo.Registry, auth, guarded, []string{repo.Scope(transport.PullScope)}, challenge)
		if err != nil {
			return registry{}, errors.Join(err, realmError(err))
		}
		token.Token = cmp.Or(token.Token, token.AccessToken)
	}
	authorized, err := transport.FromToken(repo.Registry, auth, guarded, challenge, token)
	return registry{&http.Client{Transport: authorized}, base}, err
}

// checkRealm applies the address policy to the token service before the library does its own check, whose error would not
// mention --allow-download-from.
func checkRealm(policy addressPolicy, realm string) error {
	u, ok := parseURL(realm)
	if !ok {
		return safeError("the registry names no valid token service")
	}
	if addr, err := netip.ParseAddr(u.Hostname()); err == nil {
		return policy.check(u.Hostname(), addr)
	}
	return nil
}

// realmError describes a token service that the library rejected. It returns nil for network and HTTP errors.
func realmError(err error) error {
	if errors.As(err, new(*url.Error)) || errors.As(err, new(*transport.Error)) {
		return nil
	}
	return safeError("the registry's token service gave no token, lacks TLS, or is named by a private IP address instead of a host name")
}

// request returns a reply with status 200, whose body the caller closes.
func (r registry) request(ctx context.Context, method, kind, id string) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, method, r.base.JoinPath(kind, id).String(), nil)
	if err != nil {
		return nil, err
	}
	if kind == "manifests" {
		req.Header.Set("Accept", manifestTypes)
	} else {
		// A digest covers the bytes as stored, even if a bucket labels them as gzip-encoded.
		req.Header.Set("Accept-Encoding", "identity")
	}
	resp, err := r.client.Do(req)
	if err != nil {
		return nil, err
	}
	if resp.StatusCode != http.StatusOK {
		resp.Body.Close()
		return nil, statusError(resp.StatusCode)
	}
	return resp, nil
}

// schemeGuard keeps the library to the scheme that was asked for. By default, the library falls back to plain HTTP for
// registries that look local.
type schemeGuard struct {
	next http.RoundTripper
	base *url.URL
}

func (g schemeGuard) RoundTrip(req *http.Request) (*http.Response, error) {
	switch {
	case req.URL.Scheme == g.base.Scheme:
	case req.Response == nil && req.URL.Host == g.base.Host && req.URL.Path == "/v2/":
		// This is not a safeError, so that the user sees the error from the requested scheme.
		return nil, errors.New("probe with the other scheme")
	case req.URL.Scheme == "http":
		return nil, safeError("the registry points to a server without TLS")
	}
	return g.next.RoundTrip(req)
}

// credentials picks the most specific entry of a .dockerconfigjson. It reads only "auths", because a credential helper
// would run with the operator's identity.
func credentials(dockerConfig string, repo name.Repository) (authn.Authenticator, error) {
	if dockerConfig == "" {
		return authn.Anonymous, nil
	}
	var config struct{ Auths map[string]authn.AuthConfig }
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
