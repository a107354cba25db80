package standin

import (
	"time"

	prometheus "github.com/prometheus/common/model"
)

type rulerGroup struct {
	Name     string              `json:"name"`
	Interval prometheus.Duration `json:"interval"`
	Rules    []rulerRule         `json:"rules"`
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
	return accepted(st.rulerGroups(func(r AlertRule) bool { return r.FolderUID == f.UID })), nil
}

// listRulerRules leaves out the rules whose folder doesn't exist, as Grafana lists only the folders that the user can see.
func (st *store) listRulerRules(*call) (any, error) {
	return st.rulerGroups(func(AlertRule) bool { return true }), nil
}

func (st *store) rulerGroups(matches func(AlertRule) bool) map[string][]rulerGroup {
	groups := map[string][]rulerGroup{}
	for _, group := range groupsOf(st.rulesWhere(matches)) {
		f, err := st.findFolder(group.FolderUID)
		if err != nil {
			continue
		}
		listed := rulerGroup{Name: group.Name, Interval: prometheus.Duration(time.Duration(group.Interval) * time.Second), Rules: make([]rulerRule, len(group.Rules))}
		for i, r := range group.Rules {
			listed.Rules[i].Alert.UID, listed.Rules[i].Alert.NamespaceUID = r.UID, f.UID
		}
		groups[f.Title] = append(groups[f.Title], listed)
	}
	return groups
}
