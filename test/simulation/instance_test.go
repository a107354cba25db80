package simulation

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"hashboard.dev/hashboard/test/standin"
)

// instance is one Grafana, and what people have done in it.
type instance struct {
	name   string
	server *standin.Server
	org    *standin.Org

	targets map[string]*target
	// These are people's own, as they left them.
	foreignDashboards map[string]standin.Dashboard
	foreignFolders    map[string]standin.Folder
	lastDeletion      time.Time

	slots map[partKey]*slot
	// firstDefault was the default at a checkpoint, and its incumbent has asked for that ever since.
	firstDefault *slot
}

func newInstance(name string, server *standin.Server) *instance {
	return &instance{
		name: name, server: server, org: server.Org(1), targets: map[string]*target{}, slots: map[partKey]*slot{},
		foreignDashboards: map[string]standin.Dashboard{}, foreignFolders: map[string]standin.Folder{},
	}
}

func (s *instance) target(uid string) *target {
	if s.targets[uid] == nil {
		s.targets[uid] = &target{instance: s, uid: uid, versions: sets.New[string]()}
	}
	return s.targets[uid]
}

func (s *instance) isForeignDashboard(uid string) bool { return s.foreignDashboards[uid].UID != "" }
func (s *instance) isForeignFolder(uid string) bool    { return s.foreignFolders[uid].UID != "" }

// snapshot is what an instance holds, by uid.
type snapshot struct {
	instance   *instance
	dashboards map[string]standin.Dashboard
	folders    map[string]standin.Folder
	parts      map[partKey]heldPart
}

func (s *instance) read() snapshot {
	held := snapshot{s, map[string]standin.Dashboard{}, map[string]standin.Folder{}, s.readParts()}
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

func (s snapshot) ours(p *target) (standin.Dashboard, bool) {
	held, exists := s.dashboards[p.uid]
	return held, exists && !s.instance.isForeignDashboard(p.uid)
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
		lines = append(lines, fmt.Sprintf("%s: dashboard %s %q v%d from %s in %s", s.instance.name, uid, d.Title, d.Version, origin(d), s.path(d.FolderUID)))
	}
	for _, uid := range s.folderUIDs() {
		lines = append(lines, fmt.Sprintf("%s: folder %s at %s", s.instance.name, uid, s.path(uid)))
	}
	for _, key := range s.partKeys() {
		lines = append(lines, fmt.Sprintf("%s: %s %s %+v", s.instance.name, key.kind, key.uid, s.parts[key]))
	}
	return lines
}

// origin names the generation, or the person, that a dashboard came from.
func origin(d standin.Dashboard) string {
	description, _ := d.JSON["description"].(string)
	return description
}
