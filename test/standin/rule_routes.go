package standin

import (
	"maps"
	"net/http"
	"slices"
)

type ruleGroup struct {
	Name  string      `json:"name"`
	Rules []rulerRule `json:"rules"`
}

type rulerRule struct {
	Alert struct {
		UID          string `json:"uid"`
		NamespaceUID string `json:"namespace_uid"`
	} `json:"grafana_alert"`
}

// listFolderRules answers 202 with the groups under the folder's name, or with {} if it has none.
func (st *store) listFolderRules(c *call) (any, error) {
	f, err := st.findFolder(c.params["uid"])
	if err != nil {
		return nil, err
	}
	groups := map[string][]ruleGroup{}
	for _, uid := range slices.Sorted(maps.Keys(st.alertRules)) {
		if st.alertRules[uid] == f.UID {
			var rule rulerRule
			rule.Alert.UID, rule.Alert.NamespaceUID = uid, f.UID
			groups[f.Title] = append(groups[f.Title], ruleGroup{Name: uid, Rules: []rulerRule{rule}})
		}
	}
	return reply{code: http.StatusAccepted, value: groups}, nil
}
