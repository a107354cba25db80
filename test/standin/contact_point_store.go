package standin

import (
	"fmt"
	"net/http"
	"slices"
)

// ContactPoint is a receiver: a name and the integrations that share it.
type ContactPoint struct {
	Name         string
	Integrations []Integration
}

var errReceiverNotFound = coded(http.StatusNotFound, "alerting.notifications.receivers.notFound", "Receiver not found")

var errReceiverRename = coded(http.StatusConflict, "alerting.notifications.receivers.usedProvisioned",
	"Receiver cannot be renamed because it is used by provisioned alert rules or notification policies")

func errInvalidObject(problem string) *Error {
	return badRequest("invalid object specification: " + problem)
}

// defaultContactPoint has an integration without a uid, so no provisioning route can address it.
func (t traits) defaultContactPoint() ContactPoint {
	if t.emptyDefault {
		return ContactPoint{Name: "empty"}
	}
	email := Integration{Type: "email", Settings: map[string]any{"addresses": "<example@email.com>"}}
	return ContactPoint{Name: "grafana-default-email", Integrations: []Integration{email}}
}

// provenance is that of the first integration that has one.
func (p ContactPoint) provenance() string {
	if i := find(p.Integrations, func(i Integration) bool { return i.Provenance != ProvenanceNone }); i != nil {
		return i.Provenance
	}
	return ProvenanceNone
}

func (doc *notifications) contactPoint(name string) *ContactPoint {
	return find(doc.ContactPoints, func(p ContactPoint) bool { return p.Name == name })
}

// integration returns the integration with the uid and its contact point, or two nils.
func (doc *notifications) integration(uid string) (*ContactPoint, *Integration) {
	for n := range doc.ContactPoints {
		p := &doc.ContactPoints[n]
		if i := find(p.Integrations, func(i Integration) bool { return i.UID == uid }); i != nil {
			return p, i
		}
	}
	return nil, nil
}

func checkIntegration(name string, i Integration) error {
	if name == "" {
		return errInvalidObject("name should not be an empty string")
	}
	if problem := i.problem(); problem != "" {
		return errInvalidObject(problem)
	}
	return nil
}

// addIntegration joins the contact point of that name, whoever made it, or starts one.
func (d *draft) addIntegration(name string, i Integration) error {
	if err := checkIntegration(name, i); err != nil {
		return err
	}
	if holder, _ := d.integration(i.UID); holder != nil {
		return conflictIf(d.st.uidConflicts, "alerting.notifications.contact-points.uidInUse", fmt.Sprintf(
			"Receiver configuration with UID '%s' already exists in contact point '%s'.", i.UID, holder.Name))
	}
	d.join(name, i)
	return nil
}

func (d *draft) join(name string, i Integration) {
	if d.contactPoint(name) == nil {
		d.ContactPoints = append(d.ContactPoints, ContactPoint{Name: name})
	}
	i.Provenance = d.by.provenance
	p := d.contactPoint(name)
	p.Integrations = append(p.Integrations, i)
}

// updateIntegration moves the integration if the name is new. The tree and the rules follow the last one to move.
func (d *draft) updateIntegration(name string, i Integration) error {
	holder, stored := d.integration(i.UID)
	if stored == nil {
		return httpError(http.StatusNotFound, fmt.Sprintf("object not found: contact point with uid '%s' not found", i.UID))
	}
	i.keepRedacted(*stored)
	if err := checkIntegration(name, i); err != nil {
		return err
	}
	if !d.by.owns(stored.Provenance) {
		return httpError(http.StatusInternalServerError, fmt.Sprintf("cannot change provenance from '%s' to '%s'", stored.Provenance, d.by.provenance))
	}
	oldName := holder.Name
	if name == oldName {
		i.Provenance = d.by.provenance
		*stored = i
		return nil
	}
	if d.leave(holder, i.UID) {
		d.removeContactPoint(oldName)
		if !d.rename(receiverReferences, oldName, name) {
			return errReceiverRename
		}
	}
	d.join(name, i)
	return nil
}

// leave takes an integration out of its contact point, and reports whether it was the last.
func (*draft) leave(holder *ContactPoint, uid string) bool {
	holder.Integrations = slices.DeleteFunc(holder.Integrations, func(i Integration) bool { return i.UID == uid })
	return len(holder.Integrations) == 0
}

func (d *draft) removeContactPoint(name string) {
	d.ContactPoints = slices.DeleteFunc(d.ContactPoints, func(p ContactPoint) bool { return p.Name == name })
}

// dropIntegration accepts an unknown uid. It ignores provenance, which is unconfirmed for Grafana 13.
func (d *draft) dropIntegration(uid string) error {
	if holder, _ := d.integration(uid); holder != nil && d.leave(holder, uid) {
		return d.dropContactPoint(holder.Name)
	}
	return nil
}

func (d *draft) dropContactPoint(name string) error {
	switch {
	case len(receiverReferences.inTree(&d.Tree, name)) > 0:
		return conflictIf(d.st.inUseConflicts, "alerting.notifications.contact-points.referenced",
			"Contact point is currently referenced by a notification policy.")
	case len(d.st.rulesUsing(receiverReferences, name)) > 0:
		return conflictIf(d.st.inUseConflicts, "alerting.notifications.contact-points.used-by-rule",
			"Contact point is currently used in the notification settings of one or many alert rules.")
	}
	d.removeContactPoint(name)
	return nil
}

// setIntegrations replaces all of a contact point's integrations, and makes the contact point if there is none.
func (d *draft) setIntegrations(name string, integrations []Integration) error {
	if d.contactPoint(name) == nil {
		d.ContactPoints = append(d.ContactPoints, ContactPoint{Name: name})
	}
	d.contactPoint(name).Integrations = nil
	for _, i := range integrations {
		i.UID = uidOrNew(i.UID)
		if err := d.addIntegration(name, i); err != nil {
			return err
		}
	}
	return nil
}
