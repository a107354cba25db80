package specs

import (
	"errors"
	"fmt"
	"strings"

	"hashboard.dev/hashboard/test/standin"
)

const accountsPath = "/api/serviceaccounts"

// serviceAccountFixture declares the title as a token's name. A person can't edit that, and renames the account instead.
var serviceAccountFixture = kindFixture{
	traits: syncFields | chosenUID | manyPerGrafana | standby | numericID,
	spec: func(uid, title string) string {
		return fmt.Sprintf("instanceName: main\nname: %s\nrole: Viewer\ntokens: [{name: %q}]\n", uid, title)
	},
	broken: "{instanceName: main, name: it, role: Viewer, tokens: [{name: a, secretName: same}, {name: b, secretName: same}]}",
	stored: func(org *standin.Org, uid string) (string, int64) {
		account := org.ServiceAccount("sa-1-" + uid)
		if account.Name != uid || len(account.Tokens) == 0 {
			return account.Name, account.ID
		}
		title, _, _ := strings.Cut(account.Tokens[len(account.Tokens)-1].Name, "-hashboard-")
		return title, account.ID
	},
	create: func(org *standin.Org, title string) error {
		_, err := org.AddServiceAccount("it", "Viewer")
		return errors.Join(err, renameAccount(org, title))
	},
	edit:     renameAccount,
	remove:   func(org *standin.Org) error { return org.DeleteServiceAccount(org.ServiceAccount("sa-1-it").ID) },
	readPath: accountsPath,
	creation: to("POST", accountsPath), update: to("POST", accountsPath+"/"),
	partRemoval: "DELETE /api/serviceaccounts/:id/tokens/:tokenId",
}

func renameAccount(org *standin.Org, name string) error {
	return org.EditServiceAccount(org.ServiceAccount("sa-1-it").ID, func(account *standin.ServiceAccount) { account.Name = name })
}

// accountWithEveryFeature also changes the role with the title.
func accountWithEveryFeature(uid, title string) string {
	role := map[bool]string{true: "Editor", false: "Viewer"}[title == "First"]
	return strings.Replace(serviceAccountFixture.spec(uid, title), "Viewer", role, 1)
}
