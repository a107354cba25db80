package standin

import (
	"maps"
	"net/http"
	"slices"
	"strings"
)

// maxFolderLevels is one more than Grafana's depth limit of 4, which does not count the top level.
const maxFolderLevels = 5

var (
	errFolderNotFound   = &Error{Code: http.StatusNotFound, Status: "not-found", Message: "folder not found"}
	errFolderChanged    = &Error{Code: http.StatusPreconditionFailed, Status: "version-mismatch", Message: "the folder has been changed by someone else"}
	errFolderTooDeep    = &Error{Code: http.StatusBadRequest, MessageID: "folder.maximum-depth-reached", Message: "Maximum nested folder depth reached"}
	errFolderCycle      = &Error{Code: http.StatusBadRequest, MessageID: "folder.circular-reference", Message: "Circular reference detected"}
	errFolderNotEmpty   = &Error{Code: http.StatusBadRequest, MessageID: "folder.not-empty", Message: "Folder cannot be deleted: folder is not empty"}
	errFolderUIDTaken   = httpError(http.StatusConflict, "a folder/dashboard with the same uid already exists")
	errFolderTitleTaken = httpError(http.StatusConflict, "a folder with the same name already exists in the current location")
	errFolderInUse      = httpError(http.StatusForbidden, "Folder could not be deleted because it contains library elements in use")
	errNestingOff       = httpError(http.StatusNotFound, "To use this service, you need to activate nested folder feature.")
)

type folder struct {
	Folder
	created, updated authorship
}

func (f *folder) entry() *indexEntry {
	return &indexEntry{entryKey: entryKey{uid: f.UID, isFolder: true}, id: f.ID, title: f.Title, parentUID: f.ParentUID}
}

func (st *store) findFolder(uid string) (*folder, error) {
	if f := st.folders[uid]; f != nil {
		return f, nil
	}
	return nil, errFolderNotFound
}

// folderExists also accepts the root.
func (st *store) folderExists(uid string) bool { return uid == "" || st.folders[uid] != nil }

func (st *store) folderUIDByID(id int64) string {
	for _, f := range st.folders {
		if f.ID == id {
			return f.UID
		}
	}
	return ""
}

// ancestry returns the folders from the top level down to uid itself.
func (st *store) ancestry(uid string) []*folder {
	f := st.folders[uid]
	if f == nil {
		return nil
	}
	return append(st.ancestry(f.ParentUID), f)
}

// subtree maps uid and each folder under it to its level, counting uid as 1.
func (st *store) subtree(uid string) map[string]int {
	levels := map[string]int{}
	for candidate := range st.folders {
		for f, level := st.folders[candidate], 1; f != nil; f, level = st.folders[f.ParentUID], level+1 {
			if f.UID == uid {
				levels[candidate] = level
			}
		}
	}
	return levels
}

func (st *store) createFolder(uid, title, parentUID string, by identity) (*folder, error) {
	uid, title, parentUID = strings.TrimSpace(uid), strings.TrimSpace(title), rootAsEmpty(parentUID)
	if !st.nestedFolders {
		parentUID = ""
	}
	if err := st.checkNewFolderUID(uid); err != nil {
		return nil, err
	}
	switch {
	case uid != "" && uid == parentUID:
		return nil, badRequest("folder cannot be parent of itself")
	case !st.folderExists(parentUID):
		return nil, errFolderNotFound
	case len(st.ancestry(parentUID)) >= maxFolderLevels:
		return nil, errFolderTooDeep
	}
	if err := st.checkFolderTitle(uid, title, parentUID); err != nil {
		return nil, err
	}

	now := authoredNow(by)
	f := &folder{
		Folder: Folder{
			ID: next(&st.ids.entry), Version: 1, UID: uidOrNew(uid), Title: title, ParentUID: parentUID,
			Permissions: defaultPermissions(by, parentUID),
		},
		created: now, updated: now,
	}
	st.folders[f.UID] = f
	st.reindex(nil, f.entry())
	return f, nil
}

func (st *store) checkNewFolderUID(uid string) error {
	switch {
	case uid == generalUID || uid == "sharedwithme":
		return badRequest("invalid uid for folder provided")
	case st.folders[uid] != nil && st.nestedFolders && !st.apis:
		return errFolderUIDTaken
	case st.folders[uid] != nil:
		return errFolderChanged
	case st.dashboards[uid] != nil && !st.unified:
		return errTypeMismatch
	}
	return checkUID(uid)
}

func (st *store) checkFolderTitle(uid, title, parentUID string) error {
	holder, taken := st.titles[siblingTitle{parentUID, title}]
	switch {
	case title == "":
		return badRequest("folder title cannot be empty")
	case strings.EqualFold(title, generalTitle):
		return badRequest("A folder with that name already exists")
	case !taken || holder == uid:
		return nil
	case st.folders[holder] != nil:
		return errFolderTitleTaken
	}
	return badRequest("Folder name cannot be the same as one of its dashboards")
}

// updateFolder gives a folder its new title and parent.
func (st *store) updateFolder(f *folder, title, parentUID string, by identity) error {
	title = strings.TrimSpace(title)
	if err := st.checkFolderTitle(f.UID, title, parentUID); err != nil {
		return err
	}
	if st.unified && title == f.Title && parentUID == f.ParentUID {
		return nil
	}
	if title != f.Title {
		st.resetRulesIn(f.UID)
	}
	before := f.entry()
	f.Title, f.ParentUID, f.Version, f.updated = title, parentUID, f.Version+1, authoredNow(by)
	st.reindex(before, f.entry())
	return nil
}

func (st *store) moveFolder(uid, parentUID string, by identity) (*folder, error) {
	parentUID = rootAsEmpty(parentUID)
	f, moved := st.folders[uid], st.subtree(uid)
	switch {
	case !st.nestedFolders:
		return nil, errNestingOff
	case f == nil || !st.folderExists(parentUID):
		return nil, errFolderNotFound
	case moved[parentUID] > 0:
		return nil, errFolderCycle
	case len(st.ancestry(parentUID))+slices.Max(slices.Collect(maps.Values(moved))) > maxFolderLevels:
		return nil, errFolderTooDeep
	}
	return f, st.updateFolder(f, f.Title, parentUID, by)
}

// dropFolder deletes a folder with everything in it, whoever made it.
func (st *store) dropFolder(uid string, forceDeleteRules bool) error {
	deleted := st.subtree(uid)
	if len(deleted) == 0 {
		return errFolderNotFound
	}
	for _, panel := range st.libraryPanels {
		if deleted[panel.listedIn] > 0 && st.connections(panel.UID) > 0 {
			return errFolderInUse
		}
	}
	// Grafana deletes the folder's own library panels before it checks for rules, and a refusal doesn't bring them back.
	maps.DeleteFunc(st.libraryPanels, func(_ string, p *libraryPanel) bool { return p.listedIn == uid })
	for _, r := range st.alertRules {
		if deleted[r.FolderUID] > 0 && !forceDeleteRules {
			return errFolderNotEmpty
		}
	}

	maps.DeleteFunc(st.libraryPanels, func(_ string, p *libraryPanel) bool { return deleted[p.listedIn] > 0 })
	for _, r := range st.alertRules {
		if deleted[r.FolderUID] > 0 {
			st.removeRule(r.UID)
		}
	}
	for _, d := range st.dashboards {
		if deleted[d.folderUID] > 0 {
			st.removeDashboard(d)
		}
	}
	for folderUID := range deleted {
		st.reindex(st.folders[folderUID].entry(), nil)
		delete(st.folders, folderUID)
	}
	return nil
}
