package standin

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
)

var (
	errLibraryNotFound = httpError(http.StatusNotFound, "library element could not be found")
	errLibraryTaken    = badRequest("library element with that name or UID already exists")
)

type libraryPanel struct {
	ID, Version          int64
	UID, Name, FolderUID string
	// listedIn is the column folder_uid, which lists, counts and folder deletion use. FolderUID imitates the column
	// folder_id, which a read of one panel uses.
	listedIn          string
	model             json.RawMessage
	kind, description string
	created, updated  authorship
}

// putLibraryPanel stores p in place of the panel that had oldUID, if any.
func (st *store) putLibraryPanel(oldUID string, p *libraryPanel, m model) error {
	if err := checkUID(p.UID); err != nil {
		return err
	}
	if !st.folderExists(p.FolderUID) {
		return errFolderNotFound
	}
	for _, other := range st.libraryPanels {
		if other.UID != oldUID && (other.UID == p.UID || (other.Name == p.Name && other.FolderUID == p.FolderUID)) {
			return errLibraryTaken
		}
	}

	// Grafana copies these between the model and its columns, in whichever direction has a value.
	p.kind, p.description = cmp.Or(m.text("type"), p.kind), cmp.Or(m.text("description"), p.description)
	m["type"], m["description"] = p.kind, p.description
	m["libraryPanel"] = model{"uid": p.UID}
	p.model = mustEncode(m)
	if p.ID == 0 {
		p.ID = next(&st.ids.libraryPanel)
	}
	delete(st.libraryPanels, oldUID)
	st.libraryPanels[p.UID] = p
	return nil
}

func (st *store) createLibraryPanel(uid, name, folderUID string, m model, by identity) (*libraryPanel, error) {
	now := authoredNow(by)
	p := &libraryPanel{Version: 1, UID: uidOrNew(uid), Name: name, FolderUID: rootAsEmpty(folderUID), created: now, updated: now}
	p.listedIn = p.FolderUID
	return p, st.putLibraryPanel("", p, m)
}

func (st *store) findLibraryPanel(uid string) (*libraryPanel, error) {
	if p := st.libraryPanels[uid]; p != nil {
		return p, nil
	}
	return nil, errLibraryNotFound
}

// patchLibraryPanel stores patched as the next version of the panel that has the uid.
func (st *store) patchLibraryPanel(uid string, patched *libraryPanel, m model, by identity) error {
	patched.Version, patched.updated = patched.Version+1, authoredNow(by)
	if !st.forwardsSaves {
		// Before 13.1 the update skips an empty folder, so a move to the top level changes nothing.
		patched.FolderUID = cmp.Or(patched.FolderUID, st.libraryPanels[uid].FolderUID)
	}
	// From 11.6 to 13.0, a move does not update folder_uid.
	if !st.apis || st.forwardsSaves {
		patched.listedIn = patched.FolderUID
	}
	return st.putLibraryPanel(uid, patched, m)
}

// dropLibraryPanel deletes a panel. If refuseInUse is true, it refuses a panel that is in use.
func (st *store) dropLibraryPanel(uid string, refuseInUse bool) (*libraryPanel, error) {
	p, err := st.findLibraryPanel(uid)
	if err != nil {
		return nil, err
	}
	if refuseInUse && st.connections(uid) > 0 {
		return nil, httpError(http.StatusForbidden, "the library element has connections")
	}
	delete(st.libraryPanels, uid)
	return p, nil
}

// connections counts the dashboards that use a library panel.
func (st *store) connections(uid string) int {
	count := 0
	for _, d := range st.dashboards {
		if slices.Contains(d.libraryPanels, uid) {
			count++
		}
	}
	return count
}
