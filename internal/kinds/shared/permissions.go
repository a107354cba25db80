package shared

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/grafana"
	"hashboard.dev/hashboard/internal/render"
)

// Permissions is the complete list of a folder's or dashboard's permissions, in a fixed order.
type Permissions []grafana.Permission

const exampleItem = `{"role": "Viewer", "permission": 1}`

var errNoItems = errors.New(`expected {"items": [` + exampleItem + `]}`)

// ParsePermissions returns nil for no text, and an empty list for one that grants nothing.
func ParsePermissions(text string) (Permissions, error) {
	if text == "" {
		return nil, nil
	}
	if strings.HasPrefix(strings.TrimSpace(text), "[") {
		return nil, errNoItems
	}
	tree, err := render.ParseJSON([]byte(text))
	if err != nil {
		return nil, fmt.Errorf("%w; %w", err, errNoItems)
	}
	canonical, err := render.Canonical(tree)
	if err != nil {
		return nil, err
	}
	var given struct {
		Items []json.RawMessage `json:"items"`
	}
	if err := render.DecodeStrictly(canonical, &given); err != nil {
		return nil, fmt.Errorf("%s; %w", fault.Decoding("", err), errNoItems)
	} else if given.Items == nil {
		return nil, errNoItems
	}
	list := make(Permissions, len(given.Items))
	for i, encoded := range given.Items {
		item := &list[i]
		err := render.DecodeStrictly(encoded, item)
		// A permission of the wrong type, such as "Edit", gets the message that lists the numbers.
		if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); err != nil && (!ok || mismatch.Field != "permission") {
			return nil, fmt.Errorf("item %d: %s; an item looks like %s, or has a numeric teamId or userId in place of role", i+1, fault.Decoding("", err), exampleItem)
		}
		named := slices.DeleteFunc([]bool{item.Role != "", item.TeamID != 0, item.UserID != 0}, func(set bool) bool { return !set })
		if err == nil && len(named) != 1 {
			return nil, fmt.Errorf("item %d needs exactly one of role, teamId and userId", i+1)
		}
		if err != nil || item.Permission != 1 && item.Permission != 2 && item.Permission != 4 {
			return nil, fmt.Errorf("item %d needs a permission of 1 (view), 2 (edit) or 4 (admin), as a number", i+1)
		}
	}
	return list.sorted(), nil
}

func (p Permissions) sorted() Permissions {
	slices.SortFunc(p, func(a, b grafana.Permission) int {
		return cmp.Or(cmp.Compare(a.Role, b.Role), cmp.Compare(a.TeamID, b.TeamID), cmp.Compare(a.UserID, b.UserID), cmp.Compare(b.Permission, a.Permission))
	})
	// Grafana keeps one entry for each role, team or user.
	return slices.CompactFunc(p, func(a, b grafana.Permission) bool {
		return a.Role == b.Role && a.TeamID == b.TeamID && a.UserID == b.UserID
	})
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

// Set writes a list and returns what Grafana holds afterwards. A difference may be Grafana's rewrite or
// someone's edit just after the write, so it is accepted only if a second write gives the same list.
func (r PermissionRoutes) Set(ctx context.Context, uid string, want Permissions) (held Permissions, err error) {
	for expected, writes := want, 0; writes < 3; expected, writes = held.sorted(), writes+1 {
		if err := r.Write(ctx, uid, want); err != nil {
			return nil, err
		}
		if held, err = r.Read(ctx, uid); err != nil || expected.Equal(held) {
			return held, err
		}
	}
	return nil, fault.New(api.ReasonGrafanaError, "the list %w", adapter.ErrKeepsChanging)
}

// Diff compares the declared permissions, which may be nil, with those of live, which may be nil too.
func (r PermissionRoutes) Diff(ctx context.Context, want Permissions, live *adapter.Live) (adapter.Diff, error) {
	diff := adapter.Diff{Before: map[string]any{}, After: map[string]any{}}
	if want == nil {
		return diff, nil
	}
	if live != nil {
		granted, err := r.Read(ctx, live.UID)
		if err != nil || want.Equal(granted) {
			return diff, err
		}
		diff.Before["permissions"] = Permissions(granted).sorted()
	}
	diff.After["permissions"] = want
	return diff, nil
}
