package manifest_test

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/kinds"
	"hashboard.dev/hashboard/test/standin"
)

func TestAnObjectIsCreatedEditedAndRemoved(t *testing.T) {
	for _, options := range []standin.Options{
		{Profile: standin.Grafana11}, {Profile: standin.Grafana12, SubPath: "/grafana"}, {}, {Stack: "stacks-7"}, {ChoosesNames: true},
	} {
		t.Run(fmt.Sprint(options.Profile, options.Stack, options.ChoosesNames), func(t *testing.T) {
			w := newWorld(t, options)
			w.Expect(w.sync(w.manifest("m", playlist("name: a, labels: {b: c}", "First")))).To(Equal(synced))
			m := w.manifest("m", playlist("name: a", "Second"))
			w.Expect(w.sync(m)).To(Equal(synced))
			w.Expect(w.org.Playlists()).To(ConsistOf(And(HaveField("Title", "Second"), HaveField("ID", int64(1)), HaveField("Labels", BeEmpty()))))
			w.expectIdle(m)
			w.Expect(kinds.Of(m).Remote.Exists(w.ctx, w.session, m.GetSyncStatus().Instances[0].UID)).To(BeTrue())

			edited := w.org.Playlists()[0]
			edited.Interval = "1m"
			w.org.SavePlaylist(edited)
			m.GetSyncStatus().Instances = nil
			w.Expect(w.sync(m)).To(Equal(synced))
			w.Expect(w.org.Playlists()).To(ConsistOf(HaveField("Interval", "")), "a field that the template lacks is drift too")
			w.Expect(w.sync(w.manifest("other", "adopt: true, "+playlist("name: "+edited.Name, "Other")))).To(HavePrefix("UIDConflict"))

			w.Expect(w.remove(m, api.DeletionDelete)).To(HavePrefix("Removed"))
			w.Expect([]any{w.org.Playlists(), w.org.Annotations()}).To(HaveEach(BeEmpty()))
		})
	}
}

func TestTheStoredFormatStaysTheSame(t *testing.T) {
	w := newWorld(t, standin.Options{})
	w.secret = "hunter2"
	m := w.manifest("m", playlist("name: a", "A")+patch(".spec.interval = env.A", fromSecret))
	w.Expect(w.sync(m)).To(Equal(synced))
	record := m.GetSyncStatus().Instances[0]
	w.Expect(strings.Join([]string{record.UID, record.Digest, record.Seal, record.Fingerprint}, " ")).To(Equal(
		"Playlist.playlist.grafana.app/a sha256:d600688162aca8ed1d0eed7ff439ebf07bd997c507b5123830f91092d1dfadb1 8f07231cffb735b17b5325b6ace2b039 209eefc8d5df49a6770bf1ad8fe9df87"))
}

func TestAnotherVersionUpdatesInPlaceAndIsDiscoveredOnce(t *testing.T) {
	w := newWorld(t, standin.Options{})
	for _, version := range []string{"v0alpha1", "v1"} {
		w.Expect(w.sync(w.manifest("m", template("playlist.grafana.app/"+version, "Playlist", "name: a", "title: "+version)))).To(Equal(synced))
	}
	w.Expect(w.org.Playlists()).To(ConsistOf(And(HaveField("Title", "v1"), HaveField("ID", int64(1)))))
	w.Expect(w.sync(w.manifest("m", template("playlist.grafana.app/v9", "Playlist", "name: a", "")))).To(MatchRegexp("^Unsupported .*version v9.* such as v1$"))
	w.Expect(w.sync(w.manifest("n", template("playlist.grafana.app/v1", "playlist", "name: a", "")))).To(HavePrefix("Unsupported this Grafana serves no kind playlist"))
	var discoveries []standin.Request
	w.Expect(w.server.Requests()).To(ContainElement(HaveField("Path", "/apis/playlist.grafana.app"), &discoveries))
	w.Expect(discoveries).To(HaveLen(1))
}

func TestARemovalOutlivesTheVersionAndSaysIfTheKindIsGone(t *testing.T) {
	w := newWorld(t, standin.Options{})
	first, second := w.manifest("first", playlist("name: a", "A")), w.manifest("second", playlist("name: b", "B"))
	w.Expect([]string{w.sync(first), w.sync(second)}).To(HaveEach(synced))
	const notServed = `{"kind": "Status", "message": "the server could not find the requested resource"}`
	w.server.Inject(standin.Fault{PathPrefix: "/apis/playlist.grafana.app/v0alpha1", Status: 404, Body: notServed})
	w.Expect(w.remove(first, api.DeletionDelete)).To(HavePrefix("Removed"))
	w.Expect(w.org.Playlists()).To(titled("B"))

	w.server.Inject(standin.Fault{PathPrefix: "/apis/playlist.grafana.app", Status: 404, Body: notServed})
	w.Expect(w.remove(second, api.DeletionDelete)).To(Equal(`LeftBehind Playlist "b" may be left, because this Grafana no longer serves that kind`))
}

func TestARemovalFromAGroupThatIsNotAllowedNeedsTheStatus(t *testing.T) {
	w := newWorld(t, standin.Options{})
	recorded, unrecorded := w.manifest("first", playlist("name: a", "A")), w.manifest("second", playlist("name: b", "B"))
	w.Expect([]string{w.sync(recorded), w.sync(unrecorded)}).To(HaveEach(synced))
	w.grafana.Spec.AllowedAPIGroups, unrecorded.GetSyncStatus().Instances[0].OwnerID = []string{}, ""
	w.Expect(w.remove(recorded, api.DeletionDelete)).To(HavePrefix("Removed"))
	w.Expect(w.remove(unrecorded, api.DeletionDelete)).To(MatchRegexp("^LeftBehind .* is not allowed"))
	w.Expect(w.org.Playlists()).To(titled("B"))
}

func TestAnObjectThatSomeoneMadeAgainIsTheirs(t *testing.T) {
	w := newWorld(t, standin.Options{Profile: standin.Grafana12})
	m := w.manifest("m", playlist("name: a", "Ours"))
	w.Expect(w.sync(m)).To(Equal(synced))
	w.org.DeletePlaylist("a")
	w.org.SavePlaylist(standin.Playlist{Name: "a", PlaylistSpec: standin.PlaylistSpec{Title: "Theirs"}})
	w.Expect(w.sync(m)).To(HavePrefix("NotOwned"))
	w.remove(m, api.DeletionDelete)
	w.Expect(w.org.Playlists()).To(titled("Theirs"))
}

func TestTheStatusStandsInForAMarkThatCannotBeStored(t *testing.T) {
	w := newWorld(t, standin.Options{ChoosesNames: true})
	w.server.Inject(standin.Fault{PathPrefix: "/api/annotations", Status: 403, Body: `{"message": "denied"}`})
	w.Expect(w.sync(w.manifest("m", playlist("name: a", "First")))).To(Equal(synced))
	m := w.manifest("m", playlist("name: a", "Second"))
	w.Expect([]string{w.sync(m), w.sync(m)}).To(HaveEach(synced))
	w.Expect(w.org.Playlists()).To(titled("Second"))
	w.remove(m, api.DeletionDelete)
	w.Expect(w.org.Playlists()).To(BeEmpty())
}

func TestAnotherManagersObjectIsLeftAlone(t *testing.T) {
	w := newWorld(t, standin.Options{})
	const exported = "name: a, annotations: {grafana.app/managedBy: kubectl, grafana.app/managerId: old}"
	m := w.manifest("m", "adopt: true, "+playlist(exported, "Ours"))
	w.Expect(w.sync(m)).To(Equal(synced))
	w.expectIdle(m)

	w.org.SavePlaylist(standin.Playlist{
		Name: "a", PlaylistSpec: standin.PlaylistSpec{Title: "Theirs"}, Annotations: map[string]string{"grafana.app/managedBy": "terraform", "grafana.app/managerId": "ci"},
	})
	w.Expect(w.sync(m)).To(HavePrefix("Provisioned"))
	w.remove(m, api.DeletionDelete)
	w.Expect(w.org.Playlists()).To(titled("Theirs"))
}

func TestAManifestStaysInItsOrganisation(t *testing.T) {
	for _, c := range []struct{ reported, tenant, namespace, want string }{
		{"", "", "default", synced},
		{"stacks-7", "", "stacks-7", synced},
		{"stacks-7", "stacks-7", "", synced},
		{"", "", "org-2", "NotAllowed spec.template.metadata.namespace is org-2, but this Grafana resource writes to default"},
		{"", "", "default/../org-2", "NotAllowed"},
		{"", "org-2", "", "NotAllowed the Grafana's spec.external.tenantNamespace is org-2"},
		{"stacks-7", "stacks-8", "", "NotAllowed"},
	} {
		w := newWorld(t, standin.Options{Stack: c.reported})
		w.server.AddOrg(2)
		w.grafana.Spec.External = &api.External{TenantNamespace: c.tenant}
		w.Expect(w.sync(w.manifest("m", playlist("name: a, namespace: '"+c.namespace+"'", "A")))).To(HavePrefix(c.want), "%+v", c)
		w.Expect(w.server.Org(2).Playlists()).To(BeEmpty())
	}
}

func TestTenantNamespaceServesAStackThatReportsNone(t *testing.T) {
	w := newWorld(t, standin.Options{Stack: "stacks-7"})
	w.server.Inject(standin.Fault{PathPrefix: "/api/frontend/settings", Status: 200, Body: `{"buildInfo": {}}`})
	m := w.manifest("m", playlist("name: a", "A"))
	w.Expect(w.sync(m)).To(HavePrefix("Forbidden"))
	w.grafana.Spec.External = &api.External{TenantNamespace: "stacks-7"}
	w.Expect(w.sync(m)).To(Equal(synced))
}

func TestTheOwnerDecidesWhichGroupsAreAllowed(t *testing.T) {
	w := newWorld(t, standin.Options{})
	for _, c := range []struct {
		allowed []string
		group   string
		want    bool
	}{
		{nil, "playlist.grafana.app", true},
		{nil, "iam.grafana.app", false},
		{[]string{}, "playlist.grafana.app", false},
		{[]string{"*"}, "iam.grafana.app", true},
		{[]string{"iam.grafana.app"}, "folder.grafana.app", false},
		{[]string{"ext.grafana.app"}, "a.ext.grafana.app", false},
		{[]string{"*.ext.grafana.app"}, "a.ext.grafana.app", true},
		{[]string{"*.ext.grafana.app"}, "next.grafana.app", false},
	} {
		m := w.manifest("m", template(c.group+"/v1", "A", "name: a", ""))
		w.grafana.Spec.AllowedAPIGroups = c.allowed
		w.Expect(kinds.Of(m).Declare(m).AllowedOn(w.grafana.DeepCopy()) == nil).To(Equal(c.want), "%+v", c)
	}
}

const fromSecret = "secretKeyRef: {name: s, key: k}"

func patch(script, from string) string {
	if from != "" {
		from = "{name: A, valueFrom: {" + from + "}}"
	}
	return "patch: {scripts: ['" + script + "'], env: [" + from + "]}"
}

func TestAScriptCannotChangeWhichObjectIsWritten(t *testing.T) {
	w := newWorld(t, standin.Options{})
	w.server.AddOrg(2)
	const script = `.metadata = {name: "b", namespace: "org-2"} | .kind = "Folder" | .apiVersion = "folder.grafana.app/v1"`
	w.Expect(w.sync(w.manifest("m", playlist("name: a", "A")+patch(script, "")))).To(MatchRegexp("^Synced .*which is ignored"))
	w.Expect(w.sync(w.manifest("m", playlist("name: a", "A")+patch(`{spec: {title: "B"}}`, "")))).To(Equal(synced))
	w.Expect(w.sync(w.manifest("m", playlist("name: a", "A")+patch(`.metadata.labels.a = 1`, "")))).To(MatchRegexp("^InvalidContent spec.patch: .*use tostring"))
	w.Expect(w.org.Playlists()).To(ConsistOf(And(HaveField("Name", "a"), HaveField("Title", "B"))))
	w.Expect([]any{w.server.Org(2).Playlists(), w.org.Folders()}).To(HaveEach(BeEmpty()))

	receiver := template("notifications.alerting.grafana.app/v1beta1", "Receiver", "name: a", "title: ours")
	w.Expect(w.sync(w.manifest("r", receiver+patch(`.spec.title = "theirs"`, "")))).To(HavePrefix("InvalidContent spec.patch: a script can't change spec.title"))
}

func TestAScriptMustReturnTheWholeObject(t *testing.T) {
	w := newWorld(t, standin.Options{})
	for _, script := range []string{".spec", ".metadata", "{}", ".spec = null", ".spec.title"} {
		for _, from := range []string{"", "grafanaRef: {fieldPath: metadata.name}"} {
			w.Expect(w.sync(w.manifest("m", playlist("name: a", "A")+patch(script, from)))).To(MatchRegexp("^InvalidContent spec.patch: .*must return the whole object"), script)
		}
	}
	w.Expect(w.org.Playlists()).To(BeEmpty())
}

func TestAScriptThatReadsTheClockCausesNoSecondWrite(t *testing.T) {
	w := newWorld(t, standin.Options{})
	m := w.manifest("m", playlist("name: a", "A")+patch(".spec.title = (now | tostring)", ""))
	w.Expect(w.sync(m)).To(Equal(synced))
	w.expectIdle(m)
}

func TestASecretReachesOnlyGrafana(t *testing.T) {
	w := newWorld(t, standin.Options{})
	m := w.manifest("m", playlist("name: a", "A")+patch(".spec.title = env.A", fromSecret))
	var records []api.InstanceStatus
	for _, w.secret = range []string{"hunter1", "\uFEFFhunter2\r\n"} {
		w.Expect(w.sync(m)).To(Equal(synced))
		records = append(records, m.GetSyncStatus().Instances[0])
	}
	w.Expect(w.org.Playlists()).To(titled("hunter2"))
	w.Expect(records[1].Digest).To(Equal(records[0].Digest))
	w.expectIdle(m)

	// Someone who guesses the secret must not be able to confirm it from the status.
	guesser := newWorld(t, standin.Options{})
	guess := guesser.manifest("m", playlist("name: a", "hunter2"))
	w.Expect(guesser.sync(guess)).To(Equal(synced))
	w.Expect(guess.GetSyncStatus().Instances[0].Fingerprint).NotTo(Equal(m.GetSyncStatus().Instances[0].Fingerprint))

	w.secret = "hunter3"
	w.server.Inject(standin.Fault{Method: "PUT", Status: 422, Body: `{"message": "hunter3 is no title"}`})
	w.Expect(w.sync(m)).To(And(HavePrefix("Rejected"), Not(ContainSubstring("hunter"))))
	w.Expect(w.sync(w.manifest("m", playlist("name: a", "A")+patch("error(env.A)", fromSecret)))).To(And(HavePrefix("InvalidContent"), Not(ContainSubstring("hunter"))))
	w.Expect(fmt.Sprint(records, w.org.Annotations())).NotTo(ContainSubstring("hunter"))
}

func TestOnlyADashboardLosesTheIDInItsSpec(t *testing.T) {
	w := newWorld(t, standin.Options{})
	dashboard := func(spec string) string {
		return template("dashboard.grafana.app/v1beta1", "Dashboard", "name: a", spec)
	}
	for spec, kept := range map[string]bool{
		dashboard("title: A, id: 7"):                      false,
		dashboard("title: A") + patch(".spec.id = 7", ""): false,
		playlist("name: a", "A, id: 7"):                   true,
	} {
		model, err := w.render(w.manifest("m", spec))
		w.Expect(err).NotTo(HaveOccurred())
		preview, err := model.Preview(nil, adapter.Binding{})
		w.Expect(err).NotTo(HaveOccurred())
		w.Expect(strings.Contains(string(preview.JSON), `"id"`)).To(Equal(kept), spec)
	}
}

func TestAPreviewWithholdsSecureValues(t *testing.T) {
	w := newWorld(t, standin.Options{})
	model, err := w.render(w.manifest("m", playlist("name: a", "Shown")+patch(`.secure.token.create = "hunter2"`, "")))
	w.Expect(err).NotTo(HaveOccurred())
	w.Expect(model.Preview(nil, adapter.Binding{})).To(HaveField("JSON", And(ContainSubstring("Shown"), Not(ContainSubstring("hunter2")))))
}

func TestAPatchReadsTheFieldsOfItsGrafana(t *testing.T) {
	w := newWorld(t, standin.Options{})
	w.grafana.Labels = map[string]string{"app.kubernetes.io/name": "prod"}
	w.grafana.Annotations = map[string]string{"kubectl.kubernetes.io/last-applied-configuration": "hunter2", "kapp.k14s.io/original": "hunter2", "stage": "test"}
	w.grafana.Spec.Client = &api.GrafanaClient{Timeout: 30, Headers: map[string]string{"X-Key": "hunter2"}}
	reading := func(script, path string) api.Resource {
		return w.manifest("m", playlist("name: a", "A")+patch(script, "grafanaRef: {fieldPath: '"+path+"'}"))
	}
	for path, want := range map[string]string{
		"status.version": "13.1.0", "status.adminUrl": w.server.URL(), "metadata.labels.[app.kubernetes.io/name]": "prod", "spec.client.timeout": "30",
	} {
		m := reading(".spec.title = env.A", path)
		w.Expect(w.sync(m)).To(Equal(synced))
		w.Expect(w.org.Playlists()).To(titled(want))
		w.expectIdle(m)
	}
	w.Expect(w.sync(reading(".", "metadata.labels"))).To(MatchRegexp("^Unsupported .* at metadata.labels;"))
	w.Expect(w.sync(reading("error(env.A)", "spec.client.headers.X-Key"))).To(And(HavePrefix("InvalidContent"), Not(ContainSubstring("hunter"))))

	w.grafana.Namespace = "platform"
	w.Expect(w.sync(reading(".spec.title = env.A", "metadata.annotations.stage"))).To(Equal(synced))
	for _, path := range []string{
		"spec.client.headers.X-Key", "spec.absent",
		"metadata.annotations.[kubectl.kubernetes.io/last-applied-configuration]", "metadata.annotations.[kapp.k14s.io/original]",
	} {
		w.Expect(w.sync(reading(".spec.title = env.A", path))).To(HavePrefix("NotAllowed"))
	}
	model, err := w.render(reading(".spec.title = env.A", "status.version"))
	w.Expect(err).NotTo(HaveOccurred())
	w.Expect(adapter.Describe(model).Content).To(HaveKeyWithValue("spec", HaveKeyWithValue("title", "${status.version}")))
}
