package standin

import (
	"fmt"
	"maps"
	"slices"
)

// Org reads and changes one organisation as a user in the browser would, under Grafana's rules. Its methods make no
// HTTP request, so they are not logged and no fault affects them. An Org stays valid across Wipe.
type Org struct {
	server *Server
	id     int64
}

// AddOrg adds an empty organisation, with the admin as a member, unless it exists.
func (s *Server) AddOrg(id int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.orgs[id] == nil {
		s.orgs[id] = s.newStore(id)
	}
}

// Org returns an organisation. It panics if there is none with that id.
func (s *Server) Org(id int64) *Org {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.orgs[id] == nil {
		panic(fmt.Sprintf("standin: no organisation %d; call AddOrg first", id))
	}
	return &Org{server: s, id: id}
}

// open locks the database until done is called.
func (o *Org) open() (st *store, done func()) {
	o.server.mu.Lock()
	return o.server.orgs[o.id], o.server.mu.Unlock
}

// snapshots returns a copy of each stored object, sorted by uid.
func snapshots[Stored, Copy any](byUID map[string]Stored, snapshot func(Stored) Copy) []Copy {
	copies := make([]Copy, 0, len(byUID))
	for _, uid := range slices.Sorted(maps.Keys(byUID)) {
		copies = append(copies, snapshot(byUID[uid]))
	}
	return copies
}

// Folder is a copy of a stored folder.
type Folder struct {
	ID, Version           int64
	UID, Title, ParentUID string
	// Permissions holds the folder's own entries, not inherited ones.
	Permissions []Permission
}

func (f *folder) snapshot() Folder {
	copied := f.Folder
	copied.Permissions = slices.Clone(f.Permissions)
	return copied
}

// Folder returns the folder with the uid.
func (o *Org) Folder(uid string) (Folder, bool) {
	st, done := o.open()
	defer done()
	if f := st.folders[uid]; f != nil {
		return f.snapshot(), true
	}
	return Folder{}, false
}

// Folders returns the folders of every level, by uid.
func (o *Org) Folders() []Folder {
	st, done := o.open()
	defer done()
	return snapshots(st.folders, (*folder).snapshot)
}

// CreateFolder makes a folder. An empty uid is generated, and an empty parent is the top level.
func (o *Org) CreateFolder(uid, title, parentUID string) error {
	st, done := o.open()
	defer done()
	_, err := st.createFolder(uid, title, parentUID, person)
	return err
}

// RenameFolder changes a folder's title.
func (o *Org) RenameFolder(uid, title string) error {
	st, done := o.open()
	defer done()
	f, err := st.findFolder(uid)
	if err != nil {
		return err
	}
	return st.updateFolder(f, title, f.ParentUID, person)
}

// MoveFolder changes a folder's parent.
func (o *Org) MoveFolder(uid, parentUID string) error {
	st, done := o.open()
	defer done()
	_, err := st.moveFolder(uid, parentUID, person)
	return err
}

// DeleteFolder deletes a folder and all that is in it. Alert rules and library panels in use prevent it.
func (o *Org) DeleteFolder(uid string) error {
	st, done := o.open()
	defer done()
	return st.dropFolder(uid, false)
}

// SetFolderPermissions replaces a folder's own permissions.
func (o *Org) SetFolderPermissions(uid string, permissions []Permission) error {
	st, done := o.open()
	defer done()
	return st.setPermissions(uid, permissions)
}

// Annotations returns copies of the annotations, in the order they were made.
func (o *Org) Annotations() []Annotation {
	st, done := o.open()
	defer done()
	annotations := slices.Clone(st.annotations)
	for i, a := range annotations {
		annotations[i].Tags, annotations[i].Data = slices.Clone(a.Tags), slices.Clone(a.Data)
	}
	return annotations
}
