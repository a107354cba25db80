package shared

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/grafana"
	"hashboard.dev/hashboard/internal/render"
)

// Permissions is the complete list of a folder's or dashboard's permissions, in a fixed order.
// An item has an id or a name for its team or user. Only lists without names can be compared or written.
type Permissions []grafana.Permission

func (p Permissions) sorted() Permissions {
	slices.SortFunc(p, func(a, b grafana.Permission) int {
		return cmp.Or(cmp.Compare(a.Role, b.Role), cmp.Compare(a.TeamID, b.TeamID), cmp.Compare(a.UserID, b.UserID),
			cmp.Compare(a.Team, b.Team), cmp.Compare(a.User, b.User), cmp.Compare(b.Permission, a.Permission))
	})
	// Grafana keeps one entry for each role, team or user.
	return slices.CompactFunc(p, func(a, b grafana.Permission) bool {
		a.Permission = b.Permission
		return a == b
	})
}

// Names returns the teams and users that the list names.
func (p Permissions) Names() Names {
	names := Names{Field: "spec.permissions", WithAccounts: true}
	for _, item := range p {
		if item.Team != "" {
			names.Teams = append(names.Teams, item.Team)
		} else if item.User != "" {
			names.Users = append(names.Users, item.User)
		}
	}
	return names
}

// UsedByPermissions returns Declaration.Uses for a spec's permissions.
func UsedByPermissions(text string) []string {
	permissions, _ := ParsePermissions(text) // Render reports the error
	return permissions.Names().keys()
}

// With returns the list with an id in place of each name. An item whose name has no id is
// left out. That never gives anyone more access, because an item can only grant it.
func (p Permissions) With(ids IDs) Permissions {
	resolved := slices.Clone(p)
	for i, item := range p {
		resolved[i].TeamID, resolved[i].UserID = cmp.Or(item.TeamID, ids.Teams[item.Team]), cmp.Or(item.UserID, ids.Users[item.User])
		resolved[i].Team, resolved[i].User = "", ""
	}
	return slices.DeleteFunc(resolved, func(item grafana.Permission) bool { return item.Role == "" && item.TeamID == 0 && item.UserID == 0 }).sorted()
}

// ByName returns a list that Grafana holds with names in place of the ids.
func (p Permissions) ByName() Permissions {
	named := slices.Clone(p)
	for i, item := range p {
		if item.Team != "" || item.User != "" {
			named[i].TeamID, named[i].UserID = 0, 0
		}
	}
	return named.sorted()
}

// Equal ignores the Admin role, which has full access whatever the list says.
func (p Permissions) Equal(granted Permissions) bool {
	isAdmin := func(item grafana.Permission) bool { return item.Role == "Admin" }
	return slices.Equal(slices.DeleteFunc(slices.Clone(p), isAdmin), slices.DeleteFunc(slices.Clone(granted).sorted(), isAdmin))
}

func (p Permissions) String() string {
	if p == nil {
		return ""
	}
	text := "items"
	for _, item := range p {
		text += fmt.Sprintf(" %s/%d/%d=%d", item.Role, item.TeamID, item.UserID, item.Permission)
		if item.Team+item.User != "" {
			text += fmt.Sprintf("%q%q", item.Team, item.User)
		}
	}
	return text
}

// Fingerprint is a hash of the declared list, p, and of the list that Grafana holds.
func (p Permissions) Fingerprint(held Permissions) string {
	return render.Digest([]byte(p.String() + "\x00" + append(Permissions{}, held...).sorted().String()))
}

// PermissionRoutes reads and replaces the permissions of one kind of object.
type PermissionRoutes struct {
	Read  func(ctx context.Context, uid string) ([]grafana.Permission, error)
	Write func(ctx context.Context, uid string, items []grafana.Permission) error
}

// Held returns an object's permissions without their names.
func (r PermissionRoutes) Held(ctx context.Context, uid string) (Permissions, error) {
	held, err := r.Read(ctx, uid)
	return Permissions(held).With(IDs{}), err
}

// Set writes a list and returns what Grafana holds afterwards. A difference may be Grafana's rewrite or
// someone's edit just after the write, so it is accepted only if a second write gives the same list.
func (r PermissionRoutes) Set(ctx context.Context, uid string, want Permissions) (held Permissions, err error) {
	for expected, writes := want, 0; writes < 3; expected, writes = held, writes+1 {
		if err := r.Write(ctx, uid, want); err != nil {
			return nil, err
		}
		if held, err = r.Held(ctx, uid); err != nil || expected.Equal(held) {
			return held, err
		}
	}
	return nil, fault.New(api.ReasonGrafanaError, "the list %w", adapter.ErrKeepsChanging)
}

// Diff compares the declared permissions, which may be nil, with those of live, which may be nil too.
// It shows teams and users by name if the declared list names any.
func (r PermissionRoutes) Diff(ctx context.Context, s *adapter.Session, declared Permissions, live *adapter.Live) (adapter.Diff, error) {
	diff := adapter.Diff{Before: map[string]any{}, After: map[string]any{}}
	if declared == nil {
		return diff, nil
	}
	if live != nil {
		granted, err := r.Read(ctx, live.UID)
		if err != nil {
			return diff, err
		}
		names, held := declared.Names(), Permissions(granted).With(IDs{})
		ids, err := names.Recent(ctx, s)
		gainsTeam := slices.ContainsFunc(names.Teams, func(name string) bool { return ids.Teams[name] == 0 && s.WillExist(adapter.TeamNamed(name)) })
		if err = cmp.Or(err, ids.Refusal); err != nil || declared.With(ids).Equal(held) && !gainsTeam {
			return diff, err
		}
		if diff.Before["permissions"] = held; !names.isEmpty() {
			diff.Before["permissions"] = Permissions(granted).ByName()
		}
	}
	diff.After["permissions"] = declared
	return diff, nil
}
