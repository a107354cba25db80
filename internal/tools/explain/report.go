package explain

import (
	"cmp"
	"fmt"
	"io"
	"strings"
	"text/tabwriter"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/members"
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
	// Members has the failures first. For a ConfigMap, it has the resources that read it.
	Members []Member `json:"members,omitempty"`
	// Failures is from a set's status. It also has what could not become a member.
	Failures []api.MemberFailure `json:"failures,omitempty"`

	// Verbose makes String list what it would otherwise only count.
	Verbose bool `json:"-"`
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

	// routine means that this is one of a set's families, with one generation and nothing to remark on.
	routine bool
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

// Member is one of a set's resources, or one that reads a ConfigMap.
type Member struct {
	Name string `json:"name"`
	Kind string `json:"kind"`
	// Namespace is set for a reader, and Source, which names the object that declares it, for a set's member.
	Namespace string `json:"namespace,omitempty"`
	Source    string `json:"source,omitempty"`
	Verdict
}

func (r Report) String() string {
	var text strings.Builder
	w := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	row := func(cells ...string) {
		for i, cell := range cells {
			cells[i] = fault.OneLine(cell)
		}
		fmt.Fprintf(w, "  %s\n", strings.TrimRight(strings.Join(cells, "\t"), "\t"))
	}

	fmt.Fprintf(w, "%s %s/%s\n", r.Kind, r.Namespace, r.Name)
	row(fmt.Sprintf("Ready: %s (%s): %s", r.Status, r.Reason, r.Message))
	for _, note := range r.Notes {
		row(note)
	}
	r.printMembers(w, row)
	routine := 0
	for _, s := range r.Sources {
		if s.routine && !r.Verbose {
			routine++
			continue
		}
		fmt.Fprintf(w, "\nspec.%s: %s\n", s.Field, fault.OneLine(s.Wants))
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
	if routine > 0 {
		fmt.Fprintf(w, "\nSelected, with one generation and nothing to remark on: %d\n", routine)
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

// printMembers lists the failures, and counts the members that are ready. The few readers of a ConfigMap are all listed.
func (r Report) printMembers(w io.Writer, row func(...string)) {
	var rows [][]string
	ready, failed := 0, sets.New[string]()
	for _, f := range r.Failures {
		failed.Insert(f.Name)
		rows = append(rows, []string{f.Name, string(metav1.ConditionFalse), f.Reason, f.Source, f.Message})
	}
	for _, m := range r.Members {
		switch {
		case failed.Has(m.Name):
		case m.Ready && m.Namespace == "" && !r.Verbose:
			ready++
		default:
			rows = append(rows, []string{m.qualifiedName(), string(m.Status), m.Reason, m.Source, m.Message})
		}
	}
	if _, isSet := members.KindNamed(r.Kind); isSet && len(rows)+ready > 0 {
		fmt.Fprintln(w, "\nMembers")
	} else if len(rows) > 0 {
		fmt.Fprintln(w, "\nRead by")
	}
	if len(rows) > 0 {
		row("NAME", "READY", "REASON", "FROM", "MESSAGE")
	}
	for _, cells := range rows {
		row(cells...)
	}
	if ready > 0 {
		row(fmt.Sprintf("Ready, and listed only with --all: %d", ready))
	}
}

func (m Member) qualifiedName() string {
	if m.Namespace == "" {
		return m.Name
	}
	return m.Kind + " " + m.Namespace + "/" + m.Name
}
