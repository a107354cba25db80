package standin_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	. "github.com/onsi/gomega"

	"hashboard.dev/hashboard/test/standin"
)

const resources = "/apis/dashboard.grafana.app/v0alpha1/namespaces/default/dashboards"

func TestWipeRestartsIDsAndKeepsCredentials(t *testing.T) {
	f := start(t, standin.Options{})
	f.save(titled("before"))
	id := f.stored("before").ID
	f.Expect(f.org.CreateFolder("folder", "Folder", "")).To(Succeed())

	f.Wipe()
	f.Expect(f.get("/api/search").Text).To(MatchJSON(`[]`))
	f.save(titled("after"))
	f.Expect(f.org.Dashboards()).To(ConsistOf(And(HaveField("UID", "after"), HaveField("ID", id))))
}

func TestBrowserDropsUnknownKeysAndRestoreBringsThemBack(t *testing.T) {
	onEachProfile(t, func(f fixture, _ standin.Profile) {
		f.Expect(f.org.CreateFolder("folder", "Folder", "")).To(Succeed())
		f.Expect(f.org.SaveDashboard(object{"uid": "a", "title": "A", "mark": "ours"}, "folder")).To(Succeed())

		f.Expect(f.org.EditInBrowser("a", func(json object) { json["title"] = "Edited" })).To(Succeed())
		f.Expect(f.stored("a")).To(And(HaveField("Title", "Edited"), HaveField("JSON", Not(HaveKey("mark")))))
		f.Expect(f.org.EditInBrowser("a", func(object) {})).To(Succeed())

		f.Expect(f.org.RestoreVersion("a", 1)).To(Succeed())
		restored := f.stored("a")
		f.Expect(restored).To(And(HaveField("Version", int64(4)), HaveField("FolderUID", "folder"), HaveField("JSON", HaveKey("mark"))))
		f.Expect(restored.History[3].Message).To(Equal("Restored from version 1"))

		f.Expect(f.org.MoveDashboard("a", "")).To(Succeed())
		f.Expect(f.stored("a")).To(And(HaveField("Version", int64(5)), HaveField("FolderUID", ""), HaveField("JSON", HaveKey("mark"))))
	})
}

func TestTwentyVersionsAreKept(t *testing.T) {
	f := start(t, standin.Options{})
	for i := range 25 {
		f.save(object{"uid": "a", "title": fmt.Sprint(i)})
	}
	history := f.stored("a").History
	f.Expect(history).To(HaveLen(20))
	f.Expect(history[0].Version).To(BeEquivalentTo(6))
	f.Expect(f.get("/api/dashboards/uid/a/versions?limit=19").Text).To(ContainSubstring(`"continueToken":"19"`))
	f.Expect(f.get("/api/dashboards/uid/a/versions?continueToken=19").Text).To(And(
		ContainSubstring(`"version":6`), Not(ContainSubstring(`"version":7`))))
}

func TestProvisionedDashboardIsUntouchableUntilReleased(t *testing.T) {
	onEachProfile(t, func(f fixture, _ standin.Profile) {
		f.save(titled("a"))
		f.Expect(f.org.SetProvisioned("a", true)).To(Succeed())
		f.Expect(f.get("/api/dashboards/uid/a")).To(answer(http.StatusOK, `"provisioned":true`))
		f.Expect(f.save(titled("a"))).To(answer(http.StatusBadRequest, "Cannot save provisioned dashboard"))
		f.Expect(f.do(http.MethodDelete, "/api/dashboards/uid/a", nil)).To(answer(http.StatusBadRequest, "cannot be deleted"))

		f.Expect(f.org.SetProvisioned("a", false)).To(Succeed())
		f.Expect(f.save(titled("a")).Code).To(Equal(http.StatusOK))
	})
}

// These cases need a state that the contract suite cannot set up on a shared server.
func TestRefusalsByProfile(t *testing.T) {
	usesMissingPanel := object{"title": "T", "panels": []object{{"panels": []object{{"libraryPanel": object{"uid": "missing"}}}}}}
	for name, tc := range map[string]struct {
		dashboard object
		codes     [4]int
	}{
		"unknown id":            {object{"id": 99, "title": "T"}, [4]int{404, 404, 404, 404}},
		"unknown id with a uid": {object{"id": 99, "uid": "new", "title": "T"}, [4]int{404, 404, 404, 200}},
		"uid of a folder":       {object{"uid": "folder", "title": "T"}, [4]int{400, 400, 200, 200}},
		"title of a folder":     {object{"title": "Folder"}, [4]int{400, 200, 200, 200}},
		"long title":            {object{"title": strings.Repeat("x", 5001)}, [4]int{200, 400, 400, 400}},
		"plugin dashboard":      {object{"uid": "plugin", "title": "T", "version": 1}, [4]int{412, 412, 412, 200}},
		"missing library panel": {usesMissingPanel, [4]int{500, 200, 200, 200}},
	} {
		for i, profile := range standin.Profiles {
			t.Run(name+" on "+string(profile), func(t *testing.T) {
				f := start(t, standin.Options{Profile: profile})
				f.Expect(f.org.CreateFolder("folder", "Folder", "")).To(Succeed())
				f.save(titled("plugin"))
				f.Expect(f.org.SetPlugin("plugin", "Some App")).To(Succeed())
				f.Expect(f.do(http.MethodPost, savePath, object{"dashboard": tc.dashboard})).To(HaveField("Code", tc.codes[i]))
			})
		}
	}
}

func TestQuotaSizeAndContentTypeAreEnforced(t *testing.T) {
	f := start(t, standin.Options{Profile: standin.Grafana12})
	f.Expect(f.withHeader("Content-Type", "text/plain").save(titled("a"))).To(answer(http.StatusBadRequest, "bad request data"))
	f.Expect(f.save(object{"title": "T", "description": strings.Repeat("x", 16<<20)}).Code).To(Equal(http.StatusRequestEntityTooLarge))

	f.org.SetDashboardQuota(1)
	for range 2 {
		f.Expect(f.save(titled("a")).Code).To(Equal(http.StatusOK))
	}
	f.Expect(f.save(titled("b"))).To(answer(http.StatusForbidden, "Quota reached"))
}

func TestLargeIntegersAndByteOrderMarks(t *testing.T) {
	want := map[standin.Profile]string{
		standin.Grafana11:  "\"n\":9007199254740993,\"s\":\"\ufeffx\"",
		standin.Grafana12:  "\"n\":9007199254740992,\"s\":\"\ufeffx\"",
		standin.Grafana13:  `"n":9007199254740992,"s":"x"`,
		standin.Grafana131: `"n":9007199254740992,"s":"x"`,
	}
	onEachProfile(t, func(f fixture, profile standin.Profile) {
		f.save(object{"uid": "a", "title": "A", "n": int64(1<<53 + 1), "s": "\ufeffx"})
		f.Expect(f.get("/api/dashboards/uid/a").Text).To(ContainSubstring(want[profile]))
	})
}

func TestOnlyOneOfManyConcurrentSavesSucceeds(t *testing.T) {
	f := start(t, standin.Options{})
	f.save(titled("a"))
	var wins atomic.Int32
	var writers sync.WaitGroup
	for i := range 20 {
		writers.Go(func() {
			body := object{"dashboard": object{"uid": "a", "title": fmt.Sprint(i), "version": 1}}
			if r, err := f.try(t.Context(), http.MethodPost, f.URL()+savePath, body); err == nil && r.Code == http.StatusOK {
				wins.Add(1)
			}
			f.org.Dashboards()
		})
	}
	writers.Wait()
	f.Expect(wins.Load()).To(BeEquivalentTo(1))
}

func TestIndexLagsOnlyUnderUnifiedStorage(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := NewWithT(t)
		sql := standin.New(standin.Options{Profile: standin.Grafana12, SearchLag: time.Second})
		unified := standin.New(standin.Options{Profile: standin.Grafana13, SearchLag: time.Second})
		read := func(s *standin.Server, path string) string { return serve(s, path, standin.AdminPassword).Text }
		for _, s := range []*standin.Server{sql, unified} {
			g.Expect(s.Org(1).CreateFolder("folder", "Folder", "")).To(Succeed())
			g.Expect(s.Org(1).SaveDashboard(titled("fresh"), "folder")).To(Succeed())
		}
		g.Expect(read(sql, "/api/search")).To(ContainSubstring("fresh"))
		g.Expect(read(unified, "/api/dashboards/uid/fresh")).To(ContainSubstring(`"title":"fresh"`))
		g.Expect(read(unified, "/api/search")).To(MatchJSON(`[]`))
		g.Expect(read(unified, "/api/folders")).To(MatchJSON(`[]`))
		g.Expect(read(unified, "/api/folders/folder/counts")).To(ContainSubstring(`"dashboards":0`))

		time.Sleep(time.Second)
		g.Expect(unified.Org(1).DeleteDashboard("fresh")).To(Succeed())
		g.Expect(read(unified, "/api/search")).To(ContainSubstring("fresh"))
		g.Expect(read(unified, "/api/folders/folder/counts")).To(ContainSubstring(`"dashboards":1`))

		time.Sleep(time.Second)
		g.Expect(read(unified, "/api/search")).NotTo(ContainSubstring("fresh"))
	})
}

func TestResourceListPageEndsAtTwoMebibytes(t *testing.T) {
	f := start(t, standin.Options{})
	for _, uid := range []string{"a", "b", "c"} {
		f.Expect(f.org.SaveDashboard(object{"uid": uid, "title": uid, "description": strings.Repeat("x", 1<<20)}, "")).To(Succeed())
	}
	var list struct {
		Metadata struct{ Continue string }
		Items    []object
	}
	metadataOnly := f.withHeader("Accept", "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1")
	f.Expect(json.Unmarshal([]byte(metadataOnly.get(resources).Text), &list)).To(Succeed())
	f.Expect(list.Items).To(And(HaveLen(2), HaveEach(Not(HaveKey("spec")))))

	f.Expect(json.Unmarshal([]byte(metadataOnly.get(resources+"?continue="+list.Metadata.Continue).Text), &list)).To(Succeed())
	f.Expect(list.Items).To(ConsistOf(HaveKeyWithValue("metadata", HaveKeyWithValue("name", "c"))))
}

func TestManagedDashboardRefusesTheSaveRouteAndAnotherManager(t *testing.T) {
	f := start(t, standin.Options{})
	putAs := func(manager string) response {
		annotations := object{"grafana.app/managedBy": "terraform", "grafana.app/managerId": manager}
		return f.do(http.MethodPut, resources+"/a", object{"metadata": object{"name": "a", "annotations": annotations}, "spec": titled("a")})
	}
	f.Expect(putAs("first").Code).To(Equal(http.StatusCreated))
	f.Expect(f.save(titled("a"))).To(answer(http.StatusBadRequest, "Cannot save provisioned dashboard"))
	f.Expect(putAs("second").Code).To(Equal(http.StatusForbidden))
	f.Expect(f.stored("a").Annotations).To(HaveKeyWithValue("grafana.app/managerId", "first"))
}

func TestV2IsValidatedStrictlyAndEditedAsV2(t *testing.T) {
	f := start(t, standin.Options{})
	create := func(spec object) response {
		return f.do(http.MethodPost, strings.Replace(resources, "v0alpha1", "v2", 1), object{"metadata": object{"name": "a"}, "spec": spec})
	}
	f.Expect(create(object{"title": "A", "layout": object{}, "mark": true})).To(answer(http.StatusUnprocessableEntity, "spec.mark"))
	f.Expect(create(object{"title": "A", "layout": object{}}).Code).To(Equal(http.StatusCreated))

	f.Expect(f.org.EditInBrowser("a", func(json object) { json["title"] = "Edited" })).To(Succeed())
	f.Expect(f.stored("a")).To(And(HaveField("APIVersion", "v2"), HaveField("Title", "Edited"), HaveField("JSON", HaveKey("layout"))))
}

// BenchmarkSave shows that a save costs the same in a full organisation as in an empty one.
func BenchmarkSave(b *testing.B) {
	for _, others := range []int{0, 10_000} {
		b.Run(fmt.Sprint(others), func(b *testing.B) {
			org := standin.New(standin.Options{Profile: standin.Grafana11}).Org(1)
			save := func(uid string) {
				if err := org.SaveDashboard(titled(uid), ""); err != nil {
					b.Fatal(err)
				}
			}
			for i := range others {
				save(fmt.Sprint(i))
			}
			for b.Loop() {
				save("a")
			}
		})
	}
}

func TestReleasingAProvisionedDashboardMakesAVersionOnlyInGrafana12(t *testing.T) {
	onEachProfile(t, func(f fixture, profile standin.Profile) {
		f.save(titled("a"))
		f.Expect(f.org.SetProvisioned("a", true)).To(Succeed())
		f.Expect(f.org.SetProvisioned("a", false)).To(Succeed())
		f.Expect(f.stored("a").Version == 2).To(Equal(profile == standin.Grafana12))
	})
}

// A later Grafana may fix this, so the contract suite checks only what is true either way.
func TestUnifiedStorageKeepsReportingTheFirstStoredVersion(t *testing.T) {
	f := start(t, standin.Options{})
	f.save(titled("a"))
	f.Expect(f.org.SaveAsV2InBrowser("a", func(map[string]any) {})).To(Succeed())
	f.Expect(f.stored("a").APIVersion).To(Equal("v2"))
	f.Expect(f.get("/apis/dashboard.grafana.app/v2/namespaces/default/dashboards/a")).To(answer(http.StatusOK, `"storedVersion":"v0alpha1"`))
}
