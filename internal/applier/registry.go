package applier

import (
	"cmp"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
)

// Resource is a kind of Argo CD's or Flux's that a Registry needs.
type Resource struct {
	schema.GroupVersionResource
	Kind string
	// Parse reduces an object's JSON to what the verdicts depend on.
	Parse func(encoded []byte) (Record, error)
}

// These are the kinds that a Registry needs.
var (
	Applications   = Resource{schema.GroupVersionResource{Group: "argoproj.io", Version: "v1alpha1", Resource: "applications"}, "Application", parseApplication}
	Projects       = Resource{schema.GroupVersionResource{Group: "argoproj.io", Version: "v1alpha1", Resource: "appprojects"}, "AppProject", parseProject}
	Kustomizations = Resource{schema.GroupVersionResource{Group: "kustomize.toolkit.fluxcd.io", Version: "v1", Resource: "kustomizations"}, "Kustomization", parseKustomization}
)

// Name identifies an object of one of those kinds.
type Name struct{ Kind, Namespace, Name string }

func (n Name) String() string { return n.Kind + " " + n.Namespace + "/" + n.Name }

type metadataJSON struct {
	Namespace         string `json:"namespace"`
	Name              string `json:"name"`
	Generation        int64  `json:"generation"`
	DeletionTimestamp string `json:"deletionTimestamp"`
}

// Record is a parsed Application, AppProject or Kustomization.
type Record interface {
	// marks returns the marks that its objects may have.
	marks() []Mark
	inventory(surroundings) inventory
}

// surroundings is what an Application's inventory depends on, beside the Application.
type surroundings struct {
	clusterNames []string
	// project returns nil for an AppProject that can't be read.
	project func(Name) *project
}

// Registry holds the appliers, and a verdict on each object that has a mark. It is safe for concurrent use.
type Registry struct {
	mu       sync.RWMutex
	around   surroundings
	appliers map[Name]*entry
	objects  map[ID]*object
	// These two are indexed by the parts of a mark.
	appliersByMark map[Mark][]*entry
	objectsByMark  map[Mark]sets.Set[*object]
}

type entry struct {
	// name is the text of its Name, which all of its verdicts share.
	name      string
	record    Record
	inventory inventory
}

type object struct {
	id      ID
	mark    Mark
	version string
	verdict Verdict
}

// NewRegistry takes the names and addresses by which Argo CD knows this cluster, beside its built-in ones.
func NewRegistry(clusterNames []string) *Registry {
	r := &Registry{appliers: map[Name]*entry{}, objects: map[ID]*object{}, appliersByMark: map[Mark][]*entry{}, objectsByMark: map[Mark]sets.Set[*object]{}}
	r.around = surroundings{append([]string{"in-cluster", "https://kubernetes.default.svc"}, clusterNames...), func(name Name) *project {
		p, _ := cmp.Or(r.appliers[name], &entry{}).record.(*project)
		return p
	}}
	return r
}

// Verdict returns the verdict on an object, which is zero if it has no applier.
func (r *Registry) Verdict(id ID) Verdict {
	r.mu.RLock()
	defer r.mu.RUnlock()
	if o := r.objects[id]; o != nil {
		return o.verdict
	}
	return Verdict{}
}

// HasSyncWindows reports whether an AppProject is known, and has any.
func (r *Registry) HasSyncWindows(name Name) bool {
	r.mu.RLock()
	defer r.mu.RUnlock()
	p := r.around.project(name)
	return p != nil && len(p.Spec.SyncWindows) > 0
}

// Track adds or updates an object, and an empty mark removes it. An object with another version than before is judged afresh.
//
// justApplied means that the applier's status may not mention the object yet, so only its next status can rule the object out.
func (r *Registry) Track(id ID, mark Mark, version string, justApplied bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if known := r.objects[id]; known != nil {
		if known.mark == mark && known.version == version {
			return
		}
		delete(r.objects, id)
		for _, part := range known.mark.parts() {
			if r.objectsByMark[part].Delete(known).Len() == 0 {
				delete(r.objectsByMark, part)
			}
		}
	}

	o := &object{id: id, mark: mark, version: version}
	for _, part := range mark.parts() {
		if r.objectsByMark[part] == nil {
			r.objectsByMark[part] = sets.New[*object]()
		}
		r.objects[id] = o
		r.objectsByMark[part].Insert(o)
	}
	if verdict := r.judge(o); !justApplied || verdict.State == Wanted {
		o.verdict = verdict
	}
}

// Set adds or updates an applier or a project, and a nil record removes it. It returns the objects whose verdict has changed.
func (r *Registry) Set(name Name, record Record) (changed []ID) {
	r.mu.Lock()
	defer r.mu.Unlock()
	marks := r.replace(name, record)
	if name.Kind == Projects.Kind {
		for _, e := range r.appliers {
			if a, ok := e.record.(*application); ok && a.project == name {
				e.inventory, marks = a.inventory(r.around), append(marks, a.marks()...)
			}
		}
	}

	for mark := range sets.New(marks...) {
		for o := range r.objectsByMark[mark] {
			before := o.verdict
			if o.verdict = r.judge(o); o.verdict.differsFrom(before) {
				changed = append(changed, o.id)
			}
		}
	}
	return changed
}

// replace stores a record, and returns its marks and those of the record that it replaces.
func (r *Registry) replace(name Name, record Record) (marks []Mark) {
	if old := r.appliers[name]; old != nil {
		delete(r.appliers, name)
		marks = slices.Clone(old.record.marks())
		for _, mark := range marks {
			if r.appliersByMark[mark] = slices.DeleteFunc(r.appliersByMark[mark], func(e *entry) bool { return e == old }); len(r.appliersByMark[mark]) == 0 {
				delete(r.appliersByMark, mark)
			}
		}
	}
	if record == nil {
		return marks
	}
	e := &entry{name.String(), record, record.inventory(r.around)}
	r.appliers[name] = e
	for _, mark := range record.marks() {
		r.appliersByMark[mark] = append(r.appliersByMark[mark], e)
	}
	return append(marks, record.marks()...)
}

// judge asks both tools, since an object that moves from one to the other has both marks. If either wants the object, it is wanted.
func (r *Registry) judge(o *object) (best Verdict) {
	for _, part := range o.mark.parts() {
		best = stronger(best, judgeAmong(r.appliersByMark[part], o))
	}
	return best
}

// judgeAmong asks the appliers that have one mark, as Applications of two Argo CDs can. If they disagree there is no verdict.
func judgeAmong(appliers []*entry, o *object) (best Verdict) {
	for _, e := range appliers {
		var before Verdict
		if o.verdict.By == e.name {
			before = o.verdict
		}
		verdict := e.inventory.verdict(o.id, before.State)
		verdict.By = e.name
		if verdict = before.then(verdict); verdict.State != Unknown && best.State != Unknown && verdict.State != best.State {
			return Verdict{}
		}
		best = stronger(best, verdict)
	}
	return best
}

func stronger(a, b Verdict) Verdict {
	if cmp.Or(cmp.Compare(b.State, a.State), cmp.Compare(b.Proposed, a.Proposed), cmp.Compare(b.By, a.By)) > 0 {
		return b
	}
	return a
}
