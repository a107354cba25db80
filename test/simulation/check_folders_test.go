package simulation

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"
)

func (v view) checkFolders() (problems []string) {
	complain := func(format string, args ...any) {
		problems = append(problems, v.instance.name+": "+fmt.Sprintf(format, args...))
	}
	for name, s := range v.model.folders {
		if v.resolves(name) && !slices.ContainsFunc(v.folderUIDs(), func(uid string) bool {
			return v.isHome(uid, spec{folderRef: name}) && v.path(uid) == v.declaredPath(name)
		}) {
			complain("GrafanaFolder %s %+v is not in place", name, s)
		}
	}

	occupied, seen := sets.New[string](), sets.New[[2]string]()
	for _, d := range v.dashboards {
		occupied.Insert(d.FolderUID)
	}
	for _, p := range v.snapshot.parts {
		occupied.Insert(p.folderUID)
	}
	for _, f := range v.snapshot.folders {
		occupied.Insert(f.ParentUID)
	}
	for uid, f := range v.snapshot.folders {
		if v.instance.isForeignFolder(uid) {
			continue
		}
		if seen.Has([2]string{f.ParentUID, f.Title}) {
			complain("folder %s was made twice", v.path(uid))
		}
		seen.Insert([2]string{f.ParentUID, f.Title})
		if !occupied.Has(uid) && !v.mayStayEmpty(uid) {
			complain("folder %s (%s) is left over and empty", uid, v.path(uid))
		}
	}
	return problems
}

func (v view) declaredPath(name string) string {
	s := v.model.folders[name]
	if s.parentRef == "" {
		return s.title
	}
	return v.declaredPath(s.parentRef) + "/" + s.title
}

// resolves reports whether a GrafanaFolder is declared and nothing stands in its way.
func (v view) resolves(name string) bool {
	s, declared := v.model.folders[name]
	if !declared || v.instance.isForeignFolder(s.uid) || s.parentRef != "" && !v.resolves(s.parentRef) {
		return false
	}
	for _, f := range v.instance.foreignFolders {
		if v.uniqueTitles() && s.uid != "" && f.Title == s.title && f.ParentUID == v.model.folders[s.parentRef].uid {
			return false
		}
	}
	return true
}

// isHome reports whether a folder is one that a spec asks for.
func (v view) isHome(uid string, s spec) bool {
	switch s.folderRef {
	case "":
		return v.path(uid) == cmp.Or(s.path, v.namespace)
	case titledFolder:
		return v.path(uid) == titledFolder
	}
	return uid == folderUID(s.folderRef)
}

// mayStayEmpty is true of a declared folder, and of one that a stuck resource may still belong in.
func (v view) mayStayEmpty(uid string) bool {
	for name := range v.model.folders {
		if v.isHome(uid, spec{folderRef: name}) || name == childFolder && !v.resolves(name) && uid == folderUID(parentFolder) {
			return true
		}
	}
	for _, r := range v.live() {
		stuck := !v.arrived(r) && (r.spec.selects(v.instance) || !r.spec.selectsAny() || !r.family.winner().parses())
		if stuck && slices.ContainsFunc(r.homes.UnsortedList(), func(s spec) bool { return v.isHome(uid, s) }) {
			return true
		}
	}
	return slices.ContainsFunc(v.liveParts(panelKind), func(p *part) bool { return v.partStuck(p) && p.homes.Has(v.path(uid)) })
}
