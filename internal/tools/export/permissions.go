package export

import (
	"context"
	"fmt"
	"slices"

	"hashboard.dev/hashboard/internal/alerting"
	"hashboard.dev/hashboard/internal/grafana"
)

// permissionsOf returns the spec.permissions of a folder or dashboard, or "" unless permissions are exported. It
// adds a message to the object if they name teams or users, since their ids differ from one Grafana to the next.
func (e *exporter) permissionsOf(ctx context.Context, object *Object, read func(context.Context, string) ([]grafana.Permission, error)) (string, error) {
	if !e.permissions {
		return "", nil
	}
	granted, err := read(ctx, object.UID)
	if err != nil {
		return "", fmt.Errorf("reading the permissions of %s %q, which needs the Admin permission on it: %w", object.Kind, object.Title, err)
	}
	// The Admin role has full access whatever the list says.
	granted = slices.DeleteFunc(granted, func(p grafana.Permission) bool { return p.Role == "Admin" })
	if slices.ContainsFunc(granted, func(p grafana.Permission) bool { return p.Role == "" }) {
		object.Message = "its permissions name teams or users by id, which holds only in this Grafana"
	}
	return string(alerting.Encode(map[string]any{"items": append([]grafana.Permission{}, granted...)})), nil
}
