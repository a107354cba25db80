package standin

import (
	"encoding/json"
	"fmt"
)

// LibraryPanel is a copy of a stored library panel.
type LibraryPanel struct {
	ID, Version          int64
	UID, Name, FolderUID string
	Model                map[string]any
}

func (p *libraryPanel) snapshot() LibraryPanel {
	return LibraryPanel{ID: p.ID, Version: p.Version, UID: p.UID, Name: p.Name, FolderUID: p.FolderUID, Model: mustDecode(p.model)}
}

// AddLibraryPanel makes a text panel that is named after its uid.
func (o *Org) AddLibraryPanel(uid, folderUID string) error {
	st, done := o.open()
	defer done()
	_, err := st.createLibraryPanel(uid, uid, folderUID, model{"type": "text", "title": uid}, person)
	return err
}

// HasLibraryPanel reports whether the library panel exists.
func (o *Org) HasLibraryPanel(uid string) bool {
	st, done := o.open()
	defer done()
	return st.libraryPanels[uid] != nil
}

// LibraryPanel returns the library panel with the uid.
func (o *Org) LibraryPanel(uid string) (LibraryPanel, bool) {
	st, done := o.open()
	defer done()
	if p := st.libraryPanels[uid]; p != nil {
		return p.snapshot(), true
	}
	return LibraryPanel{}, false
}

// LibraryPanels returns every library panel, by uid.
func (o *Org) LibraryPanels() []LibraryPanel {
	st, done := o.open()
	defer done()
	return snapshots(st.libraryPanels, (*libraryPanel).snapshot)
}

// EditLibraryPanel saves a new version of a panel's model. Edit must not call the Server.
func (o *Org) EditLibraryPanel(uid string, edit func(model map[string]any)) error {
	st, done := o.open()
	defer done()
	p, err := st.findLibraryPanel(uid)
	if err != nil {
		return err
	}
	patched, m := *p, mustDecode(p.model)
	edit(m)
	raw, err := json.Marshal(m)
	if err != nil {
		return fmt.Errorf("encode library panel: %w", err)
	}
	return st.patchLibraryPanel(uid, &patched, mustDecode(raw), person)
}

// DeleteLibraryPanel deletes a library panel that no dashboard uses.
func (o *Org) DeleteLibraryPanel(uid string) error {
	st, done := o.open()
	defer done()
	_, err := st.dropLibraryPanel(uid, true)
	return err
}

// MoveLibraryPanel patches a panel's folder.
func (o *Org) MoveLibraryPanel(uid, folderUID string) error {
	st, done := o.open()
	defer done()
	p, err := st.findLibraryPanel(uid)
	if err != nil {
		return err
	}
	patched := *p
	patched.FolderUID = folderUID
	return st.patchLibraryPanel(uid, &patched, mustDecode(p.model), person)
}
