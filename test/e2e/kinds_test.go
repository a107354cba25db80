package e2e

import (
	"errors"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"hashboard.dev/hashboard/internal/kinds"
	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

// subject is all that the shared behaviour suite needs to know of a kind. People
// act on the uid "it".
type subject struct {
	// spec declares the object under a uid and a title.
	spec func(uid, title string) string
	// broken is a spec that the API server takes, and that doesn't render.
	broken string
	// held returns the title and the id, or "" and 0.
	held func(org *standin.Org, uid string) (string, int64)
	// create, edit and remove are what a person does.
	create, edit func(org *standin.Org, title string) error
	remove       func(org *standin.Org) error
	// readPath is where a resync reads the object.
	readPath string
}

var subjects = map[string]subject{
	"GrafanaDashboard": {
		spec:   Inline,
		broken: "configMapRef: {name: late}",
		held:   func(org *standin.Org, uid string) (string, int64) { d, _ := org.Dashboard(uid); return d.Title, d.ID },
		create: func(org *standin.Org, title string) error {
			return org.SaveDashboard(map[string]any{"uid": "it", "title": title}, "")
		},
		edit: func(org *standin.Org, title string) error {
			return org.EditInBrowser("it", func(json map[string]any) { json["title"] = title })
		},
		remove:   func(org *standin.Org) error { return org.DeleteDashboard("it") },
		readPath: "/api/dashboards/uid/it",
	},
	"GrafanaFolder": {
		spec:     func(uid, title string) string { return "uid: " + uid + "\ntitle: " + title + "\n" },
		broken:   "permissions: '{'",
		held:     func(org *standin.Org, uid string) (string, int64) { f, _ := org.Folder(uid); return f.Title, f.ID },
		create:   func(org *standin.Org, title string) error { return org.CreateFolder("it", title, "") },
		edit:     func(org *standin.Org, title string) error { return org.RenameFolder("it", title) },
		remove:   func(org *standin.Org) error { return org.DeleteFolder("it") },
		readPath: "/api/folders/it",
	},
	"GrafanaDatasource": {
		spec: func(uid, title string) string {
			return "uid: " + uid + "\ndatasource: {type: loki, name: " + title + "}\n"
		},
		broken: "datasource: {type: loki}\nvaluesFrom: [{targetPath: url, valueFrom: {secretKeyRef: {name: late, key: url}}}]",
		held:   func(org *standin.Org, uid string) (string, int64) { d, _ := org.Datasource(uid); return d.Name, d.ID },
		create: func(org *standin.Org, title string) error {
			return org.AddDatasource(standin.Datasource{UID: "it", Name: title, Type: "loki"})
		},
		edit: func(org *standin.Org, title string) error {
			return org.EditDatasource("it", func(d *standin.Datasource) { d.Name, d.JSONData = title, nil })
		},
		remove:   func(org *standin.Org) error { return org.DeleteDatasource("it") },
		readPath: "/api/datasources/uid/it",
	},
	"GrafanaLibraryPanel": {
		spec: func(uid, title string) string {
			return inline(`{"uid": "` + uid + `", "type": "text", "title": "` + title + `"}`)
		},
		broken: "configMapRef: {name: late}",
		held: func(org *standin.Org, uid string) (string, int64) {
			p, _ := org.LibraryPanel(uid)
			title, _ := p.Model["title"].(string)
			if strings.Contains(p.Name, "(replaced") {
				title = p.Name
			}
			return title, p.ID
		},
		create: func(org *standin.Org, title string) error {
			return errors.Join(org.AddLibraryPanel("it", ""), org.EditLibraryPanel("it", func(model map[string]any) { model["title"] = title }))
		},
		edit: func(org *standin.Org, title string) error {
			return org.EditLibraryPanel("it", func(model map[string]any) { model["title"] = title; delete(model, "__hashboard") })
		},
		remove:   func(org *standin.Org) error { return org.DeleteLibraryPanel("it") },
		readPath: "/api/library-elements/it",
	},
}

// trial is one kind in one world.
type trial struct {
	*World
	subject
	profile  standin.Profile
	it, twin Ref
}

func (k trial) title(uid string) string { title, _ := k.held(k.Org, uid); return title }
func (k trial) id() int64               { _, id := k.held(k.Org, "it"); return id }

func (k trial) expect(title string) {
	k.T.Helper()
	k.Eventually(k.title).WithArguments("it").Should(Equal(title))
}

// forEveryKind runs on every Grafana profile. A new kind fails here until it has a subject.
func forEveryKind(t *testing.T, test func(k trial)) {
	t.Parallel()
	for _, kind := range kinds.All {
		for _, profile := range standin.Profiles {
			t.Run(kind.Name+"/"+string(profile), func(t *testing.T) {
				w := New(t, standin.Options{Profile: profile})
				w.Expect(subjects).To(HaveKey(kind.Name))
				test(trial{w, subjects[kind.Name], profile, Ref{Kind: kind.Name, Name: "it"}, Ref{Kind: kind.Name, Name: "twin"}})
			})
		}
	}
}

func TestEveryKindLeavesPeoplesWorkAloneUnlessItAdopts(t *testing.T) {
	forEveryKind(t, func(k trial) {
		k.Expect(k.create(k.Org, "Theirs")).To(Succeed())
		id := k.id()
		k.ExpectFailure(k.Apply(k.it, k.spec("it", "Ours")), "NotOwned", "spec.adopt")
		k.Delete(k.it)
		k.ExpectGone(k.it)
		k.expect("Theirs")

		k.ExpectReady(k.Apply(k.it, k.spec("it", "Ours")+"adopt: true"))
		k.expect("Ours")
		k.Expect(k.id()).To(Equal(id))
	})
}

func TestEveryKindHasOneHolderAndHandsOverInPlace(t *testing.T) {
	forEveryKind(t, func(k trial) {
		k.ExpectReady(k.Apply(k.it, k.spec("it", "First")))
		id := k.id()
		k.ExpectReady(k.Apply(k.twin, k.spec("it", "First")), "Standby")
		k.ExpectFailure(k.Apply(k.twin, k.spec("it", "Second")), "UIDConflict", k.Namespace+"/it")
		k.Delete(k.it)
		k.expect("Second")
		k.Expect(k.id()).To(Equal(id))

		// A new uid under the same title, which some kinds and versions allow only once.
		k.ExpectGone(k.it)
		k.ExpectReady(k.Apply(k.twin, k.spec("new", "Second")))
		k.expect("")
		k.Expect(k.title("new")).To(Equal("Second"))

		k.StopOperator()
		k.Vanish(k.twin)
		k.StartOperator()
		k.ExpectReady(k.Apply(k.twin, k.spec("new", "Rebuilt")+"deletionPolicy: Orphan"))
		k.Delete(k.twin)
		k.ExpectGone(k.twin)
		k.ExpectFailure(k.Apply(k.it, k.spec("new", "Stranger")), "NotOwned")
		k.Expect(k.title("new")).To(Equal("Rebuilt"))
	})
}

func TestEveryKindGetsItsTitleBackWhenAUIDChangeIsReverted(t *testing.T) {
	forEveryKind(t, func(k trial) {
		k.Options.SuccessorWait = time.Hour
		k.RestartOperator()
		for _, uid := range []string{"it", "new", "it"} {
			k.ExpectReady(k.Apply(k.it, k.spec(uid, "Ours")+"driftPolicy: Ignore"))
			k.Expect(k.title(uid)).To(Equal("Ours"))
		}
	})
}

func TestEveryKindReplacesItsOldUIDAfterAnEditDroppedTheMark(t *testing.T) {
	forEveryKind(t, func(k trial) {
		k.ExpectReady(k.Apply(k.it, k.spec("it", "Ours")))
		k.StopOperator()
		k.Expect(k.edit(k.Org, "Ours")).To(Succeed())
		k.Apply(k.it, k.spec("new", "Ours"))
		k.StartOperator()
		k.ExpectReady(k.it)
		k.expect("")
		k.Expect(k.title("new")).To(Equal("Ours"))
	})
}

func TestEveryKindLeavesALookAlikeOnAnotherServerAlone(t *testing.T) {
	forEveryKind(t, func(k trial) {
		k.ExpectReady(k.Apply(k.it, k.spec("it", "Ours")))
		other := standin.Start(standin.Options{Profile: k.profile})
		k.T.Cleanup(other.Close)
		k.Expect(errors.Join(k.create(other.Org(1), "Theirs"), k.edit(other.Org(1), "Edited"))).To(Succeed())
		k.Patch(mainGrafana, "spec: {external: {url: '"+other.URL()+"'}}")
		k.ExpectFailure(k.it, "NotOwned")
		k.Delete(k.it)
		k.ExpectGone(k.it)
		title, _ := k.held(other.Org(1), "it")
		k.Expect(title).To(Equal("Edited"))
	})
}

func TestEveryKindKeepsItsHolderAgainstAnAdopterAfterAnEdit(t *testing.T) {
	forEveryKind(t, func(k trial) {
		k.ExpectReady(k.Apply(k.it, k.spec("it", "First")))
		k.Expect(k.edit(k.Org, "Edited")).To(Succeed())
		k.ExpectFailure(k.Apply(k.twin, k.spec("it", "Second")+"adopt: true"), "UIDConflict")
		k.Expect(k.title("it")).NotTo(Equal("Second"))
	})
}

func TestEveryKindIsHandedToASuccessorThatCannotRenderYet(t *testing.T) {
	forEveryKind(t, func(k trial) {
		k.ExpectReady(k.Apply(k.it, k.spec("it", "First")))
		id := k.id()
		k.Apply(k.twin, "uid: it\n"+k.broken)
		k.Eventually(k.Ready).WithArguments(k.twin).Should(HavePrefix("False"))
		k.Delete(k.it)
		k.ExpectGone(k.it)
		k.ExpectReady(k.Apply(k.twin, k.spec("it", "Second")))
		k.expect("Second")
		k.Expect(k.id()).To(Equal(id))
	})
}

func TestEveryKindIsDeletedOnceAProxyStopsAnswering404(t *testing.T) {
	forEveryKind(t, func(k trial) {
		k.Options.ProbeInterval = time.Hour // or a probe would find Grafana down first
		k.RestartOperator()
		k.ExpectReady(k.Apply(k.it, k.spec("it", "Ours")))
		mend := k.Grafana.Inject(standin.Fault{Status: 404, Body: "404 page not found"})
		k.Delete(k.it)
		k.Eventually(k.Ready).WithArguments(k.it).Should(HavePrefix("False GrafanaError"))
		mend()
		k.ExpectGone(k.it)
		k.Expect(k.title("it")).To(BeEmpty())
	})
}

func TestEveryKindCorrectsDriftAndIsOtherwiseQuiet(t *testing.T) {
	forEveryKind(t, func(k trial) {
		k.ExpectReady(k.Apply(k.it, k.spec("it", "Ours")+often))
		k.Expect(k.edit(k.Org, "Edited")).To(Succeed())
		k.expect("Ours")
		k.ExpectEvent(k.it, "^Warning DriftCorrected")
		k.Expect(k.remove(k.Org)).To(Succeed())
		k.expect("Ours")
		k.Eventually(func() int64 { return k.ExpectReady(k.it).Instances[0].ID }).Should(Equal(k.id()))
		k.RestartOperator()
		expectQuietAt(k.World, k.readPath)

		k.ExpectReady(k.Apply(k.it, k.spec("it", "Ours")+often+"driftPolicy: Report"))
		k.Expect(k.edit(k.Org, "Edited")).To(Succeed())
		k.ExpectEvent(k.it, "^Warning Drifted")
		k.Expect(k.title("it")).To(Equal("Edited"))
	})
}

func TestEveryKindRidesOutAWipeAndAnOutage(t *testing.T) {
	forEveryKind(t, func(k trial) {
		k.Grafana.Inject(standin.Fault{Method: "POST", Times: 1, LoseReply: true})
		k.ExpectReady(k.Apply(k.it, k.spec("it", "First")))
		k.Grafana.Wipe()
		k.expect("First")

		mend := k.Grafana.Inject(standin.Fault{Drop: true})
		k.ExpectFailure(k.Apply(k.it, k.spec("it", "Second")), "Unreachable")
		mend()
		k.expect("Second")

		k.Grafana.FailDatabase(true)
		k.Delete(k.it)
		k.Eventually(k.Ready).WithArguments(k.it).Should(MatchRegexp("^False (Unreachable|GrafanaError)"))
		k.Grafana.FailDatabase(false)
		k.ExpectGone(k.it)
		k.expect("")
	})
}

func TestEveryKindCrossesNamespacesOnlyIfBothSidesAgree(t *testing.T) {
	forEveryKind(t, func(k trial) {
		tenant := k.In(k.NewNamespace())
		k.Options.Namespaces = append(k.Options.Namespaces, tenant.Namespace)
		k.RestartOperator()
		tenant.Apply(k.it, k.spec("it", "Ours")+"instanceSelector: {}\nallowCrossNamespaceImport: true")
		tenant.ExpectFailure(k.it, "NamespaceNotAllowed", "allowedNamespaces")
		k.Expect(k.title("it")).To(BeEmpty())
		k.Patch(mainGrafana, "spec: {allowedNamespaces: {matchLabels: {kubernetes.io/metadata.name: "+tenant.Namespace+"}}}")
		k.expect("Ours")
	})
}
