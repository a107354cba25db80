package standin

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	"github.com/jmespath/go-jmespath"
)

var (
	errJWTInvalid      = unauthorized("jwt.invalid", "Failed to verify JWT")
	errJWTMissingClaim = unauthorized("jwt.missing_claim", "Missing mandatory claim in JWT")
	errJWTInvalidRole  = &Error{Code: http.StatusForbidden, MessageID: "jwt.invalid_role", Message: "Invalid Role in claim"}
	errSignUpDisabled  = unauthorized("user.sync.signup-disabled", "Sign up is disabled")
)

// jwtAuth is the section auth.jwt of grafana.ini.
type jwtAuth struct {
	settings map[string]string
	keys     jose.JSONWebKeySet
	// registered holds iss, sub and aud of expect_claims, and others holds the rest.
	registered jwt.Expected
	others     map[string]any
}

// ConfigureJWT sets the section auth.jwt. keySet is what jwk_set_file or jwk_set_url leads to, since the stand-in reads
// neither. An error means that Grafana would not start.
func (s *Server) ConfigureJWT(settings map[string]string, keySet []byte) error {
	auth := &jwtAuth{settings: settings}
	if auth.isOn("enabled") {
		if err := auth.load(keySet); err != nil {
			return err
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.accounts.jwt = auth
	return nil
}

func (a *jwtAuth) isOn(key string) bool {
	on, _ := strconv.ParseBool(a.settings[key])
	return on
}

func (a *jwtAuth) load(keySet []byte) error {
	if sources := slices.DeleteFunc([]string{"key_file", "jwk_set_file", "jwk_set_url"}, func(key string) bool { return a.settings[key] == "" }); len(sources) != 1 {
		return errors.New("auth.jwt needs exactly one of key_file, jwk_set_file and jwk_set_url")
	}
	var registered jwt.Claims
	expected := []byte(cmp.Or(a.settings["expect_claims"], "{}"))
	err := errors.Join(json.Unmarshal(keySet, &a.keys), json.Unmarshal(expected, &registered), json.Unmarshal(expected, &a.others))
	a.registered = jwt.Expected{Issuer: registered.Issuer, Subject: registered.Subject, AnyAudience: registered.Audience}
	for _, claim := range []string{"iss", "sub", "aud"} {
		delete(a.others, claim)
	}
	return err
}

// tokenIn returns the request's JWT, or nil. A header that holds none with a subject is left to the other ways of signing in.
func (a *jwtAuth) tokenIn(r *http.Request) *jwt.JSONWebToken {
	if a == nil || !a.isOn("enabled") {
		return nil
	}
	var claims jwt.Claims
	token, err := jwt.ParseSigned(strings.TrimPrefix(r.Header.Get(a.settings["header_name"]), "Bearer "), []jose.SignatureAlgorithm{jose.RS256, jose.ES256})
	if err != nil || token.UnsafeClaimsWithoutVerification(&claims) != nil || claims.Subject == "" {
		return nil
	}
	return token
}

// signIn treats an Editor as an Admin, and the role None as a Viewer. No user exists before signing up.
func (a *jwtAuth) signIn(token *jwt.JSONWebToken, org int64) (identity, error) {
	var registered jwt.Claims
	var claims map[string]any
	if token.Claims(a.keys, &registered, &claims) != nil || registered.Validate(a.registered.WithTime(time.Now())) != nil {
		return identity{}, errJWTInvalid
	}
	for claim, expected := range a.others {
		if !reflect.DeepEqual(claims[claim], expected) {
			return identity{}, errJWTInvalid
		}
	}

	found, _ := jmespath.Search(a.settings["role_attribute_path"], claims) // a path that fails gives no role
	role, _ := found.(string)
	mayWrite := slices.Contains([]string{"GrafanaAdmin", "Admin", "Editor"}, role)
	login, _ := claims[a.settings["username_claim"]].(string)
	email, _ := claims[a.settings["email_claim"]].(string)
	switch {
	case a.isOn("role_attribute_strict") && !mayWrite && role != "Viewer" && role != "None":
		return identity{}, errJWTInvalidRole
	case login == "" && email == "":
		return identity{}, errJWTMissingClaim
	case !a.isOn("auto_sign_up"):
		return identity{}, errSignUpDisabled
	}
	return identity{id: 4, login: cmp.Or(login, email), org: cmp.Or(org, 1), viewer: !mayWrite}, nil
}
