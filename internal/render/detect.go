package render

import (
	"bytes"
	"encoding/json"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"hashboard.dev/hashboard/internal/jsonlist"
)

var (
	// dashboardKeys are top-level keys that identify a dashboard. "uid" is left out, because datasources have it too.
	dashboardKeys = []string{"title", "panels", "rows", "schemaVersion", "templating", "elements", "layout", "dashboard", "__inputs"}

	keyPattern = `["']?(?:(?:` + strings.Join(dashboardKeys, "|") + `)["']?\s*:|apiVersion["']?\s*:\s*["']?` + regexp.QuoteMeta(resourceGroup) + `)`
	keyAtStart = regexp.MustCompile(`^` + keyPattern)
	keyInFlow  = regexp.MustCompile(`[\s{,]` + keyPattern)
)

// headBytes is how much of a file's start is decompressed, decoded and searched as text.
const headBytes = 64 << 10

// LooksLikeDashboard is false for a ConfigMap key that clearly holds something else. When in doubt it is true, so that a
// dashboard that is broken, or wrapped in an unknown way, is reported as an error and not skipped.
func LooksLikeDashboard(key string, content []byte) bool {
	return looksLikeDashboard(key, content, !IsDocumentation(key))
}

// IsDocumentation reports whether a key's name says that it is for people to read.
func IsDocumentation(key string) bool {
	name := normalizeName(key)
	return isMarkup(name) || slices.Contains([]string{"readme", "license", "notice"}, strings.TrimSuffix(name, ".txt"))
}

func normalizeName(key string) string { return strings.TrimSuffix(strings.ToLower(key), ".gz") }

func isMarkup(name string) bool {
	return slices.Contains([]string{".md", ".markdown", ".rst"}, path.Ext(name))
}

// LooksLikeDashboardFile is LooksLikeDashboard for a file that was found in a directory. No label says that such a file is
// for Grafana, so a dashboard nested inside it may belong to another tool, and doesn't count.
func LooksLikeDashboardFile(name string, content []byte) bool {
	return looksLikeDashboard(name, content, false)
}

func looksLikeDashboard(key string, content []byte, searchNested bool) bool {
	name := normalizeName(key)
	if isMarkup(name) || jsonnetName.MatchString(name) {
		return false // documentation and Jsonnet often mention a dashboard's keys
	}
	extension := path.Ext(name)
	// Reading one byte more shows whether the content goes on past its head.
	head := content[:min(len(content), headBytes+1)]
	if IsGzip(content) {
		var err error
		if head, err = gunzipHead(content, headBytes+1); err != nil {
			return true
		}
	}
	text, _ := toUTF8(head) // the text before an invalid byte is enough
	// In rare cases, the first of dashboardKeys lies past the head.
	searchPastHead := len(head) > headBytes && !IsGzip(content)

	if !isJSON(text) {
		return extension == ".json" || hasYAMLKey(text) || searchPastHead && hasYAMLKey(content) || searchNested && wrapsDashboard(text, content)
	}
	found, valid := hasJSONKey(text)
	if !found && searchPastHead {
		found, valid = hasJSONKey(content)
	}
	return found || !valid && (extension == ".json" || keyInFlow.Match(text)) || searchNested && wrapsDashboard(text, content)
}

// hasJSONKey looks for one of dashboardKeys at the top level. valid says whether the JSON was valid as far as it was read.
func hasJSONKey(text []byte) (found, valid bool) {
	tokens := newDecoder(text)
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

// hasYAMLKey looks for one of dashboardKeys line by line, so it also recognises a dashboard that doesn't parse.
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

var (
	// wrappedWords matches every document that holdsDashboard accepts, so other documents need not be parsed.
	wrappedWords = regexp.MustCompile(`panels|schemaVersion|Dashboard`)

	// These two recognise grizzly's wrapper without parsing, and so also when it is broken.
	grizzlyVersion = regexp.MustCompile(`(?m)(?:^|")apiVersion"?\s*:\s*["']?` + regexp.QuoteMeta(grizzlyGroup))
	dashboardKind  = regexp.MustCompile(`(?m)(?:^|")kind"?\s*:\s*["']?Dashboard\b`)
)

// wrapsDashboard reports whether content has a dashboard below its top level. head is the start of content, as text. The
// structure decides, because prose and other programs' settings use the same words.
func wrapsDashboard(head, content []byte) bool {
	if grizzlyVersion.Match(head) && dashboardKind.Match(head) {
		return true
	}
	if !wrappedWords.Match(head) && !wrappedWords.Match(content) {
		return false
	}
	var lock largeInputLock
	defer lock.release()
	b := lock.newBudget()
	text, err := readText(content, b)
	if err != nil {
		return false
	}
	value, err := parseValue(text, b)
	return err == nil && holdsDashboard(value, b)
}

// holdsDashboard looks for a resource of the kind Dashboard, or for two fields that are
// named and typed as a dashboard's. It looks at any depth, and into strings that hold JSON.
func holdsDashboard(value any, b *budget) bool {
	var inner []any
	switch value := value.(type) {
	case map[string]any:
		panels, listed := value["panels"].([]any)
		_, versioned := value["schemaVersion"].(json.Number)
		hasPanels, titled := listed && len(jsonlist.Objects(value["panels"])) == len(panels), textAt(value, "title") != ""
		if titled && (hasPanels || versioned) || hasPanels && versioned || textAt(value, "kind") == "Dashboard" && textAt(value, "apiVersion") != "" {
			return true
		}
		inner = slices.Collect(maps.Values(value))
	case []any:
		inner = value
	case string:
		if isJSON([]byte(value)) {
			decoded, err := parseJSONValue([]byte(value), b)
			return err == nil && holdsDashboard(decoded, b)
		}
	}
	return slices.ContainsFunc(inner, func(item any) bool { return holdsDashboard(item, b) })
}
