// Package serviceaccount is the adapter for GrafanaServiceAccount.
//
// The account is synced like any other object (model.go, remote.go). Its tokens follow in a step of
// their own (tokens.go), which carries out what the pure functions in plan.go decide.
package serviceaccount

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/grafana"
	"hashboard.dev/hashboard/internal/render"
	"hashboard.dev/hashboard/internal/source"
)

var Kind = adapter.Kind{
	Name:    kindName,
	New:     func() api.Resource { return &api.GrafanaServiceAccount{} },
	NewList: func() client.ObjectList { return &api.GrafanaServiceAccountList{} },
	Declare: adapter.Typed(declare),
	// Grafana can fail when several accounts are created at once.
	Lock:       "service accounts",
	Remote:     remote{},
	SyncTokens: syncTokens,
}

const kindName = "GrafanaServiceAccount"

func declare(a *api.GrafanaServiceAccount) adapter.Declaration {
	model := account{grafana.AccountSettings{Name: cmp.Or(a.Spec.Name, a.Name), Role: a.Spec.Role, IsDisabled: a.Spec.IsDisabled}, a.Spec.Tokens}
	names := secretNames(a)
	uses := []string{adapter.SecretsWithTokensOf(a.Namespace, labelValue(model.UID()))}
	for _, name := range names {
		uses = append(uses, adapter.SecretNamed(a.Namespace, name))
	}
	return adapter.Declaration{UID: model.UID(), Uses: uses, Render: func(source.Content, []source.Content) (adapter.Rendered, error) {
		if strings.TrimSpace(model.Name) != model.Name {
			return nil, fault.New(api.ReasonInvalidSpec, "spec.name starts or ends with white space; remove that")
		}
		for i, name := range names {
			if first := slices.Index(names, name); first < i {
				return nil, fault.New(api.ReasonInvalidSpec, "spec.tokens[%d] and spec.tokens[%d] both have the Secret %s; give each its own secretName", first, i, name)
			}
		}
		return model, nil
	}}
}

// secretNames returns each token's secretName, or its default.
func secretNames(a *api.GrafanaServiceAccount) (names []string) {
	for _, token := range a.Spec.Tokens {
		names = append(names, cmp.Or(token.SecretName, defaultSecretName(a.Name, token.Name)))
	}
	return names
}

// defaultSecretName adds a hash if the names have to be changed or shortened, so that different tokens keep different Secrets.
func defaultSecretName(resource, token string) string {
	name := resource + "-" + token
	if len(validation.IsDNS1123Subdomain(name)) == 0 {
		return name
	}
	hash := "-" + render.DeriveUID(resource, token)[:8]
	name = render.Slug(name)
	return strings.TrimRight(name[:min(len(name), validation.DNS1123SubdomainMaxLength-len(hash))], "-") + hash
}
