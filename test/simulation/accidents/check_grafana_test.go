package accidents

import (
	"fmt"
	"path"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
)

// key names an object in Grafana by its uid. A folder goes by its path, as the operator chooses some folders' uids.
type key struct{ kind, name string }

func (k key) String() string { return k.kind + " " + k.name }

// object is what is declared of an object, or what Grafana holds.
type object struct {
	id            int64
	title, folder string
	// holder is the namespace/name in the mark. For a set's member, only the start of that is declared.
	holder string
}

// declaredOn returns what a Grafana should hold. The second tenant came last, so nothing is its own.
func (p *repo) declaredOn(name string) map[key]object {
	declared := map[key]object{}
	label := filter(p.grafanas, func(g *grafana) bool { return g.name == name })[0].label
	for _, r := range p.ofTeams() {
		if !slices.Contains(r.selects, label) {
			continue
		}
		holder := r.namespace + "/" + r.name
		switch r.kind {
		case folderKind:
			declared[key{folderKind, r.name}] = object{}
		case groupKind:
			declared[key{r.kind, r.id}], declared[key{folderKind, r.folder}] = object{folder: r.folder, holder: holder}, object{}
		case pointKind, policyKind, routeKind:
			declared[key{r.kind, r.id}] = object{}
		case datasourceKind, panelKind:
			declared[key{r.kind, r.uid}] = object{title: r.uid, folder: r.folder, holder: holder}
		}
		for _, c := range p.sourcesOf(r) {
			if c.emptied {
				continue
			} else if c.item != "" {
				c.declareItem(declared, holder)
				continue
			}
			declared[key{dashboardKind, c.family}] = object{title: c.title(), folder: r.folder, holder: holder}
			for folder := r.folder; folder != "."; folder = path.Dir(folder) {
				declared[key{folderKind, folder}] = object{}
			}
		}
	}
	return declared
}

// read returns what a Grafana holds.
func (s *instance) read() map[key]object {
	org, held := s.server.Org(1), map[key]object{}
	pathOf := func(uid string) (titles string) {
		for folder, ok := org.Folder(uid); ok; folder, ok = org.Folder(folder.ParentUID) {
			titles = path.Join(folder.Title, titles)
		}
		return titles
	}
	for _, f := range org.Folders() {
		k := key{folderKind, pathOf(f.UID)}
		if _, twice := held[k]; twice {
			k.name += " (again, as " + f.UID + ")"
		}
		held[k] = object{id: f.ID}
	}
	for _, d := range org.Dashboards() {
		held[key{dashboardKind, d.UID}] = object{d.ID, d.Title, pathOf(d.FolderUID), holderIn(d.JSON)}
	}
	for _, d := range org.Datasources() {
		held[key{datasourceKind, d.UID}] = object{d.ID, d.Name, "", holderIn(d.JSONData)}
	}
	for _, p := range org.LibraryPanels() {
		held[key{panelKind, p.UID}] = object{p.ID, p.Name, pathOf(p.FolderUID), holderIn(p.Model)}
	}
	readAlerting(org, pathOf, held)
	return held
}

func holderIn(content fields) string {
	mark, _ := content["__hashboard"].(fields)
	holder, _ := mark["resource"].(string)
	return holder
}

// checkKept is the invariant, which holds at every moment: no wait can undo a breach of it.
func (r *run) checkKept() {
	GinkgoHelper()
	var problems []string
	for _, s := range r.instances {
		held := s.read()
		for k, id := range s.ids {
			switch is, there := held[k]; {
			case !there:
				problems = append(problems, fmt.Sprintf("%s: %s was removed", s.name, k))
			case is.id != id:
				problems = append(problems, fmt.Sprintf("%s: %s was recreated: its id was %d and is %d", s.name, k, id, is.id))
			case is.title == tenantTitle, strings.HasPrefix(is.holder, r.repo.tenant+"/"):
				problems = append(problems, fmt.Sprintf("%s: %s went to the second tenant: %+v", s.name, k, is))
			}
		}
	}
	slices.Sort(problems)
	r.require(problems)
}

func (r *run) differencesInGrafana() (problems []string) {
	for _, s := range r.instances {
		declared, held := r.repo.declaredOn(s.name), s.read()
		for k, want := range declared {
			switch is, there := held[k]; {
			case !there:
				problems = append(problems, fmt.Sprintf("%s: %s is missing", s.name, k))
			case is.title != want.title, is.folder != want.folder, !strings.HasPrefix(is.holder, want.holder):
				problems = append(problems, fmt.Sprintf("%s: %s is %+v, and declared as %+v", s.name, k, is, want))
			}
		}
		for k, is := range held {
			if _, wanted := declared[k]; !wanted {
				problems = append(problems, fmt.Sprintf("%s: %s is left over: %+v", s.name, k, is))
			}
		}
	}
	slices.Sort(problems)
	return problems
}

// noteIDs adds the objects that are new. It never replaces an id, so a recreated object can't slip in.
func (s *instance) noteIDs() {
	for k, is := range s.read() {
		if _, known := s.ids[k]; !known {
			s.ids[k] = is.id
		}
	}
}
