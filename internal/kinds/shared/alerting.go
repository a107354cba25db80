package shared

import (
	"context"
	"fmt"
	"slices"
	"time"

	api "hashboard.dev/hashboard/api/v1beta1"
	"hashboard.dev/hashboard/internal/adapter"
	"hashboard.dev/hashboard/internal/alerting"
	"hashboard.dev/hashboard/internal/fault"
	"hashboard.dev/hashboard/internal/grafana"
)

// NotificationLock is the Lock of the kinds that Grafana keeps in one document for each organisation.
const NotificationLock = "notifications"

// Alerting returns the routes and features of the session's Grafana. An upgrade with no outage is noticed within ten minutes.
func Alerting(ctx context.Context, s *adapter.Session) (grafana.Alerting, error) {
	return adapter.Cached(ctx, s, "alerting API", 10*time.Minute, s.Grafana.Alerting)
}

// WriteError turns a collision with another write into ErrStale, so that the sync starts again.
func WriteError(err error) error {
	if grafana.IsCollision(err) {
		return adapter.ErrStale
	}
	return err
}

// SaveAs saves an object that had the provenance was. Most versions of Grafana refuse to unlock
// an object, each with another status. The object then stays locked, and still gets its content.
func SaveAs(wanted, was alerting.Provenance, save func(alerting.Provenance) error) error {
	err := WriteError(save(wanted))
	if grafana.StatusCode(err) != 0 && was.Locked() && !wanted.Locked() {
		return WriteError(save(alerting.ProvenanceFor(false)))
	}
	return err
}

// Destinations are the contact points and mute timings that a Grafana has.
type Destinations struct {
	features  grafana.Features
	keys      []string
	willExist func(key string) bool
}

// ListDestinations reads only what the routes refer to.
func ListDestinations(ctx context.Context, s *adapter.Session, routes ...alerting.Route) (Destinations, error) {
	a, err := Alerting(ctx, s)
	d := Destinations{features: a.Features, willExist: s.WillExist}
	contactPoints, timings := alerting.Route{Routes: routes}.Uses()
	if err == nil && len(contactPoints) > 0 {
		var listed []alerting.ContactPoint
		listed, err = a.ContactPoints(ctx)
		for _, point := range listed {
			d.keys = append(d.keys, adapter.ContactPointNamed(point.Name))
		}
		// The provisioning routes don't list a contact point that has no integrations, as a new organisation's has.
		if err == nil && slices.ContainsFunc(contactPoints, func(name string) bool { return !d.has(adapter.ContactPointNamed(name)) }) {
			var tree grafana.Tree
			tree, err = a.Tree(ctx)
			inUse, _ := tree.Uses()
			for _, name := range inUse {
				d.keys = append(d.keys, adapter.ContactPointNamed(name))
			}
		}
	}
	if err == nil && len(timings) > 0 {
		var listed []alerting.Timing
		listed, err = a.Timings(ctx)
		for _, timing := range listed {
			d.keys = append(d.keys, adapter.MuteTimingNamed(timing.Name))
		}
	}
	return d, err
}

func (d Destinations) has(key string) bool { return slices.Contains(d.keys, key) || d.willExist(key) }

// Check fails if Grafana would refuse a route, or would drop a part of it.
func (d Destinations) Check(route alerting.Route) error {
	contactPoints, timings := route.Uses()
	for _, name := range contactPoints {
		if !d.has(adapter.ContactPointNamed(name)) {
			return fault.New(api.ReasonContactPointNotFound, "waiting for contact point %q", name)
		}
	}
	for _, name := range timings {
		if !d.has(adapter.MuteTimingNamed(name)) {
			return fault.New(api.ReasonMuteTimingNotFound, "waiting for mute timing %q", name)
		}
	}
	switch {
	case !d.features.ActiveTimings && route.Any(func(r alerting.Route) bool { return len(r.ActiveTimeIntervals) > 0 }):
		return fault.New(api.ReasonUnsupported, "active_time_intervals needs Grafana 12.1; use mute_time_intervals, or upgrade Grafana")
	case !d.features.InheritedReceivers && route.Any(func(r alerting.Route) bool { return r.Receiver == "" }):
		return fault.New(api.ReasonUnsupported, "before Grafana 11 every route needs a receiver")
	}
	return nil
}

// CheckUnused fails with InUse if a route or a rule refers to the contact point or mute timing with this key. what names it for the message.
func CheckUnused(ctx context.Context, a grafana.Alerting, key, what string) error {
	uses := func(route alerting.Route) bool {
		contactPoints, timings := route.Uses()
		return slices.ContainsFunc(contactPoints, func(name string) bool { return adapter.ContactPointNamed(name) == key }) ||
			slices.ContainsFunc(timings, func(name string) bool { return adapter.MuteTimingNamed(name) == key })
	}
	tree, err := a.Tree(ctx)
	if err != nil {
		return err
	}
	var users []string
	if uses(tree.Route) {
		users = append(users, "the notification policy")
	}
	rules, err := a.Rules(ctx)
	for _, rule := range rules {
		if uses(rule.Route()) {
			users = append(users, fmt.Sprintf("rule %q", rule.Title))
		}
	}
	if len(users) > 0 {
		return fault.New(api.ReasonInUse, "%s is still used by %s", what, fault.List(users))
	}
	return err
}

// Named returns the Live of an object that Grafana finds by its name. page is where the browser shows such objects.
func Named(s *adapter.Session, noun, name string, provenance alerting.Provenance, body any, page ...string) *adapter.Live {
	return &adapter.Live{
		UID: name, Title: name, URL: s.Grafana.Link(append([]string{"alerting"}, page...)...), Body: alerting.Encode(body),
		Provisioned: provenance.Provisioned(), Label: fmt.Sprintf("%s %q", noun, name), Remedy: "give this one another spec.name", ServesOthers: true,
	}
}
