package specs

import "hashboard.dev/hashboard/test/standin"

// teamFixture keeps the title in the team's email address.
var teamFixture = kindFixture{
	traits: everyTrait &^ uniqueTitle,
	spec:   func(uid, title string) string { return "name: " + uid + "\nemail: " + title + "\n" },
	broken: "name: it\nmembers: ['']",
	stored: func(org *standin.Org, uid string) (string, int64) { t, _ := org.Team(uid); return t.Email, t.ID },
	create: func(org *standin.Org, title string) error { return org.CreateTeam("it", title) },
	edit: func(org *standin.Org, title string) error {
		return org.EditTeam("it", func(t *standin.Team) { t.Email = title })
	},
	remove:   func(org *standin.Org) error { return org.DeleteTeam("it") },
	readPath: "/api/teams",
	creation: to("POST", "/api/teams"), update: to("PUT", "/api/teams"),
}
