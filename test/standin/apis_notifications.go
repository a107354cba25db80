package standin

import "cmp"

// noProvenance is how most notification kinds spell ProvenanceNone.
const noProvenance = "none"

var errNameGiven = badRequest("object's metadata.name should be empty")

func notificationObject(name, version, provenance string, spec any) alertingObject {
	return alertingObject{
		Metadata: alertingMeta{Name: name, ResourceVersion: version, Annotations: map[string]string{annotationProvenance: provenance}},
		Spec:     mustEncode(spec),
	}
}

// saveNotification edits the document with the provenance of the sent object. Edit returns the object's name.
func saveNotification[Spec any](st *store, c *call, sent alertingObject, edit func(*draft, Spec) (string, error)) (name string, err error) {
	spec, err := decodeSpec[Spec](sent)
	if err != nil {
		return "", err
	}
	w := c.writer()
	if w.provenance = respell(sent.Metadata.Annotations[annotationProvenance], noProvenance, ProvenanceNone); !knownProvenance(w.provenance) {
		return "", badRequest("invalid provenance status: " + w.provenance)
	}
	err = st.editNotifications(w, func(d *draft) (err error) {
		name, err = edit(d, spec)
		return err
	})
	return name, err
}

type timeIntervalSpec struct {
	Name          string         `json:"name"`
	TimeIntervals []TimeInterval `json:"time_intervals"`
}

var timeIntervalKind = alertingKind{
	group: notificationsGroup, plural: "timeintervals", kind: "TimeInterval",
	list: func(st *store, _ string) []alertingObject {
		var objects []alertingObject
		for _, t := range st.notifications.Timings {
			spec := timeIntervalSpec{t.Name, t.TimeIntervals}
			objects = append(objects, notificationObject(uidOfName(t.Name), t.version(), cmp.Or(t.Provenance, noProvenance), spec))
		}
		return objects
	},
	save: func(st *store, c *call, old *alertingObject, sent alertingObject) (string, error) {
		return saveNotification(st, c, sent, func(d *draft, spec timeIntervalSpec) (string, error) {
			t := MuteTiming{Name: spec.Name, TimeIntervals: spec.TimeIntervals}
			switch {
			case old != nil:
				return uidOfName(t.Name), d.updateTiming(d.timingByUID(old.Metadata.Name), t)
			case sent.Metadata.Name != "":
				return "", errNameGiven
			}
			return uidOfName(t.Name), d.addTiming(t)
		})
	},
	remove: func(st *store, c *call, old alertingObject) error {
		return st.editNotifications(c.writer(), func(d *draft) error { return d.dropTiming(d.timingByUID(old.Metadata.Name).Name, "") })
	},
}

type templateGroupSpec struct {
	Title   string `json:"title"`
	Content string `json:"content"`
	Kind    string `json:"kind"`
}

const templateKind = "grafana"

// builtInTemplates is listed, but is not in the document. Its text is a placeholder.
var builtInTemplates = notificationObject("__default__", "", "system",
	templateGroupSpec{"Built-in Templates", `{{ define "default.title" }}{{ .Status }}{{ end }}`, templateKind})

// templateObjectName is opaque. Grafana has changed how it derives the name, so a client must list to learn it.
func templateObjectName(title string) string { return fingerprint(templateKind, title) }

func (doc *notifications) templateOf(o alertingObject) *Template {
	return find(doc.Templates, func(t Template) bool { return templateObjectName(t.Name) == o.Metadata.Name })
}

var templateGroupKind = alertingKind{
	group: notificationsGroup, plural: "templategroups", kind: "TemplateGroup",
	list: func(st *store, _ string) []alertingObject {
		objects := []alertingObject{builtInTemplates}
		for _, t := range st.notifications.Templates {
			spec := templateGroupSpec{t.Name, t.Template, templateKind}
			objects = append(objects, notificationObject(templateObjectName(t.Name), t.version(), cmp.Or(t.Provenance, noProvenance), spec))
		}
		return objects
	},
	save: func(st *store, c *call, old *alertingObject, sent alertingObject) (string, error) {
		return saveNotification(st, c, sent, func(d *draft, spec templateGroupSpec) (string, error) {
			stored := d.templateOf(sent)
			switch {
			case old == nil && sent.Metadata.Name != "":
				return "", errNameGiven
			case old != nil && stored == nil:
				return "", errTemplateNotFound
			case cmp.Or(spec.Kind, templateKind) != templateKind:
				return "", errTemplateInvalid
			}
			return templateObjectName(spec.Title), d.saveTemplate(stored, Template{Name: spec.Title, Template: spec.Content})
		})
	},
	remove: func(st *store, c *call, old alertingObject) error {
		t := st.notifications.templateOf(old)
		if t == nil {
			return nil
		}
		return st.editNotifications(c.writer(), func(d *draft) error { return d.dropTemplate(t.Name, "") })
	},
}
