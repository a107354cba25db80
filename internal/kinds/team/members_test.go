package team

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/grafana"
	"hashboard.dev/hashboard/internal/source"
)

func TestWhichMembersChange(t *testing.T) {
	ids := map[string]int64{"lead": 1, "dev": 2, "dev@example.com": 2, "synced": 3, "new": 4}
	held := []grafana.TeamMember{
		{User: grafana.User{ID: 2, Login: "dev"}},
		{User: grafana.User{ID: 1, Login: "lead"}, Permission: grafana.TeamAdmin},
		{User: grafana.User{ID: 3, Login: "synced"}, Labels: []string{"LDAP"}},
	}
	for name, c := range map[string]struct {
		roster
		isNew bool
		want  []string
	}{
		"no lists":              {},
		"no lists, just made":   {isNew: true, want: []string{"lead: admin>"}},
		"as listed, by email":   {roster: roster{[]string{"dev@example.com", "absent"}, []string{"lead"}}},
		"an empty list":         {roster: roster{Members: []string{}}, want: []string{"dev: member>", "lead: admin>"}},
		"only members":          {roster: roster{Members: []string{"lead", "new"}}, want: []string{"dev: member>", "lead: admin>member", "new: >member"}},
		"only admins":           {roster: roster{Admins: []string{"new"}}, want: []string{"lead: admin>member", "new: >admin"}},
		"in both lists":         {roster: roster{[]string{"dev"}, []string{"dev@example.com"}}, want: []string{"lead: admin>", "dev: member>admin"}},
		"a synced user, listed": {roster: roster{Admins: []string{"lead", "synced"}}},
	} {
		var got []string
		for _, change := range c.changes(ids, held, c.isNew) {
			got = append(got, fmt.Sprintf("%s: %s>%s", change.user, roleNames[change.from], roleNames[change.to]))
		}
		NewWithT(t).Expect(got).To(Equal(c.want), name)
	}
}

func TestTheDigestTellsAnEmptyListFromNoneAndIgnoresSpelling(t *testing.T) {
	g := NewWithT(t)
	digestWith := func(members []string) string {
		resource := &api.GrafanaTeam{Spec: api.GrafanaTeamSpec{Name: "payments", Members: members}}
		model, err := declare(resource.DeepCopy()).Render(source.Content{}, nil)
		g.Expect(err).NotTo(HaveOccurred())
		return model.Digest()
	}
	g.Expect(digestWith([]string{})).NotTo(Equal(digestWith(nil)))
	g.Expect(digestWith([]string{"b", " A", "a"})).To(Equal(digestWith([]string{"a", "b"})))
}
