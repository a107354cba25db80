package standin

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"slices"
)

// notifications is the Alertmanager configuration of an organisation, which Grafana stores as one document. A stored
// one never changes in place.
type notifications struct {
	ContactPoints []ContactPoint
	Tree          Policy
	Timings       []MuteTiming
	Templates     []Template
	hash          string
}

func (t traits) defaultNotifications() notifications {
	receiver := t.defaultContactPoint()
	doc := notifications{ContactPoints: []ContactPoint{receiver}, Tree: defaultTree(receiver.Name)}
	doc.hash = fingerprint(doc)
	return doc
}

// draft is a copy of the document that one write changes.
type draft struct {
	notifications
	st *store
	by writer
	// rules holds the rules that a rename rewrites along with the document.
	rules []AlertRule
}

// editNotifications saves a change unless the document has changed since the writer read it.
func (st *store) editNotifications(w writer, edit func(*draft) error) error {
	d := &draft{notifications: deepCopy(st.notifications), st: st, by: w}
	if err := edit(d); err != nil {
		return err
	}
	if st.collides(w) {
		// The message id of the 409 is unconfirmed.
		return conflictIf(st.collisionConflicts, "alerting.notifications.conflict", "could not find object using provided id and hash")
	}
	d.hash = fingerprint(d.notifications)
	st.notifications = d.notifications
	for _, r := range d.rules {
		st.storeRule(r)
	}
	return nil
}

func (st *store) collides(w writer) bool {
	switch {
	case w.readHash == "":
		return false
	case st.forcedCollisions > 0:
		st.forcedCollisions--
		return true
	}
	return w.readHash != st.notifications.hash
}

// notificationHashes is read when a write arrives, before any latency, delay or hang, so that writes that overlap
// collide. It covers every organisation because the request is not yet authenticated.
func (s *Server) notificationHashes(method, path string) map[int64]string {
	if method == http.MethodGet || (!isProvisioning(path) && !isAlertingResource(path)) {
		return nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	hashes := make(map[int64]string, len(s.orgs))
	for id, st := range s.orgs {
		hashes[id] = st.notifications.hash
	}
	return hashes
}

// checkProvenance guards the tree, timings and templates. A request can take them from a file.
func (d *draft) checkProvenance(stored string) error {
	switch {
	case stored == ProvenanceNone || d.by.provenance != ProvenanceNone:
	case d.by.browser:
		return errProvisioned
	case d.st.keepsProvenance:
		return coded(http.StatusForbidden, "alerting.notifications.invalidProvenance",
			fmt.Sprintf("Resource with provenance status '%s' cannot be managed via API that handles resources with provenance status 'none'", stored))
	}
	return nil
}

var errStaleVersion = coded(http.StatusConflict, "alerting.notifications.conflict", "Conflict")

// checkVersion accepts a request that has none.
func (t traits) checkVersion(sent, stored string) error {
	if t.versionedNotifications && sent != "" && sent != stored {
		return errStaleVersion
	}
	return nil
}

// uidOfName is the uid of a contact point, timing or template, so a rename changes it.
func uidOfName(name string) string { return base64.RawURLEncoding.EncodeToString([]byte(name)) }

// references lists the names that a route or a rule's settings use of one kind of object.
type references func(receiver *string, mute, active []string) []*string

var receiverReferences references = func(receiver *string, _, _ []string) []*string { return []*string{receiver} }

var timingReferences references = func(_ *string, mute, active []string) []*string {
	var names []*string
	for _, list := range [][]string{mute, active} {
		for i := range list {
			names = append(names, &list[i])
		}
	}
	return names
}

func (of references) inTree(tree *Policy, name string) []*string {
	var found []*string
	for p := range tree.all() {
		found = append(found, of(&p.Receiver, p.MuteTimeIntervals, p.ActiveTimeIntervals)...)
	}
	return slices.DeleteFunc(found, func(used *string) bool { return *used != name })
}

func (of references) inRule(r AlertRule, name string) []*string {
	s := r.NotificationSettings
	if s == nil {
		return nil
	}
	return slices.DeleteFunc(of(&s.Receiver, s.MuteTimeIntervals, s.ActiveTimeIntervals), func(used *string) bool { return *used != name })
}

func (st *store) rulesUsing(of references, name string) []AlertRule {
	return st.rulesWhere(func(r AlertRule) bool { return len(of.inRule(r, name)) > 0 })
}

// rename rewrites the tree and the rules that use a name. It reports false if one of them has another provenance.
func (d *draft) rename(of references, from, to string) bool {
	uses := of.inTree(&d.Tree, from)
	allowed := len(uses) == 0 || d.by.owns(d.Tree.Provenance)
	for _, r := range d.st.rulesUsing(of, from) {
		r = r.snapshot()
		d.rules, uses = append(d.rules, r), append(uses, of.inRule(r, from)...)
		allowed = allowed && d.by.owns(r.Provenance)
	}
	for _, name := range uses {
		*name = to
	}
	return allowed || !d.st.guardsRenames
}

// missingReference names the first receiver or timing that doesn't exist, or is empty.
func (doc *notifications) missingReference(receiver string, mute, active []string) string {
	if doc.contactPoint(receiver) == nil {
		return fmt.Sprintf("receiver '%s' does not exist", receiver)
	}
	for _, name := range slices.Concat(mute, active) {
		if doc.timing(name) == nil {
			return fmt.Sprintf("mute time interval '%s' does not exist", name)
		}
	}
	return ""
}

func (doc *notifications) checkSettings(s *NotificationSettings) error {
	switch {
	case s == nil:
		return nil
	case s.Receiver == "":
		return errInvalidRule("invalid notification settings: receiver must be specified")
	}
	if problem := doc.missingReference(s.Receiver, s.MuteTimeIntervals, s.ActiveTimeIntervals); problem != "" {
		return errInvalidRule("%s", problem)
	}
	return nil
}

// find returns the first item that fits, in place, or nil.
func find[T any](items []T, fits func(T) bool) *T {
	if i := slices.IndexFunc(items, fits); i >= 0 {
		return &items[i]
	}
	return nil
}
