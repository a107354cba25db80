package standin

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
)

const (
	versionsKept = 20
	// classicVersion is the API version under which classic JSON is stored as sent.
	classicVersion = "v0alpha1"
)

var (
	errDashboardNotFound = httpError(http.StatusNotFound, "Dashboard not found")
	errDeleteProvisioned = badRequest("provisioned dashboard cannot be deleted")
	errQuota             = httpError(http.StatusForbidden, "Quota reached")
)

// revision is one saved state. It never changes, so it can be read without the lock.
type revision struct {
	// serial is unique across dashboards, and increases even when version does not.
	serial                               int64
	version, parentVersion, restoredFrom int64
	message, apiVersion                  string
	// spec has no id, uid or version.
	spec json.RawMessage
	authorship
}

type dashboard struct {
	*revision
	id                    int64
	uid, title, folderUID string
	tags, libraryPanels   []string
	labels, annotations   map[string]string
	created               authorship
	provisioned           bool
	plugin                string
	// staleVersion is the API version that the dashboard had before it was first saved in another. On an update,
	// unified storage converts the old object and keeps its status, so the status reports this version from then on.
	staleVersion string
	// permissions is replaced, never edited, so a copy of the dashboard can be read without the lock.
	permissions []Permission
	share       *share
	// provisioningSerial is from when provisioned last changed. Unified storage has that in annotations, so it changes the resourceVersion.
	provisioningSerial int64
	// history is oldest first and ends with the current revision.
	history []*revision
}

// change is a validated write from any route.
type change struct {
	// target is nil for a new dashboard.
	target *dashboard
	// id is 0 unless a new dashboard is to get a given one.
	id                                  int64
	uid, folderUID, message, apiVersion string
	model                               model
	labels, annotations                 map[string]string
	// sentVersion becomes the parent of a first revision in Grafana 10 and 11.
	sentVersion, restoredFrom int64
	// alwaysNew increases the version even if nothing differs.
	alwaysNew bool
	// noGrants leaves a new dashboard without the default permissions.
	noGrants bool
	by       identity
}

func (d *dashboard) entry() *indexEntry {
	return &indexEntry{entryKey: entryKey{uid: d.uid}, id: d.id, title: d.title, parentUID: d.folderUID, tags: d.tags}
}

// withIdentity puts id, uid and version back into a spec, which always has at least a title.
func withIdentity(spec json.RawMessage, id int64, uid string, version int64) json.RawMessage {
	return append(fmt.Appendf(nil, `{"id":%d,"uid":%q,"version":%d,`, id, uid, version), spec[1:]...)
}

func (st *store) commit(ch change) (*dashboard, error) {
	if st.unified {
		stripByteOrderMarks(map[string]any(ch.model))
	}
	rev := &revision{
		version: 1, restoredFrom: ch.restoredFrom, message: ch.message,
		apiVersion: ch.apiVersion, spec: ch.model.spec(), authorship: authoredNow(ch.by),
	}

	d := ch.target
	var before *indexEntry
	switch {
	case d == nil:
		if st.quota > 0 && len(st.dashboards) >= st.quota {
			return nil, errQuota
		}
		d = &dashboard{id: ch.id, uid: uidOrNew(ch.uid), created: rev.authorship, permissions: st.initialPermissions(ch)}
		for d.id == 0 || st.dashboardsByID[d.id] != nil {
			d.id = next(&st.ids.entry)
		}
		if !st.apis {
			rev.parentVersion = ch.sentVersion
		}
	case st.unified && !ch.alwaysNew && d.uid == ch.uid && d.folderUID == ch.folderUID && bytes.Equal(d.spec, rev.spec):
		if d.message == ch.message && maps.Equal(d.labels, ch.labels) && maps.Equal(d.annotations, ch.annotations) {
			return d, nil
		}
		// New metadata alone makes a history entry that repeats the version.
		rev.version, rev.parentVersion, rev.authorship = d.version, d.parentVersion, d.authorship
		before = d.entry()
	default:
		rev.version, rev.parentVersion = d.version+1, d.version
		before = d.entry()
		st.removeUID(d.uid)
		d.uid = ch.uid
	}

	if st.unified && ch.target != nil && d.staleVersion == "" && d.apiVersion != rev.apiVersion {
		d.staleVersion = d.apiVersion
	}
	rev.serial = next(&st.ids.revision)
	d.revision = rev
	d.history = append(slices.Clone(d.history[max(0, len(d.history)+1-versionsKept):]), rev)
	d.title, d.tags, d.libraryPanels = ch.model.text("title"), ch.model.tags(), ch.model.libraryPanelUIDs()
	d.folderUID = ch.folderUID
	if st.unified {
		d.labels, d.annotations = ch.labels, ch.annotations
	}
	st.dashboards[d.uid], st.dashboardsByID[d.id] = d, d
	if at, found := slices.BinarySearch(st.sortedUIDs, d.uid); !found {
		st.sortedUIDs = slices.Insert(st.sortedUIDs, at, d.uid)
	}
	st.reindex(before, d.entry())
	return d, nil
}

func (st *store) removeUID(uid string) {
	delete(st.dashboards, uid)
	if at, found := slices.BinarySearch(st.sortedUIDs, uid); found {
		st.sortedUIDs = slices.Delete(st.sortedUIDs, at, at+1)
	}
}

func (st *store) removeDashboard(d *dashboard) {
	st.removeUID(d.uid)
	delete(st.dashboardsByID, d.id)
	st.reindex(d.entry(), nil)
}

func (st *store) findDashboard(uid string) (*dashboard, error) {
	if d := st.dashboards[uid]; d != nil {
		return d, nil
	}
	return nil, errDashboardNotFound
}

func (st *store) dropDashboard(uid string) (*dashboard, error) {
	d, err := st.findDashboard(uid)
	if err != nil {
		return nil, err
	}
	if d.provisioned {
		return nil, errDeleteProvisioned
	}
	st.removeDashboard(d)
	return d, nil
}

// findRevision returns the newest revision with the version, or nil.
func (d *dashboard) findRevision(version int64) *revision {
	for _, rev := range slices.Backward(d.history) {
		if rev.version == version {
			return rev
		}
	}
	return nil
}
