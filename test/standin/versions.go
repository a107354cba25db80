package standin

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"
)

const defaultListLimit = 1000

type versionReply struct {
	ID            int64           `json:"id"`
	DashboardID   int64           `json:"dashboardId"`
	UID           string          `json:"uid"`
	ParentVersion int64           `json:"parentVersion"`
	RestoredFrom  int64           `json:"restoredFrom"`
	Version       int64           `json:"version"`
	Created       time.Time       `json:"created"`
	CreatedBy     string          `json:"createdBy"`
	Message       string          `json:"message"`
	Data          json.RawMessage `json:"data"`
}

func (st *store) describeVersion(d *dashboard, rev *revision) versionReply {
	out := versionReply{
		ID: rev.serial, DashboardID: d.id, UID: d.uid, ParentVersion: rev.parentVersion,
		RestoredFrom: rev.restoredFrom, Version: rev.version, Created: rev.at, CreatedBy: rev.by.login,
		Message: rev.message, Data: withIdentity(rev.spec, d.id, d.uid, rev.version),
	}
	if st.apis {
		// History read through /apis has no row id, and its data no dashboard id.
		out.ID = rev.version
		out.Data = append(fmt.Appendf(nil, `{"uid":%q,"version":%d,`, d.uid, rev.version), rev.spec[1:]...)
	}
	return out
}

// errNoVersions is Grafana's reply to any failure to list versions, and in SQL storage to an empty page too.
func errNoVersions(d *dashboard) *Error {
	return httpError(http.StatusNotFound, fmt.Sprintf("No versions found for dashboardId %d", d.id))
}

func (st *store) listVersions(c *call) (any, error) {
	d, err := st.findDashboard(c.params["uid"])
	if err != nil {
		return nil, err
	}
	offsetParameter := "start"
	if st.apis {
		offsetParameter = "continueToken"
	}
	newestFirst := slices.Clone(d.history)
	slices.Reverse(newestFirst)
	offset := min(c.number(offsetParameter, 0), len(newestFirst))

	versions := []versionReply{}
	for _, rev := range page(newestFirst[offset:], c.number("limit", defaultListLimit), 1) {
		if st.earlyV2 && isV2(rev.apiVersion) {
			return nil, errNoVersions(d)
		}
		version := st.describeVersion(d, rev)
		// Only the list hides the message of a first save; reading that one version shows it.
		if rev.parentVersion == 0 {
			version.Message = "Initial save"
		}
		versions = append(versions, version)
	}
	switch {
	case !st.apis && len(versions) == 0:
		return nil, errNoVersions(d)
	case !st.apis:
		return versions, nil
	}

	body := struct {
		ContinueToken string         `json:"continueToken"`
		Versions      []versionReply `json:"versions"`
	}{Versions: versions}
	if end := offset + len(versions); end < len(newestFirst) {
		body.ContinueToken = strconv.Itoa(end)
	}
	return body, nil
}

func (st *store) getVersion(c *call) (any, error) {
	d, err := st.findDashboard(c.params["uid"])
	if err != nil {
		return nil, err
	}
	n, _ := strconv.ParseInt(c.params["n"], 10, 64)
	rev := d.findRevision(n)
	if rev == nil || st.earlyV2 && isV2(rev.apiVersion) {
		// Grafana answers 500, not 404.
		return nil, httpError(http.StatusInternalServerError, fmt.Sprintf("Dashboard version %d not found for dashboardId %d", n, d.id))
	}
	return st.describeVersion(d, rev), nil
}
