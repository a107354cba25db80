package folders

import (
	"testing"

	. "github.com/onsi/gomega"

	"hashboard.dev/hashboard/internal/grafana"
)

func TestWhichPermissionsAreThoseOfANewFolder(t *testing.T) {
	editors, viewers := grafana.Permission{Role: "Editor", Permission: 2}, grafana.Permission{Role: "Viewer", Permission: 1}
	creator := grafana.Permission{UserID: 1, Permission: 4}
	for _, test := range []struct {
		why          string
		granted      []grafana.Permission
		nested, want bool
	}{
		{"made by a user", []grafana.Permission{creator, editors, viewers}, false, true},
		{"made by a service account", []grafana.Permission{viewers, editors}, false, true},
		{"nested", []grafana.Permission{creator}, true, true},
		{"closed to everyone", nil, false, false},
		{"closed to viewers", []grafana.Permission{editors}, false, false},
		{"editors only view", []grafana.Permission{viewers, {Role: "Editor", Permission: 1}}, false, false},
		{"opened to a team", []grafana.Permission{{TeamID: 4, Permission: 1}}, true, false},
		{"given a second admin", []grafana.Permission{creator, {UserID: 7, Permission: 4}}, true, false},
	} {
		NewWithT(t).Expect(areDefault(test.granted, test.nested)).To(Equal(test.want), test.why)
	}
}
