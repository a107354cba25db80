package contract

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"encoding/json"
	"net/http"
	"os"
	"testing"
	"time"

	"github.com/go-jose/go-jose/v4"
	"github.com/go-jose/go-jose/v4/jwt"
	. "github.com/onsi/gomega"

	"hashboard.dev/hashboard/test/standin"
)

// A real server needs this section auth.jwt, with the public half of the ES256 JSON Web Key in GRAFANA_JWT_KEY.
// The test leaves the user "trusted" there.
var jwtSettings = map[string]string{
	"enabled": "true", "header_name": "Authorization", "username_claim": "sub", "auto_sign_up": "true", "jwk_set_file": "keys.json",
	"expect_claims": `{"aud": ["here"]}`, "role_attribute_strict": "true", "role_attribute_path": "sub == 'trusted' && 'Admin'",
}

func TestAJWTNeedsItsKeyAudienceAndRole(t *testing.T) {
	onEach(t, func(g *grafana) {
		newKey := func(id string) jose.JSONWebKey {
			key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
			g.Expect(err).NotTo(HaveOccurred())
			return jose.JSONWebKey{Key: key, KeyID: id}
		}
		key := newKey("test")
		switch given := os.Getenv("GRAFANA_JWT_KEY"); {
		case os.Getenv("GRAFANA_URL") == "":
			server := standin.Start(standin.Options{})
			g.t.Cleanup(server.Close)
			keys, err := json.Marshal(jose.JSONWebKeySet{Keys: []jose.JSONWebKey{key.Public()}})
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(server.ConfigureJWT(jwtSettings, keys)).To(Succeed())
			g.url = server.URL()
		case given == "":
			g.t.Skip("GRAFANA_JWT_KEY is not set")
		default:
			g.Expect(key.UnmarshalJSON([]byte(given))).To(Succeed())
		}
		signIn := func(key jose.JSONWebKey, subject, audience string, validFor time.Duration) response {
			signer, err := jose.NewSigner(jose.SigningKey{Algorithm: jose.ES256, Key: key}, nil)
			g.Expect(err).NotTo(HaveOccurred())
			token, err := jwt.Signed(signer).Claims(jwt.Claims{Subject: subject, Audience: jwt.Audience{audience}, Expiry: jwt.NewNumericDate(time.Now().Add(validFor))}).Serialize()
			g.Expect(err).NotTo(HaveOccurred())
			return g.doWith(http.Header{"Authorization": {"Bearer " + token}}, http.MethodGet, "/api/folders?forceLogin=true", nil)
		}

		g.Expect(signIn(key, "trusted", "here", time.Hour)).To(answer(http.StatusOK))
		g.Expect(signIn(key, "trusted", "elsewhere", time.Hour)).To(answer(http.StatusUnauthorized))
		g.Expect(signIn(key, "trusted", "here", -time.Hour)).To(answer(http.StatusUnauthorized))
		g.Expect(signIn(newKey(key.KeyID), "trusted", "here", time.Hour)).To(answer(http.StatusUnauthorized))
		g.Expect(signIn(key, "stranger", "here", time.Hour)).To(Or(answer(http.StatusForbidden), answer(http.StatusUnauthorized)))
		g.Expect(g.get("/api/folders?forceLogin=true")).To(answer(http.StatusOK), "the other ways of signing in still work")
	})
}
