package standin

import (
	"cmp"
	"slices"
)

func (o *Org) notifications() *notifications {
	st, done := o.open()
	defer done()
	doc := deepCopy(st.notifications)
	return &doc
}

func (o *Org) editNotifications(w writer, edit func(*draft) error) error {
	st, done := o.open()
	defer done()
	return st.editNotifications(w, edit)
}

// seed gives a draft its own copy of a value.
func seed[T any](o *Org, w writer, value T, put func(*draft, T) error) error {
	copied, err := viaJSON(value)
	if err != nil {
		return err
	}
	return o.editNotifications(w, func(d *draft) error { return put(d, copied) })
}

func valueOf[T any](item *T) (value T, exists bool) {
	if item == nil {
		return value, false
	}
	return *item, true
}

func byName[T any](items []T, name func(T) string) []T {
	slices.SortFunc(items, func(a, b T) int { return cmp.Compare(name(a), name(b)) })
	return items
}

// CollideWrites makes the next valid requests that write a contact point, the tree, a timing or a template fail as if
// another write had overlapped them.
func (o *Org) CollideWrites(times int) {
	st, done := o.open()
	defer done()
	st.forcedCollisions = times
}

// ContactPoint returns a copy of the contact point with the name, secrets included.
func (o *Org) ContactPoint(name string) (ContactPoint, bool) {
	return valueOf(o.notifications().contactPoint(name))
}

// ContactPoints returns copies of all contact points, the default one too, by name.
func (o *Org) ContactPoints() []ContactPoint {
	return byName(o.notifications().ContactPoints, func(p ContactPoint) string { return p.Name })
}

// SaveContactPoint makes a contact point, or replaces the integrations of one that has no provenance. Empty uids are
// generated.
func (o *Org) SaveContactPoint(p ContactPoint) error {
	return seed(o, browser, p, (*draft).seedContactPoint)
}

// ProvisionContactPoint is SaveContactPoint by a provisioning file.
func (o *Org) ProvisionContactPoint(p ContactPoint) error {
	return seed(o, provisioningFile, p, (*draft).seedContactPoint)
}

func (d *draft) seedContactPoint(p ContactPoint) error {
	if stored := d.contactPoint(p.Name); stored != nil {
		if err := d.checkProvenance(stored.provenance()); err != nil {
			return err
		}
	}
	return d.setIntegrations(p.Name, p.Integrations)
}

// DeleteContactPoint deletes a contact point that has no provenance and is not in use.
func (o *Org) DeleteContactPoint(name string) error {
	return o.editNotifications(browser, func(d *draft) error {
		stored := d.contactPoint(name)
		if stored == nil {
			return errReceiverNotFound
		}
		return cmp.Or(d.checkProvenance(stored.provenance()), d.dropContactPoint(name))
	})
}

// PolicyTree returns a copy of the notification tree.
func (o *Org) PolicyTree() Policy { return o.notifications().Tree }

// DefaultPolicyTree returns the tree of a new organisation.
func (o *Org) DefaultPolicyTree() Policy { return o.server.defaultNotifications().Tree }

// SavePolicyTree replaces a tree that has no provenance.
func (o *Org) SavePolicyTree(tree Policy) error { return seed(o, browser, tree, (*draft).setTree) }

// ProvisionPolicyTree is SavePolicyTree by a provisioning file.
func (o *Org) ProvisionPolicyTree(tree Policy) error {
	return seed(o, provisioningFile, tree, (*draft).setTree)
}

// ResetPolicyTree restores the default in place of a tree that has no provenance.
func (o *Org) ResetPolicyTree() error { return o.editNotifications(browser, (*draft).resetTree) }

// MuteTiming returns a copy of the timing with the name.
func (o *Org) MuteTiming(name string) (MuteTiming, bool) {
	return valueOf(o.notifications().timing(name))
}

// MuteTimings returns copies of all timings, by name.
func (o *Org) MuteTimings() []MuteTiming {
	return byName(o.notifications().Timings, func(t MuteTiming) string { return t.Name })
}

// SaveMuteTiming makes a timing, or replaces one that has no provenance.
func (o *Org) SaveMuteTiming(t MuteTiming) error { return seed(o, browser, t, (*draft).seedTiming) }

// ProvisionMuteTiming is SaveMuteTiming by a provisioning file.
func (o *Org) ProvisionMuteTiming(t MuteTiming) error {
	return seed(o, provisioningFile, t, (*draft).seedTiming)
}

func (d *draft) seedTiming(t MuteTiming) error {
	if stored := d.timing(t.Name); stored != nil {
		return d.updateTiming(stored, t)
	}
	return d.addTiming(t)
}

// DeleteMuteTiming deletes a timing that has no provenance and is not in use.
func (o *Org) DeleteMuteTiming(name string) error {
	return o.editNotifications(browser, func(d *draft) error {
		if d.timing(name) == nil {
			return errTimingNotFound
		}
		return d.dropTiming(name, "")
	})
}

// Template returns the template with the name.
func (o *Org) Template(name string) (Template, bool) {
	return valueOf(o.notifications().template(name))
}

// Templates returns all templates, by name.
func (o *Org) Templates() []Template {
	return byName(o.notifications().Templates, func(t Template) string { return t.Name })
}

// SaveTemplate makes a template, or replaces one that has no provenance.
func (o *Org) SaveTemplate(name, text string) error {
	return seed(o, browser, Template{Name: name, Template: text}, (*draft).seedTemplate)
}

// ProvisionTemplate is SaveTemplate by a provisioning file.
func (o *Org) ProvisionTemplate(name, text string) error {
	return seed(o, provisioningFile, Template{Name: name, Template: text}, (*draft).seedTemplate)
}

func (d *draft) seedTemplate(t Template) error { return d.saveTemplate(d.template(t.Name), t) }

// DeleteTemplate deletes a template that has no provenance.
func (o *Org) DeleteTemplate(name string) error {
	return o.editNotifications(browser, func(d *draft) error {
		if d.template(name) == nil {
			return errTemplateNotFound
		}
		return d.dropTemplate(name, "")
	})
}
