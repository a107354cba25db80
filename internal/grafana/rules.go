package grafana

import (
	"context"
	"encoding/json"
)

// CountRules returns how many alert and recording rules are directly in a folder. Grafana answers 404 if alerting is off.
// So do versions before 10.4, whose route takes a title in place of the uid.
func (c *Client) CountRules(ctx context.Context, folderUID string) (count int64, err error) {
	var folders map[string][]struct{ Rules []json.RawMessage }
	err = c.get(ctx, c.Link("api", "ruler", "grafana", "api", "v1", "rules", folderUID), &folders)
	for _, groups := range folders {
		for _, group := range groups {
			count += int64(len(group.Rules))
		}
	}
	return count, err
}
