package render

import (
	"maps"
	"regexp"
	"slices"
	"strings"
)

// Placeholders puts a source's ${NAME} references back in place of the values that they were filled with.
type Placeholders struct {
	// templates has the source's text for each text that had a reference filled in.
	templates map[filledText]string
}

type filledText struct {
	at   fieldKey
	text string
}

// FindPlaceholders compares a dashboard or panel as it was written with the same one after its inputs were filled.
func FindPlaceholders(written, filled map[string]any, available []Datasource) Placeholders {
	p := Placeholders{map[filledText]string{}}
	p.find(written, filled, fieldKey{})
	// An edit can refer to an input's datasource in a way that the source doesn't, such as by uid where it has the name.
	for _, known := range slices.SortedFunc(maps.Keys(p.templates), func(a, b filledText) int { return strings.Compare(p.templates[a], p.templates[b]) }) {
		template := p.templates[known]
		for _, d := range available {
			if known.text != d.UID && known.text != d.Name || !isOneReference(template) {
				continue
			}
			for _, other := range []filledText{{fieldKey{"datasource", "uid"}, d.UID}, {fieldKey{"datasource", "name"}, d.UID}, {fieldKey{key: "datasource"}, d.Name}} {
				p.add(other, template)
			}
		}
	}
	return p
}

func isOneReference(text string) bool {
	return strings.LastIndex(text, "${") == 0 && strings.Index(text, "}") == len(text)-1
}

func (p Placeholders) add(filled filledText, template string) {
	if _, known := p.templates[filled.normalized()]; !known {
		p.templates[filled.normalized()] = template
	}
}

// normalized makes a datasource's name the same in a panel, a query and a variable.
func (f filledText) normalized() filledText {
	if f.at.key == "datasource" {
		f.at.parent = ""
	}
	return f
}

func (p Placeholders) find(written, filled any, at fieldKey) {
	switch written := written.(type) {
	case map[string]any:
		other, _ := filled.(map[string]any)
		for _, key := range slices.Sorted(maps.Keys(written)) {
			p.find(written[key], other[key], fieldKey{at.key, key})
		}
	case []any:
		other, _ := filled.([]any)
		for i := range min(len(written), len(other)) {
			p.find(written[i], other[i], at)
		}
	case string:
		if text, isText := filled.(string); isText && text != written && strings.Contains(written, "${") {
			p.add(filledText{at, text}, written)
		}
	}
}

// Restore returns a copy of a tree with the references in it.
func (p Placeholders) Restore(tree map[string]any) map[string]any {
	return p.restore(tree, fieldKey{}).(map[string]any)
}

func (p Placeholders) restore(value any, at fieldKey) any {
	switch value := value.(type) {
	case map[string]any:
		restored := make(map[string]any, len(value))
		for key, item := range value {
			restored[key] = p.restore(item, fieldKey{at.key, key})
		}
		return restored
	case []any:
		restored := make([]any, len(value))
		for i, item := range value {
			restored[i] = p.restore(item, at)
		}
		return restored
	case string:
		if template, found := p.templates[filledText{at, value}.normalized()]; found {
			return template
		}
	}
	return value
}

// RestoreInText takes a text as it was written, as it was filled, and as someone then edited it. It returns the edited
// text with each reference restored whose value still stands next to the same character as before.
func RestoreInText(written, filled, edited string) string {
	var names []string
	pattern, copied := `(?s)^`, 0
	for start, end := range references(written) {
		pattern, copied, names = pattern+regexp.QuoteMeta(written[copied:start])+`(.*?)`, end, append(names, written[start:end])
	}
	matcher, err := regexp.Compile(pattern + regexp.QuoteMeta(written[copied:]) + `$`)
	if err != nil || isOneReference(written) {
		return edited
	}
	match := matcher.FindStringSubmatchIndex(filled)
	for i := 0; match != nil && i < len(names); i++ {
		start, end := match[2*i+2], match[2*i+3]
		before, value, after := filled[max(0, start-1):start], filled[start:end], filled[end:min(len(filled), end+1)]
		if value == "" {
			continue
		}
		// At either end of the text the value has no neighbour, and must then not be part of a longer word.
		within := regexp.QuoteMeta(before + value + after)
		if before == "" {
			within = `(?:^|\b)` + within
		}
		if after == "" {
			within += `(?:$|\b)`
		}
		if finder, err := regexp.Compile(within); err == nil {
			edited = finder.ReplaceAllLiteralString(edited, before+names[i]+after)
		}
	}
	return edited
}
