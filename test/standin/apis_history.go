package standin

import (
	"encoding/base64"
	"slices"
	"strconv"
	"strings"
)

// labelGetHistory, as a selector, turns the list of dashboards into one dashboard's history.
const labelGetHistory = "grafana.app/get-history"

// historyName returns the uid of the dashboard whose history is requested. Grafana 12.0 takes it from the label
// selector's value, and later releases from a field selector.
func (st *store) historyName(c *call) (string, error) {
	value, fields := strings.TrimPrefix(c.query.Get("labelSelector"), labelGetHistory+"="), c.query.Get("fieldSelector")
	name, byField := strings.CutPrefix(fields, "metadata.name=")
	switch {
	case st.earlyV2 && fields != "":
		return "", badRequest("field selector not supported with: " + labelGetHistory)
	case st.earlyV2:
		return value, nil
	case !byField:
		return "", badRequest("metadata.name field selector required for history requests")
	}
	return name, nil
}

// listHistory lists versions, newest first. after is the decoded continue token of the previous page.
func (st *store) listHistory(c *call, after string) (any, error) {
	name, err := st.historyName(c)
	if err != nil {
		return nil, err
	}
	list := resourceList{typeMeta: typeMeta{"DashboardList", dashboardGroup + "/" + c.params["version"]}, Items: []resource{}}
	d := st.dashboards[name]
	if d == nil {
		return list, nil
	}
	below, _ := strconv.ParseInt(after, 10, 64) // 0 on the first page
	size := 0
	for _, rev := range slices.Backward(d.history) {
		if below != 0 && rev.serial >= below {
			continue
		}
		if len(list.Items) == c.number("limit", 50) || size >= maxPageBytes {
			list.Metadata.Continue = base64.RawURLEncoding.EncodeToString(strconv.AppendInt(nil, rev.serial+1, 10))
			break
		}
		past := *d
		past.revision = rev
		item := st.describeResource(&past, c.params["version"])
		if rev.message != "" {
			item.Metadata.Annotations[annotationMessage] = rev.message
		}
		list.Items, size = append(list.Items, item), size+len(rev.spec)
	}
	return list, nil
}
