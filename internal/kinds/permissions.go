package kinds

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"hashboard.dev/hashboard/internal/grafana"
	"hashboard.dev/hashboard/internal/render"
)

// permissions is a whole list, in a fixed order.
type permissions []grafana.Permission

// parsePermissions returns nil for no text, and an empty list for one that grants nothing.
func parsePermissions(text string) (permissions, error) {
	if text == "" {
		return nil, nil
	}
	tree, err := render.ParseJSON([]byte(text))
	if err != nil {
		return nil, err
	}
	canonical, err := render.Canonical(tree)
	if err != nil {
		return nil, err
	}
	// A misspelt key must not be read as a list that locks everyone out.
	var list struct{ Items permissions }
	decoder := json.NewDecoder(bytes.NewReader(canonical))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&list); err != nil {
		return nil, err
	}
	if list.Items == nil {
		return nil, errors.New(`expected {"items": [...]}`)
	}
	for i, item := range list.Items {
		named := slices.DeleteFunc([]bool{item.Role != "", item.TeamID != 0, item.UserID != 0}, func(set bool) bool { return !set })
		if len(named) != 1 {
			return nil, fmt.Errorf("item %d needs exactly one of role, teamId and userId", i+1)
		}
		if item.Permission != 1 && item.Permission != 2 && item.Permission != 4 {
			return nil, fmt.Errorf("item %d needs a permission of 1 (view), 2 (edit) or 4 (admin)", i+1)
		}
	}
	return list.Items.sorted(), nil
}

func (p permissions) sorted() permissions {
	slices.SortFunc(p, func(a, b grafana.Permission) int {
		return cmp.Or(cmp.Compare(a.Role, b.Role), cmp.Compare(a.TeamID, b.TeamID), cmp.Compare(a.UserID, b.UserID), cmp.Compare(b.Permission, a.Permission))
	})
	// Grafana keeps one entry for each role, team or user.
	return slices.CompactFunc(p, func(a, b grafana.Permission) bool {
		return a.Role == b.Role && a.TeamID == b.TeamID && a.UserID == b.UserID
	})
}

// equal ignores the Admin role, which has full access whatever the list says.
func (p permissions) equal(granted permissions) bool {
	isAdmin := func(item grafana.Permission) bool { return item.Role == "Admin" }
	return slices.Equal(slices.DeleteFunc(slices.Clone(p), isAdmin), slices.DeleteFunc(granted.sorted(), isAdmin))
}

func (p permissions) String() string {
	if p == nil {
		return ""
	}
	text := "items"
	for _, item := range p {
		text += fmt.Sprintf(" %s/%d/%d=%d", item.Role, item.TeamID, item.UserID, item.Permission)
	}
	return text
}
