package folders

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"slices"

	"github.com/grafana/grafana-openapi-client-go/models"

	"hashboard.dev/hashboard/internal/grafana"
	"hashboard.dev/hashboard/internal/ownership"
)

const noteTag = "hashboard-folder"

// Note carries the mark of a GrafanaFolder. A folder has no field that every
// version of Grafana both stores and returns, so the note is an annotation.
type Note struct {
	Mark      ownership.Mark `json:"mark"`
	FolderUID string         `json:"folderUID"`
	// FolderID ties the note to one creation of the folder. The note that goes
	// ahead of the creation has Title instead.
	FolderID int64  `json:"folderID,omitempty"`
	Title    string `json:"title,omitempty"`
	// RetiredFrom is the namespace of the GrafanaFolder that left the folder to be removed once empty.
	RetiredFrom string `json:"retiredFrom,omitempty"`

	annotationID int64
}

// Describes reports whether the note is about this folder, and not an earlier one of its uid.
func (n Note) Describes(folder *models.Folder) bool {
	if n.Title != "" {
		return n.FolderUID == folder.UID && n.Title == folder.Title
	}
	return n.FolderUID == folder.UID && n.FolderID == folder.ID
}

// retired reports whether the folder's resource is gone and left it to be removed once empty.
func (n Note) retired() bool { return n.Mark.Resource == "" }

// Notes are the notes under one uid, newest first.
type Notes struct {
	All []Note
	// Unavailable means that these credentials may not use annotations.
	Unavailable bool
}

// About returns the note that describes a folder, or nil.
func (n Notes) About(folder *models.Folder) *Note {
	if i := slices.IndexFunc(n.All, func(note Note) bool { return note.Describes(folder) }); i >= 0 {
		return &n.All[i]
	}
	return nil
}

// Notes returns the notes whose folder has this uid, or whose resource declares it.
func (t *Tree) Notes(ctx context.Context, uid string) (Notes, error) {
	return t.notesTagged(ctx, noteTag+"-"+uid)
}

func (t *Tree) notesTagged(ctx context.Context, tag string) (Notes, error) {
	annotations, err := t.grafana.Annotations(ctx, tag)
	if unavailable(err) {
		return Notes{Unavailable: true}, nil
	}
	var notes []Note
	for _, annotation := range annotations {
		if note := (Note{annotationID: annotation.ID}); json.Unmarshal([]byte(annotation.Text), &note) == nil && note.FolderUID != "" {
			notes = append(notes, note)
		}
	}
	slices.SortFunc(notes, func(a, b Note) int { return cmp.Compare(b.annotationID, a.annotationID) })
	return Notes{All: notes}, err
}

// WriteNote stores a note, then drops those that it replaces.
func (t *Tree) WriteNote(ctx context.Context, note Note) error {
	replaced, err := t.Notes(ctx, note.FolderUID)
	if err != nil || replaced.Unavailable {
		return err
	}
	text, err := json.Marshal(note)
	if err != nil {
		return err
	}
	tags := slices.Compact([]string{noteTag, noteTag + "-" + note.FolderUID, noteTag + "-" + note.Mark.UID})
	if _, err := t.grafana.Annotate(ctx, string(text), tags); unavailable(err) {
		return nil
	} else if err != nil {
		return err
	}
	return t.drop(ctx, replaced.All)
}

// DropNotes removes the notes under a uid.
func (t *Tree) DropNotes(ctx context.Context, uid string) error {
	notes, err := t.Notes(ctx, uid)
	if err != nil {
		return err
	}
	return t.drop(ctx, notes.All)
}

func (t *Tree) drop(ctx context.Context, notes []Note) error {
	for _, note := range notes {
		if err := t.grafana.DeleteAnnotation(ctx, note.annotationID); err != nil && !unavailable(err) {
			return err
		}
	}
	return nil
}

func unavailable(err error) bool {
	return grafana.IsNotFound(err) || grafana.Code(err) == http.StatusForbidden
}
