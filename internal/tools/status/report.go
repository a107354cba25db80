package status

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"hashboard.dev/hashboard/internal/tools/printable"
)

// Report is what `hashboard status -o json` prints, so its fields must not change.
type Report struct {
	Checked  int     `json:"checked"`
	NotReady int     `json:"notReady"`
	Drifted  int     `json:"drifted"`
	Causes   []Cause `json:"causes"`
	// Leftovers is nil unless Grafana was read.
	Leftovers *[]Leftover `json:"leftovers,omitempty"`
	// Notes say what could not be read in Grafana.
	Notes []string `json:"notes,omitempty"`

	// Verbose makes String list what it would otherwise only count.
	Verbose bool `json:"-"`
}

// Cause has the resources whose Ready condition has one reason, or those that have drifted.
type Cause struct {
	Reason    string     `json:"reason"`
	Resources []Resource `json:"resources"`
}

// Resource is one that needs attention.
type Resource struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Message   string `json:"message"`
	// URLs are those of its objects in Grafana.
	URLs []string `json:"urls"`
}

// Leftover is an object in Grafana whose mark names a resource that does not exist.
type Leftover struct {
	Kind  string `json:"kind"`
	UID   string `json:"uid"`
	Title string `json:"title,omitempty"`
	URL   string `json:"url,omitempty"`
	// Resource is namespace/name, and Owner the ownerID of the Grafana resource that the object was written through.
	Resource string `json:"resource"`
	Owner    string `json:"owner"`
}

func (r *Report) list(reason string, resource Resource) {
	i := slices.IndexFunc(r.Causes, func(c Cause) bool { return c.Reason == reason })
	if i < 0 {
		i, r.Causes = len(r.Causes), append(r.Causes, Cause{Reason: reason})
	}
	r.Causes[i].Resources = append(r.Causes[i].Resources, resource)
}

func (r Report) String() string {
	var text strings.Builder
	for _, cause := range r.Causes {
		printGroup(&text, cause.Reason, cause.Resources, r.Verbose, func(resource Resource) []string {
			return append([]string{fmt.Sprintf("%s %s/%s: %s", resource.Kind, resource.Namespace, resource.Name, resource.Message)}, resource.URLs...)
		})
	}
	summary := fmt.Sprintf("checked: %d, not ready: %d, drifted: %d", r.Checked, r.NotReady, r.Drifted)
	if r.Leftovers != nil {
		printGroup(&text, "In Grafana, with no resource", *r.Leftovers, r.Verbose, func(object Leftover) []string {
			return []string{fmt.Sprintf("%s %s wrote %s through %s", object.Kind, object.Resource, object.UID, object.Owner), object.URL}
		})
		summary += fmt.Sprintf(", with no resource: %d", len(*r.Leftovers))
	}
	for _, note := range r.Notes {
		fmt.Fprintln(&text, printable.Line(note))
	}
	return text.String() + summary + "\n"
}

// printGroup prints each item's first line, and its other lines indented below that.
func printGroup[T any](w io.Writer, heading string, items []T, all bool, linesOf func(T) []string) {
	const shown = 10
	if len(items) == 0 {
		return
	}
	fmt.Fprintf(w, "%s (%d)\n", printable.Line(heading), len(items))
	for i, item := range items {
		if i == shown && !all {
			fmt.Fprintf(w, "  and %d more, which --all lists\n", len(items)-shown)
			break
		}
		indent := "  "
		for _, line := range linesOf(item) {
			if line != "" {
				fmt.Fprintln(w, indent+printable.Line(line))
			}
			indent = "    "
		}
	}
	fmt.Fprintln(w)
}
