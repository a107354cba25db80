package kinds

import (
	"context"
	"fmt"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/converge"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/grafana"
	"hashboard.dev/hashboard/internal/render"
)

// permissionRoutes reads and replaces the permissions of one kind of object.
type permissionRoutes struct {
	read  func(ctx context.Context, uid string) ([]grafana.Permission, error)
	write func(ctx context.Context, uid string, items []grafana.Permission) error
}

// set writes a list and returns what Grafana holds then. A difference may be Grafana's rewrite or
// someone's edit just after the write, so it is accepted only if a second write leads to the same.
func (r permissionRoutes) set(ctx context.Context, uid string, want permissions) (held permissions, err error) {
	for expected, writes := want, 0; writes < 3; expected, writes = held.sorted(), writes+1 {
		if err := r.write(ctx, uid, want); err != nil {
			return nil, err
		}
		if held, err = r.read(ctx, uid); err != nil || expected.equal(held) {
			return held, err
		}
	}
	return nil, fault.New(api.ReasonGrafanaError, "the list %w", converge.ErrKeepsChanging)
}

// fingerprint stands for the list that Grafana holds while this one is declared.
func (p permissions) fingerprint(held permissions) string {
	return render.Digest([]byte(p.String() + "\x00" + append(permissions{}, held...).sorted().String()))
}

// blamePermissions names the field, and the role that a service account needs for it.
func blamePermissions(err error) error {
	switch {
	case err == nil:
		return nil
	case fault.Reason(err) == api.ReasonForbidden:
		return fmt.Errorf("spec.permissions: %w; permissions can only be set with the Admin role", err)
	}
	return fmt.Errorf("spec.permissions: %w", err)
}
