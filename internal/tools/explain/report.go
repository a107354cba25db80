package explain

import (
	"cmp"
	"fmt"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Report is what `hashboard explain -o json` prints, so its fields must not change.
type Report struct {
	Kind      string `json:"kind"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Verdict
	// Notes say what else bears on the resource, and what could not be seen.
	Notes     []string   `json:"notes"`
	Sources   []Source   `json:"sources"`
	Instances []Instance `json:"instances"`
	Members   []Member   `json:"members,omitempty"`
}

// Verdict is the Ready condition. It is Unknown while the status describes an earlier spec.
type Verdict struct {
	Ready   bool                   `json:"ready"`
	Status  metav1.ConditionStatus `json:"status"`
	Reason  string                 `json:"reason"`
	Message string                 `json:"message"`
}

// Source is one reference to a ConfigMap or Secret.
type Source struct {
	Field string `json:"field"`
	// Wants describes the reference.
	Wants  string `json:"wants"`
	Winner string `json:"winner,omitempty"`
	// Applier names the Application or Kustomization whose verdict the choice follows.
	Applier string `json:"applier,omitempty"`
	// Message says why there is no winner, or what else there is to know about the choice.
	Message    string      `json:"message,omitempty"`
	Candidates []Candidate `json:"candidates"`
}

// State is what became of a candidate.
type State string

// The states, in the order in which candidates are listed.
const (
	Won         State = "Won"
	Lost        State = "Lost"
	Undecided   State = "Undecided"
	Superseded  State = "Superseded"
	Terminating State = "Terminating"
	NearMiss    State = "NearMiss"
)

// Candidate is an object that a reference matches, once matched, or nearly matches.
type Candidate struct {
	Namespace  string    `json:"namespace"`
	Name       string    `json:"name"`
	State      State     `json:"state"`
	DeclaredAt time.Time `json:"declaredAt,omitzero"`
	// Live means that Grafana last accepted content from this object.
	Live bool   `json:"live"`
	Why  string `json:"why"`
}

// Instance is the resource's state on one Grafana, or the reason why it doesn't go there.
type Instance struct {
	// Name is namespace/name.
	Name     string `json:"name"`
	Selected bool   `json:"selected"`
	Reason   string `json:"reason"`
	Message  string `json:"message,omitempty"`
	UID      string `json:"uid,omitempty"`
	URL      string `json:"url,omitempty"`
}

// Member is one of a set's dashboards.
type Member struct {
	Name string `json:"name"`
	Verdict
}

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
		if s.Applier != "" {
			row("The choice follows " + s.Applier + ".")
		}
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
