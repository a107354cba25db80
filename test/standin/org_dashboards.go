package standin

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/util/sets"
)

// Dashboard is a copy of a stored dashboard.
type Dashboard struct {
	ID, Version           int64
	UID, Title, FolderUID string
	// JSON is the stored form, classic or v2, with id, uid and version set. Numbers are float64.
	JSON        map[string]any
	Provisioned bool
	// History is oldest first and ends with the current state. Under unified storage a save that
	// changes only the message repeats a version.
	History []Version
	// APIVersion names the stored form, such as v0alpha1 or v2beta1.
	APIVersion string
	// Labels and Annotations are those set through /apis, where the profile keeps them.
	Labels, Annotations map[string]string
	// Permissions holds the dashboard's own entries, not inherited ones.
	Permissions []Permission
}

// Version is one entry of a dashboard's history.
type Version struct {
	Version int64
	// Message is as sent, even where the list route shows "Initial save".
	Message string
	JSON    map[string]any
}

// browserKeys are the top-level keys that the browser's dashboard model writes back.
var browserKeys = sets.New(
	"annotations", "description", "editable", "fiscalYearStartMonth", "gnetId", "graphTooltip", "id", "links",
	"liveNow", "panels", "preload", "refresh", "revision", "schemaVersion", "snapshot", "tags", "templating",
	"time", "timepicker", "timezone", "title", "uid", "version", "weekStart",
)

// snapshot takes a copy, so that decoding can happen outside the lock.
func (d dashboard) snapshot() Dashboard {
	decode := func(rev *revision) model { return mustDecode(withIdentity(rev.spec, d.id, d.uid, rev.version)) }
	out := Dashboard{
		ID: d.id, Version: d.version, UID: d.uid, Title: d.title, FolderUID: d.folderUID, JSON: decode(d.revision),
		Provisioned: d.provisioned, APIVersion: d.apiVersion, Labels: maps.Clone(d.labels), Annotations: maps.Clone(d.annotations),
		Permissions: slices.Clone(d.permissions),
	}
	for _, rev := range d.history {
		out.History = append(out.History, Version{Version: rev.version, Message: rev.message, JSON: decode(rev)})
	}
	return out
}

// Dashboard returns the dashboard with the uid.
func (o *Org) Dashboard(uid string) (Dashboard, bool) {
	var stored dashboard
	if o.withDashboard(uid, func(_ *store, d *dashboard) error { stored = *d; return nil }) != nil {
		return Dashboard{}, false
	}
	return stored.snapshot(), true
}

// Dashboards returns every dashboard, by uid. It decodes all their history; to poll, use DashboardCount.
func (o *Org) Dashboards() []Dashboard {
	st, done := o.open()
	stored := make([]dashboard, 0, len(st.dashboards))
	for _, d := range st.dashboards {
		stored = append(stored, *d)
	}
	done()

	dashboards := make([]Dashboard, len(stored))
	for i, d := range stored {
		dashboards[i] = d.snapshot()
	}
	slices.SortFunc(dashboards, func(a, b Dashboard) int { return cmp.Compare(a.UID, b.UID) })
	return dashboards
}

// DashboardCount returns the number of dashboards.
func (o *Org) DashboardCount() int {
	st, done := o.open()
	defer done()
	return len(st.dashboards)
}

// SaveDashboard imitates a person saving through the API, with overwrite.
func (o *Org) SaveDashboard(dashboard map[string]any, folderUID string) error {
	raw, err := json.Marshal(dashboard)
	if err != nil {
		return fmt.Errorf("encode dashboard: %w", err)
	}
	st, done := o.open()
	defer done()
	_, err = st.save(saveRequest{Dashboard: raw, FolderUID: folderUID, Overwrite: true, by: person})
	return err
}

// EditInBrowser loads a dashboard without the top-level keys that the browser does not know, lets
// edit change it, and saves a new version. It is one atomic step, so edit must not call the Server.
func (o *Org) EditInBrowser(uid string, edit func(json map[string]any)) error {
	return o.withDashboard(uid, func(st *store, d *dashboard) error {
		m := mustDecode(d.spec)
		if !isV2(d.apiVersion) {
			maps.DeleteFunc(m, func(key string, _ any) bool { return !browserKeys.Has(key) })
		}
		edit(m)
		// The browser always rewrites something, so even an empty edit makes a version.
		return st.resave(d, m, d.apiVersion, saveRequest{FolderUID: d.folderUID, alwaysNew: true})
	})
}

// SaveAsV2InBrowser is EditInBrowser with dynamic dashboards on: the dashboard is loaded and saved in schema v2.
func (o *Org) SaveAsV2InBrowser(uid string, edit func(spec map[string]any)) error {
	return o.withDashboard(uid, func(st *store, d *dashboard) error {
		newest := slices.IndexFunc(st.apiVersions(), isV2)
		if newest < 0 {
			return errNoResource
		}
		apiVersion := st.apiVersions()[newest]
		m := mustDecode(d.as(apiVersion))
		edit(m)
		return st.resave(d, m, apiVersion, saveRequest{FolderUID: d.folderUID, alwaysNew: true})
	})
}

// RestoreVersion saves an earlier version's content as the newest.
func (o *Org) RestoreVersion(uid string, version int64) error {
	return o.withDashboard(uid, func(st *store, d *dashboard) error {
		rev := d.findRevision(version)
		switch {
		case rev == nil:
			return httpError(http.StatusNotFound, "Dashboard version not found")
		case st.apis && bytes.Equal(rev.spec, d.spec):
			return badRequest("Current dashboard is identical to the specified version")
		}
		return st.resave(d, mustDecode(rev.spec), rev.apiVersion, saveRequest{
			FolderUID: d.folderUID, Message: fmt.Sprintf("Restored from version %d", version), restoredFrom: version,
		})
	})
}

// MoveDashboard saves a dashboard unchanged into another folder, which makes a version.
func (o *Org) MoveDashboard(uid, folderUID string) error {
	return o.withDashboard(uid, func(st *store, d *dashboard) error {
		return st.resave(d, mustDecode(d.spec), d.apiVersion, saveRequest{FolderUID: folderUID})
	})
}

// DeleteDashboard deletes a dashboard with its history.
func (o *Org) DeleteDashboard(uid string) error {
	st, done := o.open()
	defer done()
	_, err := st.dropDashboard(uid)
	return err
}

// SetDashboardPermissions replaces a dashboard's own permissions, which makes no version.
func (o *Org) SetDashboardPermissions(uid string, p []Permission) error {
	st, done := o.open()
	defer done()
	return st.setDashboardPermissions(uid, p)
}

// SetProvisioned hands a dashboard to file provisioning without allowUiUpdates, or releases it.
// From Grafana 12 a release saves the dashboard again, which in SQL storage makes a version.
func (o *Org) SetProvisioned(uid string, provisioned bool) error {
	return o.withDashboard(uid, func(st *store, d *dashboard) (err error) {
		if d.provisioned && !provisioned && st.apis && !st.unified {
			_, err = st.commit(change{target: d, uid: uid, folderUID: d.folderUID, apiVersion: d.apiVersion, model: mustDecode(d.spec)})
		}
		if d.provisioned != provisioned {
			d.provisioningSerial = next(&st.ids.revision)
		}
		d.provisioned = provisioned
		return err
	})
}

// Manager is a tool that manages a dashboard or an alert rule through /apis.
type Manager struct {
	// Kind is terraform, kubectl, or repo for Git Sync.
	Kind, ID    string
	AllowsEdits bool
}

// SetManager imitates a tool saving a dashboard with unchanged content, which makes no version. The zero Manager
// releases the dashboard. SQL storage does not store a manager.
func (o *Org) SetManager(uid string, manager Manager) error {
	return o.withDashboard(uid, func(st *store, d *dashboard) error {
		annotations := map[string]string{}
		maps.Copy(annotations, d.annotations)
		for key, value := range map[string]string{
			annotationManagedBy: manager.Kind, annotationManagerID: manager.ID, annotationAllowsEdits: strconv.FormatBool(manager.AllowsEdits),
		} {
			if annotations[key] = value; manager.ID == "" {
				delete(annotations, key)
			}
		}
		_, err := st.commit(change{
			target: d, uid: uid, folderUID: d.folderUID, apiVersion: d.apiVersion, model: mustDecode(d.spec), annotations: annotations, by: person,
		})
		return err
	})
}

// SetPlugin makes a dashboard belong to the named plugin. Up to 13.0, only an overwrite then changes it.
func (o *Org) SetPlugin(uid, plugin string) error {
	return o.withDashboard(uid, func(_ *store, d *dashboard) error { d.plugin = plugin; return nil })
}

// SetDashboardQuota limits the number of dashboards; 0 lifts the limit.
func (o *Org) SetDashboardQuota(limit int) {
	st, done := o.open()
	defer done()
	st.quota = limit
}

func (o *Org) withDashboard(uid string, do func(*store, *dashboard) error) error {
	st, done := o.open()
	defer done()
	d, err := st.findDashboard(uid)
	if err != nil {
		return err
	}
	return do(st, d)
}

// resave saves m over d as the browser does: without overwrite, and in m's own schema.
func (st *store) resave(d *dashboard, m model, apiVersion string, req saveRequest) error {
	m["uid"], m["version"] = d.uid, d.version
	raw, err := json.Marshal(m)
	if err != nil {
		return fmt.Errorf("encode dashboard: %w", err)
	}
	if isV2(apiVersion) {
		_, err = st.saveForwarded(change{
			model: mustDecode(raw), apiVersion: apiVersion, folderUID: rootAsEmpty(req.FolderUID), message: req.Message,
			labels: d.labels, annotations: d.annotations, restoredFrom: req.restoredFrom, alwaysNew: req.alwaysNew, by: person,
		}, false)
		return err
	}
	req.Dashboard, req.by = raw, person
	_, err = st.save(req)
	return err
}
