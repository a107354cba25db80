package simulation

import (
	"fmt"
	"slices"
	"strings"
)

// fileFamilies names the family of each file. The last is of Secrets, and the others are of ConfigMaps.
var fileFamilies = [...]string{"red", "red", "blue", "blue", secretFamily}

const secretFamily = "private"

// entryKind is what a file can declare. All rules are in one group, and all integrations in one contact point.
type entryKind string

const (
	datasourceEntry  entryKind = "datasource"
	ruleEntry        entryKind = "rule"
	integrationEntry entryKind = "integration"
)

// entryKey has a datasource's name, or the uid of a rule or an integration.
type entryKey struct {
	kind entryKind
	name string
}

// item names what the set makes one member of.
func (k entryKey) item() string {
	if k.kind == datasourceEntry {
		return k.name
	}
	return string(k.kind) + "s"
}

type entry struct {
	entryKey
	// file is an index of fileFamilies.
	file, revision int
}

// content is an address or a query that no other revision has.
func (e entry) content() string {
	if e.kind == ruleEntry {
		return exprOf(e.revision)
	}
	return fmt.Sprintf("https://example.com/%d", e.revision)
}

type flaw string

const (
	badYAML         flaw = "bad YAML"
	misspeltSection flaw = "a misspelt section"
	misspeltRules   flaw = "a misspelt key for rules"
	unsetVariable   flaw = "a variable that is not set"
)

var flaws = []flaw{badYAML, misspeltSection, misspeltRules, unsetVariable}

// commit is what Git has at one time.
type commit struct {
	entries []entry
	files   [len(fileFamilies)]struct {
		renames int
		flaw    flaw
	}
}

func (c commit) clone() commit {
	c.entries = slices.Clone(c.entries)
	return c
}

func (c commit) entriesOf(family string) []entry {
	return filter(c.entries, func(e entry) bool { return fileFamilies[e.file] == family })
}

// spoils reports that a mistake keeps an entry from being read.
func (c commit) spoils(e entry) bool {
	switch flaw := c.files[e.file].flaw; flaw {
	case misspeltRules:
		return e.kind == ruleEntry
	case unsetVariable:
		return e.kind != ruleEntry
	default:
		return flaw != ""
	}
}

func (c commit) isBroken(family string) bool {
	for i, file := range c.files {
		if fileFamilies[i] == family && (file.flaw == badYAML || file.flaw == misspeltSection) {
			return true
		}
	}
	return slices.ContainsFunc(c.entriesOf(family), c.spoils)
}

// data returns the keys of a family's ConfigMap or Secret.
func (c commit) data(family string) map[string]string {
	data := map[string]string{}
	for i, file := range c.files {
		if fileFamilies[i] == family {
			data[fmt.Sprintf("file%d-%d.yaml", i, file.renames)] = fileText(filter(c.entries, func(e entry) bool { return e.file == i }), file.flaw)
		}
	}
	return data
}

func fileText(entries []entry, mistake flaw) string {
	spell := func(right string, flaw flaw, wrong string) string {
		if mistake == flaw {
			return wrong
		}
		return right
	}
	token, lists := spell("$TOKEN", unsetVariable, "$TOKNE"), map[entryKind][]string{}
	for _, e := range entries {
		lists[e.kind] = append(lists[e.kind], fmt.Sprintf(map[entryKind]string{
			datasourceEntry:  "{name: %s, type: loki, url: %q, secureJsonData: {password: " + token + "}}",
			integrationEntry: "{uid: %s, type: webhook, settings: {url: %q, password: " + token + "}}",
			ruleEntry:        "{uid: %s, title: %[1]s, condition: A, data: [{refId: A, datasourceUid: prom, relativeTimeRange: {from: 600}, model: {expr: %q}}]}",
		}[e.kind], e.name, e.content()))
	}
	text := fmt.Sprintf("apiVersion: 1\n%s: [%s]\n", spell("datasources", misspeltSection, "dataSources"), strings.Join(lists[datasourceEntry], ", "))
	if rules := lists[ruleEntry]; rules != nil {
		text += fmt.Sprintf("groups: [{name: disks, folder: Team, interval: 1m, %s: [%s]}]\n", spell("rules", misspeltRules, "rule"), strings.Join(rules, ", "))
	}
	if integrations := lists[integrationEntry]; integrations != nil {
		text += fmt.Sprintf("contactPoints: [{name: ops, receivers: [%s]}]\n", strings.Join(integrations, ", "))
	}
	return text + spell("", badYAML, "templates: [")
}
