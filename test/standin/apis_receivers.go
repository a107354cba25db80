package standin

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
)

var receiverKind = alertingKind{
	group: notificationsGroup, plural: "receivers", kind: "Receiver", needsVersion: true,
	list: (*store).receiverObjects, save: (*store).saveReceiver,
	remove: func(st *store, c *call, old alertingObject) error {
		return st.editNotifications(c.writer(), func(d *draft) error { return d.dropContactPoint(d.contactPointByUID(old.Metadata.Name).Name) })
	},
}

// integrationVersion is the only version of the settings that can be created.
const integrationVersion = "v1"

type receiverSpec struct {
	Title        string                `json:"title"`
	Integrations []receiverIntegration `json:"integrations"`
}

type receiverIntegration struct {
	UID                   string         `json:"uid"`
	Type                  string         `json:"type"`
	Version               string         `json:"version"`
	DisableResolveMessage bool           `json:"disableResolveMessage"`
	Settings              map[string]any `json:"settings"`
	// SecureFields names the secrets that are set in a read, and those to keep in a write.
	SecureFields map[string]bool `json:"secureFields,omitempty"`
}

func (doc *notifications) contactPointByUID(uid string) *ContactPoint {
	return find(doc.ContactPoints, func(p ContactPoint) bool { return uidOfName(p.Name) == uid })
}

func (st *store) receiverObjects(name string) []alertingObject {
	var objects []alertingObject
	for _, p := range st.notifications.ContactPoints {
		if name != "" && name != uidOfName(p.Name) {
			continue
		}
		spec := receiverSpec{Title: p.Name, Integrations: []receiverIntegration{}}
		for _, i := range p.Integrations {
			spec.Integrations = append(spec.Integrations, describeIntegration(i))
		}
		o := notificationObject(uidOfName(p.Name), fingerprint(p), cmp.Or(p.provenance(), noProvenance), spec)
		o.Metadata.Annotations["grafana.com/inUse/routes"] = strconv.Itoa(len(receiverReferences.inTree(&st.notifications.Tree, p.Name)))
		o.Metadata.Annotations["grafana.com/inUse/rules"] = strconv.Itoa(len(st.rulesUsing(receiverReferences, p.Name)))
		objects = append(objects, o)
	}
	return objects
}

func describeIntegration(i Integration) receiverIntegration {
	i = i.redacted()
	secure := map[string]bool{}
	for _, path := range i.secretPaths() {
		if holder, key := i.setting(path); holder.has(key) {
			secure[path] = true
			delete(holder, key)
		}
	}
	return receiverIntegration{i.UID, i.Type, integrationVersion, i.DisableResolveMessage, i.Settings, secure}
}

// saveReceiver names the receiver by its title, whatever name was sent.
func (st *store) saveReceiver(c *call, old *alertingObject, sent alertingObject) (string, error) {
	return saveNotification(st, c, sent, func(d *draft, spec receiverSpec) (string, error) {
		var stored *ContactPoint
		if old != nil {
			stored = d.contactPointByUID(old.Metadata.Name)
		}
		switch holder := d.contactPoint(spec.Title); {
		case spec.Title == "":
			return "", errInvalidObject("name should not be an empty string")
		case holder != nil && holder != stored:
			return "", errNameTaken("Receiver with this name already exists. Use a different name or update an existing one.")
		}
		integrations, err := d.readIntegrations(spec, stored)
		if err != nil {
			return "", err
		}
		if stored != nil && stored.Name != spec.Title {
			if !d.rename(receiverReferences, stored.Name, spec.Title) {
				return "", errReceiverRename
			}
			stored.Name = spec.Title
		}
		return uidOfName(spec.Title), d.setIntegrations(spec.Title, integrations)
	})
}

// readIntegrations fills in the secrets that are to be kept. For a new receiver, stored is nil.
func (d *draft) readIntegrations(spec receiverSpec, stored *ContactPoint) ([]Integration, error) {
	var integrations []Integration
	for _, sent := range spec.Integrations {
		i := Integration{UID: uidOrNew(sent.UID), Type: sent.Type, Settings: sent.Settings, DisableResolveMessage: sent.DisableResolveMessage}
		holder, before := d.integration(i.UID)
		repeated := find(integrations, func(other Integration) bool { return other.UID == i.UID }) != nil
		switch {
		case cmp.Or(sent.Version, integrationVersion) != integrationVersion:
			return nil, errInvalidObject(fmt.Sprintf("invalid version %s for integration type %s", sent.Version, sent.Type))
		case repeated || (holder != nil && holder != stored):
			// The status is unconfirmed.
			return nil, errInvalidObject(fmt.Sprintf("integration with UID %q already exists", i.UID))
		}
		for _, path := range i.secretPaths() {
			if before != nil && i.Settings != nil && sent.SecureFields[path] && i.secret(path) == "" && before.secret(path) != "" {
				setPath(i.Settings, path, before.secret(path))
			}
		}
		integrations = append(integrations, i)
	}
	return integrations, nil
}

func setPath(settings map[string]any, path, value string) {
	key, rest, nested := strings.Cut(path, ".")
	if !nested {
		settings[key] = value
		return
	}
	if asModel(settings[key]) == nil {
		settings[key] = map[string]any{}
	}
	setPath(asModel(settings[key]), rest, value)
}
