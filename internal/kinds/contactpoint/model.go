package contactpoint

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/util/sets"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/alerting"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/grafana"
	"hashboard.dev/hashboard/internal/kinds/shared"
	"hashboard.dev/hashboard/internal/ownership"
	"hashboard.dev/hashboard/internal/render"
)

type contactPoint struct {
	name         string
	integrations []integration
}

func (c contactPoint) each(value func(integration) string) (values []string) {
	for _, i := range c.integrations {
		values = append(values, value(i))
	}
	return values
}

func (c contactPoint) UID() string    { return c.name }
func (c contactPoint) Digest() string { return combine(c.each(integration.digest)) }
func (c contactPoint) Seal() string   { return combine(c.each(integration.seal)) }
func (c contactPoint) Size() int      { return len(alerting.Encode(c.integrations)) }

// Fingerprint is keyed, since Grafana shows some settings that may come from a Secret, such as a webhook's address.
func (c contactPoint) Fingerprint(_ context.Context, _ *adapter.Session, live *adapter.Live) (string, error) {
	salts := c.each(func(i integration) string { return i.salt })
	return keyedHash(combine(salts), alerting.Encode(storedIn(live).Integrations)), nil
}

// pair is a declared integration with its uid, and the stored one that it replaces, if any.
type pair struct {
	integration
	uid string
	old *alerting.Integration
}

// pairWith gives each integration its uid. One that declares none takes that of a stored integration of its
// type, and an unchanged one comes first, so that adding or moving an integration leaves the others alone.
func (c contactPoint) pairWith(stored []alerting.Integration) []pair {
	pairs, taken := make([]pair, len(c.integrations)), sets.New(c.each(func(i integration) string { return i.UID })...)
	for n, i := range c.integrations {
		pairs[n] = pair{integration: i, uid: i.UID}
	}
	for _, matches := range []func(pair, alerting.Integration) bool{
		func(p pair, old alerting.Integration) bool { return p.uid != "" && p.uid == old.UID },
		func(p pair, old alerting.Integration) bool {
			mark := markOf(old)
			return p.uid == "" && !taken.Has(old.UID) && mark != nil && mark.Digest == p.digest() && mark.Seal == p.seal()
		},
		func(p pair, old alerting.Integration) bool {
			return p.uid == "" && !taken.Has(old.UID) && p.Type == old.Type && markOf(old) != nil
		},
		func(p pair, old alerting.Integration) bool {
			return p.uid == "" && !taken.Has(old.UID) && p.Type == old.Type
		},
	} {
		for n, p := range pairs {
			if at := slices.IndexFunc(stored, func(old alerting.Integration) bool { return matches(p, old) }); at >= 0 {
				pairs[n].uid, pairs[n].old = stored[at].UID, &stored[at]
				taken.Insert(stored[at].UID)
			}
		}
	}
	for n := range pairs {
		for attempt := 0; pairs[n].uid == ""; attempt++ {
			if uid := render.DeriveUID("contact point", c.name, pairs[n].Type, strconv.Itoa(attempt)); !taken.Has(uid) {
				pairs[n].uid = uid
				taken.Insert(uid)
			}
		}
	}
	return pairs
}

// isStored reports that Grafana has the integration as declared. A secret can't be read back, so the mark vouches for it.
func (p pair) isStored() bool {
	if p.old == nil {
		return false
	}
	mark, shown := markOf(*p.old), render.Merge(p.old.Settings, map[string]any{render.MarkKey: nil})
	return mark != nil && mark.Digest == p.digest() && mark.Seal == p.seal() && p.old.Type == p.Type &&
		p.old.DisableResolveMessage == p.DisableResolveMessage && render.SameObject(alerting.Encode(redactLike(p.Settings, shown)), alerting.Encode(shown))
}

// redactLike replaces the settings that Grafana shows as redacted.
func redactLike(settings, shown map[string]any) map[string]any {
	settings = render.Merge(settings, nil)
	for key, value := range settings {
		nested, isObject := value.(map[string]any)
		if nestedShown, _ := shown[key].(map[string]any); isObject {
			settings[key] = redactLike(nested, nestedShown)
		} else if shown[key] == alerting.Redacted {
			settings[key] = alerting.Redacted
		}
	}
	return settings
}

func (c contactPoint) Matches(_ context.Context, _ *adapter.Session, live *adapter.Live) (bool, error) {
	found := storedIn(live).Integrations
	return len(found) == len(c.integrations) && !slices.ContainsFunc(c.pairWith(found), func(p pair) bool { return !p.isStored() }), nil
}

// plan returns the integrations that have to be written or removed. It fails if one of those is someone else's.
func (c contactPoint) plan(ctx context.Context, s *adapter.Session, live *adapter.Live, mark ownership.Mark, mayTake adapter.MayTake) (grafana.ContactPointChange, error) {
	found := storedIn(live)
	change := grafana.ContactPointChange{Stored: found.ContactPoint}
	change.Stored.Name = c.name
	a, all, err := list(ctx, s)
	if err != nil {
		return change, err
	} else if live == nil && slices.ContainsFunc(all, func(point alerting.ContactPoint) bool { return point.Name == c.name }) {
		return change, adapter.ErrStale // Grafana would merge the two
	}

	pairs := c.pairWith(found.Integrations)
	for _, old := range found.Integrations {
		if !slices.Contains(found.Own, old.UID) {
			if err := mayTake(ctx, partOf(old, "delete it in Grafana")); err != nil {
				return change, err
			}
		}
		if !slices.ContainsFunc(pairs, func(p pair) bool { return p.uid == old.UID }) {
			change.Remove = append(change.Remove, old.UID)
		}
	}
	if slices.Contains(change.Remove, "") {
		return change, fault.New(api.ReasonUnsupported, "Grafana's own contact point %q has an integration with no uid, which its API can't change; save it once in the browser, or use another spec.name", c.name)
	}
	for _, p := range pairs {
		wanted := p.Integration
		wanted.UID = p.uid
		wanted = withMark(wanted, mark, p.digest(), p.seal())
		elsewhere := withUID(all, p.uid)
		if p.old == nil && elsewhere != nil {
			if err := mayTake(ctx, partOf(*elsewhere, "give this integration another uid")); err != nil {
				return change, err
			}
			// When a contact point's last integration moves, Grafana renames it in every route and rule, whoever declares those.
			what := fmt.Sprintf("uid %s is in contact point %q, which", p.uid, elsewhere.Name)
			if err := shared.CheckUnused(ctx, a, adapter.ContactPointNamed(elsewhere.Name), what); fault.Reason(err) == api.ReasonInUse {
				return change, fault.New(api.ReasonUIDConflict, "%s; give this integration another uid, or none", err)
			} else if err != nil {
				return change, err
			}
		}
		switch {
		case p.old == nil && elsewhere == nil:
			change.Add = append(change.Add, wanted)
		case !p.isStored() || !shared.SameHolder(markOf(*p.old).Mark, mark):
			change.Update = append(change.Update, wanted)
		}
	}
	return change, nil
}

func withUID(all []alerting.ContactPoint, uid string) *alerting.Integration {
	for _, point := range all {
		if i := slices.IndexFunc(point.Integrations, func(i alerting.Integration) bool { return i.UID == uid }); i >= 0 {
			return &point.Integrations[i]
		}
	}
	return nil
}

// partOf returns one integration as an object to be taken over.
func partOf(i alerting.Integration, remedy string) *adapter.Live {
	live := &adapter.Live{
		UID: i.Name, Provisioned: i.Provenance.Provisioned(), Remedy: remedy, ServesOthers: true,
		Label: fmt.Sprintf("the %s integration with uid %s in contact point %q", i.Type, i.UID, i.Name),
	}
	if mark := markOf(i); mark != nil {
		live.Mark = new(shared.Holder(mark.Mark))
	}
	return live
}

func (c contactPoint) Put(ctx context.Context, s *adapter.Session, write adapter.Write) (*adapter.Live, error) {
	change, err := c.plan(ctx, s, write.Live, write.Mark, write.MayTake)
	a, apiErr := shared.Alerting(ctx, s)
	if err = cmp.Or(err, apiErr, write.StillWanted()); err != nil {
		return nil, err
	}
	if len(change.Add)+len(change.Update)+len(change.Remove) > 0 {
		var was alerting.Provenance
		for _, old := range change.Stored.Integrations {
			was = cmp.Or(was, old.Provenance)
		}
		err = shared.SaveAs(c.integrations[0].Provenance, was, func(provenance alerting.Provenance) error {
			for _, written := range [][]alerting.Integration{change.Add, change.Update} {
				for i := range written {
					written[i].Provenance = provenance
				}
			}
			return a.ChangeContactPoint(ctx, change)
		})
		if err != nil && slices.ContainsFunc(c.integrations, func(i integration) bool { return i.salt != "" }) {
			return nil, withoutMessage(err)
		} else if err != nil {
			return nil, err
		}
	}

	live, err := remote{}.Observe(ctx, s, api.InstanceStatus{UID: c.name})
	if live == nil {
		return nil, cmp.Or(err, adapter.ErrStale)
	}
	// The status must list the integrations even if Grafana has dropped their marks.
	var uids []string
	for _, p := range c.pairWith(change.Stored.Integrations) {
		uids = append(uids, p.uid)
	}
	live.Parts = shared.ListParts(uids)
	live.Fingerprint, err = c.Fingerprint(ctx, s, live)
	return live, err
}

// withoutMessage drops Grafana's own words, which may quote a setting that came from a Secret.
func withoutMessage(err error) error {
	code := grafana.StatusCode(err)
	if code == 0 {
		return err
	}
	return fault.New(fault.Reason(err), "saving the contact point: %w; its reason may quote a secret, so see Grafana's log, and check the type and its required settings", &grafana.StatusError{Code: code})
}
