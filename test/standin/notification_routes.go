package standin

import (
	"cmp"
	"net/http"
	"slices"
)

// namedIntegration is what the provisioning routes call a contact point.
type namedIntegration struct {
	Name string `json:"name"`
	Integration
}

// listContactPoints can't show a contact point that has no integration.
func (st *store) listContactPoints(c *call) (any, error) {
	listed := []namedIntegration{}
	for _, p := range st.notifications.ContactPoints {
		if name := c.query.Get("name"); name != "" && name != p.Name {
			continue
		}
		for _, i := range p.Integrations {
			listed = append(listed, namedIntegration{p.Name, i.redacted()})
		}
	}
	slices.SortFunc(listed, func(a, b namedIntegration) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.UID, b.UID)) })
	return listed, nil
}

func (st *store) postContactPoint(c *call) (any, error) {
	var sent namedIntegration
	if err := c.bind(&sent); err != nil {
		return nil, err
	}
	sent.UID, sent.Provenance = uidOrNew(sent.UID), c.writer().provenance
	err := st.editNotifications(c.writer(), func(d *draft) error { return d.addIntegration(sent.Name, sent.Integration) })
	return accepted(namedIntegration{sent.Name, sent.redacted()}), err
}

func (st *store) putContactPoint(c *call) (any, error) {
	var sent namedIntegration
	if err := c.bind(&sent); err != nil {
		return nil, err
	}
	sent.UID = c.params["uid"]
	err := st.editNotifications(c.writer(), func(d *draft) error { return d.updateIntegration(sent.Name, sent.Integration) })
	return accepted(messageBody{Message: "contactpoint updated"}), err
}

func (st *store) deleteContactPoint(c *call) (any, error) {
	err := st.editNotifications(c.writer(), func(d *draft) error { return d.dropIntegration(c.params["uid"]) })
	return accepted(messageBody{Message: "contactpoint deleted"}), err
}

func (st *store) getPolicies(*call) (any, error) { return st.notifications.Tree, nil }

func (st *store) putPolicies(c *call) (any, error) {
	var tree Policy
	if err := c.bind(&tree); err != nil {
		return nil, err
	}
	err := st.editNotifications(c.writer(), func(d *draft) error { return d.setTree(tree) })
	return accepted(messageBody{Message: "policies updated"}), err
}

func (st *store) deletePolicies(c *call) (any, error) {
	err := st.editNotifications(c.writer(), (*draft).resetTree)
	return accepted(st.notifications.Tree), err
}

func (t traits) describeTiming(timing MuteTiming) MuteTiming {
	if t.versionedNotifications {
		timing.Version = timing.version()
	} else {
		timing.Provenance = ProvenanceNone
	}
	return timing
}

// findTiming looks by name, and then by uid.
func (st *store) findTiming(nameOrUID string) *MuteTiming {
	if t := st.notifications.timing(nameOrUID); t != nil || !st.versionedNotifications {
		return t
	}
	return st.notifications.timingByUID(nameOrUID)
}

func (st *store) listTimings(*call) (any, error) {
	listed := []MuteTiming{}
	for _, t := range st.notifications.Timings {
		listed = append(listed, st.describeTiming(t))
	}
	slices.SortFunc(listed, func(a, b MuteTiming) int { return cmp.Compare(a.Name, b.Name) })
	return listed, nil
}

func (st *store) getTiming(c *call) (any, error) {
	if t := st.findTiming(c.params["name"]); t != nil {
		return st.describeTiming(*t), nil
	}
	return nil, errTimingNotFound
}

func (st *store) postTiming(c *call) (any, error) {
	var sent MuteTiming
	if err := c.bind(&sent); err != nil {
		return nil, err
	}
	if err := st.editNotifications(c.writer(), func(d *draft) error { return d.addTiming(sent) }); err != nil {
		return nil, err
	}
	return reply{code: http.StatusCreated, value: st.describeTiming(*st.notifications.timing(sent.Name))}, nil
}

// putTiming takes the path for a uid if the body has another name. That is how a timing is renamed.
func (st *store) putTiming(c *call) (any, error) {
	var sent MuteTiming
	if err := c.bind(&sent); err != nil {
		return nil, err
	}
	path := c.params["name"]
	if sent.Name == "" || !st.versionedNotifications {
		sent.Name = path
	}
	err := st.editNotifications(c.writer(), func(d *draft) error {
		if sent.Name != path {
			return d.updateTiming(d.timingByUID(path), sent)
		}
		return d.updateTiming(d.timing(path), sent)
	})
	if err != nil {
		return nil, err
	}
	return accepted(st.describeTiming(*st.notifications.timing(sent.Name))), nil
}

func (st *store) deleteTiming(c *call) (any, error) {
	t := st.findTiming(c.params["name"])
	if t == nil {
		return noContent, nil
	}
	return noContent, st.editNotifications(c.writer(), func(d *draft) error { return d.dropTiming(t.Name, c.query.Get("version")) })
}

func (t traits) describeTemplate(template Template) Template {
	if t.versionedNotifications {
		template.Version = template.version()
	}
	return template
}

// findTemplate looks by name, and then by uid.
func (st *store) findTemplate(nameOrUID string) *Template {
	if t := st.notifications.template(nameOrUID); t != nil || !st.versionedNotifications {
		return t
	}
	return st.notifications.templateByUID(nameOrUID)
}

func (st *store) listTemplates(*call) (any, error) {
	listed := []Template{}
	if st.nullTemplates {
		listed = nil
	}
	for _, t := range st.notifications.Templates {
		listed = append(listed, st.describeTemplate(t))
	}
	slices.SortFunc(listed, func(a, b Template) int { return cmp.Compare(a.Name, b.Name) })
	return listed, nil
}

func (st *store) getTemplate(c *call) (any, error) {
	if t := st.findTemplate(c.params["name"]); t != nil {
		return st.describeTemplate(*t), nil
	}
	return nil, errTemplateNotFound
}

func (st *store) putTemplate(c *call) (any, error) {
	var sent Template
	if err := c.bind(&sent); err != nil {
		return nil, err
	}
	sent.Name = c.params["name"]
	if err := st.editNotifications(c.writer(), func(d *draft) error { return d.saveTemplate(d.template(sent.Name), sent) }); err != nil {
		return nil, err
	}
	return accepted(st.describeTemplate(*st.notifications.template(sent.Name))), nil
}

func (st *store) deleteTemplate(c *call) (any, error) {
	t := st.findTemplate(c.params["name"])
	if t == nil {
		return noContent, nil
	}
	return noContent, st.editNotifications(c.writer(), func(d *draft) error { return d.dropTemplate(t.Name, c.query.Get("version")) })
}
