package simulation

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"
)

// releasePanels checks that a deleted GrafanaLibraryPanel stays only while it is
// in use, and then deletes the dashboards that use it. Left terminating, it would
// delay every removal of a folder or datasource by half a minute.
func (r *run) releasePanels() {
	for deadline := time.Now().Add(timeout); ; time.Sleep(100 * time.Millisecond) {
		gone := r.goneParts()
		waiting := filter(r.parts, func(p *part) bool { return p.kind == panelKind && p.deleted && !gone.Has(p) })
		if len(waiting) == 0 {
			return
		}
		var problems []string
		users := sets.New[*target]()
		for _, at := range r.instances {
			v := view{r.model, at.read(), gone}
			problems = append(problems, v.checkParts(panelKind)...)
			for _, s := range at.slots {
				if v.pinned(s) && slices.ContainsFunc(waiting, func(p *part) bool { return p.trail.Has(s) }) &&
					!slices.ContainsFunc(r.parts, func(p *part) bool { return p.wants(s) }) {
					for _, uid := range v.users(s) {
						users.Insert(at.target(uid))
					}
				}
			}
		}
		if len(problems) == 0 {
			for _, dashboard := range filter(r.live(), func(d *resource) bool { return d.trail.HasAny(users.UnsortedList()...) }) {
				r.undeclare(dashboard)
			}
		}
		if time.Now().After(deadline) {
			r.require(append(problems, waiting[0].String()+" is still terminating"))
		}
	}
}

// goneParts must be read before the Grafanas, which a part cleans before it goes.
func (r *run) goneParts() sets.Set[*part] {
	return sets.New(filter(r.parts, func(p *part) bool { return p.deleted && !r.Exists(p.ref()) })...)
}
