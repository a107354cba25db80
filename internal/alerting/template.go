package alerting

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"text/template/parse"
)

// Template is a group of notification templates.
type Template struct {
	Name string `json:"name,omitempty"`
	Text string `json:"template"`

	// ID is the name under /apis.
	ID string `json:"-"`
	// Version makes a write conditional, where Grafana has one.
	Version    string     `json:"version,omitempty"`
	Provenance Provenance `json:"provenance,omitempty"`
}

var defineAction = regexp.MustCompile(`\{\{-?\s*define`)

// NormalizeTemplate checks a template's text, and returns it as Grafana stores it: trimmed, and inside a define action if it has none.
func NormalizeTemplate(name, text string) (string, error) {
	text = strings.TrimSpace(strings.ReplaceAll(strings.TrimPrefix(text, "\uFEFF"), "\r\n", "\n"))
	if text == "" {
		return "", errors.New("it is empty")
	}
	if _, err := parseTemplate("", text); err != nil {
		return "", err
	}
	if first := defineAction.FindString(text); first != "" {
		// Grafana doesn't recognise "{{- define", and would wrap the text. Outside a definition the dash has no effect.
		return strings.Replace(text, first, strings.Replace(first, "-", "", 1), 1), nil
	}
	return fmt.Sprintf("{{ define %q }}\n  %s\n{{ end }}", name, strings.ReplaceAll(text, "\n", "\n  ")), nil
}

// Defined returns the names of the templates that a text defines.
func Defined(text string) []string {
	trees, _ := parseTemplate("", text) // a text that can't be parsed defines nothing
	delete(trees, "")
	return slices.Sorted(maps.Keys(trees))
}

// Calls reports whether a text runs the template of this name.
func Calls(text, name string) bool {
	return regexp.MustCompile(`\b(template|tmpl\.Exec)\s+["` + "`]" + regexp.QuoteMeta(name) + "[\"`]").MatchString(text)
}

// parseTemplate checks no function's name, because Grafana adds functions from version to version.
func parseTemplate(name, text string) (map[string]*parse.Tree, error) {
	tree, trees := parse.New(name), map[string]*parse.Tree{}
	tree.Mode = parse.SkipFuncCheck
	if _, err := tree.Parse(text, "", "", trees); err != nil {
		return nil, errors.New("line " + strings.TrimPrefix(err.Error(), "template: "+name+":"))
	}
	return trees, nil
}
