package grafana

import (
	"context"
	"strconv"

	"github.com/grafana/grafana-openapi-client-go/client/annotations"
	"github.com/grafana/grafana-openapi-client-go/models"
)

// Annotations lists the organisation's annotations that have a tag.
func (c *Client) Annotations(ctx context.Context, tag string) ([]*models.Annotation, error) {
	reply, err := c.api.Annotations.GetAnnotations(
		annotations.NewGetAnnotationsParamsWithContext(ctx).WithTags([]string{tag}).WithType(new("annotation")).WithLimit(new(int64(50000))))
	if err != nil {
		return nil, explain(err)
	}
	return withoutNulls(reply.Payload), nil
}

// Annotate adds an annotation, dated 1970 so that no graph shows it.
func (c *Client) Annotate(ctx context.Context, text string, tags []string) (id int64, err error) {
	reply, err := c.api.Annotations.PostAnnotationWithParams(annotations.NewPostAnnotationParamsWithContext(ctx).WithBody(
		&models.PostAnnotationsCmd{Text: &text, Tags: tags, Time: 1000}))
	if err != nil {
		return 0, explain(err)
	}
	if reply.Payload.ID == nil {
		return 0, errNotGrafana
	}
	return *reply.Payload.ID, nil
}

// DeleteAnnotation counts one that is already gone as deleted.
func (c *Client) DeleteAnnotation(ctx context.Context, id int64) error {
	_, err := c.api.Annotations.DeleteAnnotationByIDWithParams(
		annotations.NewDeleteAnnotationByIDParamsWithContext(ctx).WithAnnotationID(strconv.FormatInt(id, 10)))
	if IsNotFound(err) {
		return nil
	}
	return explain(err)
}
