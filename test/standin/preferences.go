package standin

// homeDashboard has an id and a uid, because releases with SQL storage refer to it by id and later ones by uid.
type homeDashboard struct {
	id  int64
	uid string
}

type preferences struct {
	HomeDashboardUID *string `json:"homeDashboardUID,omitempty"`
}

func (st *store) homeUID() string {
	if !st.unified && st.dashboardsByID[st.home.id] == nil {
		return ""
	}
	return st.home.uid
}

func (st *store) setHome(uid string) error {
	switch d := st.dashboards[uid]; {
	case uid == "":
		st.home = homeDashboard{}
	case d == nil:
		return errDashboardNotFound
	default:
		st.home = homeDashboard{d.id, uid}
	}
	return nil
}

func (st *store) getPreferences(*call) (any, error) {
	if uid := st.homeUID(); uid != "" {
		return preferences{&uid}, nil
	}
	return preferences{}, nil
}

func (st *store) patchPreferences(c *call) (any, error) {
	var patch preferences
	err := c.bind(&patch)
	if err == nil && patch.HomeDashboardUID != nil {
		err = st.setHome(*patch.HomeDashboardUID)
	}
	return messageBody{Message: "Preferences updated"}, err
}

// HomeDashboard returns the uid of the dashboard that the organisation's users land on, or "".
func (o *Org) HomeDashboard() string {
	st, done := o.open()
	defer done()
	return st.homeUID()
}

// SetHomeDashboard imitates a person choosing the home dashboard.
func (o *Org) SetHomeDashboard(uid string) error {
	st, done := o.open()
	defer done()
	return st.setHome(uid)
}
