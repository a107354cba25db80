// Package lint finds, with no cluster, what the API server or the operator would
// refuse. It validates, resolves and renders with their own code.
package lint

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"
)

// File is one input.
type File struct {
	Name    string
	Content []byte
	// Named means that the user asked for this very file. One found in a folder may be anything.
	Named bool
}

// Position is a place in a file. Line and Column are 0 where unknown.
type Position struct {
	File   string `json:"file"`
	Line   int    `json:"line,omitempty"`
	Column int    `json:"column,omitempty"`
}

// Finding is one error or warning.
type Finding struct {
	Position
	Severity string `json:"severity"`
	// Object is the manifest's kind and name, if it is about one.
	Object  string `json:"object,omitempty"`
	Message string `json:"message"`
}

func (f Finding) String() string {
	place := f.File
	for _, number := range []int{f.Line, f.Column} {
		if number > 0 {
			place += ":" + strconv.Itoa(number)
		}
	}
	return strings.Join(slices.DeleteFunc([]string{place, f.Severity, f.Object, f.Message}, func(part string) bool { return part == "" }), ": ")
}

// Report is the outcome of a check.
type Report struct {
	// Checked counts manifests and dashboard files.
	Checked  int       `json:"checked"`
	Errors   int       `json:"errors"`
	Findings []Finding `json:"findings"`
}

const (
	severityError   = "error"
	severityWarning = "warning"
)

func (r *Report) add(finding Finding) {
	if slices.Contains(r.Findings, finding) {
		return
	}
	if r.Findings = append(r.Findings, finding); finding.Severity == severityError {
		r.Errors++
	}
}

func (r *Report) about(m *manifest, severity, format string, args ...any) {
	r.add(Finding{m.Position, severity, m.String(), fmt.Sprintf(format, args...)})
}

// Check takes all the files as one apply. crds holds the CustomResourceDefinitions.
func Check(ctx context.Context, crds fs.FS, files []File) (Report, error) {
	schemas, err := loadSchemas(crds)
	if err != nil {
		return Report{}, err
	}
	report := &Report{Findings: []Finding{}}
	var valid []*manifest
	for _, file := range files {
		for _, m := range report.read(file) {
			report.checkSize(m)
			problems := schemas.validate(ctx, m)
			for _, problem := range problems {
				report.about(m, severityError, "%s", problem)
			}
			if len(problems) == 0 {
				valid = append(valid, m)
			}
		}
	}
	newCluster(report, valid).check(ctx)

	slices.SortStableFunc(report.Findings, func(a, b Finding) int { return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line)) })
	return *report, nil
}
