package standin

import (
	"cmp"
	"maps"
)

func (d *Datasource) snapshot() Datasource {
	copied := *d
	copied.JSONData, copied.SecureJSONData = mustDecode(mustEncode(d.JSONData)), maps.Clone(d.SecureJSONData)
	return copied
}

// Datasource returns a copy of the data source with the uid.
func (o *Org) Datasource(uid string) (Datasource, bool) {
	st, done := o.open()
	defer done()
	if d := st.datasources[uid]; d != nil {
		return d.snapshot(), true
	}
	return Datasource{}, false
}

// Datasources returns copies of all data sources, by uid.
func (o *Org) Datasources() []Datasource {
	st, done := o.open()
	defer done()
	return snapshots(st.datasources, (*Datasource).snapshot)
}

// AddDatasource makes a data source, provisioned from a file if ReadOnly. Access defaults to proxy.
func (o *Org) AddDatasource(datasource Datasource) error {
	d, err := datasource.clone()
	if err != nil {
		return err
	}
	d.Access = cmp.Or(d.Access, "proxy")
	st, done := o.open()
	defer done()
	return st.createDatasource(&d)
}

// EditDatasource saves a change as the settings page does. Edit must not call the Server.
func (o *Org) EditDatasource(uid string, edit func(*Datasource)) error {
	st, done := o.open()
	defer done()
	old, err := st.findDatasource(uid, "")
	if err != nil {
		return err
	}
	d := old.snapshot()
	edit(&d)
	if d, err = d.clone(); err != nil {
		return err
	}
	return st.replaceDatasource(old, &d)
}

// DeleteDatasource deletes a data source that is not read-only.
func (o *Org) DeleteDatasource(uid string) error {
	st, done := o.open()
	defer done()
	d, err := st.findDatasource(uid, "")
	if err != nil {
		return err
	}
	return st.dropDatasource(d)
}
