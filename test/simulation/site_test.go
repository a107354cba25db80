package simulation

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"hashboard.dev/hashboard/test/standin"
)

// site is one Grafana, and what people have done in it.
type site struct {
	name   string
	server *standin.Server
	org    *standin.Org

	places map[string]*place
	// These are people's own, as they left them.
	foreignDashboards map[string]standin.Dashboard
	foreignFolders    map[string]standin.Folder
	lastDeletion      time.Time

	slots map[partKey]*slot
	// firstDefault was the default at a checkpoint, and its incumbent has asked for that ever since.
	firstDefault *slot
}

func newSite(name string, server *standin.Server) *site {
	return &site{
		name: name, server: server, org: server.Org(1), places: map[string]*place{}, slots: map[partKey]*slot{},
		foreignDashboards: map[string]standin.Dashboard{}, foreignFolders: map[string]standin.Folder{},
	}
}

func (s *site) place(uid string) *place {
	if s.places[uid] == nil {
		s.places[uid] = &place{site: s, uid: uid, versions: sets.New[string]()}
	}
	return s.places[uid]
}

func (s *site) isForeignDashboard(uid string) bool { return s.foreignDashboards[uid].UID != "" }
func (s *site) isForeignFolder(uid string) bool    { return s.foreignFolders[uid].UID != "" }

// snapshot is what a site holds, by uid.
type snapshot struct {
	site       *site
	dashboards map[string]standin.Dashboard
	folders    map[string]standin.Folder
	parts      map[partKey]heldPart
}

func (s *site) look() snapshot {
	held := snapshot{s, map[string]standin.Dashboard{}, map[string]standin.Folder{}, s.lookAtParts()}
	for _, dashboard := range s.org.Dashboards() {
		held.dashboards[dashboard.UID] = dashboard
	}
	for _, folder := range s.org.Folders() {
		held.folders[folder.UID] = folder
	}
	return held
}

func (s snapshot) dashboardUIDs() []string { return slices.Sorted(maps.Keys(s.dashboards)) }
func (s snapshot) folderUIDs() []string    { return slices.Sorted(maps.Keys(s.folders)) }

func (s snapshot) ours(p *place) (standin.Dashboard, bool) {
	held, exists := s.dashboards[p.uid]
	return held, exists && !s.site.isForeignDashboard(p.uid)
}

// path is a folder's titles from the top, and General for the top itself.
func (s snapshot) path(uid string) string {
	switch folder := s.folders[uid]; {
	case uid == "":
		return "General"
	case folder.ParentUID == "":
		return folder.Title
	default:
		return s.path(folder.ParentUID) + "/" + folder.Title
	}
}

func (s snapshot) describe() (lines []string) {
	for _, uid := range s.dashboardUIDs() {
		d := s.dashboards[uid]
		lines = append(lines, fmt.Sprintf("%s: dashboard %s %q v%d from %s in %s", s.site.name, uid, d.Title, d.Version, origin(d), s.path(d.FolderUID)))
	}
	for _, uid := range s.folderUIDs() {
		lines = append(lines, fmt.Sprintf("%s: folder %s at %s", s.site.name, uid, s.path(uid)))
	}
	for _, key := range s.partKeys() {
		lines = append(lines, fmt.Sprintf("%s: %s %s %+v", s.site.name, key.kind, key.uid, s.parts[key]))
	}
	return lines
}

// origin names the generation, or the person, that a dashboard came from.
func origin(d standin.Dashboard) string {
	description, _ := d.JSON["description"].(string)
	return description
}
