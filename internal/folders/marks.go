package folders

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"github.com/grafana/grafana-openapi-client-go/models"

	"hashboard.dev/hashboard/internal/grafana"
	"hashboard.dev/hashboard/internal/ownership"
)

const markTag = "hashboard-folder"

// MarkAnnotation holds the ownership mark of a GrafanaFolder, in a Grafana annotation. A folder itself has no field that every
// version of Grafana both stores and returns.
type MarkAnnotation struct {
	Mark      ownership.Mark `json:"mark"`
	FolderUID string         `json:"folderUID"`
	// FolderID distinguishes this folder from an earlier one with the same uid. An annotation that is written before the
	// folder is created has Title instead.
	FolderID int64  `json:"folderID,omitempty"`
	Title    string `json:"title,omitempty"`
	// RetiredFrom is the namespace of the deleted GrafanaFolder that left the folder to be removed once it is empty.
	RetiredFrom string `json:"retiredFrom,omitempty"`

	annotationID int64
}

// describes reports whether the annotation is about this folder, and not an earlier folder with the same uid.
func (a MarkAnnotation) describes(folder *models.Folder) bool {
	if a.Title != "" {
		return a.FolderUID == folder.UID && a.Title == folder.Title
	}
	return a.FolderUID == folder.UID && a.FolderID == folder.ID
}

// retired reports whether the folder's GrafanaFolder was deleted and left it to be removed once it is empty.
func (a MarkAnnotation) retired() bool { return a.Mark.Resource == "" }

// MarkAnnotations are the annotations that are tagged with one uid, newest first.
type MarkAnnotations struct {
	All []MarkAnnotation
	// Unavailable means that these credentials may not use annotations.
	Unavailable bool
}

// For returns the annotation that describes a folder, or nil.
func (a MarkAnnotations) For(folder *models.Folder) *MarkAnnotation {
	if i := slices.IndexFunc(a.All, func(annotation MarkAnnotation) bool { return annotation.describes(folder) }); i >= 0 {
		return &a.All[i]
	}
	return nil
}

// MarkAnnotations returns the annotations whose folder has this uid, or whose GrafanaFolder declares it.
func (t *Tree) MarkAnnotations(ctx context.Context, uid string) (MarkAnnotations, error) {
	return t.marksTagged(ctx, markTag+"-"+uid)
}

// FolderWithMark returns a folder and the annotation with its ownership mark. Either may be nil.
func (t *Tree) FolderWithMark(ctx context.Context, uid string) (*models.Folder, *MarkAnnotation, error) {
	folder, err := t.grafana.Folder(ctx, uid)
	if folder == nil {
		return nil, nil, err
	}
	annotations, err := t.MarkAnnotations(ctx, uid)
	return folder, annotations.For(folder), err
}

func (t *Tree) marksTagged(ctx context.Context, tag string) (MarkAnnotations, error) {
	listed, err := t.grafana.Annotations(ctx, tag)
	if grafana.IsUnavailable(err) {
		return MarkAnnotations{Unavailable: true}, nil
	}
	var annotations []MarkAnnotation
	for _, item := range listed {
		if annotation := (MarkAnnotation{annotationID: item.ID}); json.Unmarshal([]byte(item.Text), &annotation) == nil && annotation.FolderUID != "" {
			annotations = append(annotations, annotation)
		}
	}
	slices.SortFunc(annotations, func(a, b MarkAnnotation) int { return cmp.Compare(b.annotationID, a.annotationID) })
	return MarkAnnotations{All: annotations}, err
}

// WriteMark stores a folder's ownership mark, and then deletes the annotations that it replaces.
func (t *Tree) WriteMark(ctx context.Context, annotation MarkAnnotation) error {
	replaced, err := t.MarkAnnotations(ctx, annotation.FolderUID)
	if err != nil || replaced.Unavailable {
		return err
	}
	text, err := json.Marshal(annotation)
	if err != nil {
		return err
	}
	tags := slices.Compact([]string{markTag, markTag + "-" + annotation.FolderUID, markTag + "-" + annotation.Mark.UID})
	if _, err := t.grafana.CreateAnnotation(ctx, string(text), tags); grafana.IsUnavailable(err) {
		return nil
	} else if err != nil {
		return err
	}
	return t.deleteAnnotations(ctx, replaced.All)
}

// DeleteMarks deletes the annotations that are tagged with a uid.
func (t *Tree) DeleteMarks(ctx context.Context, uid string) error {
	annotations, err := t.MarkAnnotations(ctx, uid)
	if err != nil {
		return err
	}
	return t.deleteAnnotations(ctx, annotations.All)
}

func (t *Tree) deleteAnnotations(ctx context.Context, annotations []MarkAnnotation) error {
	for _, annotation := range annotations {
		if err := t.grafana.DeleteAnnotation(ctx, annotation.annotationID); err != nil && !grafana.IsUnavailable(err) {
			return err
		}
	}
	return nil
}
