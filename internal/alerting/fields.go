package alerting

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/common/model"
)

// fields reads an object that a person has written. As in Grafana's own files, numbers and booleans may be quoted
// and text may be unquoted. A field may have several names, since the files and the API spell some differently.
//
// A getter never fails. It returns a zero value and keeps the first problem, with the field's path, in problem.
type fields struct {
	// path ends with the separator that a field's name follows.
	path    string
	unread  map[string]any
	problem *error
	// inFile means that text has the escapes of a provisioning file.
	inFile bool
}

func newFields(path string, object map[string]any) fields {
	return fields{path: path, unread: maps.Clone(object), problem: new(error)}
}

func (f fields) fail(name, format string, args ...any) {
	*f.problem = cmp.Or(*f.problem, fmt.Errorf("%s%s %s", f.path, name, fmt.Sprintf(format, args...)))
}

// take returns the value under any of the names, and the name that has it.
func (f fields) take(names ...string) (value any, name string) {
	name = names[0]
	for _, candidate := range names {
		if found := f.unread[candidate]; found != nil && value != nil {
			f.fail(candidate, "and %s are the same field; keep one", name)
		} else if found != nil {
			value, name = found, candidate
		}
		delete(f.unread, candidate)
	}
	return value, name
}

func (f fields) ignore(names ...string) {
	for _, name := range names {
		delete(f.unread, name)
	}
}

// finish fails for a field that no getter has read. Grafana would ignore it, and so hide a typo.
func (f fields) finish() {
	if len(f.unread) > 0 {
		f.fail(slices.Min(slices.Collect(maps.Keys(f.unread))), "is not a known field")
	}
}

func (f fields) asText(name string, value any) string {
	switch value := value.(type) {
	case nil:
		return ""
	case string:
		return value
	case json.Number, bool:
		return fmt.Sprint(value)
	}
	f.fail(name, "must be text; put it in quotes if it starts with { or [")
	return ""
}

// verbatim reads text in which a provisioning file has no escapes.
func (f fields) verbatim(names ...string) string {
	value, name := f.take(names...)
	return f.asText(name, value)
}

func (f fields) text(names ...string) string { return f.unescape(names[0], f.verbatim(names...)) }

// unescape turns a provisioning file's $$ into $. A lone $name stays, because exports before Grafana 11.5 don't escape it.
func (f fields) unescape(name, text string) string {
	if !f.inFile {
		return text
	}
	parts := strings.Split(text, "$$")
	for _, start := range []string{"${", "$__env{", "$__file{"} {
		if slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(part, start) }) {
			f.fail(name, "has %s…}, which only Grafana's own pod could fill in; put the value here or in spec.values, or write $$ for a dollar sign", start)
		}
	}
	return strings.Join(parts, "$")
}

func (f fields) oneOf(name, fallback string, others ...string) string {
	value, allowed := cmp.Or(f.text(name), fallback), append([]string{fallback}, others...)
	if !slices.Contains(allowed, value) {
		f.fail(name, "is %q, and must be one of %s", value, strings.Join(allowed, ", "))
	}
	return value
}

func (f fields) required(name string) string {
	text := f.text(name)
	if strings.TrimSpace(text) == "" {
		f.fail(name, "is missing")
	}
	return text
}

func (f fields) boolean(name string, fallback bool) bool {
	value, err := strconv.ParseBool(cmp.Or(f.text(name), strconv.FormatBool(fallback)))
	if err != nil {
		f.fail(name, "must be true or false")
	}
	return value
}

func (f fields) integer(names ...string) int64 {
	value, err := parseWhole(cmp.Or(f.text(names...), "0"))
	if err != nil {
		f.fail(names[0], "must be a whole number")
	}
	return value
}

// parseWhole also takes 60.0, as some tools write every number so.
func parseWhole(text string) (int64, error) {
	return strconv.ParseInt(strings.TrimSuffix(text, ".0"), 10, 64)
}

// duration returns nil if the field is absent.
func (f fields) duration(names ...string) *model.Duration {
	text := strings.TrimSpace(f.text(names...))
	if text == "" {
		return nil
	}
	parsed, err := model.ParseDuration(text)
	if inGo, goErr := time.ParseDuration(text); err != nil && goErr == nil && inGo >= 0 {
		parsed, err = model.Duration(inGo), nil // grafana-operator takes Go's durations, such as 1.5h
	}
	if err != nil {
		f.fail(names[0], "is %q, and must be a duration such as 30s, 5m or 1d", text)
	}
	return &parsed
}

// durationText prints a duration as Grafana does.
func (f fields) durationText(names ...string) string {
	if d := f.duration(names...); d != nil {
		return d.String()
	}
	return ""
}

func (f fields) list(name string) []any {
	value, _ := f.take(name)
	items, isList := value.([]any)
	if value != nil && !isList {
		f.fail(name, "must be a list")
	}
	return items
}

func (f fields) texts(name string) (texts []string) {
	for _, item := range f.list(name) {
		texts = append(texts, f.unescape(name, f.asText(name, item)))
	}
	return texts
}

func (f fields) within(name string, value any) fields {
	object, isObject := value.(map[string]any)
	if value != nil && !isObject {
		f.fail(name, "must be an object")
	}
	return fields{f.path + name + ".", maps.Clone(object), f.problem, f.inFile}
}

// object also reports whether the field is present.
func (f fields) object(names ...string) (fields, bool) {
	value, name := f.take(names...)
	return f.within(name, value), value != nil
}

func (f fields) objects(name string) (objects []fields) {
	for i, item := range f.list(name) {
		objects = append(objects, f.within(fmt.Sprintf("%s[%d]", name, i), item))
	}
	return objects
}

// textMap reads each value with get, which is fields.text or fields.verbatim.
func (f fields) textMap(name string, get func(fields, ...string) string) map[string]string {
	object, _ := f.object(name)
	texts := map[string]string{}
	for _, key := range slices.Sorted(maps.Keys(object.unread)) {
		texts[key] = get(object, key)
	}
	return texts
}
