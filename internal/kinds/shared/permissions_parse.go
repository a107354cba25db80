package shared

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/grafana/grafana-openapi-client-go/models"

	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/grafana"
	"hashboard.dev/hashboard/internal/render"
)

const exampleItem = `{"role": "Viewer", "permission": 1}`

var errNoItems = errors.New(`expected {"items": [` + exampleItem + `]}`)

// levelNames has Grafana's name for each level of access.
var levelNames = map[models.PermissionType]string{1: "View", 2: "Edit", 4: "Admin"}

// writtenItem is an item as a user writes it. Its level is a number or a name.
type writtenItem struct {
	Role   string          `json:"role,omitempty"`
	Team   string          `json:"team,omitempty"`
	User   string          `json:"user,omitempty"`
	TeamID int64           `json:"teamId,omitempty"`
	UserID int64           `json:"userId,omitempty"`
	Level  json.RawMessage `json:"permission"`
}

// ParsePermissions reads JSON or YAML. It returns nil for no text, and an empty list for one that grants nothing.
func ParsePermissions(text string) (Permissions, error) {
	if text == "" {
		return nil, nil
	}
	if strings.HasPrefix(strings.TrimSpace(text), "[") {
		return nil, errNoItems
	}
	tree, err := render.ParseJSONOrYAML([]byte(text))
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
		if list[i], err = parseItem(fmt.Sprint("item ", i+1), encoded); err != nil {
			return nil, err
		}
	}
	return list.sorted(), nil
}

func parseItem(label string, encoded json.RawMessage) (item grafana.Permission, _ error) {
	var given writtenItem
	if err := render.DecodeStrictly(encoded, &given); err != nil {
		return item, fmt.Errorf("%s: %s; an item looks like %s, or has team, user or a numeric teamId or userId in place of role", label, fault.Decoding("", err), exampleItem)
	}
	item = grafana.Permission{Role: given.Role, Team: strings.TrimSpace(given.Team), User: NormalizeUser(given.User), TeamID: given.TeamID, UserID: given.UserID}
	isSet := []bool{item.Role != "", item.Team != "", item.User != "", item.TeamID != 0, item.UserID != 0}
	if len(slices.DeleteFunc(isSet, func(set bool) bool { return !set })) != 1 {
		return item, fmt.Errorf("%s needs exactly one of role, team, user, teamId and userId", label)
	}
	for level, name := range levelNames {
		if text := string(given.Level); text == fmt.Sprint(level) || strings.EqualFold(text, `"`+name+`"`) {
			item.Permission = level
			return item, nil
		}
	}
	return item, fmt.Errorf("%s needs a permission of View, Edit or Admin, or the number 1, 2 or 4", label)
}

// Format returns the list as text that ParsePermissions reads, with the levels by name.
func (p Permissions) Format() string {
	items := []writtenItem{}
	for _, item := range slices.Clone(p).sorted() {
		items = append(items, writtenItem{item.Role, item.Team, item.User, item.TeamID, item.UserID, json.RawMessage(`"` + levelNames[item.Permission] + `"`)})
	}
	encoded, _ := json.Marshal(map[string][]writtenItem{"items": items}) // text and numbers
	return string(encoded)
}
