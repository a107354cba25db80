package export

import (
	"context"
	"fmt"
	"slices"

	"hashboard.dev/hashboard/internal/grafana"
	"hashboard.dev/hashboard/internal/kinds/shared"
)

// permissionsOf returns the spec.permissions of a folder or dashboard, or "" unless permissions are exported. It
// adds a message to the object if one has to be given by id, since ids differ from one Grafana to the next.
func (e *exporter) permissionsOf(ctx context.Context, object *Object, read func(context.Context, string) ([]grafana.Permission, error)) (string, error) {
	if !e.permissions {
		return "", nil
	}
	granted, err := read(ctx, object.UID)
	if err != nil {
		return "", fmt.Errorf("reading the permissions of %s %q, which needs the Admin permission on it: %w", object.Kind, object.Title, err)
	}
	// The Admin role has full access whatever the list says.
	named := slices.DeleteFunc(shared.Permissions(granted).ByName(), func(p grafana.Permission) bool { return p.Role == "Admin" })
	if slices.ContainsFunc(named, func(p grafana.Permission) bool { return p.TeamID != 0 || p.UserID != 0 }) {
		object.Message = "Grafana shows no name for a team or user in its permissions, so they are given by id, which holds only in this Grafana"
	}
	return named.Format(), nil
}
