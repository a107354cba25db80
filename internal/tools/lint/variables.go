package lint

import (
	"regexp"
	"slices"
	"strings"

	"hashboard.dev/hashboard/internal/render"
	"hashboard.dev/hashboard/internal/tools/manifests"
)

var (
	// anyVariable matches Grafana's three forms: $name, [[name]] and ${name}. The last may have a field and a format.
	anyVariable = regexp.MustCompile(`\$(\w+)|\[\[(\w+)(?::\w+)?\]\]|` + bracedVariable.String())
	// bracedVariable doesn't match ${name:=default} or ${name:-default}, which are Flux's.
	bracedVariable = regexp.MustCompile(`\$\{(\w+)(?:\.[^:}]+)?(?::\w[^}]*)?\}`)
	// stringOrComment matches strings too, so that a # inside one doesn't start a comment.
	stringOrComment = regexp.MustCompile("\"(?:[^\"\\\\]|\\\\.)*\"|'(?:[^'\\\\]|\\\\.)*'|`[^`]*`|#.*")
	// notVariables matches an action in LogQL's line_format, which has variables of its own, and a regular expression's escaped dollar sign.
	notVariables = regexp.MustCompile(`(?s)\{\{.*?\}\}|\\\$`)
	// wholeInput matches an input whose name no variable could have. An export makes the name from that of the datasource.
	wholeInput = regexp.MustCompile(`^\$\{(DS_[^:}]+)\}$`)
)

// variablesIn returns the names that a pattern finds, except for Grafana's own and the numbered groups of a regular expression.
func variablesIn(pattern *regexp.Regexp, text string) (names []string) {
	if !strings.ContainsAny(text, "$[") {
		return nil
	}
	for _, match := range pattern.FindAllStringSubmatch(text, -1) {
		if name := strings.Join(match[1:], ""); !strings.HasPrefix(name, "__") && (name[0] < '0' || name[0] > '9') && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// variablesInQuery leaves out comments, templates, and the named groups that label_replace refers to with a dollar sign.
func variablesInQuery(query string) []string {
	if strings.Contains(query, "#") {
		query = stringOrComment.ReplaceAllStringFunc(query, func(token string) string {
			if strings.HasPrefix(token, "#") {
				return ""
			}
			return token
		})
	}
	return slices.DeleteFunc(variablesIn(anyVariable, notVariables.ReplaceAllString(query, " ")), func(name string) bool {
		return strings.Contains(query, "<"+name+">")
	})
}

func (c dashboardCheck) defines(name string) bool {
	return c.variables.Has(name) || slices.ContainsFunc(c.inputs, func(input render.Input) bool { return input.Name == name })
}

func (c dashboardCheck) checkVariables() {
	var variables, inputs mistakes
	find := func(into *mistakes, uses []use, namesIn func(string) []string) {
		for _, at := range uses {
			for _, name := range namesIn(at.text()) {
				if name != "" && !c.defines(name) {
					into.add(name, at)
				}
			}
		}
	}
	find(&variables, c.queries, variablesInQuery)
	find(&variables, c.texts, func(text string) []string { return variablesIn(bracedVariable, text) })
	find(&variables, c.variableNames, func(name string) []string { return []string{name} })
	find(&inputs, c.datasources, func(text string) []string {
		if match := wholeInput.FindStringSubmatch(text); match != nil {
			return match[1:]
		}
		return variablesIn(anyVariable, text)
	})
	for _, m := range variables {
		c.report(m, manifests.UndefinedVariable, "uses the variable %.60q, which the dashboard doesn't define; add it, or correct the name", m.text)
	}
	for _, m := range inputs {
		c.report(m, manifests.UndefinedInput,
			"takes its datasource from %.60q, which is no variable and is not in __inputs; add a variable of that name or, for ${NAME}, map it in spec.datasources", m.text)
	}
}
