package shared

import (
	"net/http"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/folders"
	"hashboard.dev/hashboard/internal/grafana"
	"hashboard.dev/hashboard/internal/ownership"
	"hashboard.dev/hashboard/test/standin"
)

func TestPermissionsAreTheSameHoweverTheyAreWritten(t *testing.T) {
	const asYAML = "# who may\nitems:\n- user: ' Viewer@Example.com'\n  permission: view\n- {team: payments, permission: Edit}\n- {team: payments, permission: 1}\n"
	want := Permissions{{User: "viewer@example.com", Permission: 1}, {Team: "payments", Permission: 2}}
	for _, text := range []string{
		`{"items": [{"team": "payments", "permission": "Edit"}, {"user": "viewer@example.com", "permission": 1}]}`,
		`{items: [{team: payments, permission: 2}, {user: viewer@example.com, permission: View}]}`,
		asYAML, "\uFEFF---\r\n" + strings.ReplaceAll(asYAML, "\n", "\r\n"), want.Format(),
	} {
		NewWithT(t).Expect(ParsePermissions(text)).To(Equal(want), text)
	}
}

func TestBadPermissionsSayWhatIsWrong(t *testing.T) {
	for text, want := range map[string]string{
		"items: [{team: a, teamId: 1, permission: 1}]": "item 1 needs exactly one of",
		"items: [{team: ' ', permission: 1}]":          "item 1 needs exactly one of",
		"items: [{team: a}]":                           "item 1 needs a permission",
		"items: [{team: a, permission: 3}]":            "item 1 needs a permission",
		"items: [{team: 2030, permission: 1}]":         "team must be text",
		"- {team: a, permission: 1}":                   `expected {"items"`,
		"items:":                                       `expected {"items"`,
		"# nothing":                                    `expected {"items"`,
	} {
		_, err := ParsePermissions(text)
		NewWithT(t).Expect(err).To(MatchError(ContainSubstring(want)), text)
	}
}

// A folder's digest and every fingerprint are made from this text.
func TestPermissionsByIDKeepTheirStoredText(t *testing.T) {
	g := NewWithT(t)
	list, err := ParsePermissions(`{"items": [{"role": "Viewer", "permission": 1}, {"teamId": 4, "permission": 2}, {"userId": 7, "permission": 4}]}`)
	g.Expect(list.String(), err).To(Equal("items /0/7=4 /4/0=2 Viewer/0/0=1"))
	g.Expect(list.With(IDs{})).To(Equal(list))
	g.Expect(list.Names().Binder()).To(BeNil())
	g.Expect(Permissions{{Team: "a", Permission: 1}}.String()).NotTo(Equal(Permissions{{User: "a", Permission: 1}}.String()))
}

func TestAListWhoseNamesAreAllMissingGrantsNothing(t *testing.T) {
	resolved := Permissions{{Team: "absent", Permission: 4}, {User: "absent", Permission: 4}}.With(IDs{})
	NewWithT(t).Expect(resolved).To(And(BeEmpty(), Not(BeNil())))
}

func sessionWithStandIn(t *testing.T) (*standin.Server, *adapter.Session) {
	server := standin.Start(standin.Options{})
	t.Cleanup(server.Close)
	client, err := grafana.New(grafana.Config{URL: server.URL(), Token: standin.Token}, nil)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return server, adapter.NewSession(client, "owner", folders.NewTree(client, "owner", 0))
}

func TestOnlyAWholeNameIsResolved(t *testing.T) {
	g := NewWithT(t)
	server, s := sessionWithStandIn(t)
	org := server.Org(1)
	g.Expect(org.CreateTeam("R&D / ops", "")).To(Succeed())
	org.AddUser("on+call@example.com", "other@example.com")
	id := org.AddUser("oncall", "on+call@example.com")

	few := []string{"oncall", "on+call@example.com", "call"}
	for _, users := range [][]string{few, append([]string{"a", "b", "c"}, few...)} {
		ids, err := Names{Teams: []string{"R&D / ops", "r&d / ops", "R&D"}, Users: users}.Resolve(t.Context(), s, 0)
		g.Expect(ids.Teams, err).To(Equal(map[string]int64{"R&D / ops": 1}))
		g.Expect(ids.Users).To(Equal(map[string]int64{"oncall": id, "on+call@example.com": id}))
		g.Expect(ids.Missing()).To(MatchError(And(ContainSubstring(`team "R&D", "r&d / ops"`), ContainSubstring(`"call"`))))
	}
}

func TestLookupsAreSharedButAWriteUsesNoOldID(t *testing.T) {
	g := NewWithT(t)
	server, s := sessionWithStandIn(t)
	g.Expect(server.Org(1).CreateTeam("payments", "")).To(Succeed())
	names := Names{Teams: []string{"payments"}, Users: []string{"a", "b", "c", "d", "e", "f"}}
	bound, err := names.Bind(t.Context(), s, time.Hour, adapter.Binding{})
	g.Expect(bound.Missing, err).To(Succeed())
	g.Expect(names.Bind(t.Context(), s, time.Hour, bound)).To(Equal(bound))
	g.Expect(server.Requests()).To(HaveLen(2))

	server.Wipe()
	g.Expect(server.Org(1).CreateTeam("strangers", "")).To(Succeed())
	_, err = names.ForWrite(t.Context(), s, adapter.Write{Mark: ownership.Mark{Bindings: bound.Description}})
	g.Expect(err).To(MatchError(adapter.ErrStale))
}

func TestOnlyARefusedLookupCountsAsNotFound(t *testing.T) {
	g := NewWithT(t)
	server, s := sessionWithStandIn(t)
	names := Names{Users: []string{"admin"}}
	server.Inject(standin.Fault{Status: http.StatusInternalServerError, Times: 1})
	_, err := names.Resolve(t.Context(), s, 0)
	g.Expect(fault.Reason(err)).To(Equal(api.ReasonGrafanaError))

	server.Inject(standin.Fault{Status: http.StatusForbidden})
	ids, err := names.Resolve(t.Context(), s, 0)
	g.Expect(ids.Users, err).To(BeEmpty())
	g.Expect(fault.Reason(ids.Missing())).To(Equal(api.ReasonForbidden))
}
