package manifests

import (
	"regexp"
	"strings"
)

// fluxVariable matches ${name}, in which an operator such as := may follow the name. Flux leaves $${name} alone.
var fluxVariable = regexp.MustCompile(`(?:^|[^$])(\$\{[A-Za-z_]\w*(?:[^\w}"\\][^}]*)?\})`)

// FirstVariable returns the first ${name} that Flux's postBuild would fill in, or "".
func FirstVariable(text string) string {
	if !strings.Contains(text, "${") {
		return "" // avoids the slow regular expression
	}
	if match := fluxVariable.FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return ""
}

// HasVariable reports whether a value is text that Flux may change before the API server sees it.
func HasVariable(value any) bool {
	text, _ := value.(string)
	return FirstVariable(text) != ""
}
