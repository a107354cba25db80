package preview

import (
	"fmt"
	"strings"

	"hashboard.dev/hashboard/internal/changes"
	"hashboard.dev/hashboard/internal/render"
	"hashboard.dev/hashboard/internal/tools/printable"
)

// valueWidth is how many characters of a value are shown, and lead how many of them precede the first difference.
const valueWidth, lead = 120, 30

var signs = map[string]string{changes.Added: "+", changes.Removed: "-", changes.Changed: "~", changes.Moved: ">"}

func (r Report) String() string {
	var out strings.Builder
	for _, object := range r.Objects {
		object.write(&out)
	}
	if r.Warning != "" {
		fmt.Fprintf(&out, "warning: %s\n", r.Warning)
	}
	return out.String() + r.Summary() + "\n"
}

// Summary counts the objects by action, in one line.
func (r Report) Summary() (line string) {
	actions := []string{Create, Update, Adopt, Refused, Skipped}
	if r.HasBase {
		actions = append([]string{Delete, Orphan}, actions...)
	}
	for _, action := range actions {
		line += fmt.Sprintf("%s: %d, ", action, r.Count(action))
	}
	return fmt.Sprintf("%sunchanged: %d", line, r.Unchanged)
}

func (o Object) write(out *strings.Builder) {
	fmt.Fprintf(out, "%s %s\n", o.Action, o.Label())
	if o.Message != "" {
		fmt.Fprintf(out, "  %s\n", o.Explanation())
	}
	WriteChanges(out, o.Changes)
	out.WriteString("\n")
}

// WriteChanges prints one object's changes as indented lines.
func WriteChanges(out *strings.Builder, all []changes.Change) {
	for _, line := range (Object{Changes: all}).Lines() {
		fmt.Fprintf(out, "  %s\n", line)
	}
}

// Label names the object in one printable line.
func (o Object) Label() string {
	out := &strings.Builder{}
	out.WriteString(o.String())
	if o.File != "" {
		fmt.Fprintf(out, " %s", o.File)
	}
	if o.Title != "" {
		fmt.Fprintf(out, " %q", o.Title)
	}
	if o.UID != "" {
		fmt.Fprintf(out, " (uid %s)", o.UID)
	}
	if len(o.Grafanas) > 0 {
		fmt.Fprintf(out, " on %s", strings.Join(o.Grafanas, ", "))
	}
	return printable.Line(out.String())
}

// Explanation is the reason and the message in one printable line, or "".
func (o Object) Explanation() string {
	return printable.Line(strings.TrimPrefix(o.Reason+": "+o.Message, ": "))
}

// Lines returns the changes as printable lines. Those about a panel or another part are indented below its name.
func (o Object) Lines() (lines []string) {
	add := func(format string, args ...any) { lines = append(lines, printable.Line(fmt.Sprintf(format, args...))) }
	listed, groups := groupChanges(o.Changes)
	heading := ""
	for _, c := range listed {
		switch part := fmt.Sprintf("%s %q", c.Part, c.Name); {
		case c.Part == "":
			add("%s", describe(c))
		case c.Field == "":
			add("%s %s", signs[c.Type], part)
		case part != heading:
			heading = part
			add("~ %s", part)
			fallthrough
		default:
			add("    %s", describe(c))
		}
	}
	for _, group := range groups {
		for _, line := range group.lines() {
			add("%s", line)
		}
	}
	return lines
}

func describe(c changes.Change) string {
	before, after, start := encoded(c.Old), encoded(c.New), signs[c.Type]+" "+c.Field
	switch {
	case c.Type == changes.Added:
		return start + ": " + excerpt(after, 0)
	case c.Type == changes.Removed:
		return start + ": " + excerpt(before, 0)
	case c.Old == nil && c.New == nil:
		return start
	}
	same := 0
	for same < min(len(before), len(after)) && before[same] == after[same] {
		same++
	}
	from := 0
	if max(len(before), len(after)) > valueWidth {
		from = max(0, same-lead)
	}
	return start + ": " + excerpt(before, from) + " → " + excerpt(after, from)
}

// encoded returns a value as JSON, which escapes line breaks and a terminal's control characters.
func encoded(value any) []rune {
	if _, differs := value.(various); differs {
		return []rune("(various)")
	}
	text, _ := render.Canonical(value) // it came from JSON
	return []rune(string(text))
}

func excerpt(text []rune, from int) string {
	shown := string(text[from:min(len(text), from+valueWidth)])
	if from > 0 {
		shown = "…" + shown
	}
	if len(text) > from+valueWidth {
		shown += "…"
	}
	return shown
}
