package simulation

import (
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"hashboard.dev/hashboard/test/harness"
)

const (
	maxDashboards = 6
	noInstance    = "typo"
	// The GrafanaFolders: two with a uid, of which one may be inside the other, and one known by its title.
	parentFolder, childFolder, titledFolder = "team", "squad", "shared"
)

var (
	instances   = []string{"", "", "", "main", "main", "second", "second", noInstance}
	paths       = []string{"", "General", "Ops", "Ops/Web", "Ops/Db", "Dev/Web"}
	folderNames = []string{parentFolder, childFolder, titledFolder}
)

func folderUID(name string) string { return "uid-" + name }

func randomSpec(d *dice) spec {
	return spec{instance: pick(d, instances)}.withFolder(d)
}

func (s spec) withFolder(d *dice) spec {
	if s.path, s.folderRef = pick(d, paths), ""; d.oneIn(3) {
		s.path, s.folderRef = "", pick(d, folderNames)
	}
	return s
}

func (r *run) createDashboard(d *dice) {
	if len(r.live()) >= maxDashboards {
		return
	}
	s := randomSpec(d)
	if d.oneIn(2) {
		s.uid = pick(d, uids)
	}
	r.create(pick(d, r.families), s)
}

func (r *run) create(f *family, s spec) {
	created := &resource{
		name: fmt.Sprintf("%s-%d", f.name, r.next()), family: f,
		specs: sets.New[spec](), homes: sets.New[spec](), goods: sets.New[version](), trail: sets.New[*target](),
	}
	r.resources = append(r.resources, created)
	r.declare(created, s)
}

func (r *run) declare(dashboard *resource, s spec) {
	r.say("apply GrafanaDashboard %s %v", dashboard.name, s)
	f := dashboard.family
	r.Apply(harness.Dashboard(dashboard.name), "resyncPeriod: "+resyncPeriod.String()+"\n"+
		fmt.Sprintf("configMapSelector: {matchLabels: {%s: %s}, superseded: %s}\n", familyLabel, f.name, f.policy)+
		optional("uid: %q", s.uid)+optional("instanceSelector: {matchLabels: {instance: %q}}", s.instance)+
		optional("folder: %q", s.path)+optional("folderRef: %q", s.folderRef))
	dashboard.spec = s
	r.note()
}

func optional(line, value string) string {
	if value == "" {
		return ""
	}
	return fmt.Sprintf(line, value) + "\n"
}

func (r *run) undeclare(dashboard *resource) {
	r.say("delete GrafanaDashboard %s", dashboard.name)
	deleteResource(r.Env, harness.Dashboard(dashboard.name))
	dashboard.deleted = true
	r.note()
}

func (r *run) deleteDashboard(d *dice) {
	if dashboard := pick(d, r.live()); dashboard != nil {
		r.undeclare(dashboard)
	}
}

func (r *run) renameDashboard(d *dice) {
	switch old := pick(d, r.live()); {
	case old == nil:
	case d.oneIn(2):
		r.create(old.family, old.spec)
		r.undeclare(old)
	default:
		r.undeclare(old)
		r.create(old.family, old.spec)
	}
}

func (r *run) edit(d *dice, change func(*spec)) {
	if dashboard := pick(d, r.live()); dashboard != nil {
		s := dashboard.spec
		if change(&s); s != dashboard.spec {
			r.declare(dashboard, s)
		}
	}
}

func (r *run) changeUID(d *dice) {
	r.edit(d, func(s *spec) { s.uid = pick(d, append([]string{"", "", ""}, uids...)) })
}

func (r *run) changeFolder(d *dice) { r.edit(d, func(s *spec) { *s = s.withFolder(d) }) }

func (r *run) changeSelector(d *dice) { r.edit(d, func(s *spec) { s.instance = pick(d, instances) }) }

func (r *run) applyFolder(d *dice) {
	name := pick(d, folderNames)
	s := folderSpec{title: name}
	if name != titledFolder {
		s.uid, s.title = folderUID(name), name+pick(d, []string{"", " 2"})
	}
	if name == childFolder && d.oneIn(2) {
		s.parentRef = parentFolder
	}
	// An apply to one that is still terminating would vanish with it.
	if before, declared := r.folders[name]; s == before || !declared && r.Exists(harness.Folder(name)) {
		return
	}
	r.say("apply GrafanaFolder %s %+v", name, s)
	r.Apply(harness.Folder(name), "resyncPeriod: "+resyncPeriod.String()+"\n"+
		optional("uid: %q", s.uid)+optional("title: %q", s.title)+optional("parentFolderRef: %q", s.parentRef))
	r.folders[name] = s
}

func (r *run) deleteFolder(d *dice) {
	if name := pick(d, slices.Sorted(maps.Keys(r.folders))); name != "" {
		r.say("delete GrafanaFolder %s", name)
		deleteResource(r.Env, harness.Folder(name))
		delete(r.folders, name)
	}
}
