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
	// otherExtensions name files that may well mention those keys.
	otherExtensions = []string{".md", ".markdown", ".rst", ".jsonnet", ".libsonnet"}

	keyPattern = `["']?(?:(?:` + strings.Join(dashboardKeys, "|") + `)["']?\s*:|apiVersion["']?\s*:\s*["']?` + regexp.QuoteMeta(resourceGroup) + `)`
	keyAtStart = regexp.MustCompile(`^` + keyPattern)
	keyInFlow  = regexp.MustCompile(`[\s{,]` + keyPattern)

	// These find a resource of the kind Dashboard, or a key that only a dashboard has, at any depth or within a string.
	wrappedInJSON = regexp.MustCompile(`"(?:panels|schemaVersion)\\?"\s*:|"kind"\s*:\s*"Dashboard"`)
	wrappedInYAML = regexp.MustCompile(`(?:^|[\s{,"'])(?:(?:panels|schemaVersion)\\?["']?\s*:|kind["']?\s*:\s*["']?Dashboard\b)`)
)

// sniffBytes is how much is unpacked, converted or searched as text.
const sniffBytes = 64 << 10

// LooksLikeDashboard is false for a ConfigMap's key that is plainly something else. When in doubt
// it is true, so that a dashboard that is broken, or wrapped in an unknown way, is reported.
func LooksLikeDashboard(key string, content []byte) bool { return sniff(key, content, true) }

// LooksLikeDashboardFile is for a file that was found in a folder. No label says that
// it is for Grafana, so a dashboard deep inside it may be another tool's, and doesn't count.
func LooksLikeDashboardFile(name string, content []byte) bool { return sniff(name, content, false) }

func sniff(key string, content []byte, anyWrapper bool) bool {
	extension := path.Ext(strings.TrimSuffix(strings.ToLower(key), ".gz"))
	if slices.Contains(otherExtensions, extension) {
		return false
	}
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
		return extension == ".json" || hasYAMLKey(text) || searchOn && hasYAMLKey(content) || anyWrapper && wrappedInYAML.Match(text)
	}
	found, valid := hasJSONKey(text)
	if !found && searchOn {
		found, valid = hasJSONKey(content)
	}
	return found || !valid && (extension == ".json" || keyInFlow.Match(text)) ||
		anyWrapper && (wrappedInJSON.Match(text) || searchOn && wrappedInJSON.Match(content))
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
