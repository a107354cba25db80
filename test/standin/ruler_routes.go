package standin

type rulerGroup struct {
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
	groups := map[string][]rulerGroup{}
	for _, group := range groupsOf(st.rulesWhere(func(r AlertRule) bool { return r.FolderUID == f.UID })) {
		listed := rulerGroup{Name: group.Name, Rules: make([]rulerRule, len(group.Rules))}
		for i, r := range group.Rules {
			listed.Rules[i].Alert.UID, listed.Rules[i].Alert.NamespaceUID = r.UID, f.UID
		}
		groups[f.Title] = append(groups[f.Title], listed)
	}
	return accepted(groups), nil
}
