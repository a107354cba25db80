package review

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"io"
	"strings"

	"hashboard.dev/hashboard/internal/changes"
	"hashboard.dev/hashboard/internal/tools/preview"
)

//go:embed page.css
var pageStyle string

var signs = map[string]string{changes.Added: "+", changes.Removed: "−", changes.Changed: "~", changes.Moved: "→", changes.Shifted: "↕"}

type page struct {
	Headline, Policy string
	// Style is written without escapes, so it must hold nothing of a user's.
	Style     string
	Notes     []string
	Unchanged int
	Counts    []count
	Objects   []pageObject
	// HasPictures means that the page needs a legend.
	HasPictures bool
}

type count struct{ Class, Text string }

type pageObject struct {
	preview.Object
	ID string
	// Before and After are both nil if there is no picture.
	Before, After *section
	Details       []detail
	Counts        []count
	// Listed has the changes that the picture doesn't show.
	Listed []changes.Change
}

// Page writes one HTML page that loads nothing and has no script. Its policy allows only its own style sheet.
func Page(to io.Writer, report preview.Report) error {
	p := page{Headline: headline(report), Unchanged: report.Unchanged}
	if report.Warning != "" {
		p.Notes = append(p.Notes, sentence(report.Warning))
	}
	if !report.HasBase {
		p.Notes = append(p.Notes, noDeletions)
	}
	counts := countsOf(report)
	for _, action := range preview.Actions {
		for _, phrase := range phrases(map[string]int{action: counts[action]}) {
			p.Counts = append(p.Counts, count{action, phrase})
		}
	}
	rows := 0
	for i, object := range report.InReviewOrder() {
		shown := pageObject{Object: object, ID: fmt.Sprint("o", i), Listed: object.Changes}
		if object.Versions != nil {
			rows, p.HasPictures = max(rows, shown.draw()), true
		}
		p.Objects = append(p.Objects, shown)
	}
	p.Style = pageStyle + gridStyle(rows)
	hash := sha256.Sum256([]byte(p.Style))
	p.Policy = "default-src 'none'; base-uri 'none'; form-action 'none'; style-src 'sha256-" + base64.StdEncoding.EncodeToString(hash[:]) + "'"
	_, err := fmt.Fprintln(to, p.markup())
	return err
}

// gridStyle has a class for each position and size, because the page's policy allows no style attribute.
func gridStyle(rows int) string {
	var style strings.Builder
	for i := range changes.Columns {
		fmt.Fprintf(&style, ".x%d{grid-column-start:%d}.w%[2]d{grid-column-end:span %[2]d}", i, i+1)
	}
	for i := range changes.MaxHeight {
		fmt.Fprintf(&style, ".h%d{grid-row-end:span %[1]d}", i+1)
	}
	for i := range rows {
		fmt.Fprintf(&style, ".y%d{grid-row-start:%d}", i, i+1)
	}
	return style.String()
}
