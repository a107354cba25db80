package standin

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	defaultAnnotationLimit = 100
	// maxAnnotationTagBytes limits the tags of one annotation, measured as a JSON array.
	maxAnnotationTagBytes = 500
)

var errAnnotationTags = &Error{Code: http.StatusBadRequest, MessageID: "annotations.tag-limit-exceeded", Message: "Tags length exceeds the maximum allowed."}

// Annotation marks a time, or a span of it, in milliseconds since the epoch.
type Annotation struct {
	ID int64 `json:"id"`
	// DashboardUID is empty for an annotation of the organisation.
	DashboardUID string          `json:"dashboardUID,omitempty"`
	Time         int64           `json:"time"`
	TimeEnd      int64           `json:"timeEnd"`
	Text         string          `json:"text"`
	Tags         []string        `json:"tags"`
	Data         json.RawMessage `json:"data,omitempty"`
	Created      int64           `json:"created"`
	Updated      int64           `json:"updated"`
	Login        string          `json:"login"`
}

// normalizeTags reads tags as key:value. Grafana drops whatever follows a second colon.
func normalizeTags(tags []string) []string {
	normal := []string{}
	for _, tag := range tags {
		key, rest, _ := strings.Cut(tag, ":")
		value, _, _ := strings.Cut(rest, ":")
		key, value = strings.Trim(key, " "), strings.Trim(value, " ")
		tag = strings.TrimSuffix(key+":"+value, ":")
		if key != "" && !slices.Contains(normal, tag) {
			normal = append(normal, tag)
		}
	}
	return normal
}

func (a *Annotation) normalize() error {
	a.Tags, a.Updated = normalizeTags(a.Tags), time.Now().UnixMilli()
	end := cmp.Or(a.TimeEnd, a.Time)
	a.Time, a.TimeEnd = min(a.Time, end), max(a.Time, end)
	if len(mustEncode(a.Tags)) > maxAnnotationTagBytes {
		return errAnnotationTags
	}
	return nil
}

// hasTags counts matching tags as Grafana's query does. A key without a value matches any value, so an annotation
// with two tags of that key has too many matches and is not found.
func (a *Annotation) hasTags(wanted []string, matchAny bool) bool {
	matches := 0
	for _, tag := range a.Tags {
		key, _, _ := strings.Cut(tag, ":")
		if slices.Contains(wanted, tag) || slices.Contains(wanted, key) {
			matches++
		}
	}
	return matches == len(wanted) || (matchAny && matches > 0)
}

func (st *store) postAnnotation(c *call) (any, error) {
	var a Annotation
	if err := c.bind(&a); err != nil {
		return nil, err
	}
	if a.Text == "" {
		return nil, badRequest("Failed to save annotation")
	}
	a.Created, a.Login = time.Now().UnixMilli(), c.user.login
	a.Time = cmp.Or(a.Time, a.Created)
	if retention := st.opts.AnnotationRetention; retention > 0 && time.Since(time.UnixMilli(a.Time)) > retention {
		return nil, badRequest("time cannot be older than retention TTL (" + retention.String() + ")")
	}
	if err := a.normalize(); err != nil {
		return nil, err
	}
	a.ID = next(&st.ids.annotation)
	st.annotations = append(st.annotations, a)
	return idReply{ID: a.ID, Message: "Annotation added"}, nil
}

func (st *store) listAnnotations(c *call) (any, error) {
	tags, matchAny := normalizeTags(c.query["tags"]), c.query.Get("matchAny") == "true"
	from, to := int64(c.number("from", 0)), int64(c.number("to", 0))
	dashboardUID := c.query.Get("dashboardUID")

	found := []Annotation{}
	for _, a := range st.annotations {
		switch {
		case c.query.Get("type") == "alert":
		case dashboardUID != "" && a.DashboardUID != dashboardUID:
		case from > 0 && to > 0 && (a.Time > to || a.TimeEnd < from):
		case a.hasTags(tags, matchAny):
			found = append(found, a)
		}
	}
	slices.SortFunc(found, func(a, b Annotation) int {
		return cmp.Or(cmp.Compare(b.TimeEnd, a.TimeEnd), cmp.Compare(b.Time, a.Time), cmp.Compare(b.ID, a.ID))
	})
	return page(found, c.number("limit", defaultAnnotationLimit), 1), nil
}

func (st *store) findAnnotation(c *call) (int, error) {
	id, err := strconv.ParseInt(c.params["id"], 10, 64)
	if err != nil {
		return 0, badRequest("annotationId is invalid")
	}
	i, found := slices.BinarySearchFunc(st.annotations, id, func(a Annotation, id int64) int { return cmp.Compare(a.ID, id) })
	if !found {
		return 0, httpError(http.StatusNotFound, "Annotation not found")
	}
	return i, nil
}

func (st *store) getAnnotation(c *call) (any, error) {
	i, err := st.findAnnotation(c)
	if err != nil {
		return nil, err
	}
	return st.annotations[i], nil
}

// updateAnnotation serves PUT and PATCH. Only PUT clears the text and tags that it omits.
func (st *store) updateAnnotation(c *call) (any, error) {
	var req Annotation
	if err := c.bind(&req); err != nil {
		return nil, err
	}
	i, err := st.findAnnotation(c)
	if err != nil {
		return nil, err
	}
	a, put := st.annotations[i], c.Method == http.MethodPut
	a.Time, a.TimeEnd = cmp.Or(req.Time, a.Time), cmp.Or(req.TimeEnd, a.TimeEnd)
	if put || req.Text != "" {
		a.Text = req.Text
	}
	if put || req.Tags != nil {
		a.Tags = req.Tags
	}
	if req.Data != nil {
		a.Data = req.Data
	}
	if err := a.normalize(); err != nil {
		return nil, err
	}
	st.annotations[i] = a
	if put {
		return messageBody{Message: "Annotation updated"}, nil
	}
	return messageBody{Message: "Annotation patched"}, nil
}

func (st *store) deleteAnnotation(c *call) (any, error) {
	i, err := st.findAnnotation(c)
	if err != nil {
		return nil, err
	}
	st.annotations = slices.Delete(st.annotations, i, i+1)
	return messageBody{Message: "Annotation deleted"}, nil
}
