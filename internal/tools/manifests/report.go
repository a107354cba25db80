package manifests

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// Stdin is the name of standard input as a file.
const Stdin = "stdin"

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
	// Code is empty only for a note of migrate's.
	Code Code `json:"code,omitempty"`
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

// String is one line. Control characters are escaped, so that what a user wrote can't pass for another line of the output.
func (f Finding) String() string {
	parts := slices.DeleteFunc([]string{f.Position.String(), f.Severity, f.Identity.String(), f.Message}, func(part string) bool { return part == "" })
	var text strings.Builder
	for _, r := range strings.Join(parts, ": ") {
		if unicode.IsControl(r) {
			text.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		} else {
			text.WriteRune(r)
		}
	}
	if f.Code != "" {
		fmt.Fprintf(&text, " [%s]", f.Code)
	}
	return text.String()
}

type Report struct {
	// Checked counts manifests and dashboard files.
	Checked int `json:"checked"`
	Errors  int `json:"errors"`
	// Ignored counts the findings that were left out because of their codes.
	Ignored  int       `json:"ignored,omitempty"`
	Findings []Finding `json:"findings"`

	ignore  []Code
	ignored []Finding
}

func (r Report) String() string {
	var text strings.Builder
	for _, finding := range r.Findings {
		fmt.Fprintln(&text, finding)
	}
	return text.String() + r.Summary() + "\n"
}

// Summary is one line with the counts.
func (r Report) Summary() string {
	summary := fmt.Sprintf("checked: %d, errors: %d, warnings: %d", r.Checked, r.Errors, len(r.Findings)-r.Errors)
	if r.Ignored > 0 {
		summary += fmt.Sprintf(", ignored: %d", r.Ignored)
	}
	return summary
}

// The severities. They have a type so that one can't be passed for a Code.
const (
	Error   string = "error"
	Warning string = "warning"
)

// Add adds a finding, unless the report has it already or ignores it. One with no Severity gets that of its code.
func (r *Report) Add(finding Finding) { r.addUnlessIgnored(finding) }

// About adds a finding about a manifest, unless that ignores the code.
func (r *Report) About(m *Manifest, code Code, format string, args ...any) {
	r.addUnlessIgnored(Finding{Position: m.Position, Code: code, Identity: m.identity(), Message: fmt.Sprintf(format, args...)}, m)
}

// Merge adds the counts and findings of another apply.
func (r *Report) Merge(other Report) {
	r.Checked += other.Checked
	for _, finding := range other.Findings {
		r.Add(finding)
	}
	for _, finding := range other.ignored {
		r.countIgnored(finding)
	}
}
