// Package provisioning turns the items in Grafana's provisioning files into Hashboard's resources. It reads
// nothing but the file: $NAME is filled from the values that it is given, never from the environment or the disk.
package provisioning

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/render"
)

// Options are what a set or a command adds to a file.
type Options struct {
	// Lookup returns the value of a variable, or why there is none.
	Lookup func(name string) (Variable, error)
	// OrgID is the organisation whose items are taken. Zero means 1.
	OrgID int64

	// ParentFolder is put above the folder of each rule group. DefaultFolder is for a group that names none.
	ParentFolder, DefaultFolder []string
	// One of these names the datasource for queries that name none.
	DatasourceUID, DatasourceRef string

	// SecretName is the Secret that the resources read their secrets from. The caller fills it with Item.Secrets.
	SecretName string
	// SecretScope tells this file's keys in that Secret from those of other files.
	SecretScope string
	// KeepVariables is for resources that go into Git. They then read each secret variable from the key of
	// that name in the Secret, and Item.Secrets has only what IsSecret picks.
	KeepVariables bool
	// IsSecret, if set, picks among the settings that have no secret variable those that go into the Secret too. noun is the item's.
	IsSecret func(noun, path, text string) bool
}

// File is what one provisioning file declares.
type File struct {
	Items []Item
	// Ignored describes each part of the file that has no effect, where its author may expect one.
	Ignored []string
}

// Item is one datasource, rule group, contact point, mute timing, template or policy.
type Item struct {
	// Noun is one of those words.
	Noun string
	// Name is the name in Grafana, and Folder the place of a rule group. With Noun they identify the item.
	// Name is empty if it could not be read.
	Name, Folder string
	// Resource has only a spec. It is nil if Err is set.
	Resource api.Resource
	// Secrets has the values that Resource refers to, by their keys in the Secret.
	Secrets map[string]string
	Err     error
}

func (i Item) String() string { return fmt.Sprintf("%s %q", i.Noun, i.Name) }

// section is one of the lists at the top of a file.
type section struct {
	key, noun string
	// convert sets the item's Name as soon as it is known, so that a failure still says which item it is about.
	convert func(r *reader, fields map[string]any, item *Item) error
}

var sections = []section{
	{"datasources", "datasource", (*reader).datasource},
	{"templates", "template", (*reader).template},
	{"muteTimes", "mute timing", (*reader).muteTiming},
	{"contactPoints", "contact point", (*reader).contactPoint},
	{"policies", "policy", (*reader).policy},
	{"groups", "rule group", (*reader).ruleGroup},
}

// deletions are the keys by which a file tells Grafana to delete something.
var deletions = []string{"deleteDatasources", "deleteRules", "deleteContactPoints", "deleteMuteTimes", "deleteTemplates", "resetPolicies"}

// ErrOtherContent means that a document is valid, and is not a provisioning file.
var ErrOtherContent = errors.New("it has none of the keys of a provisioning file")

// HasFileName reports whether Grafana would read a file of this name.
func HasFileName(name string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, path.Ext(strings.ToLower(name)))
}

// reader reads one file.
type reader struct {
	Options
	document render.Document
	// versioned means that the file has an apiVersion. Grafana fills no variable in a file of datasources that has none.
	versioned bool
	ignored   []string
	// keyUses counts the secrets that have been given each key.
	keyUses map[string]int
}

// Read converts every item of a provisioning file or a Prometheus rule file. It fails only if the file as a whole can't be read.
func Read(document render.Document, options Options) (File, error) {
	tree, err := render.ParseValues(document)
	if err != nil {
		return File{}, fault.New(api.ReasonInvalidContent, "%w", err)
	}
	known := func(key string) bool {
		return key == "prune" || key == "apiVersion" && scalar(tree[key]) == "1" || slices.Contains(deletions, key) ||
			slices.ContainsFunc(sections, func(s section) bool { return s.key == key })
	}
	keys := slices.Sorted(maps.Keys(tree))
	if !slices.ContainsFunc(keys, known) || tree["providers"] != nil {
		return File{}, ErrOtherContent
	}

	var file File
	r := &reader{Options: options, document: document, versioned: tree["apiVersion"] != nil, keyUses: map[string]int{}}
	for _, key := range keys {
		// A misspelt section would otherwise look like the removal of all its items.
		if _, isList := tree[key].([]any); isList && !known(key) {
			return File{}, fault.New(api.ReasonInvalidContent, "%s: %s is not a section of a provisioning file", document.Origin, key)
		}
	}
	for _, s := range sections {
		entries, isList := tree[s.key].([]any)
		if !isList && tree[s.key] != nil {
			return File{}, fault.New(api.ReasonInvalidContent, "%s: %s must be a list", document.Origin, s.key)
		}
		for i, entry := range entries {
			if item, taken := r.item(s, i, entry); taken {
				file.Items = append(file.Items, item)
			}
		}
	}
	r.noteDeletions(tree, file.Items)
	file.Ignored = r.ignored
	return file, nil
}

// errNothingToStore is for an item that Grafana would accept and keep no trace of.
var errNothingToStore = errors.New("there is nothing to store")

// item returns false for an entry that is left out.
func (r *reader) item(s section, index int, entry any) (_ Item, taken bool) {
	item := Item{Noun: s.noun}
	fields, isObject := entry.(map[string]any)
	org, err := r.text("orgId", cmp.Or(fields["orgId"], fields["org_id"]))
	switch {
	case !isObject:
		err = errors.New("it must be an object")
	case err == nil && orgOrDefault(org) != orgOrDefault(fmt.Sprint(r.OrgID)):
		r.ignore("%s[%d], which has another orgId", s.key, index)
		return item, false
	case err == nil:
		fields = maps.Clone(fields)
		delete(fields, "orgId")
		delete(fields, "org_id")
		err = s.convert(r, fields, &item)
	}
	if err == nil || errors.Is(err, errNothingToStore) {
		return item, err == nil
	}
	where := fmt.Sprintf("%s[%d]", s.key, index)
	if item.Name != "" {
		where = item.String()
	}
	item.Resource, item.Secrets, item.Err = nil, nil, fault.New(api.ReasonInvalidContent, "%s: %s: %w", r.document.Origin, where, err)
	return item, true
}

func orgOrDefault(id string) string {
	if id == "" || id == "0" {
		return "1"
	}
	return id
}

func (r *reader) ignore(format string, args ...any) {
	r.ignored = append(r.ignored, fmt.Sprintf(format, args...))
}

// noteDeletions leaves out a deletion of something that the same file declares, which is a usual way to replace a datasource.
func (r *reader) noteDeletions(tree map[string]any, items []Item) {
	for _, key := range deletions {
		entries, _ := tree[key].([]any)
		if slices.ContainsFunc(entries, func(entry any) bool {
			fields, _ := entry.(map[string]any)
			return !slices.ContainsFunc(items, func(item Item) bool { return item.Name == scalar(fields["name"]) })
		}) {
			r.ignore("%s", key)
		}
	}
}

// scalar returns text, a number or a boolean as text, and "" for anything else.
func scalar(value any) string {
	switch value.(type) {
	case string, json.Number, bool:
		return fmt.Sprint(value)
	}
	return ""
}

// name reads the field that every item but a policy is known by.
func (r *reader) name(fields map[string]any, item *Item) (err error) {
	if item.Name, err = r.text("name", fields["name"]); err == nil && strings.TrimSpace(item.Name) == "" {
		item.Name, err = "", errors.New("name is missing")
	}
	return err
}

// ignoreUnknown notes the fields that Grafana would ignore too.
func (r *reader) ignoreUnknown(item *Item, fields map[string]any, known ...string) {
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if !slices.Contains(known, key) {
			r.ignore("%s of %s", key, item)
		}
	}
}
