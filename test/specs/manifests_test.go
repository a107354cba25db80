package specs

import (
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "hashboard.dev/hashboard/test/harness"
	"hashboard.dev/hashboard/test/standin"
)

func manifestNamed(name string) Ref { return Ref{Kind: "GrafanaManifest", Name: name} }

func playlistSpec(name, title string) string {
	return "template: {apiVersion: playlist.grafana.app/v0alpha1, kind: Playlist, metadata: {name: " + name + "}, spec: {title: " + title + "}}\n"
}

// titleFrom is a patch that sets the title from a variable.
func titleFrom(valueFrom string) string {
	return "patch: {scripts: ['.spec.title = env.TITLE'], env: [{name: TITLE, valueFrom: {" + valueFrom + "}}]}\n"
}

const playlistsPath = "/apis/playlist.grafana.app/v0alpha1/namespaces/default/playlists"

var manifestFixture = kindFixture{
	traits: syncFields | crossesNamespaces | chosenUID | manyPerGrafana | standby,
	spec:   playlistSpec,
	broken: playlistSpec("it", "It") + titleFrom("configMapKeyRef: {name: late, key: title}"),
	stored: func(org *standin.Org, uid string) (string, int64) { p, _ := org.Playlist(uid); return p.Title, p.ID },
	create: saveTitledPlaylist, edit: saveTitledPlaylist,
	remove:   func(org *standin.Org) error { org.DeletePlaylist("it"); return nil },
	readPath: playlistsPath + "/it",
	creation: to("POST", playlistsPath), update: to("PUT", playlistsPath+"/it"),
}

func saveTitledPlaylist(org *standin.Org, title string) error {
	org.SavePlaylist(standin.Playlist{Name: "it", PlaylistSpec: standin.PlaylistSpec{Title: title}})
	return nil
}

func expectPlaylist(env *Env, title string) {
	GinkgoHelper()
	Eventually(env.Org.Playlists).Should(ConsistOf(HaveField("Title", title)))
}

var _ = Describe("A GrafanaManifest", Label("manifests"), func() {
	lobby := manifestNamed("lobby")

	It("writes only in the groups that its Grafana allows, and is still removed from one that it no longer does", func() {
		env := Prepare(latest)
		env.Patch(mainGrafana, "spec: {allowedAPIGroups: []}")
		env.StartOperator()
		env.ExpectFailure(env.Apply(lobby, playlistSpec("lobby", "First")), "NotAllowed", "spec.allowedAPIGroups")
		Expect(env.CountRequests("GET", "/apis/playlist")).To(BeZero())

		env.Patch(mainGrafana, "spec: {allowedAPIGroups: ['*.grafana.app']}")
		env.ExpectReady(lobby)
		env.Patch(mainGrafana, "spec: {allowedAPIGroups: [folder.grafana.app]}")
		env.ExpectFailure(lobby, "NotAllowed")
		env.ExpectFailure(env.Apply(lobby, playlistSpec("lobby", "Second")), "NotAllowed")
		expectPlaylist(env, "First")
		env.Delete(lobby)
		env.ExpectGone(lobby)
		Expect(env.Org.Playlists()).To(BeEmpty())
	})

	It("follows its variables, and keeps its object through a broken script and the revert", func() {
		env := Start(latest)
		env.Patch(mainGrafana, "metadata: {annotations: {stage: test}}")
		env.ExpectReady(env.Apply(lobby, playlistSpec("lobby", "None")+titleFrom("grafanaRef: {fieldPath: metadata.annotations.stage}")))
		env.Patch(mainGrafana, "metadata: {annotations: {stage: production}}")
		expectPlaylist(env, "production")

		good := playlistSpec("lobby", "None") + titleFrom("secretKeyRef: {name: title-7h2k9f4c5d, key: title}")
		env.SetSecret("title-7h2k9f4c5d", map[string]string{"title": "hunter1\n"})
		env.ExpectReady(env.Apply(lobby, good))
		expectPlaylist(env, "hunter1")
		env.SetSecret("title-7h2k9f4c5d", map[string]string{"title": "hunter2"})
		expectPlaylist(env, "hunter2")

		env.ExpectFailure(env.Apply(lobby, edited(good, "env.TITLE'", "(env.TITLE | tonumber)'")), "InvalidContent", "scripts[0] failed")
		Expect(env.Kubectl("", "get", "hbm,events", "-o", "yaml") + env.Log()).NotTo(ContainSubstring("hunter"))
		env.ResetRequests()
		env.ExpectReady(env.Apply(lobby, good))
		Expect(env.CountRequests("PUT", playlistsPath)).To(BeZero())
	})

	DescribeTable("with an endless script fails alone, and only once", Matrix, func(variables string) {
		limitProgramTime(time.Hour)
		env := Prepare(latest)
		env.Options.Workers = 1
		env.StartOperator()
		patched := func(name, script string) string {
			return playlistSpec(name, "None") + resyncOften + "patch: {scripts: ['" + script + "'], env: [" + variables + "]}"
		}
		const endless = "until(false; .)"
		env.ExpectReady(env.Apply(lobby, patched("lobby", `.spec.title = "First"`)))
		env.ExpectFailure(env.Apply(lobby, patched("lobby", endless)), "Progressing")
		second := env.Apply(manifestNamed("second"), patched("second", endless))
		env.ExpectFailure(second, "Progressing")
		env.ExpectReady(env.Apply(manifestNamed("plain"), playlistSpec("plain", "Plain")))
		if variables != "" {
			By("leaving a slot free")
			env.ExpectReady(env.Apply(Dashboard("program"), `jsonnet: "{uid: 'program', title: 'A' + 'B'}"`))
		}

		By("stopping when it is deleted or replaced")
		env.Delete(second)
		env.ExpectGone(second)
		env.ExpectReady(env.Apply(lobby, patched("lobby", `.spec.title = "Second"`)))
		limitProgramTime(time.Second)
		env.ExpectFailure(env.Apply(lobby, patched("lobby", endless)), "InvalidContent", "longer than the limit of 1s")

		By("remembering the failure, as another attempt would never end")
		limitProgramTime(time.Hour)
		env.ResetRequests()
		Eventually(func() int { return env.CountRequests("GET", playlistsPath+"/lobby") }, "40s").Should(BeNumerically(">=", 2))
		env.ExpectFailure(lobby, "InvalidContent", "longer than the limit of 1s")
		env.ExpectFailure(env.Apply(second, patched("second", endless)), "Progressing")
		env.ExpectReady(env.Apply(second, patched("second", ".")))
		Expect(env.Org.Playlists()).To(ContainElement(HaveField("Title", "Second")))
	},
		Entry("that is the same on every Grafana", ""),
		Entry("that reads its Grafana", "{name: A, valueFrom: {grafanaRef: {fieldPath: metadata.name}}}"),
	)

	It("follows a ConfigMap to its next hash", Matrix, func() {
		env := Start(latest)
		env.SetConfigMap("title-7h2k9f4c5d", nil, map[string]string{"title": "First"})
		env.ExpectReady(env.Apply(lobby, playlistSpec("lobby", "None")+titleFrom("configMapKeyRef: {name: title, key: title}")))
		expectPlaylist(env, "First")
		env.SetConfigMap("title-b8m5t6g2kf", nil, map[string]string{"title": "Second"})
		expectPlaylist(env, "Second")
	})

	It("keeps its dashboard from a GrafanaDashboard that adopts, and goes with its folder", Matrix, func() {
		env := Start(latest)
		env.ExpectFailure(env.Apply(lobby,
			"template: {apiVersion: dashboard.grafana.app/v1, kind: Dashboard, metadata: {name: shop, annotations: {grafana.app/folder: team}}, spec: {title: Manifest}}"), "FolderNotFound")
		env.Apply(manifestNamed("team"), "template: {apiVersion: folder.grafana.app/v1, kind: Folder, metadata: {name: team}, spec: {title: Team}}")
		env.ExpectReady(lobby)
		env.ExpectFailure(env.Apply(shop, Inline("shop", "Typed")+"adopt: true"), "UIDConflict", "GrafanaManifest "+env.Namespace+"/lobby")
		env.Delete(shop)
		env.ExpectGone(shop)
		env.ExpectTitle("shop", "Manifest")
		env.Kubectl("", "delete", "hbm", "--all", "--timeout=60s")
		Eventually(func() []any { return everythingIn(env.Org) }).Should(HaveEach(BeEmpty()))
	})

	It("is refused if its template could lead to another path", Matrix, func() {
		env := Prepare(latest)
		for from, to := range map[string]string{"name: it": "name: a/status", "{name: it": "{name: '..'", ": it": ": a%2Fb", "v0alpha1": "v1/..", "playlist.grafana.app/": ""} {
			Expect(env.TryApply(lobby, edited(playlistSpec("it", "It"), from, to))).To(MatchError(ContainSubstring("spec.template.")), to)
		}
		Expect(env.TryApply(lobby, playlistSpec("it", "It")+titleFrom(""))).To(MatchError(ContainSubstring("exactly one of")))
	})

	It("is covered by the commands", Label("cli"), Matrix, func() {
		env := Start(latest)
		spec := playlistSpec("lobby", "None") + titleFrom("grafanaRef: {fieldPath: status.version}")
		file := func(spec string) string {
			return "---\napiVersion: hashboard.dev/v1beta1\nkind: GrafanaManifest\nmetadata: {name: lobby}\nspec:\n  " + strings.ReplaceAll(spec, "\n", "\n  ") + "\n"
		}
		Expect(runOffline(file(spec), "render", "-", "--only", "manifest/").Out).To(ContainSubstring(`"title": "${status.version}"`))
		expectExit(runOffline(file(edited(spec, "= env", "= = env")), "lint", "-"), 1, "scripts[0] is not valid jq")
		expectExit(runOffline(file(spec)+"---\n"+grafanaManifest("main", "allowedAPIGroups: []"), "lint", "-"), 1, "spec.allowedAPIGroups")

		expectExit(runDiff(env, file(spec)), 1, "create")
		env.ExpectReady(env.Apply(lobby, spec))
		expectExit(runDiff(env, file(spec)), 0, noChanges)
		expectExit(runDiff(env, file(playlistSpec("lobby", "Other"))), 1, `"13.1.0"`, `"Other"`)

		inCluster := []string{"--kubeconfig", Cluster.AdminKubeconfig, "-n", env.Namespace}
		expectExit(runOffline(file(spec), append([]string{"wait", "-", "--timeout", "30s"}, inCluster...)...), 0)
		expectExit(runOffline("", append([]string{"explain", "hbm/lobby"}, inCluster...)...), 0, playlistsPath+"/lobby")

		secret := file(playlistSpec("lobby", "None")+titleFrom("secretKeyRef: {name: s, key: k}")) +
			"---\n{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {k: hunter2}}\n"
		for _, ran := range []commandResult{runOffline(secret, "render", "-", "--only", "manifest/"), runDiff(env, secret)} {
			Expect(ran.Out + ran.Err).To(And(ContainSubstring("lobby"), Not(ContainSubstring("hunter2"))))
		}

		env.StopOperator()
		env.ForceDelete(lobby)
		left := runAgainstGrafana(env, "", append([]string{"status", "-o", "json", "--url", env.Grafana.URL()}, inCluster...)...)
		Expect(left.Out).To(ContainSubstring("Playlist.playlist.grafana.app/lobby"), left.Err)
	})
})

func describeMirroredManifests() {
	It("takes its object over in place, follows edits, and removes it", func() {
		env, it := Prepare(latest), manifestNamed("it")
		Expect(saveTitledPlaylist(env.Org, "Old")).To(Succeed())
		applyOld(env, it, playlistSpec("it", "None")+titleFrom("grafanaRef: {fieldPath: status.version}"))
		markSynced(env, it, "")
		serveKinds(env, it.Kind)
		expectOldCondition(env, it, "ManifestSynchronized", "True")
		expectPlaylist(env, "13.1.0")
		applyOld(env, it, playlistSpec("it", "Edited"))
		Eventually(env.Org.Playlists).Should(ConsistOf(And(HaveField("Title", "Edited"), HaveField("ID", int64(1)))))
		deleteOld(env, it)
		Eventually(env.Org.Playlists).Should(BeEmpty())
	})
}
