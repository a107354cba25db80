package grafana

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const anyCollection = "/apis/*/*/namespaces/*/*"

// objectRoutes are for the kinds under /apis that have no entry in routes.
var objectRoutes = func() map[string]replies {
	orMissing := func(s shape) replies { return replies{http.StatusOK: s, http.StatusNotFound: missingResource} }
	anObject := orMissing(object(fields{"metadata": object(fields{"name": isText})}))
	return map[string]replies{
		"GET /apis/*":                    optional(object(fields{"kind": exactly(`"APIGroup"`)})),
		"GET /apis/*/*":                  optional(object(fields{"groupVersion": isText})),
		"GET " + anyCollection:           orMissing(object(fields{"kind": matching(`List$`)})),
		"POST " + anyCollection:          anObject,
		"GET " + anyCollection + "/*":    anObject,
		"PUT " + anyCollection + "/*":    anObject,
		"DELETE " + anyCollection + "/*": orMissing(object(fields{"kind": isText})),
	}
}()

// ServedKind is one version of a kind under /apis.
type ServedKind struct {
	Group, Version, Kind, Plural string
	// Namespaced is false for a kind whose objects belong to the whole server.
	Namespaced bool
}

// isNotServed reports that discovery found nothing. An older Grafana answers as it does for any unknown page.
func isNotServed(err error) bool {
	return IsNotFound(err) || StatusCode(err) == http.StatusForbidden || StatusCode(err)/100 == 3 || errors.As(err, new(notGrafanaError))
}

// ServedKinds discovers the kinds of an API group, in Grafana's order of versions. It returns none if the group is not served.
func (c *Client) ServedKinds(ctx context.Context, group string) (served []ServedKind, _ error) {
	var found metav1.APIGroup
	if err := c.get(ctx, c.Link("apis", group), &found); isNotServed(err) && StatusCode(err) != http.StatusForbidden {
		// A proxy that has lost its route answers in the same way, but to every request.
		_, err = c.Namespace(ctx)
		return nil, err
	} else if err != nil {
		return nil, err
	}
	for _, version := range found.Versions {
		var listed metav1.APIResourceList
		if err := c.get(ctx, c.Link("apis", group, version.Version), &listed); err != nil && !IsNotFound(err) {
			return nil, err
		}
		for _, r := range listed.APIResources {
			if isSubresource := strings.Contains(r.Name, "/"); !isSubresource {
				served = append(served, ServedKind{group, version.Version, r.Kind, r.Name, r.Namespaced})
			}
		}
	}
	return served, nil
}

// Namespace returns the organisation's namespace under /apis.
func (c *Client) Namespace(ctx context.Context) (string, error) {
	settings, err := c.settings(ctx)
	if err != nil && StatusCode(err) != http.StatusForbidden {
		return "", err
	}
	return c.namespaceIn(settings), nil
}

// Objects reads and writes the objects of one kind, in one version and one namespace.
type Objects struct {
	ServedKind
	Namespace string
	client    *Client
}

// Objects sends no request.
func (c *Client) Objects(kind ServedKind, namespace string) Objects {
	return Objects{kind, namespace, c}
}

// Link returns the address of an object or, without a name, of the list.
func (o Objects) Link(name ...string) string {
	return o.client.Link(append([]string{"apis", o.Group, o.Version, "namespaces", o.Namespace, o.Plural}, name...)...)
}

// Get returns nil if there is no such object.
func (o Objects) Get(ctx context.Context, name string) (*Resource, error) {
	return getOrNil[Resource](ctx, o.client, o.Link(name))
}

// Find returns the first object that matches, or nil.
func (o Objects) Find(ctx context.Context, matches func(*Resource) bool) (found *Resource, _ error) {
	err := listPages(ctx, o.client, o.Link(), url.Values{}, "application/json", func(item Resource) bool {
		if matches(&item) {
			found = &item
		}
		return found == nil
	})
	return found, err
}

// Create returns the object as it was saved. Some kinds choose its name themselves.
func (o Objects) Create(ctx context.Context, object []byte) (*Resource, error) {
	var saved Resource
	return &saved, o.client.send(ctx, http.MethodPost, o.Link(), object, &saved)
}

// Update replaces an object, its labels and annotations included. Many kinds require its current resourceVersion.
func (o Objects) Update(ctx context.Context, name string, object []byte) (*Resource, error) {
	var saved Resource
	return &saved, o.client.send(ctx, http.MethodPut, o.Link(name), object, &saved)
}

// Delete deletes an object that was read. Most kinds refuse with a conflict if it has changed since.
func (o Objects) Delete(ctx context.Context, read metav1.ObjectMeta) error {
	options := metav1.DeleteOptions{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "DeleteOptions"}}
	if read.ResourceVersion != "" {
		options.Preconditions = &metav1.Preconditions{ResourceVersion: &read.ResourceVersion}
	}
	return o.client.call(ctx, http.MethodDelete, o.Link(read.Name), options, nil)
}
