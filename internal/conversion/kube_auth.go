package conversion

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/workload"
)

// oldAudience is the audience of the one token that v5 sent to every Grafana.
const oldAudience = "operator.grafana.com"

// oldOperatorRole matches a role_attribute_path that only makes an admin of one account, which was the old operator's.
var oldOperatorRole = regexp.MustCompile(`^contains\(sub, *'system:serviceaccount:[\w.-]+:[\w.-]*grafana-operator[\w.-]*'\) *&& *'(Grafana)?Admin'( *\|\| *'None')?$`)

func (c *converter) usesKubeAuth() bool { return get(c.spec, "client.useKubeAuth") == true }

func (c *converter) audience() string {
	return workload.Audience(&api.Grafana{ObjectMeta: metav1.ObjectMeta{Namespace: cmp.Or(c.from.namespace(), "<namespace>"), Name: c.from.name()}})
}

// externalKubeAuth removes the credentials that v5 ignored. Only the user can make the server accept another token.
func (c *converter) externalKubeAuth() {
	for _, field := range []string{"apiKey", "adminUser", "adminPassword"} {
		c.dropNeedless("external."+field, "client.useKubeAuth takes precedence")
	}
	c.note("Hashboard's token has the audience %s and an account of its own; have auth.jwt in that Grafana accept them, as docs/grafana.md shows", c.audience())
}

// managedKubeAuth removes the old operator's audience and account from auth.jwt, where Hashboard adds its own.
func (c *converter) managedKubeAuth() {
	settings, _ := child(c.spec, "config")[workload.JWTSection].(tree)
	if !c.usesKubeAuth() || settings == nil {
		return
	}
	if c.mirroring {
		c.addNote(Note{Message: "grafana-operator's pod refuses Hashboard's token, so nothing is synced until Hashboard runs the pod", Harmless: true})
	}
	if oldOperatorRole.MatchString(text(settings, "role_attribute_path")) {
		delete(settings, "role_attribute_path")
		c.noteNeedless("spec.config.auth.jwt.role_attribute_path", "it named the old operator's account, and Hashboard adds its own")
	}
	hasOtherUsers := !blank(settings["role_attribute_path"])

	claims, audiences, err := workload.ExpectedClaims(text(settings, "expect_claims"))
	if err != nil {
		c.note("a value has to be corrected by hand: %v", err)
		return
	}
	switch {
	case len(audiences) == 0 && hasOtherUsers:
		claims["aud"] = []any{} // without this, Hashboard would expect its own audience of their tokens too
	case !slices.Contains(audiences, any(oldAudience)):
		return
	default:
		delete(claims, "aud")
		add(claims, "aud", slices.DeleteFunc(audiences, func(audience any) bool { return audience == oldAudience })...)
		c.noteNeedless("the audience "+oldAudience+" in spec.config.auth.jwt.expect_claims", "Hashboard adds its own")
		if hasOtherUsers {
			c.note("any other account that role_attribute_path names now needs a token with the audience %s, in place of %s", c.audience(), oldAudience)
		}
	}
	if delete(settings, "expect_claims"); len(claims) > 0 {
		encoded, _ := json.Marshal(claims) // it was decoded from JSON
		settings["expect_claims"] = string(encoded)
	}
}
