package contract

import (
	"cmp"
	"net/http"
	"testing"

	. "github.com/onsi/gomega"
)

// objects returns the path of the caller's objects of a kind.
func (g *grafana) objects(apiVersion, plural string) string {
	g.t.Helper()
	return "/apis/" + apiVersion + "/namespaces/" + cmp.Or(g.ok(g.get("/api/frontend/settings")).text("namespace"), "default") + "/" + plural
}

const playlistVersion = "playlist.grafana.app/v0alpha1"

func playlist(title string, metadata object) object {
	return object{"apiVersion": playlistVersion, "kind": "Playlist", "metadata": metadata, "spec": object{
		"title": title, "interval": "5m", "items": []object{{"type": "dashboard_by_tag", "value": "none"}},
	}}
}

// newPlaylist returns the playlist's name and path.
func (g *grafana) newPlaylist(metadata object) (name, path string) {
	g.t.Helper()
	name, collection := random(), g.objects(playlistVersion, "playlists")
	g.removeLater(collection + "/" + name)
	g.Expect(g.post(collection, playlist("First", with(metadata, object{"name": name})))).To(answer(http.StatusCreated, name))
	return name, collection + "/" + name
}

func TestDiscoveryNamesTheRouteOfAKind(t *testing.T) {
	onEach(t, func(g *grafana) {
		group := g.ok(g.get("/apis/playlist.grafana.app"))
		g.Expect(group.text("kind")).To(Equal("APIGroup"))
		g.Expect(group.column("version", "versions")).To(ContainElement("v0alpha1"))
		listed := g.ok(g.get("/apis/" + playlistVersion))
		g.Expect(listed.text("groupVersion")).To(Equal(playlistVersion))
		g.Expect(listed.at("resources")).To(ContainElement(And(
			HaveKeyWithValue("name", "playlists"), HaveKeyWithValue("kind", "Playlist"), HaveKeyWithValue("namespaced", true))))
		g.Expect(g.get("/apis/" + random() + ".grafana.app")).To(answer(http.StatusNotFound))
	})
}

func TestAPlaylistKeepsItsCreationTimeThroughAnUpdate(t *testing.T) {
	onEach(t, func(g *grafana) {
		name, path := g.newPlaylist(object{})
		before := g.ok(g.get(path))
		g.Expect(before.text("metadata", "creationTimestamp")).NotTo(BeEmpty())
		saved := g.ok(g.put(path, playlist("Second", object{"name": name, "resourceVersion": before.text("metadata", "resourceVersion")})))
		after := g.ok(g.get(path))
		g.Expect(after.text("spec", "title")).To(Equal("Second"))
		g.Expect(after.text("metadata", "creationTimestamp")).To(Equal(before.text("metadata", "creationTimestamp")))
		g.Expect(after.text("metadata", "resourceVersion")).To(Equal(saved.text("metadata", "resourceVersion")))

		g.Expect(g.ok(g.delete(path)).at()).To(HaveKey("kind"))
		g.Expect(g.get(path)).To(answer(http.StatusNotFound, `"Status"`))
	})
}

func TestUnifiedStorageNeedsAPlaylistsCurrentVersion(t *testing.T) {
	onEach(t, func(g *grafana) {
		if !g.unifiedStorage() {
			g.t.Skip("SQL storage compares no version")
		}
		name, path := g.newPlaylist(object{})
		read := object{"name": name, "resourceVersion": g.ok(g.get(path)).text("metadata", "resourceVersion")}
		g.Expect(g.put(path, playlist("Second", object{"name": name}))).To(answer(http.StatusUnprocessableEntity, "resourceVersion"))
		g.ok(g.put(path, playlist("Second", read)))
		g.Expect(g.put(path, playlist("Third", read))).To(answer(http.StatusConflict))
		stale := object{"apiVersion": "v1", "kind": "DeleteOptions", "preconditions": object{"resourceVersion": read["resourceVersion"]}}
		g.Expect(g.doWith(nil, http.MethodDelete, path, stale)).To(answer(http.StatusConflict))
		g.Expect(g.post(g.objects(playlistVersion, "playlists"), playlist("Again", object{"name": name}))).To(answer(http.StatusConflict))
	})
}

func TestOnlyUnifiedStorageKeepsAPlaylistsAnnotations(t *testing.T) {
	onEach(t, func(g *grafana) {
		g.skipBetween(12, 4, 13, 0)
		_, path := g.newPlaylist(object{"annotations": object{"example.com/note": "kept"}})
		g.Expect(g.ok(g.get(path)).text("metadata", "annotations", "example.com/note") == "kept").To(Equal(g.unifiedStorage()))
	})
}

func TestAFolderUnderAPIsIsTheClassicFolderOfThatUID(t *testing.T) {
	onEach(t, func(g *grafana) {
		if !g.servesAPIs() {
			g.t.Skip("folders are not served under /apis")
		}
		const version = "folder.grafana.app/v1beta1"
		parent, uid, title := g.folder(""), random(), random()
		g.removeLater(folderPath(uid))
		g.Expect(g.post(g.objects(version, "folders"), object{
			"apiVersion": version, "kind": "Folder", "spec": object{"title": title},
			"metadata": object{"name": uid, "annotations": object{"grafana.app/folder": parent}},
		})).To(answer(http.StatusCreated))
		g.Expect(g.ok(g.get(folderPath(uid))).at()).To(And(HaveKeyWithValue("title", title), HaveKeyWithValue("parentUid", parent)))
	})
}
