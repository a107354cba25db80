package simulation

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"time"

	"hashboard.dev/hashboard/test/standin"
)

var faults = map[string]standin.Fault{
	"429":                  {Status: http.StatusTooManyRequests},
	"429 with Retry-After": {Status: http.StatusTooManyRequests, Header: http.Header{"Retry-After": {"1"}}},
	"500":                  {Status: http.StatusInternalServerError, Body: `{"message": "Internal Server Error"}`},
	"dropped connection":   {Drop: true},
	"lost reply":           {LoseReply: true},
}

func (r *run) disturbRequests(d *dice) {
	s, name := pick(d, r.instances), pick(d, append(slices.Sorted(maps.Keys(faults)), "lost reply"))
	fault := faults[name]
	fault.Method = pick(d, []string{"", "", http.MethodGet, http.MethodPost, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete})
	fault.PathPrefix = pick(d, []string{"/api/", "/api/", "/api/", "/api/dashboards", "/api/folders", "/api/annotations", "/api/datasources", "/api/library-elements"})
	fault.Times = pick(d, []int{1, 2, 5, 1000})
	r.say("%s: %s for the next %d of %s %s", s.name, name, fault.Times, cmp.Or(fault.Method, "any"), fault.PathPrefix)
	s.server.Inject(fault)
}

func (r *run) failDatabase(d *dice) {
	s := pick(d, r.instances)
	r.say("%s: the database fails", s.name)
	s.server.FailDatabase(true)
}

func (r *run) wipe(d *dice) {
	s := pick(d, r.instances)
	r.say("%s: wiped", s.name)
	s.server.Wipe()
	clear(s.foreignDashboards)
	clear(s.foreignFolders)
	for _, p := range s.targets {
		p.destroyed = true
	}
	for _, at := range s.slots {
		at.lose()
	}
	s.lastDeletion, r.lastWipe = time.Now(), time.Now()
}

func (r *run) heal(*dice) {
	r.say("all faults stop")
	for _, s := range r.instances {
		s.server.ClearFaults()
		s.server.FailDatabase(false)
	}
	if r.stopped {
		r.restartOperator(nil)
	}
}

// awaitFolderNotes keeps a crash from following a wipe at once. A folder's mark is written before and
// after the folder is created, and if a wipe takes the first and a crash the second, no client can know the folder.
func (r *run) awaitFolderNotes() { time.Sleep(time.Until(r.lastWipe.Add(requestGap))) }

func (r *run) restartOperator(*dice) {
	r.awaitFolderNotes()
	r.say("the operator restarts")
	r.RestartOperator()
	r.stopped = false
}

func (r *run) stopOperator(*dice) {
	if !r.stopped {
		r.awaitFolderNotes()
		r.say("the operator stops")
		r.StopOperator()
		r.stopped = true
	}
}
