package manifests

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Position is a location in a file. Line and Column are 0 where unknown.
type Position struct {
	File   string `json:"file"`
	Line   int    `json:"line,omitempty"`
	Column int    `json:"column,omitempty"`
}

// Identity is how every command's JSON names a resource.
type Identity struct {
	Kind      string `json:"kind,omitempty"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name,omitempty"`
}

func (i Identity) String() string {
	return strings.TrimSpace(i.Kind + " " + strings.TrimPrefix(i.Namespace+"/"+i.Name, "/"))
}

// Finding is one error or warning.
type Finding struct {
	Position
	Severity string `json:"severity"`
	// Identity names the manifest, if the finding is about one.
	Identity
	Message string `json:"message"`
}

func (p Position) String() string {
	text := p.File
	for _, number := range []int{p.Line, p.Column} {
		if number > 0 {
			text += ":" + strconv.Itoa(number)
		}
	}
	return text
}

func (f Finding) String() string {
	return strings.Join(slices.DeleteFunc([]string{f.Position.String(), f.Severity, f.Identity.String(), f.Message}, func(part string) bool { return part == "" }), ": ")
}

type Report struct {
	// Checked counts manifests and dashboard files.
	Checked  int       `json:"checked"`
	Errors   int       `json:"errors"`
	Findings []Finding `json:"findings"`
}

func (r Report) String() string {
	var text strings.Builder
	for _, finding := range r.Findings {
		fmt.Fprintln(&text, finding)
	}
	return fmt.Sprintf("%schecked: %d, errors: %d, warnings: %d\n", &text, r.Checked, r.Errors, len(r.Findings)-r.Errors)
}

// The severities.
const (
	Error   = "error"
	Warning = "warning"
)

// Add adds a finding, unless the report has it already.
func (r *Report) Add(finding Finding) {
	if slices.Contains(r.Findings, finding) {
		return
	}
	if r.Findings = append(r.Findings, finding); finding.Severity == Error {
		r.Errors++
	}
}

// About adds a finding about a manifest.
func (r *Report) About(m *Manifest, severity, format string, args ...any) {
	r.Add(Finding{m.Position, severity, m.identity(), fmt.Sprintf(format, args...)})
}
