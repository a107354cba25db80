package standin

import (
	"errors"
	"maps"
	"slices"
)

// DeleteProvisioned does what Grafana does at its start if a file lists, under deleteDatasources, deleteRules and the
// like, everything that files have provisioned. The order is that of Provision in pkg/services/provisioning/alerting.
func (o *Org) DeleteProvisioned() error {
	st, done := o.open()
	defer done()
	maps.DeleteFunc(st.datasources, func(_ string, d *Datasource) bool { return d.ReadOnly })
	var errs []error
	for uid, rule := range st.alertRules {
		if rule.Provenance == ProvenanceFile {
			errs = append(errs, st.dropRule(provisioningFile, uid))
		}
	}
	return errors.Join(append(errs, st.editNotifications(provisioningFile, (*draft).dropProvisioned))...)
}

func (d *draft) dropProvisioned() error {
	var errs []error
	if d.Tree.Provenance == ProvenanceFile {
		errs = append(errs, d.resetTree())
	}
	for _, point := range slices.Clone(d.ContactPoints) {
		if point.provenance() == ProvenanceFile {
			errs = append(errs, d.dropContactPoint(point.Name))
		}
	}
	for _, timing := range slices.Clone(d.Timings) {
		if timing.Provenance == ProvenanceFile {
			errs = append(errs, d.dropTiming(timing.Name, ""))
		}
	}
	for _, template := range slices.Clone(d.Templates) {
		if template.Provenance == ProvenanceFile {
			errs = append(errs, d.dropTemplate(template.Name, ""))
		}
	}
	return errors.Join(errs...)
}
