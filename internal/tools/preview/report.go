package preview

import (
	"fmt"
	"slices"
	"strings"

	"hashboard.dev/hashboard/internal/render"
	"hashboard.dev/hashboard/internal/tools/changes"
	"hashboard.dev/hashboard/internal/tools/manifests"
)

// What would happen to an object.
const (
	Create  = "create"
	Update  = "update"
	Adopt   = "adopt"
	Refused = "refused"
	Skipped = "skipped"
)

// Object is a resource that would change something, or whose effect is unknown.
type Object struct {
	manifests.Identity
	// File is the path of a bare dashboard, which has no namespace or name.
	File   string `json:"file,omitempty"`
	UID    string `json:"uid,omitempty"`
	Title  string `json:"title,omitempty"`
	Action string `json:"action"`
	// Reason is the condition reason of a refusal.
	Reason  string           `json:"reason,omitempty"`
	Message string           `json:"message,omitempty"`
	Changes []changes.Change `json:"changes"`
}

type Report struct {
	Objects   []Object `json:"objects"`
	Unchanged int      `json:"unchanged"`
}

// Count returns how many objects have one of these actions.
func (r Report) Count(actions ...string) (count int) {
	for _, object := range r.Objects {
		if slices.Contains(actions, object.Action) {
			count++
		}
	}
	return count
}

// valueWidth is how many characters of a value are shown, and lead how many of them precede the first difference.
const valueWidth, lead = 120, 30

var signs = map[string]string{changes.Added: "+", changes.Removed: "-", changes.Changed: "~", changes.Moved: ">"}

func (r Report) String() string {
	var out strings.Builder
	for _, object := range r.Objects {
		object.write(&out)
	}
	fmt.Fprintf(&out, "create: %d, update: %d, adopt: %d, refused: %d, skipped: %d, unchanged: %d\n",
		r.Count(Create), r.Count(Update), r.Count(Adopt), r.Count(Refused), r.Count(Skipped), r.Unchanged)
	return out.String()
}

func (o Object) write(out *strings.Builder) {
	fmt.Fprintf(out, "%s %s", o.Action, o.Identity)
	if o.File != "" {
		fmt.Fprintf(out, " %s", o.File)
	}
	if o.Title != "" {
		fmt.Fprintf(out, " %q", o.Title)
	}
	if o.UID != "" {
		fmt.Fprintf(out, " (uid %s)", o.UID)
	}
	if out.WriteString("\n"); o.Message != "" {
		fmt.Fprintf(out, "  %s\n", strings.TrimPrefix(o.Reason+": "+o.Message, ": "))
	}
	WriteChanges(out, o.Changes)
	out.WriteString("\n")
}

// WriteChanges prints one object's changes as indented lines.
func WriteChanges(out *strings.Builder, all []changes.Change) {
	listed, groups := groupChanges(all)
	heading := ""
	for _, c := range listed {
		switch part := fmt.Sprintf("%s %q", c.Part, c.Name); {
		case c.Part == "":
			fmt.Fprintf(out, "  %s\n", describe(c))
		case c.Field == "":
			fmt.Fprintf(out, "  %s %s\n", signs[c.Type], part)
		case part != heading:
			heading = part
			fmt.Fprintf(out, "  ~ %s\n", part)
			fallthrough
		default:
			fmt.Fprintf(out, "      %s\n", describe(c))
		}
	}
	for _, group := range groups {
		group.write(out)
	}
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
