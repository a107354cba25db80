package grafana

import (
	"context"
	"net/http"
	"strconv"

	"github.com/grafana/grafana-openapi-client-go/client/annotations"
	"github.com/grafana/grafana-openapi-client-go/models"
)

// Annotations lists the organisation's annotations that have a tag.
func (c *Client) Annotations(ctx context.Context, tag string) ([]*models.Annotation, error) {
	listed, err := payload(c.api.Annotations.GetAnnotations(
		annotations.NewGetAnnotationsParamsWithContext(ctx).WithTags([]string{tag}).WithType(new("annotation")).WithLimit(new(int64(50000)))))
	return withoutNulls(listed), err
}

// CreateAnnotation adds an annotation, dated 1970 so that no graph shows it. Grafana's newer annotation store rejects a time
// before its retention period, so after an error the annotation is sent again without a time.
func (c *Client) CreateAnnotation(ctx context.Context, text string, tags []string) (id int64, err error) {
	id, err = c.annotate(ctx, &models.PostAnnotationsCmd{Text: &text, Tags: tags, Time: 1000})
	// The classic route may report that store's rejection as a 500.
	if code := StatusCode(err); code == http.StatusBadRequest || code == http.StatusInternalServerError {
		return c.annotate(ctx, &models.PostAnnotationsCmd{Text: &text, Tags: tags})
	}
	return id, err
}

func (c *Client) annotate(ctx context.Context, annotation *models.PostAnnotationsCmd) (id int64, err error) {
	reply, err := c.api.Annotations.PostAnnotationWithParams(annotations.NewPostAnnotationParamsWithContext(ctx).WithBody(annotation))
	if err != nil {
		return 0, cleanError(err)
	}
	if reply.Payload.ID == nil {
		return 0, errNotGrafana
	}
	return *reply.Payload.ID, nil
}

// DeleteAnnotation deletes an annotation, and succeeds if it is already gone.
func (c *Client) DeleteAnnotation(ctx context.Context, id int64) error {
	_, err := c.api.Annotations.DeleteAnnotationByIDWithParams(
		annotations.NewDeleteAnnotationByIDParamsWithContext(ctx).WithAnnotationID(strconv.FormatInt(id, 10)))
	if IsNotFound(err) {
		return nil
	}
	return cleanError(err)
}
