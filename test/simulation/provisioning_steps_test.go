package simulation

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
)

// entryNames make five items at most, so that no step is a mass removal. Package accidents has those.
var entryNames = map[entryKind][]string{
	datasourceEntry:  {"Loki", "Tempo", "Mimir"},
	ruleEntry:        {"full", "slow", "down", "hot"},
	integrationEntry: {"chat", "pager", "mail"},
}

func (r *provisioningRun) head() commit { return r.history[len(r.history)-1] }

func (r *provisioningRun) addEntry(d *dice) {
	next, kind := r.head().clone(), pick(d, slices.Sorted(maps.Keys(entryNames)))
	e := entry{entryKey{kind, pick(d, entryNames[kind])}, d.below(len(fileFamilies)), r.next()}
	if !slices.ContainsFunc(next.entries, func(other entry) bool { return other.entryKey == e.entryKey }) {
		next.entries = append(next.entries, e)
		r.push(d, next, "add %v", e)
	}
}

// changeEntry does nothing if there is no entry.
func (r *provisioningRun) changeEntry(d *dice, verb string, change func(next *commit, at int)) {
	if next := r.head().clone(); len(next.entries) > 0 {
		at := d.below(len(next.entries))
		change(&next, at)
		r.push(d, next, "%s %v", verb, r.head().entries[at])
	}
}

func (r *provisioningRun) editEntry(d *dice) {
	r.changeEntry(d, "edit", func(next *commit, at int) { next.entries[at].revision = r.next() })
}

func (r *provisioningRun) removeEntry(d *dice) {
	r.changeEntry(d, "remove", func(next *commit, at int) { next.entries = slices.Delete(next.entries, at, at+1) })
}

func (r *provisioningRun) moveEntry(d *dice) {
	r.changeEntry(d, "move", func(next *commit, at int) {
		next.entries[at].file = (next.entries[at].file + 1 + d.below(len(fileFamilies)-1)) % len(fileFamilies)
	})
}

func (r *provisioningRun) renameKey(d *dice) {
	next, file := r.head().clone(), d.below(len(fileFamilies))
	next.files[file].renames++
	r.push(d, next, "rename the key of file %d", file)
}

// breakFile takes a file that has entries. It also edits those, and may rename the file's key.
func (r *provisioningRun) breakFile(d *dice) {
	next, file := r.head().clone(), pick(d, r.head().entries).file
	next.files[file].flaw = pick(d, flaws)
	next.files[file].renames += d.below(2)
	for i, e := range next.entries {
		if e.file == file {
			next.entries[i].revision = r.next()
		}
	}
	r.push(d, next, "break file %d", file)
}

func (r *provisioningRun) mendFiles(d *dice) {
	next := r.head().clone()
	for i := range next.files {
		next.files[i].flaw = ""
	}
	if next.files != r.head().files {
		r.push(d, next, "mend the files")
	}
}

func (r *provisioningRun) revert(d *dice) {
	if back := 1 + d.below(4); back < len(r.history) {
		r.push(d, r.history[len(r.history)-1-back], "go back by %d commits", back)
	}
}

func (r *provisioningRun) rotateToken(d *dice) {
	r.token = fmt.Sprint(secretPrefix, r.next())
	r.say("rotate the token to %s", r.token)
	r.release("env", map[string]string{"TOKEN": r.token}, pick(d, prunings))
}

func (r *provisioningRun) disturbRequests(d *dice) {
	name := pick(d, slices.Sorted(maps.Keys(faults)))
	fault := faults[name]
	fault.Method, fault.Times = pick(d, []string{"", http.MethodPost, http.MethodPut, http.MethodDelete}), pick(d, []int{1, 2, 5})
	r.say("%s for the next %d of %q", name, fault.Times, fault.Method)
	r.Grafana.Inject(fault)
}

func (r *provisioningRun) restartOperator(*dice) {
	r.say("the operator restarts")
	r.RestartOperator()
}
