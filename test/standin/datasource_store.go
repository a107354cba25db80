package standin

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strings"
)

var (
	errDatasourceNotFound  = httpError(http.StatusNotFound, "Data source not found")
	errDatasourceNameTaken = httpError(http.StatusConflict, "data source with the same name already exists")
	errDatasourceUIDTaken  = httpError(http.StatusConflict, "data source with the same uid already exists")
	errDatasourceChanged   = httpError(http.StatusConflict, "Datasource has already been updated by someone else. Please reload and try again")
	errDatasourceUID       = &Error{Code: http.StatusBadRequest, MessageID: "datasource.uidInvalid", Message: "Invalid datasource UID."}
	errTeamHeaders         = httpError(http.StatusForbidden, "Cannot update team HTTP headers for data source, need to use updateDatasourceLBACRules API")
)

const teamHeaders = "teamHttpHeaders"

// Datasource is a data source with its secrets, which no route returns.
type Datasource struct {
	ID              int64             `json:"id"`
	Version         int64             `json:"version"`
	UID             string            `json:"uid"`
	Name            string            `json:"name"`
	Type            string            `json:"type"`
	Access          string            `json:"access"`
	URL             string            `json:"url"`
	User            string            `json:"user"`
	Database        string            `json:"database"`
	BasicAuth       bool              `json:"basicAuth"`
	BasicAuthUser   string            `json:"basicAuthUser"`
	WithCredentials bool              `json:"withCredentials"`
	IsDefault       bool              `json:"isDefault"`
	JSONData        map[string]any    `json:"jsonData"`
	SecureJSONData  map[string]string `json:"secureJsonData"`
	// ReadOnly marks a file-provisioned data source. Requests cannot set it.
	ReadOnly bool `json:"-"`
}

func (d Datasource) clone() (Datasource, error) {
	raw, err := json.Marshal(d.JSONData)
	if err != nil {
		return Datasource{}, fmt.Errorf("encode jsonData: %w", err)
	}
	d.JSONData, d.SecureJSONData = nil, maps.Clone(d.SecureJSONData)
	return d, json.Unmarshal(raw, &d.JSONData)
}

// findDatasource looks by whichever of uid and name is set.
func (st *store) findDatasource(uid, name string) (*Datasource, error) {
	for _, d := range st.datasources {
		if d.UID == uid || d.Name == name {
			return d, nil
		}
	}
	return nil, errDatasourceNotFound
}

func (st *store) createDatasource(d *Datasource) error {
	d.UID, d.Version = uidOrNew(d.UID), 1
	if err := st.storeDatasource(nil, d); err != nil {
		return err
	}
	d.ID = next(&st.ids.datasource)
	return nil
}

// replaceDatasource takes every field from d, except that it keeps the secrets that d leaves out.
func (st *store) replaceDatasource(old, d *Datasource) error {
	switch {
	case old.ReadOnly:
		return httpError(http.StatusForbidden, "Cannot update read-only data source")
	case d.Version != 0 && d.Version < old.Version:
		return errDatasourceChanged
	case d.UID == "":
		d.UID = old.UID
	}
	// The update skips these two columns when they are empty.
	d.URL, d.BasicAuthUser = cmp.Or(d.URL, old.URL), cmp.Or(d.BasicAuthUser, old.BasicAuthUser)
	secrets := map[string]string{}
	maps.Copy(secrets, old.SecureJSONData)
	maps.Copy(secrets, d.SecureJSONData)
	// Grafana increments the version that was sent, not the stored one.
	d.ID, d.Version, d.SecureJSONData = old.ID, d.Version+1, secrets
	return st.storeDatasource(old, d)
}

func (st *store) storeDatasource(old, d *Datasource) error {
	switch {
	case d.Name == "" || d.Type == "" || d.Access == "":
		return errBadRequestData
	case !validDatasourceURL(d.URL):
		return badRequest("Validation error, invalid URL")
	case st.apis && checkUID(d.UID) != nil:
		return errDatasourceUID
	}
	if other, _ := st.findDatasource("", d.Name); other != nil && other != old {
		return errDatasourceNameTaken
	}
	if other := st.datasources[d.UID]; other != nil && other != old {
		return errDatasourceUIDTaken
	}

	if old != nil {
		delete(st.datasources, old.UID)
	}
	for _, other := range st.datasources {
		other.IsDefault = other.IsDefault && !d.IsDefault
	}
	if d.JSONData == nil {
		d.JSONData = map[string]any{}
	}
	st.datasources[d.UID] = d
	return nil
}

func validDatasourceURL(address string) bool {
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	_, err := url.Parse(address)
	return err == nil
}

func (st *store) dropDatasource(d *Datasource) error {
	if d.ReadOnly {
		return httpError(http.StatusForbidden, "Cannot delete read-only data source")
	}
	delete(st.datasources, d.UID)
	return nil
}
