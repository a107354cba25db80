package standin

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"time"
)

// Playlist is a copy of a stored playlist.
type Playlist struct {
	Name string
	ID   int64
	PlaylistSpec
	// Labels and Annotations are kept only by unified storage.
	Labels, Annotations map[string]string
}

// PlaylistSpec is a playlist's content. Grafana drops any other field.
type PlaylistSpec struct {
	Title    string         `json:"title"`
	Interval string         `json:"interval"`
	Items    []PlaylistItem `json:"items"`
}

// PlaylistItem selects dashboards by uid or by tag.
type PlaylistItem struct {
	Type  string `json:"type"`
	Value string `json:"value"`
}

type playlist struct {
	Playlist
	created  time.Time
	revision int64
}

func (p *playlist) snapshot() Playlist {
	out := p.Playlist
	out.Items, out.Labels, out.Annotations = slices.Clone(p.Items), maps.Clone(p.Labels), maps.Clone(p.Annotations)
	return out
}

const playlistGroup = "playlist.grafana.app"

// playlistKind is served by every profile, because Grafana has never put it behind a feature toggle.
var playlistKind = objectKind{
	group: playlistGroup, plural: "playlists", kind: "Playlist",
	versions: func(t traits) []string {
		if t.unified {
			return []string{"v1", "v0alpha1"}
		}
		return []string{"v0alpha1"}
	},
	read: func(st *store, name string) (resource, bool) {
		p := st.playlists[name]
		if p == nil {
			return resource{}, false
		}
		stored := p.snapshot()
		metadata := objectMeta{
			Name: name, UID: fingerprint(p.ID), ResourceVersion: strconv.FormatInt(p.revision, 10), CreationTimestamp: p.created,
			Labels: stored.Labels, Annotations: stored.Annotations,
		}
		if !st.unified {
			metadata.Labels = map[string]string{labelInternalID: strconv.FormatInt(p.ID, 10)}
		}
		return resource{Metadata: metadata, Spec: mustEncode(p.PlaylistSpec)}, true
	},
	checkVersion: func(k objectKind, st *store, old, sent objectMeta) error {
		if st.unified && sent.ResourceVersion == "" {
			return &Error{Code: http.StatusUnprocessableEntity, Status: "Invalid", Message: fmt.Sprintf(
				"%s %q is invalid: metadata.resourceVersion: Invalid value: 0: must be specified for an update", k.resource(), old.Name)}
		}
		return refuseStale(k, st, old, sent)
	},
	save: func(st *store, sent resource, _ identity) (string, error) {
		p := Playlist{Name: sent.Metadata.Name, Labels: sent.Metadata.Labels, Annotations: sent.Metadata.Annotations}
		if err := json.Unmarshal(sent.Spec, &p.PlaylistSpec); err != nil {
			return "", badRequest("Playlist cannot be handled as a Playlist: " + err.Error())
		}
		st.savePlaylist(p)
		return p.Name, nil
	},
	remove: func(st *store, name string) error {
		delete(st.playlists, name)
		return nil
	},
}

func (st *store) savePlaylist(p Playlist) {
	if !st.unified {
		p.Labels, p.Annotations = nil, nil
	}
	saved := &playlist{Playlist: p, revision: next(&st.ids.playlistRevision)}
	if old := st.playlists[p.Name]; old != nil {
		saved.ID, saved.created = old.ID, old.created
	} else {
		saved.ID, saved.created = next(&st.ids.playlist), authoredNow(person).at
	}
	st.playlists[p.Name] = saved
}

// Playlist returns a playlist by its name.
func (o *Org) Playlist(name string) (Playlist, bool) {
	st, done := o.open()
	defer done()
	if p := st.playlists[name]; p != nil {
		return p.snapshot(), true
	}
	return Playlist{}, false
}

// Playlists returns all playlists, sorted by name.
func (o *Org) Playlists() []Playlist {
	st, done := o.open()
	defer done()
	return snapshots(st.playlists, (*playlist).snapshot)
}

// SavePlaylist creates or replaces a playlist, as a person or another tool does. It ignores the ID.
func (o *Org) SavePlaylist(p Playlist) {
	st, done := o.open()
	defer done()
	st.savePlaylist(p)
}

// DeletePlaylist deletes a playlist, if it exists.
func (o *Org) DeletePlaylist(name string) {
	st, done := o.open()
	defer done()
	delete(st.playlists, name)
}
