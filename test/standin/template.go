package standin

import (
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"text/template/parse"
)

// Template is a named group of notification templates.
type Template struct {
	Name     string `json:"name"`
	Template string `json:"template"`
	// Version is set only in requests and replies.
	Version    string `json:"version,omitempty"`
	Provenance string `json:"provenance,omitempty"`
}

const templateErrors = "alerting.notifications.templates."

var (
	errTemplateNotFound = coded(http.StatusNotFound, templateErrors+"notFound", "Not found")
	errTemplateExists   = coded(http.StatusBadRequest, templateErrors+"nameExists", "Template file with this name already exists. Use a different name or update existing one.")
	errTemplateInvalid  = coded(http.StatusBadRequest, templateErrors+"invalidFormat", "Template is in invalid format. Correct the payload and try again.")
)

// definition misses "{{- define", as Grafana's test does. Such a text is wrapped, and then fails to parse.
var definition = regexp.MustCompile(`\{\{\s*define`)

func (t Template) version() string { return fingerprint(t.Template) }

// normalize trims the text, wraps it if it defines nothing, and reports whether it parses. Grafana also refuses
// functions that it doesn't know.
func (t *Template) normalize() bool {
	if t.Name == "" || t.Template == "" {
		return false
	}
	t.Template = strings.TrimSpace(t.Template)
	if !definition.MatchString(t.Template) {
		t.Template = `{{ define "` + t.Name + "\" }}\n  " + strings.ReplaceAll(t.Template, "\n", "\n  ") + "\n{{ end }}"
	}
	parser := parse.New("")
	parser.Mode = parse.SkipFuncCheck
	_, err := parser.Parse(t.Template, "", "", map[string]*parse.Tree{})
	return err == nil
}

func (doc *notifications) template(name string) *Template {
	return find(doc.Templates, func(t Template) bool { return t.Name == name })
}

func (doc *notifications) templateByUID(uid string) *Template {
	return find(doc.Templates, func(t Template) bool { return uidOfName(t.Name) == uid })
}

// saveTemplate replaces a template of the draft, or adds one if stored is nil.
func (d *draft) saveTemplate(stored *Template, t Template) error {
	switch holder := d.template(t.Name); {
	case !t.normalize():
		return errTemplateInvalid
	case holder != nil && holder != stored:
		return errTemplateExists
	case stored != nil:
		if err := cmp.Or(d.checkProvenance(stored.Provenance), d.st.checkVersion(t.Version, stored.version())); err != nil {
			return err
		}
	case t.Version != "" && d.st.versionedNotifications:
		return errTemplateNotFound
	default:
		d.Templates = append(d.Templates, t)
		stored = d.template(t.Name)
	}
	t.Version, t.Provenance = "", d.by.provenance
	*stored = t
	return nil
}

// dropTemplate doesn't look for contact points that use the template.
func (d *draft) dropTemplate(name, version string) error {
	stored := d.template(name)
	if err := cmp.Or(d.st.checkVersion(version, stored.version()), d.checkProvenance(stored.Provenance)); err != nil {
		return err
	}
	d.Templates = slices.DeleteFunc(d.Templates, func(t Template) bool { return t.Name == name })
	return nil
}
