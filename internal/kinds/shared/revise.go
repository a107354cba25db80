package shared

import (
	"hashboard.dev/hashboard/internal/jsontree"
	"hashboard.dev/hashboard/internal/render"
)

// Revise changes a dashboard or panel that renders to from, so that it renders to to. Its inputs stay references.
func Revise(written, from, to map[string]any, available []render.Datasource) map[string]any {
	placeholders := render.FindPlaceholders(written, from, available)
	return jsontree.Merge(placeholders.Restore(from), written, placeholders.Restore(withReferencesInText(written, from, to)), jsontree.TakeTheirs)
}

// withReferencesInText restores the references within each text that was edited, such as a constant in a query.
func withReferencesInText(written, from, to map[string]any) map[string]any {
	return jsontree.Merge(from, to, written, func(c jsontree.Conflict) any {
		if filled, edited, template := jsontree.Text(c.Base), jsontree.Text(c.Ours), jsontree.Text(c.Theirs); filled != "" && edited != "" {
			return render.RestoreInText(template, filled, edited)
		}
		return c.Ours
	})
}

// UnsureOfBase returns why the source can't stand in for what Hashboard last saved, or "" if it can. saved is the digest in the object's mark.
func UnsureOfBase(saved, current string) string {
	switch saved {
	case current:
		return ""
	case "":
		return "nothing in Grafana shows which version of the source it was saved from"
	}
	return "the source has changed since it was saved, and no earlier version can be read from Grafana to merge from"
}

// NoHistory is the refusal of a reverted edit, for a kind whose earlier versions can't be read.
const NoHistory = "only a dashboard's reverted edits can be read from Grafana; set driftPolicy: Report, so that the next edit stays until it is pulled"
