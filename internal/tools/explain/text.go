package explain

import (
	"cmp"
	"fmt"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"
)

// String is the report for a person, verdict first.
func (r Report) String() string {
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	row := func(cells ...string) {
		for i, cell := range cells {
			cells[i] = oneLine(cell)
		}
		fmt.Fprintf(w, "  %s\n", strings.TrimRight(strings.Join(cells, "\t"), "\t"))
	}

	fmt.Fprintf(w, "%s %s/%s\n", r.Kind, r.Namespace, r.Name)
	row(fmt.Sprintf("Ready: %s (%s): %s", r.Status, r.Reason, r.Message))
	for _, note := range r.Notes {
		row(note)
	}
	for _, s := range r.Sources {
		fmt.Fprintf(w, "\nspec.%s: %s\n", s.Field, oneLine(s.Wants))
		if s.Message != "" {
			row(s.Message)
		}
		if len(s.Candidates) > 0 {
			row("NAME", "STATE", "DECLARED", "WHY")
		}
		for _, c := range s.Candidates {
			state := string(c.State)
			if c.Live {
				state += ", live"
			}
			row(c.Name, state, c.DeclaredAt.Format(time.RFC3339), c.Why)
		}
	}
	if len(r.Members) > 0 {
		fmt.Fprintln(w, "\nMembers")
		row("NAME", "READY", "REASON", "MESSAGE")
	}
	for _, m := range r.Members {
		row(m.Name, string(m.Status), m.Reason, m.Message)
	}
	if len(r.Instances) > 0 {
		fmt.Fprintln(w, "\nGrafanas")
		row("NAME", "STATE", "DETAIL")
	}
	for _, i := range r.Instances {
		row(i.Name, i.Reason, cmp.Or(i.Message, i.URL, i.UID))
	}
	_ = w.Flush() // a Builder never fails
	return text.String()
}

// oneLine removes control characters, so that a message from Grafana or an
// annotation cannot break the table or control the terminal.
func oneLine(text string) string {
	return strings.Join(strings.FieldsFunc(text, unicode.IsControl), " ")
}
