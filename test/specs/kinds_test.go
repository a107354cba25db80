package specs

import (
	"errors"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"hashboard.dev/hashboard/internal/kinds"
	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

var _ = Describe("A resource of any kind", Label("kinds"), func() {
	It("has a fixture for these specs", func() {
		for _, kind := range kinds.All {
			Expect(kindFixtures).To(HaveKey(kind.Name))
			Expect(everyFeature).To(HaveKey(kind.Name))
		}
	})

	itForEveryKind(ItOnOneProfile, "leaves an object that a person made alone, unless it adopts it", func(k kindEnv) {
		Expect(k.create(k.Org, "Theirs")).To(Succeed())
		id := k.id()
		k.ExpectFailure(k.Apply(k.it, k.spec("it", "Ours")), "NotOwned", "spec.adopt")
		k.Delete(k.it)
		k.ExpectGone(k.it)
		k.expect("Theirs")

		k.ExpectReady(k.Apply(k.it, k.spec("it", "Ours")+"adopt: true"))
		k.expect("Ours")
		Expect(k.id()).To(Equal(id))
	})

	itForEveryKind(ItOnEveryProfile, "shares a uid with no other resource, and hands its object over in place", func(k kindEnv) {
		k.ExpectReady(k.Apply(k.it, k.spec("it", "First")))
		id := k.id()
		k.ExpectReady(k.Apply(k.twin, k.spec("it", "First")), "Standby")
		k.ExpectFailure(k.Apply(k.twin, k.spec("it", "Second")), "UIDConflict", k.Namespace+"/it")
		k.Delete(k.it)
		k.expect("Second")
		Expect(k.id()).To(Equal(id))

		// A new uid under the same title, which some kinds and versions allow only once.
		k.ExpectGone(k.it)
		k.ExpectReady(k.Apply(k.twin, k.spec("new", "Second")))
		k.expect("")
		Expect(k.title("new")).To(Equal("Second"))

		k.StopOperator()
		k.ForceDelete(k.twin)
		k.StartOperator()
		k.ExpectReady(k.Apply(k.twin, k.spec("new", "Rebuilt")+"deletionPolicy: Orphan"))
		k.Delete(k.twin)
		k.ExpectGone(k.twin)
		k.ExpectFailure(k.Apply(k.it, k.spec("new", "Stranger")), "NotOwned")
		Expect(k.title("new")).To(Equal("Rebuilt"))
	})

	itForEveryKind(ItOnEveryProfile, "gets its title back when a change of uid is reverted", func(k kindEnv) {
		k.Options.SuccessorWait = time.Hour
		k.RestartOperator()
		for _, uid := range []string{"it", "new", "it"} {
			k.ExpectReady(k.Apply(k.it, k.spec(uid, "Ours")+"driftPolicy: Ignore"))
			Expect(k.title(uid)).To(Equal("Ours"))
		}
	})

	itForEveryKind(ItOnEveryProfile, "replaces its old uid after an edit removed the ownership mark", func(k kindEnv) {
		k.ExpectReady(k.Apply(k.it, k.spec("it", "Ours")))
		k.StopOperator()
		Expect(k.edit(k.Org, "Ours")).To(Succeed())
		k.Apply(k.it, k.spec("new", "Ours"))
		k.StartOperator()
		k.ExpectReady(k.it)
		k.expect("")
		Expect(k.title("new")).To(Equal("Ours"))
	})

	itForEveryKind(ItOnOneProfile, "leaves an object of the same uid on another server alone", func(k kindEnv) {
		k.ExpectReady(k.Apply(k.it, k.spec("it", "Ours")))
		other := standin.Start(standin.Options{Profile: k.profile})
		DeferCleanup(other.Close)
		Expect(errors.Join(k.create(other.Org(1), "Theirs"), k.edit(other.Org(1), "Edited"))).To(Succeed())
		k.Patch(mainGrafana, "spec: {external: {url: '"+other.URL()+"'}}")
		k.ExpectFailure(k.it, "NotOwned")
		k.Delete(k.it)
		k.ExpectGone(k.it)
		title, _ := k.stored(other.Org(1), "it")
		Expect(title).To(Equal("Edited"))
	})

	itForEveryKind(ItOnOneProfile, "keeps its object against an adopting resource after an edit", func(k kindEnv) {
		k.ExpectReady(k.Apply(k.it, k.spec("it", "First")))
		Expect(k.edit(k.Org, "Edited")).To(Succeed())
		k.ExpectFailure(k.Apply(k.twin, k.spec("it", "Second")+"adopt: true"), "UIDConflict")
		Expect(k.title("it")).NotTo(Equal("Second"))
	})

	itForEveryKind(ItOnOneProfile, "is handed to a successor that can't be rendered yet", func(k kindEnv) {
		k.ExpectReady(k.Apply(k.it, k.spec("it", "First")))
		id := k.id()
		k.Apply(k.twin, "uid: it\n"+k.broken)
		Eventually(k.Ready).WithArguments(k.twin).Should(HavePrefix("False"))
		k.Delete(k.it)
		k.ExpectGone(k.it)
		k.ExpectReady(k.Apply(k.twin, k.spec("it", "Second")))
		k.expect("Second")
		Expect(k.id()).To(Equal(id))
	})

	itForEveryKind(ItOnOneProfile, "is deleted once a proxy stops answering 404", func(k kindEnv) {
		k.Options.ProbeInterval = time.Hour // or a probe would find Grafana down first
		k.RestartOperator()
		k.ExpectReady(k.Apply(k.it, k.spec("it", "Ours")))
		stopFault := k.Grafana.Inject(standin.Fault{Status: 404, Body: "404 page not found"})
		k.Delete(k.it)
		Eventually(k.Ready).WithArguments(k.it).Should(HavePrefix("False GrafanaError"))
		stopFault()
		k.ExpectGone(k.it)
		Expect(k.title("it")).To(BeEmpty())
	})

	itForEveryKind(ItOnOneProfile, "corrects drift, and otherwise writes nothing", func(k kindEnv) {
		k.ExpectReady(k.Apply(k.it, k.spec("it", "Ours")+resyncOften))
		Expect(k.edit(k.Org, "Edited")).To(Succeed())
		k.expect("Ours")
		k.ExpectEvent(k.it, "^Warning DriftCorrected")
		Expect(k.remove(k.Org)).To(Succeed())
		k.expect("Ours")
		Eventually(func() int64 { return k.ExpectReady(k.it).Instances[0].ID }).Should(Equal(k.id()))
		k.RestartOperator()
		k.ExpectIdle(k.readPath)

		k.ExpectReady(k.Apply(k.it, k.spec("it", "Ours")+resyncOften+"driftPolicy: Report"))
		Expect(k.edit(k.Org, "Edited")).To(Succeed())
		k.ExpectEvent(k.it, "^Warning Drifted")
		Expect(k.title("it")).To(Equal("Edited"))
	})

	itForEveryKind(ItOnOneProfile, "recovers from a wipe and from an outage", func(k kindEnv) {
		k.Grafana.Inject(standin.Fault{Method: "POST", Times: 1, LoseReply: true})
		k.ExpectReady(k.Apply(k.it, k.spec("it", "First")))
		k.Grafana.Wipe()
		k.expect("First")

		stopFault := k.Grafana.Inject(standin.Fault{Drop: true})
		k.ExpectFailure(k.Apply(k.it, k.spec("it", "Second")), "Unreachable")
		stopFault()
		k.expect("Second")

		k.Grafana.FailDatabase(true)
		k.Delete(k.it)
		Eventually(k.Ready).WithArguments(k.it).Should(MatchRegexp("^False (Unreachable|GrafanaError)"))
		k.Grafana.FailDatabase(false)
		k.ExpectGone(k.it)
		k.expect("")
	})

	itForEveryKind(ItOnOneProfile, "reaches a Grafana in another namespace only if both sides agree", func(k kindEnv) {
		tenant := k.In(k.NewNamespace())
		k.Options.Namespaces = append(k.Options.Namespaces, tenant.Namespace)
		k.RestartOperator()
		tenant.Apply(k.it, k.spec("it", "Ours")+"instanceSelector: {}\nallowCrossNamespaceImport: true")
		tenant.ExpectFailure(k.it, "NamespaceNotAllowed", "allowedNamespaces")
		Expect(k.title("it")).To(BeEmpty())
		k.Patch(mainGrafana, "spec: {allowedNamespaces: {matchLabels: {kubernetes.io/metadata.name: "+tenant.Namespace+"}}}")
		k.expect("Ours")
	})
})

// kindFixture is all that the specs for every kind need to know of a kind. Its functions that stand
// for a person act on the uid "it".
type kindFixture struct {
	// spec declares the object under a uid and a title.
	spec func(uid, title string) string
	// broken is a spec that the API server takes, and that doesn't render.
	broken string
	// stored returns the title and the id, or "" and 0.
	stored func(org *standin.Org, uid string) (string, int64)
	// create, edit and remove are what a person does.
	create, edit func(org *standin.Org, title string) error
	remove       func(org *standin.Org) error
	// readPath is where a resync reads the object.
	readPath string
}

var kindFixtures = map[string]kindFixture{
	"GrafanaDashboard": {
		spec:   Inline,
		broken: "configMapRef: {name: late}",
		stored: func(org *standin.Org, uid string) (string, int64) { d, _ := org.Dashboard(uid); return d.Title, d.ID },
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
		stored:   func(org *standin.Org, uid string) (string, int64) { f, _ := org.Folder(uid); return f.Title, f.ID },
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
		stored: func(org *standin.Org, uid string) (string, int64) { d, _ := org.Datasource(uid); return d.Name, d.ID },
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
		stored: func(org *standin.Org, uid string) (string, int64) {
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

// kindEnv is an environment for a spec on one kind.
type kindEnv struct {
	*Env
	kindFixture
	profile  standin.Profile
	it, twin Ref
}

func (k kindEnv) title(uid string) string { title, _ := k.stored(k.Org, uid); return title }
func (k kindEnv) id() int64               { _, id := k.stored(k.Org, "it"); return id }

func (k kindEnv) expect(title string) {
	GinkgoHelper()
	Eventually(k.title).WithArguments("it").Should(Equal(title))
}

// itForEveryKind declares a spec for each kind with ItOnOneProfile or ItOnEveryProfile. All kinds go through
// the same loop, so `make test` runs each spec for one of them, and its cost doesn't grow with their number.
func itForEveryKind(it func(string, func(standin.Options)), text string, body func(k kindEnv)) {
	GinkgoHelper()
	for i, kind := range kinds.All {
		Describe("such as a "+kind.Name, Label(kind.Name), MatrixUnless(i == Chosen(text, len(kinds.All))), func() {
			it(text, func(grafana standin.Options) {
				body(kindEnv{Start(grafana), kindFixtures[kind.Name], grafana.Profile, Ref{Kind: kind.Name, Name: "it"}, Ref{Kind: kind.Name, Name: "twin"}})
			})
		})
	}
}
