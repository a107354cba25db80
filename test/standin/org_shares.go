package standin

// Share is a copy of a dashboard's public share.
type Share struct {
	UID, AccessToken                                  string
	Enabled, AnnotationsEnabled, TimeSelectionEnabled bool
}

// Share returns the public share of a dashboard.
func (o *Org) Share(dashboardUID string) (Share, bool) {
	st, done := o.open()
	defer done()
	d, err := st.findShared(dashboardUID)
	if err != nil {
		return Share{}, false
	}
	return d.share.Share, true
}

// EditShare changes an existing share. A new uid or token imitates revoking the share and sharing again, and must
// be one that Grafana would accept. Edit must not call the Server.
func (o *Org) EditShare(dashboardUID string, edit func(*Share)) error {
	st, done := o.open()
	defer done()
	d, err := st.findShared(dashboardUID)
	if err != nil {
		return err
	}
	edited := d.share.Share
	edit(&edited)
	if err := edited.checkIdentity(); err != nil {
		return err
	}
	if err := st.checkShareIsFree(d, edited); err != nil {
		return err
	}
	d.share.Share, d.share.updated = edited, authoredNow(person)
	return nil
}

// DeleteShare revokes the public share of a dashboard.
func (o *Org) DeleteShare(dashboardUID string) error {
	st, done := o.open()
	defer done()
	d, err := st.findShared(dashboardUID)
	if err != nil {
		return err
	}
	d.share = nil
	return nil
}
