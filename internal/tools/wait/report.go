package wait

import (
	"fmt"
	"strings"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/tools/manifests"
)

// State is how far one resource has got.
type State string

// The states.
const (
	Ready   State = "ready"
	Waiting State = "waiting"
	Failed  State = "failed"
	// Skipped is for a resource whose manifest has spec.suspend, and so asks for nothing to be written.
	Skipped State = "skipped"
)

// The reasons that no condition has.
const (
	// ReasonNotApplied means that the cluster lacks a manifest, or has another version of it.
	ReasonNotApplied = "NotApplied"
	// ReasonOtherGeneration means that the cluster has the manifests' ConfigMap or Secret, and another generation wins.
	ReasonOtherGeneration = "OtherGeneration"
)

// Verdict is a resource's state, and why.
type Verdict struct {
	State   State  `json:"state"`
	Reason  string `json:"reason"`
	Message string `json:"message,omitempty"`
}

// Object is the verdict on one resource.
type Object struct {
	manifests.Identity
	Verdict
}

func (o Object) String() string {
	return strings.TrimSuffix(fmt.Sprintf("%s %s (%s): %s", o.State, o.Identity, o.Reason, o.Message), ": ")
}

// Report is the result of the last check.
type Report struct {
	TimedOut bool     `json:"timedOut"`
	Objects  []Object `json:"objects"`
	// Notes say what could not be checked.
	Notes []string `json:"notes"`
}

// In returns the resources that are in a state.
func (r Report) In(state State) (found []Object) {
	for _, o := range r.Objects {
		if o.State == state {
			found = append(found, o)
		}
	}
	return found
}

// Succeeded reports whether nothing has failed and nothing is left to wait for.
func (r Report) Succeeded() bool { return len(r.In(Waiting))+len(r.In(Failed)) == 0 }

func (r Report) String() string {
	var text strings.Builder
	for _, o := range r.Objects {
		if o.State != Ready || o.Reason != api.ReasonSynced && o.Reason != api.ReasonConnected {
			fmt.Fprintln(&text, o)
		}
	}
	for _, note := range r.Notes {
		fmt.Fprintln(&text, "note:", note)
	}
	if r.TimedOut {
		text.WriteString("timed out; ")
	}
	return fmt.Sprintf("%sready: %d, waiting: %d, failed: %d, skipped: %d\n", &text, len(r.In(Ready)), len(r.In(Waiting)), len(r.In(Failed)), len(r.In(Skipped)))
}
