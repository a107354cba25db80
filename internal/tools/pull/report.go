package pull

import (
	"fmt"
	"slices"
	"strings"

	"hashboard.dev/hashboard/internal/changes"
	"hashboard.dev/hashboard/internal/jsontree"
	"hashboard.dev/hashboard/internal/render"
	"hashboard.dev/hashboard/internal/tools/manifests"
	"hashboard.dev/hashboard/internal/tools/preview"
)

// These are the results for an object.
const (
	Pulled = "pulled"
	// Added means that a dashboard has become part of the kustomization.
	Added = "added"
	// Overridden means that all of the edit is among the object's omissions.
	Overridden = "overridden"
	Unwritable = "unwritable"
	Conflict   = "conflict"
	Failed     = "failed"
	Skipped    = "skipped"
	unchanged  = "unchanged"
)

// Object is a resource that has an edit, or that there is something else to say about.
type Object struct {
	manifests.Identity
	UID    string `json:"uid,omitempty"`
	Result string `json:"result"`
	File   string `json:"file,omitempty"`
	// Version is the edit's number in a dashboard's history.
	Version int64            `json:"version,omitempty"`
	Message string           `json:"message,omitempty"`
	Changes []changes.Change `json:"changes,omitempty"`
	// Conflicts names the places that both sides have changed.
	Conflicts []string             `json:"conflicts,omitempty"`
	Omitted   []Omission           `json:"omitted,omitempty"`
	Patches   []jsontree.Operation `json:"patches,omitempty"`
	Notes     []string             `json:"notes,omitempty"`
}

// Omission is a part of an edit that was not written.
type Omission struct {
	Place string `json:"place"`
	// SetBy names the layer or the field of the spec that sets the value. It is empty if the source's form can't express it.
	SetBy string `json:"setBy,omitempty"`
}

type Report struct {
	Objects   []Object `json:"objects"`
	Unchanged int      `json:"unchanged"`
	DryRun    bool     `json:"dryRun,omitempty"`
	// Diffs has a unified diff of each file that a dry run would change.
	Diffs []string `json:"diffs,omitempty"`
}

func reportOf(targets []*target, dryRun bool) Report {
	report := Report{Objects: []Object{}, DryRun: dryRun}
	for _, t := range targets {
		if t.Result == unchanged {
			report.Unchanged++
		}
		if t.Result != unchanged || len(t.Notes) > 0 {
			report.Objects = append(report.Objects, t.Object)
		}
	}
	return report
}

// Incomplete reports whether an edit, or a part of one, is still only in Grafana.
func (r Report) Incomplete() bool {
	return slices.ContainsFunc(r.Objects, Object.isIncomplete)
}

func (o Object) isIncomplete() bool {
	return len(o.Omitted) > 0 || slices.Contains([]string{Unwritable, Conflict, Failed}, o.Result)
}

func (r Report) String() string {
	var out strings.Builder
	counts, incomplete := map[string]int{}, 0
	for _, o := range r.Objects {
		if counts[o.Result]++; o.isIncomplete() {
			incomplete++
		}
		o.write(&out)
	}
	for _, diff := range r.Diffs {
		fmt.Fprintln(&out, diff)
	}
	fmt.Fprintf(&out, "pulled: %d, added: %d, left to do: %d, skipped: %d, unchanged: %d\n", counts[Pulled], counts[Added], incomplete, counts[Skipped], r.Unchanged)
	if r.DryRun {
		out.WriteString("this was a dry run, and nothing was written\n")
	}
	return out.String()
}

func (o Object) write(out *strings.Builder) {
	fmt.Fprintf(out, "%s %s", o.Result, o.Identity)
	if o.Name == "" {
		fmt.Fprintf(out, " (uid %s)", o.UID)
	}
	if o.Version != 0 {
		fmt.Fprintf(out, ", version %d", o.Version)
	}
	if o.File != "" {
		fmt.Fprintf(out, " (%s)", o.File)
	}
	if out.WriteString("\n"); o.Message != "" {
		fmt.Fprintf(out, "  %s\n", o.Message)
	}
	if len(o.Patches) == 0 {
		preview.WriteChanges(out, o.Changes)
	} else {
		out.WriteString("  patches:\n")
	}
	for _, operation := range o.Patches {
		encoded, _ := render.Canonical(operation) // it holds only what was decoded from JSON
		fmt.Fprintf(out, "    - %s\n", encoded)
	}
	for _, place := range o.Conflicts {
		fmt.Fprintf(out, "  ! %s\n", place)
	}
	for _, omission := range o.Omitted {
		if omission.SetBy == "" {
			fmt.Fprintf(out, "  ! %s is not pulled, as the source's form can't express it\n", omission.Place)
		} else {
			fmt.Fprintf(out, "  ! %s is not pulled, as %s sets it; change it there\n", omission.Place, omission.SetBy)
		}
	}
	for _, note := range o.Notes {
		fmt.Fprintf(out, "  note: %s\n", note)
	}
	out.WriteString("\n")
}
