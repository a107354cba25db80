package render

import (
	"bytes"
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	// dashboardKeys are top-level keys of some form. A uid is not one: datasources have it too.
	dashboardKeys = []string{"title", "panels", "rows", "schemaVersion", "templating", "elements", "layout", "dashboard", "__inputs"}

	keyPattern = `["']?(?:(?:` + strings.Join(dashboardKeys, "|") + `)["']?\s*:|apiVersion["']?\s*:\s*["']?` + regexp.QuoteMeta(resourceGroup) + `)`
	keyAtStart = regexp.MustCompile(`^` + keyPattern)
	keyInFlow  = regexp.MustCompile(`[\s{,]` + keyPattern)
)

// sniffBytes is how much is unpacked, converted or searched as text.
const sniffBytes = 64 << 10

// LooksLikeDashboard is false for a ConfigMap's key that is plainly something else. When in doubt
// it is true, so that a dashboard that is broken, or wrapped in an unknown way, is reported.
func LooksLikeDashboard(key string, content []byte) bool {
	return sniff(key, content, !IsDocumentation(key))
}

// IsDocumentation reports whether a key's name says that it is for people to read.
func IsDocumentation(key string) bool {
	name := plainName(key)
	return isMarkup(name) || slices.Contains([]string{"readme", "license", "notice"}, strings.TrimSuffix(name, ".txt"))
}

func plainName(key string) string { return strings.TrimSuffix(strings.ToLower(key), ".gz") }

func isMarkup(name string) bool {
	return slices.Contains([]string{".md", ".markdown", ".rst"}, path.Ext(name))
}

// LooksLikeDashboardFile is for a file that was found in a folder. No label says that
// it is for Grafana, so a dashboard deep inside it may be another tool's, and doesn't count.
func LooksLikeDashboardFile(name string, content []byte) bool { return sniff(name, content, false) }

func sniff(key string, content []byte, anyWrapper bool) bool {
	name := plainName(key)
	if isMarkup(name) || jsonnetName.MatchString(name) {
		return false // these may well mention a dashboard's keys
	}
	extension := path.Ext(name)
	// The extra byte tells a head from the whole.
	head := content[:min(len(content), sniffBytes+1)]
	if isGzip(content) {
		var err error
		if head, err = gunzipHead(content, sniffBytes+1); err != nil {
			return true
		}
	}
	text, _ := toUTF8(head) // what precedes a fault is enough to judge by
	// A dashboard's first key can lie past the head, though hardly ever.
	searchOn := len(head) > sniffBytes && !isGzip(content)

	if !isJSON(text) {
		return extension == ".json" || hasYAMLKey(text) || searchOn && hasYAMLKey(content) || anyWrapper && wrapsDashboard(text, content)
	}
	found, valid := hasJSONKey(text)
	if !found && searchOn {
		found, valid = hasJSONKey(content)
	}
	return found || !valid && (extension == ".json" || keyInFlow.Match(text)) || anyWrapper && wrapsDashboard(text, content)
}

// hasJSONKey stops at the first of a dashboard's keys.
func hasJSONKey(text []byte) (found, valid bool) {
	tokens := newTokens(text)
	if tokens.PeekKind() != '{' {
		return false, tokens.SkipValue() == nil && atEnd(tokens)
	}
	_, err := tokens.ReadToken()
	for err == nil {
		name, nameErr := tokens.ReadToken()
		if nameErr != nil || name.Kind() == '}' {
			return false, nameErr == nil && atEnd(tokens)
		}
		key := name.String()
		if slices.Contains(dashboardKeys, key) {
			return true, true
		}
		var value []byte
		if value, err = tokens.ReadValue(); key == "apiVersion" && bytes.HasPrefix(value, []byte(`"dashboard.grafana.app`)) {
			return true, true
		}
	}
	return false, false
}

// hasYAMLKey reads lines without parsing, so it also knows a dashboard that no longer parses.
func hasYAMLKey(text []byte) bool {
	margin := -1
	for line := range bytes.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == '\r' }) {
		content := bytes.TrimLeft(bytes.TrimPrefix(line, []byte("---")), " \t")
		if len(content) == 0 || content[0] == '#' || content[0] == '%' {
			continue
		}
		if margin < 0 && content[0] == '{' {
			return keyInFlow.Match(text)
		} else if margin < 0 {
			margin = len(line) - len(content)
		}
		if len(line)-len(content) <= margin && keyAtStart.Match(content) {
			return true
		}
	}
	return false
}
