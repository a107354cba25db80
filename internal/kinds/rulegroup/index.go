package rulegroup

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/alerting"
	"hashboard.dev/hashboard/internal/grafana"
	"hashboard.dev/hashboard/internal/kinds/shared"
	"hashboard.dev/hashboard/internal/ownership"
)

// indexAge is how long a list of the organisation's rules is used. A write misses a rule that someone
// else has made in that time only if the rule has one of the declared uids, and is in another group.
const indexAge = 5 * time.Second

// listName is the name under which the session caches that the list was read.
const listName = "rule list"

// location is where Grafana has a group.
type location struct{ folderUID, name string }

func locationOf(rule alerting.Rule) location { return location{rule.FolderUID, rule.Group} }

// index knows where each of an organisation's rules is, from one list and the writes through it since.
// It only says which groups to read. What is then read decides.
type index struct {
	grafana.Alerting
	*indexState
	recordedHolder func(uid string) *ownership.Mark
}

// holderOf returns a rule's mark or, if it has none, the holder whose status lists the rule.
func (x index) holderOf(rule alerting.Rule) *ownership.Mark {
	if mark := markOf(rule); mark != nil || rule.Provenance.Provisioned() {
		return mark
	}
	return x.recordedHolder(rule.UID)
}

type indexState struct {
	mu    sync.Mutex
	rules map[string]entry
	// uidsAt has the uids that each group has had since the last list.
	uidsAt map[location][]string
	// busy has what running writes have reserved. released is closed and replaced whenever one of them ends.
	busy     sets.Set[string]
	released chan struct{}
}

// entry has only the fields of a rule that identify it, so that a large organisation takes little memory.
type entry struct {
	uid, title  string
	at          location
	provenance  alerting.Provenance
	isRecording bool
	// owner and group are from the rule's mark.
	owner, group string
	// writtenAt is when the rule was last written or deleted through the index, if ever.
	writtenAt time.Time
	deleted   bool
}

func entryOf(rule alerting.Rule) entry {
	e := entry{uid: rule.UID, title: rule.Title, at: locationOf(rule), provenance: rule.Provenance, isRecording: rule.Record != nil}
	if mark := markOf(rule); mark != nil {
		e.owner, e.group = mark.Owner, mark.UID
	}
	return e
}

// reference returns enough of the rule to read or delete it.
func (e entry) reference() alerting.Rule {
	rule := alerting.Rule{UID: e.uid}
	if e.isRecording {
		rule.Record = &alerting.Record{}
	}
	return rule
}

// indexOf returns the session's index, with a list no older than maxAge.
func indexOf(ctx context.Context, s *adapter.Session, maxAge time.Duration) (index, error) {
	a, err := shared.Alerting(ctx, s)
	if err != nil {
		return index{}, err
	}
	state, _ := adapter.Cached(ctx, s, "rule index", math.MaxInt64, func(context.Context) (*indexState, error) {
		return &indexState{rules: map[string]entry{}, uidsAt: map[location][]string{}, busy: sets.New[string](), released: make(chan struct{})}, nil
	})
	_, err = adapter.Cached(ctx, s, listName, maxAge, func(ctx context.Context) (struct{}, error) {
		began := time.Now()
		rules, err := a.Rules(ctx)
		if err == nil {
			state.replace(rules, began)
		}
		return struct{}{}, err
	})
	return index{a, state, shared.RecordedHolders(s, kindName)}, err
}

// replace keeps what was written while the list was on its way.
func (x *indexState) replace(listed []alerting.Rule, began time.Time) {
	rules := make(map[string]entry, len(listed))
	for _, rule := range listed {
		rules[rule.UID] = entryOf(rule)
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	for uid, e := range x.rules {
		if e.writtenAt.After(began) {
			rules[uid] = e
		}
	}
	x.rules, x.uidsAt = rules, map[location][]string{}
	for uid, e := range rules {
		x.uidsAt[e.at] = append(x.uidsAt[e.at], uid)
	}
}

// record notes a write that has replaced the rules in before by those in after.
func (x *indexState) record(before, after []alerting.Rule) {
	x.mu.Lock()
	defer x.mu.Unlock()
	for _, rule := range before {
		x.rules[rule.UID] = entry{uid: rule.UID, deleted: true, writtenAt: time.Now()}
	}
	for _, rule := range after {
		e := entryOf(rule)
		e.writtenAt = time.Now()
		x.rules[e.uid], x.uidsAt[e.at] = e, append(x.uidsAt[e.at], e.uid)
	}
}

// withUIDs returns those of the rules that exist, by uid.
func (x *indexState) withUIDs(uids []string) (found []entry) {
	x.mu.Lock()
	defer x.mu.Unlock()
	for _, uid := range sets.List(sets.New(uids...)) {
		if e, listed := x.rules[uid]; listed && !e.deleted {
			found = append(found, e)
		}
	}
	return found
}

// inGroup returns the rules of one group, by uid.
func (x *indexState) inGroup(at location) []entry {
	x.mu.Lock()
	uids := x.uidsAt[at]
	x.mu.Unlock()
	return slices.DeleteFunc(x.withUIDs(uids), func(e entry) bool { return e.at != at })
}

// where returns the rules that match, by uid.
func (x *indexState) where(matches func(entry) bool) (found []entry) {
	x.mu.Lock()
	defer x.mu.Unlock()
	for _, e := range x.rules {
		if !e.deleted && matches(e) {
			found = append(found, e)
		}
	}
	slices.SortFunc(found, func(a, b entry) int { return cmp.Compare(a.uid, b.uid) })
	return found
}

// reserve waits until no other write has any of the names. Two groups that declare one uid would otherwise both find it free.
func (x *indexState) reserve(ctx context.Context, names []string) (release func(), _ error) {
	for x.mu.Lock(); x.busy.HasAny(names...); x.mu.Lock() {
		released := x.released
		x.mu.Unlock()
		select {
		case <-released:
		case <-ctx.Done():
			return nil, adapter.ErrCancelled
		}
	}
	defer x.mu.Unlock()
	x.busy.Insert(names...)
	return func() {
		x.mu.Lock()
		defer x.mu.Unlock()
		x.busy.Delete(names...)
		close(x.released)
		x.released = make(chan struct{})
	}, nil
}

// read returns a group as Grafana has it now, with its rules' provenance, or nil.
func (x index) read(ctx context.Context, at location) (*alerting.Group, error) {
	var listed []alerting.Rule
	provenances := map[string]alerting.Provenance{}
	for _, e := range x.inGroup(at) {
		listed, provenances[e.uid] = append(listed, e.reference()), e.provenance
	}
	g, err := x.Group(ctx, at.folderUID, at.name, listed)
	if g == nil {
		return nil, err
	}
	for i := range g.Rules {
		rule := &g.Rules[i]
		if rule.FolderUID, rule.Group = at.folderUID, at.name; rule.Provenance == "" {
			rule.Provenance = provenances[rule.UID]
		}
	}
	g.FolderUID, g.Name = at.folderUID, at.name
	return g, nil
}

// holderKey is equal for the marks of one holder, and empty for no mark.
func holderKey(mark *ownership.Mark) string {
	if mark == nil {
		return ""
	}
	holder := shared.Holder(*mark)
	holder.Writer = ""
	return string(alerting.Encode(holder))
}
