package review

import (
	"bytes"
	"encoding/json"

	"hashboard.dev/hashboard/internal/changes"
	"hashboard.dev/hashboard/internal/render"
	"hashboard.dev/hashboard/internal/tools/printable"
)

// value is the old or new value of a change. Differs is what the other value lacks, between a Start and an End that both have.
type value struct{ Type, Start, Differs, End string }

// valuesOf returns the values that a change has: none, one, or the old and the new.
func valuesOf(c changes.Change) []value {
	switch {
	case c.Old == nil && c.New == nil:
		return nil
	case c.Type == changes.Added:
		return []value{{Type: changes.Added, Start: shown(c.New, true)}}
	case c.Type == changes.Removed:
		return []value{{Type: changes.Removed, Start: shown(c.Old, true)}}
	}
	// Text goes without quotes, unless the type changes too.
	_, wasText := c.Old.(string)
	_, isText := c.New.(string)
	before, after := []rune(shown(c.Old, wasText && isText)), []rune(shown(c.New, wasText && isText))
	start, end := 0, 0
	for start < min(len(before), len(after)) && before[start] == after[start] {
		start++
	}
	for end < min(len(before), len(after))-start && before[len(before)-1-end] == after[len(after)-1-end] {
		end++
	}
	split := func(kind string, text []rune) value {
		return value{kind, string(text[:start]), string(text[start : len(text)-end]), string(text[len(text)-end:])}
	}
	return []value{split(changes.Removed, before), split(changes.Added, after)}
}

// shown returns a value as indented JSON. If bare is set, text keeps its line breaks and has no quotes.
func shown(v any, bare bool) string {
	if text, isText := v.(string); isText && bare && text != "" {
		return printable.Lines(text)
	}
	encoded, _ := render.Canonical(v) // it came from JSON
	var indented bytes.Buffer
	_ = json.Indent(&indented, encoded, "", "  ")
	return printable.Lines(indented.String())
}
