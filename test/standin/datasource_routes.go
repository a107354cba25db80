package standin

import (
	"cmp"
	"slices"
)

// pluginAliases maps the former ids of plugins to the current ids, which Grafana uses in every reply.
var pluginAliases = map[string]string{"postgres": "grafana-postgresql-datasource", "testdata": "grafana-testdata-datasource"}

// datasourceSummary is an item of the list, which has fewer fields than a single read.
type datasourceSummary struct {
	ID        int64          `json:"id"`
	UID       string         `json:"uid"`
	OrgID     int64          `json:"orgId"`
	Name      string         `json:"name"`
	Type      string         `json:"type"`
	Access    string         `json:"access"`
	URL       string         `json:"url"`
	User      string         `json:"user"`
	Database  string         `json:"database"`
	BasicAuth bool           `json:"basicAuth"`
	IsDefault bool           `json:"isDefault"`
	JSONData  map[string]any `json:"jsonData"`
	ReadOnly  bool           `json:"readOnly"`
}

type datasourceDetail struct {
	datasourceSummary
	BasicAuthUser    string          `json:"basicAuthUser"`
	WithCredentials  bool            `json:"withCredentials"`
	SecureJSONFields map[string]bool `json:"secureJsonFields"`
	Version          int64           `json:"version"`
}

type datasourceWritten struct {
	idReply
	Name       string           `json:"name"`
	Datasource datasourceDetail `json:"datasource"`
}

func (st *store) describeDatasource(d *Datasource) datasourceDetail {
	out := datasourceDetail{
		datasourceSummary: datasourceSummary{
			ID: d.ID, UID: d.UID, OrgID: st.org, Name: d.Name, Type: cmp.Or(pluginAliases[d.Type], d.Type), Access: d.Access, URL: d.URL, User: d.User,
			Database: d.Database, BasicAuth: d.BasicAuth, IsDefault: d.IsDefault, JSONData: d.JSONData, ReadOnly: d.ReadOnly,
		},
		BasicAuthUser: d.BasicAuthUser, WithCredentials: d.WithCredentials, SecureJSONFields: map[string]bool{}, Version: d.Version,
	}
	// An empty secret is stored but not listed, which is the only way to clear one.
	for key, secret := range d.SecureJSONData {
		if secret != "" {
			out.SecureJSONFields[key] = true
		}
	}
	return out
}

func (st *store) listDatasources(*call) (any, error) {
	list := []datasourceSummary{}
	for _, d := range st.datasources {
		list = append(list, st.describeDatasource(d).datasourceSummary)
	}
	slices.SortFunc(list, func(a, b datasourceSummary) int { return cmp.Compare(a.Name, b.Name) })
	return list, nil
}

func (st *store) getDatasource(c *call) (any, error) {
	d, err := st.findDatasource(c.params["uid"], c.params["name"])
	if err != nil {
		return nil, err
	}
	return st.describeDatasource(d), nil
}

func (st *store) postDatasource(c *call) (any, error) {
	var d Datasource
	if err := c.bind(&d); err != nil {
		return nil, err
	}
	if st.opts.TeamHeaders && d.JSONData[teamHeaders] != nil {
		return nil, errTeamHeaders
	}
	// An organisation's first data source is the default, whatever was asked for.
	d.IsDefault = d.IsDefault || len(st.datasources) == 0
	if err := st.createDatasource(&d); err != nil {
		return nil, err
	}
	return datasourceWritten{idReply{d.ID, "Datasource added"}, d.Name, st.describeDatasource(&d)}, nil
}

func (st *store) putDatasource(c *call) (any, error) {
	var d Datasource
	if err := c.bind(&d); err != nil {
		return nil, err
	}
	old, err := st.findDatasource(c.params["uid"], "")
	if err != nil {
		return nil, err
	}
	if st.opts.TeamHeaders && d.JSONData != nil {
		d.JSONData[teamHeaders] = old.JSONData[teamHeaders]
	}
	if err := st.replaceDatasource(old, &d); err != nil {
		return nil, err
	}
	return datasourceWritten{idReply{d.ID, "Datasource updated"}, d.Name, st.describeDatasource(&d)}, nil
}

func (st *store) deleteDatasource(c *call) (any, error) {
	d, err := st.findDatasource(c.params["uid"], c.params["name"])
	if err != nil {
		return nil, err
	}
	if err := st.dropDatasource(d); err != nil {
		return nil, err
	}
	return idReply{ID: d.ID, Message: "Data source deleted"}, nil
}
