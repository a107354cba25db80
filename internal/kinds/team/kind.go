// Package team is the adapter for GrafanaTeam.
package team

import (
	"cmp"
	"slices"
	"strings"

	"sigs.k8s.io/controller-runtime/pkg/client"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/kinds/shared"
	"hashboard.dev/hashboard/internal/source"
)

var Kind = adapter.Kind{
	Name:         kindName,
	New:          func() api.Resource { return &api.GrafanaTeam{} },
	NewList:      func() client.ObjectList { return &api.GrafanaTeamList{} },
	Declare:      adapter.Typed(declare),
	CheckGrafana: checkNamespace,
	Remote:       remote{},
}

const kindName = "GrafanaTeam"

// checkNamespace keeps out the teams of a namespace that may only add dashboards and the like.
// Such a namespace could otherwise join a team, or create one that other people's permissions name.
func checkNamespace(resource api.Resource, g *api.Grafana) error {
	if namespace := resource.GetNamespace(); namespace != g.Namespace && !slices.Contains(g.Spec.TeamNamespaces, namespace) {
		return fault.New(api.ReasonNamespaceNotAllowed,
			"a team grants access, so it reaches Grafana %s/%s only if spec.teamNamespaces there lists namespace %s", g.Namespace, g.Name, namespace)
	}
	return nil
}

func declare(t *api.GrafanaTeam) adapter.Declaration {
	name := cmp.Or(strings.TrimSpace(t.Spec.Name), t.Name)
	return adapter.Declaration{
		UID:      name,
		Provides: []string{adapter.TeamNamed(name)},
		Render: func(source.Content, []source.Content) (adapter.Rendered, error) {
			members, membersErr := normalize("members", t.Spec.Members)
			admins, adminsErr := normalize("admins", t.Spec.Admins)
			if err := cmp.Or(membersErr, adminsErr); err != nil {
				return nil, err
			}
			return team{Name: name, Email: strings.TrimSpace(t.Spec.Email), roster: roster{members, admins}, resource: t.Namespace + "/" + t.Name}, nil
		},
	}
}

// normalize sorts a list of users. An omitted list stays nil, and an empty one stays empty.
func normalize(field string, users []string) ([]string, error) {
	users = slices.Clone(users)
	for i := range users {
		if users[i] = shared.NormalizeUser(users[i]); users[i] == "" || strings.Contains(users[i], ",") {
			return nil, fault.New(api.ReasonInvalidSpec, "spec.%s[%d] must be one login or email address", field, i)
		}
	}
	slices.Sort(users)
	return slices.Compact(users), nil
}
