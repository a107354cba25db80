package shared

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"

	"github.com/grafana/grafana-openapi-client-go/models"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/alerting"
	"hashboard.dev/hashboard/internal/grafana"
	"hashboard.dev/hashboard/internal/ownership"
	"hashboard.dev/hashboard/internal/render"
)

// AnnotatedMarks is the tag of the Grafana annotations that hold the ownership marks of one kind, whose objects have no room for them.
type AnnotatedMarks string

// AnnotatedMark is the text of such an annotation.
type AnnotatedMark struct {
	Mark ownership.Mark `json:"mark"`
	// Branch is set for a route, and is the last version of it that reached the tree.
	Branch *alerting.Branch `json:"branch,omitempty"`
	// ID is Grafana's id for the object, for a kind whose objects can be renamed. It is 0 until the object is created.
	ID int64 `json:"id,omitempty"`
	// Account is set for a service account, once that exists.
	Account *AccountMark `json:"account,omitempty"`
	// Object is set for the object of a GrafanaManifest, once it is saved.
	Object *MarkedObject `json:"object,omitempty"`

	id int64
}

// MarkedObject is what Grafana made of a write under /apis.
type MarkedObject struct {
	// UID differs from the mark's if Grafana chose another name. The mark is then found under both.
	UID string `json:"uid"`
	// ID and Created tell the object from a later one of the same name. Not every kind has them.
	ID      int64  `json:"id,omitempty"`
	Created string `json:"created,omitempty"`
	// Fingerprint is a hash of the object as it is read in the API version Version.
	Fingerprint string `json:"fingerprint"`
	Version     string `json:"version"`
}

func (tag AnnotatedMarks) of(uid string) string { return string(tag) + "-" + render.DeriveUID(uid) }

// read returns the newest first. available is false if these credentials may not use annotations.
func read(ctx context.Context, s *adapter.Session, tag string) (marks []AnnotatedMark, available bool, _ error) {
	listed, err := s.Grafana.Annotations(ctx, tag)
	if grafana.IsUnavailable(err) {
		return nil, false, nil
	}
	for _, item := range slices.SortedFunc(slices.Values(listed), func(a, b *models.Annotation) int { return cmp.Compare(b.ID, a.ID) }) {
		if mark := (AnnotatedMark{id: item.ID}); json.Unmarshal([]byte(item.Text), &mark) == nil && mark.Mark.Owner != "" {
			marks = append(marks, mark)
		}
	}
	return marks, true, err
}

// All returns the marks of all objects of the kind, newest first. available is as for Find.
func (tag AnnotatedMarks) All(ctx context.Context, s *adapter.Session) (_ []AnnotatedMark, available bool, _ error) {
	return read(ctx, s, string(tag))
}

// Find returns an object's mark, or nil. available is false if these credentials may not use annotations.
func (tag AnnotatedMarks) Find(ctx context.Context, s *adapter.Session, uid string) (_ *AnnotatedMark, available bool, _ error) {
	marks, available, err := read(ctx, s, tag.of(uid))
	if len(marks) == 0 {
		return nil, available, err
	}
	return &marks[0], available, err
}

// AddTo gives an object its mark. Grafana may expire annotations, so an object with none is still the resource's if it is unchanged.
func (tag AnnotatedMarks) AddTo(ctx context.Context, s *adapter.Session, live *adapter.Live, record api.InstanceStatus) error {
	found, available, err := tag.Find(ctx, s, live.UID)
	if live.MarkMayBeLost = !available || live.Fingerprint == record.Fingerprint; found != nil {
		live.Mark = &found.Mark
	}
	return err
}

// Write stores a mark, and then deletes those that it replaces.
func (tag AnnotatedMarks) Write(ctx context.Context, s *adapter.Session, mark AnnotatedMark) error {
	replaced, available, err := read(ctx, s, tag.of(mark.Mark.UID))
	if err != nil || !available {
		return err
	}
	if err := tag.Add(ctx, s, mark); err != nil {
		return err
	}
	// The newest mark counts, so credentials that may not delete annotations still get their objects written.
	if err := deleteMarks(ctx, s, replaced); !grafana.IsRefused(err) {
		return err
	}
	return nil
}

// Add stores a mark beside the object's earlier ones.
func (tag AnnotatedMarks) Add(ctx context.Context, s *adapter.Session, mark AnnotatedMark) error {
	tags := []string{string(tag), tag.of(mark.Mark.UID)}
	if mark.Object != nil && mark.Object.UID != mark.Mark.UID {
		tags = append(tags, tag.of(mark.Object.UID))
	}
	if _, err := s.Grafana.CreateAnnotation(ctx, string(alerting.Encode(mark)), tags); !grafana.IsUnavailable(err) {
		return err
	}
	return nil
}

// Delete deletes an object's marks.
func (tag AnnotatedMarks) Delete(ctx context.Context, s *adapter.Session, uid string) error {
	marks, _, err := read(ctx, s, tag.of(uid))
	return cmp.Or(err, deleteMarks(ctx, s, marks))
}

func deleteMarks(ctx context.Context, s *adapter.Session, marks []AnnotatedMark) error {
	for _, mark := range marks {
		if err := s.Grafana.DeleteAnnotation(ctx, mark.id); err != nil && !grafana.IsUnavailable(err) {
			return err
		}
	}
	return nil
}

// Around marks the object that save writes. A new object is marked first, without its digest, so that
// a crash in between leaves no object that nobody holds.
func (tag AnnotatedMarks) Around(ctx context.Context, s *adapter.Session, write adapter.Write, save func() error) error {
	return tag.AroundObject(ctx, s, write, func() (*MarkedObject, error) { return nil, save() })
}

// AroundObject is Around for a mark that describes the object as it was saved.
func (tag AnnotatedMarks) AroundObject(ctx context.Context, s *adapter.Session, write adapter.Write, save func() (*MarkedObject, error)) error {
	if write.Live == nil {
		unfinished := write.Mark
		unfinished.Digest = ""
		if err := tag.Write(ctx, s, AnnotatedMark{Mark: unfinished}); err != nil {
			return err
		}
	}
	var saved *MarkedObject
	err := write.StillWanted()
	if err == nil {
		saved, err = save()
	}
	switch {
	case err == nil:
		return tag.Write(ctx, s, AnnotatedMark{Mark: write.Mark, Object: saved})
	case write.Live == nil && (errors.Is(err, adapter.ErrStale) || grafana.IsRefused(err)):
		// Someone else may have just made an object of this name.
		return cmp.Or(tag.Delete(ctx, s, write.Mark.UID), err)
	}
	return err
}
