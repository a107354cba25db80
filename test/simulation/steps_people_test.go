package simulation

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"hashboard.dev/hashboard/test/standin"
)

// What people try can fail, as the operator may get there first. That is no step.

// requestGap is ample for a request that follows from a read. Grafana can't make
// a delete conditional, so no client could spare an object swapped in between the two.
const requestGap = 300 * time.Millisecond

func (r *run) pickOurs(d *dice) (snapshot, string) {
	held := pick(d, r.instances).read()
	return held, pick(d, filter(held.dashboardUIDs(), func(uid string) bool { return !held.instance.isForeignDashboard(uid) }))
}

func (r *run) editInBrowser(d *dice) {
	held, uid := r.pickOurs(d)
	edits := map[string]func(map[string]any){
		"retitle":       func(json map[string]any) { json["title"] = "edited " + uid },
		"add a key to":  func(json map[string]any) { json["timezone"] = "utc" },
		"take a key of": func(json map[string]any) { delete(json, "panels") },
		"save again":    func(map[string]any) {},
	}
	if how := pick(d, slices.Sorted(maps.Keys(edits))); held.instance.org.EditInBrowser(uid, edits[how]) == nil {
		r.say("%s: people %s dashboard %s", held.instance.name, how, uid)
		held.instance.target(uid).tampered = true
	}
}

func (r *run) moveInBrowser(d *dice) {
	held, uid := r.pickOurs(d)
	if to := pick(d, append(held.folderUIDs(), "")); held.instance.org.MoveDashboard(uid, to) == nil {
		r.say("%s: people move dashboard %s to %s", held.instance.name, uid, held.path(to))
		// The folder may be on its way out already.
		held.instance.target(uid).tampered, held.instance.target(uid).destroyed = true, true
	}
}

func (r *run) deleteInBrowser(d *dice) {
	s := pick(d, r.instances)
	if uid := pick(d, s.read().dashboardUIDs()); s.org.DeleteDashboard(uid) == nil {
		r.say("%s: people delete dashboard %s", s.name, uid)
		delete(s.foreignDashboards, uid)
		s.target(uid).destroyed, s.lastDeletion = true, time.Now()
	}
}

func (r *run) renameFolderInBrowser(d *dice) {
	s, uid := pick(d, r.instances), folderUID(pick(d, []string{parentFolder, childFolder}))
	if !s.isForeignFolder(uid) && s.org.RenameFolder(uid, "renamed "+uid) == nil {
		r.say("%s: people rename folder %s", s.name, uid)
	}
}

func (r *run) deleteFolderInBrowser(d *dice) {
	s := pick(d, r.instances)
	before := s.read()
	if uid := pick(d, before.folderUIDs()); s.org.DeleteFolder(uid) == nil {
		r.say("%s: people delete folder %s (%s)", s.name, uid, before.path(uid))
		s.acceptLosses()
	}
}

// acceptLosses follows a deletion that takes an unknown number of objects with it.
func (s *instance) acceptLosses() {
	held := s.read()
	maps.DeleteFunc(s.foreignDashboards, func(uid string, d standin.Dashboard) bool { return origin(held.dashboards[uid]) != origin(d) })
	maps.DeleteFunc(s.foreignFolders, func(uid string, f standin.Folder) bool { return held.folders[uid].Title != f.Title })
	for uid, p := range s.targets {
		p.destroyed = p.destroyed || held.dashboards[uid].ID != p.id
	}
	for key, at := range s.slots {
		if key.kind == panelKind && at.foreign == nil && held.parts[key].id != at.id {
			at.lose()
		}
	}
	s.lastDeletion = time.Now()
}

// steadyFolders are those that the operator can't have found empty already, for
// the same reason as requestGap.
func (s snapshot) steadyFolders() []string {
	steady := []string{""}
	for _, uid := range s.folderUIDs() {
		if s.instance.isForeignFolder(uid) {
			steady = append(steady, uid)
		}
	}
	for _, uid := range s.dashboardUIDs() {
		if !s.instance.target(uid).tampered {
			steady = append(steady, s.dashboards[uid].FolderUID)
		}
	}
	return steady
}

func (r *run) saveOwnDashboard(d *dice) {
	s, author := pick(d, r.instances), fmt.Sprintf("person-%d", r.next())
	time.Sleep(time.Until(s.lastDeletion.Add(requestGap)))
	held := s.read()
	uid, title, folder := author, author, pick(d, held.steadyFolders())
	if d.oneIn(2) {
		uid = pick(d, uids)
	}
	if d.oneIn(2) {
		title = pick(d, r.families).name
	}
	if _, taken := held.dashboards[uid]; taken || r.uniqueTitles() && held.namesake(title, folder) != "" {
		return
	}
	if s.org.SaveDashboard(map[string]any{"uid": uid, "title": title, "description": author}, folder) != nil {
		return
	}

	for _, saved := range s.org.Dashboards() {
		switch p := s.target(saved.UID); {
		case saved.History[0].JSON["description"] == author:
			r.say("%s: people save their own dashboard %s %q in %s", s.name, uid, title, held.path(folder))
			s.foreignDashboards[uid] = standin.Dashboard{UID: uid, ID: saved.ID, Version: 1, FolderUID: folder, JSON: saved.History[0].JSON}
			p.incumbent = nil
		case origin(saved) == author:
			r.say("%s: people save over dashboard %s, which had just appeared", s.name, saved.UID)
			p.tampered = true
			p.versions.Insert(author)
		}
	}
}

func (s snapshot) namesake(title, folderUID string) string {
	for uid, d := range s.dashboards {
		if d.Title == title && d.FolderUID == folderUID {
			return uid
		}
	}
	return ""
}

func (r *run) createOwnFolder(d *dice) {
	s, own := pick(d, r.instances), fmt.Sprintf("person-%d", r.next())
	time.Sleep(time.Until(s.lastDeletion.Add(requestGap)))
	held := s.read()
	folder := standin.Folder{UID: own, Version: 1, Title: pick(d, []string{own, "Ops", "Web", r.Namespace, parentFolder, titledFolder})}
	if d.oneIn(4) {
		folder.UID, folder.Title = folderUID(pick(d, []string{parentFolder, childFolder})), own
	}
	if d.oneIn(2) {
		folder.ParentUID = pick(d, held.steadyFolders())
	}
	if s.org.CreateFolder(folder.UID, folder.Title, folder.ParentUID) == nil {
		r.say("%s: people create their own folder %s %q in %s", s.name, folder.UID, folder.Title, held.path(folder.ParentUID))
		s.foreignFolders[folder.UID] = folder
	}
}
